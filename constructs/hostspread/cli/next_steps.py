"""The last words of `init` and `import`."""

import shlex
from pathlib import Path

from hostspread.cli.report import printable
from hostspread.projects.programs import missing_programs
from hostspread.provider.engine import Engine


def print_next_steps(folder: Path, engine: Engine, first: str) -> None:
    for program, command in missing_programs(engine):
        print(f"{program} is not on PATH. To get it, run: {command}")
    print(first)
    print(printable(f"  cd {shlex.quote(str(folder))} && {engine} deploy"))
