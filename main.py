"""The CDKTF app: one stack for each entry under `context.stacks` in cdktf.json."""

import sys
from pathlib import Path

from cdktf import App

from hostspread import InputError
from stacks.catalogue import add_stacks

if __name__ == "__main__":
    app = App()
    try:
        add_stacks(app, Path("cdktf.json"))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    app.synth()
