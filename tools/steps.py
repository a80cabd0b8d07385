"""Where set-up puts things, and how a step is run once."""

import fcntl
import hashlib
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
# Whatever takes minutes to make lives outside the checkout, where every clone finds it.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hostspread"


def digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def once(title: str, folder: Path, inputs: str, make: Callable[[], None]) -> None:
    """Call `make` unless it has already finished in `folder` with the same inputs."""
    stamp = folder / ".set-up"
    wanted = digest(inputs, folder)  # environments hold absolute paths, so a moved one is made again
    folder.mkdir(parents=True, exist_ok=True)
    with stamp.open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)  # two clones, or `make -j`, may get here together
        if stamp.read_text() == wanted:
            return
        record.truncate(0)
        print(f"==> {title}", flush=True)
        began = time.monotonic()
        make()
        record.write(wanted)
        print(f"    done in {time.monotonic() - began:.0f} s", flush=True)


def run(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> None:
    """Run a command. Its output is shown only if it fails, which stops set-up."""
    variables = {**os.environ, **(env or {})}
    done = subprocess.run(command, cwd=cwd, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        output = done.stdout.decode(errors="replace")
        sys.exit(f"{output}\nSet-up stopped, because this failed: {shlex.join(map(str, command))}")


def conda_install(prefix: Path, *packages: str) -> None:
    run(VENV / "bin/python", "-m", "tools.conda", prefix, *packages)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
