"""A disk is a folder, which exists once something has been written to it."""

import shutil
import subprocess
from pathlib import Path


def copy(source: Path, target: Path) -> None:
    """Replace what the target holds. `cp` skips the 128 MB of zeros that etcd reserves for its log."""
    erase(target)
    if source.exists():
        subprocess.run(["/bin/cp", "--archive", "--sparse=always", source, target], check=True)


def erase(disk: Path) -> None:
    shutil.rmtree(disk, ignore_errors=True)
