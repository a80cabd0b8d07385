"""The last words of `init` and `import`."""

import shlex
from pathlib import Path

from hostspread.cli.report import printable
from hostspread.files.local_state import state_name
from hostspread.projects.home import Home
from hostspread.projects.programs import missing_programs
from hostspread.provider.engine import Engine


def print_next_steps(folder: Path, stack: str, home: Home | None, engine: Engine, first: str) -> None:
    if home:
        print(printable(f"It is for {home.place}" + (f", of the cloud {home.cloud}." if home.cloud else ".")))
    state = folder / state_name(stack)
    print(printable(f"Its state will be {state}. That is the only copy, and git ignores it: back it up."))
    for program, command in missing_programs(engine):
        print(f"{program} is not on PATH. To get it, run: {command}")
    print(first)
    for name, value in home.exports.items() if home else ():
        given = shlex.quote(value) if value else "..."
        print(printable(f"  export {name}={given}    # Terraform does not find this in your settings"))
    print(printable(f"  cd {shlex.quote(str(folder))} && {engine} deploy"))
