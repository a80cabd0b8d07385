"""A user's project: a folder with `cdktf.json` and a program that tests edit."""

import json
import shlex
import sys
from textwrap import dedent

from tests.support.commands import hostspread


class UserProject:
    """`program` is the body of `main.py`. It has `app`, hostspread's names, and what `edit` has set."""

    def __init__(self, folder, program, env=None, **values):
        self.folder, self._program, self.env, self._values = folder, dedent(program), env or {}, {}
        folder.mkdir(exist_ok=True)
        settings = {"language": "python", "app": shlex.join([sys.executable, "main.py"])}
        (folder / "cdktf.json").write_text(json.dumps(settings))
        self.edit(**values)

    def edit(self, **values):
        self._values |= values
        lines = ["from cdktf import App", "import hostspread as h", "app = App()"]
        lines += (f"{name} = {value!r}" for name, value in self._values.items())
        (self.folder / "main.py").write_text("\n".join([*lines, self._program, "app.synth()", ""]))

    def script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{dedent(text)}")
        (self.folder / name).chmod(0o755)

    def run(self, *words, **options):
        __tracebackhide__ = True
        return hostspread(*words, **{"cwd": self.folder, "env": self.env} | options)

    def roll(self, *words, **options):
        __tracebackhide__ = True
        return self.run("roll", *words, "--auto-approve", "--drain-seconds=0", **options)

    def take_log(self):
        """The lines that hooks have added to the file `log` since the last call."""
        log = self.folder / "log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    def stack_folder(self, name):
        return self.folder / "cdktf.out/stacks" / name
