"""Runs commands as a user would, each in a process of its own."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from tools.steps import ROOT, TOOLS

Variables = Mapping[str, str]
TIMEOUT_SECONDS = 1200  # only to end a hang


@frozen(kw_only=True)
class Result:
    command: str
    status: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)

    def __str__(self) -> str:
        return f"`{self.command}` exited with {self.status}:\n{self.output}"


def run(
    *command: str | Path,
    cwd: Path | None = None,
    env: Variables | None = None,
    status: int | None = 0,
    stdin: str = "",
) -> Result:
    """Run a command with `env` added. Fail with its output unless it ends in `status`; None allows any."""
    __tracebackhide__ = True
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )
    shown = shlex.join(map(str, command))
    result = Result(command=shown, status=done.returncode, stdout=done.stdout, stderr=done.stderr)
    if status not in (None, result.status):
        raise AssertionError(f"Expected status {status}, but {result}")
    return result


def hostspread(*arguments: str | Path, **options: Any) -> Result:
    """The `hostspread` command, with the options of `run`."""
    __tracebackhide__ = True
    return run(sys.executable, "-m", "hostspread", *arguments, **options)


def cdktf(*arguments: str | Path, cwd: Path, **options: Any) -> Result:
    """The `cdktf` command, with the options of `run`. It keeps state in `cwd`: see `copy_app`."""
    __tracebackhide__ = True
    return run(TOOLS / "bin/cdktf", *arguments, "--no-color", cwd=cwd, **options)


def copy_app(folder: Path, context: Mapping[str, Any] | None = None) -> Path:
    """Make `folder` run the checkout's app with state of its own. `context` replaces top-level settings."""
    config = json.loads((ROOT / "cdktf.json").read_bytes())
    config["app"] = shlex.join([sys.executable, str(ROOT / "main.py")])
    config["context"] = {**config.get("context", {}), **(context or {})}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "cdktf.json").write_text(json.dumps(config))
    return folder
