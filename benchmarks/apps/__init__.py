"""The same servers declared twice: by hand, and with this library.

`baseline` and `pool` take `COUNT OUTDIR [POLICY [ZONE…]]`, the two of unlike pools
`COUNT OUTDIR [find_all]`, and the others `COUNT OUTDIR`.
"""

import sys
from pathlib import Path

from benchmarks.measure import Command

STACK = "cdktf.out/stacks/bench"


def synthesis(app: str, folder: Path, count: int, *placement: str) -> Command:
    """The command that writes an app's stack to `folder / STACK`, with its state in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    script = Path(__file__).with_name(f"{app}.py")
    return Command([sys.executable, script, str(count), "cdktf.out", *placement], cwd=folder)
