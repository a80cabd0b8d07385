"""The lab's own Python environment, apart from `.venv` because OpenStack pins hundreds of libraries,
and the etcd that its guests run.
"""

import sys
from pathlib import Path

from tools.steps import CACHE, ROOT, conda_install, digest, once, run

REQUIREMENTS = ROOT / "tests/lab/requirements.txt"
PYTHON_PACKAGE = "python==3.11.17"
ETCD_VERSION = "3.4.16"
ETCD_HOME = CACHE / f"etcd-{ETCD_VERSION}"
ETCD, ETCDCTL = ETCD_HOME / "bin/etcd", ETCD_HOME / "bin/etcdctl"


def home() -> Path:
    """Named after the pins, so that clones at different commits do not undo each other's set-up."""
    return CACHE / f"lab-{digest(REQUIREMENTS.read_text())}"


def python() -> Path:
    return home() / "venv/bin/python"


def install() -> None:
    base = Path(sys.executable).resolve()
    if sys.version_info[:2] != (3, 11):  # the pins were resolved for 3.11, and tested there
        conda_install(home() / "conda", PYTHON_PACKAGE)
        base = home() / "conda/bin/python"
    run(base, "-m", "venv", "--clear", home() / "venv")
    run(python(), "-m", "pip", "install", "--disable-pip-version-check", "--no-deps", "-r", REQUIREMENTS)


def install_etcd() -> None:
    conda_install(ETCD_HOME, f"etcd=={ETCD_VERSION}")


def set_up() -> None:
    if sys.platform == "linux":
        once("Installing OpenStack for the lab (750 MB, once for each machine)", home(), "", install)
        once(f"Installing etcd {ETCD_VERSION} for the lab's guests", ETCD_HOME, ETCD_VERSION, install_etcd)
    else:
        print("The lab needs Linux, so it is left out.")
