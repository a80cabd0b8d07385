"""`.venv`, filled from `Pipfile.lock` by pip, so that pipenv is not needed."""

import json
import sys
from typing import Any

from tools.steps import ROOT, VENV, once, run


def requirements(lock: dict[str, Any]) -> str:
    """The lock as a requirements file with hashes. The editable project has none, and is left out."""
    lines = []
    for name, package in (lock["develop"] | lock["default"]).items():
        if "version" in package:
            markers = f" ; {package['markers']}" if "markers" in package else ""
            hashes = " ".join(f"--hash={value}" for value in package["hashes"])
            lines.append(f"{name}{package['version']}{markers} {hashes}\n")
    return "".join(lines)


def set_up() -> None:
    pinned = requirements(json.loads((ROOT / "Pipfile.lock").read_bytes()))

    def make() -> None:
        run(sys.executable, "-m", "venv", VENV)
        (VENV / "requirements.txt").write_text(pinned)
        pip = (VENV / "bin/python", "-m", "pip", "install", "--disable-pip-version-check", "--no-deps")
        # Reinstalling mends the scripts of a checkout that was moved.
        run(*pip, "--force-reinstall", "--require-hashes", "--requirement", VENV / "requirements.txt")
        run(*pip, "--no-build-isolation", "--editable", ".")

    once("Installing the Python packages in .venv", VENV, pinned, make)
