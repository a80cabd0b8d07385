"""promtool, to test the alert rules. conda-forge has none, so it is unpacked from apt's package."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.steps import CACHE, once, run

HOME = CACHE / "promtool"
PROMTOOL = Path(shutil.which("promtool") or HOME / "usr/bin/promtool")


def unpack() -> None:
    """With lists of its own, apt needs no root and changes nothing on the machine."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "partial").mkdir()
        apt = "apt-get", "-qq", "-o", f"Dir::State::Lists={folder}", "-o", f"Dir::Cache={folder}"
        run(*apt, "update")
        run(*apt, "download", "?or(?exact-name(promtool),?exact-name(prometheus))", cwd=folder)
        for package in folder.glob("*.deb"):
            run("dpkg", "--extract", package, HOME)


def set_up() -> None:
    if not shutil.which("promtool") and shutil.which("apt-get"):
        once("Unpacking promtool", HOME, "", unpack)
