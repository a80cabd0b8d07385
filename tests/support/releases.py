"""The code of earlier releases, from this checkout's history."""

from pathlib import Path

import pytest

from tests.support.commands import run
from tools.steps import ROOT

RELEASES = "581b8fe", "50200b2"


def checkout_of(release: str, folder: Path) -> Path:
    """A new folder with its library and its bundled stacks."""
    if run("git", "cat-file", "-e", release, cwd=ROOT, status=None).status:
        pytest.skip("this checkout lacks the history")
    (checkout := folder / release).mkdir()
    parts = "constructs", "stacks", "main.py", "cdktf.json"
    run("git", "archive", f"--output={checkout / 'old.tar'}", release, *parts, cwd=ROOT)
    run("tar", "xf", "old.tar", cwd=checkout)
    return checkout


def using(checkout: Path) -> dict[str, str]:
    """The variable with which Python imports that checkout's library."""
    return {"PYTHONPATH": str(checkout / "constructs")}
