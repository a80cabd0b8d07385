"""`.tools/bin`: Node, the CDKTF command line, Terraform, OpenTofu and actionlint; and an `ssh` for tests."""

import os
import shutil

from tools.steps import ROOT, TOOLS, conda_install, link, once, run

BIN = TOOLS / "bin"
PACKAGES = {
    "node": "nodejs==22.22.3",  # 20 prints an end-of-life banner, and 24 crashes the cdktf command
    "terraform": "terraform==1.15.5",
    "tofu": "opentofu==1.11.5",
    "actionlint": "actionlint==1.7.12",
}
CONDA = TOOLS / "conda"
OPENSSH = "openssh==10.5p1"
SSH = TOOLS / "openssh/bin/ssh"  # not in BIN, where it would hide the user's own


def install_binaries() -> None:
    conda_install(CONDA, *PACKAGES.values())
    for name in PACKAGES:
        link(BIN / name, CONDA / "bin" / name)


def install_cli(name: str, folder: str) -> None:
    """One script starts either command, by the name that it is given."""
    source, script = ROOT / "tools" / folder, ROOT / "tools/cli/cdktf"

    def install() -> None:
        shutil.copytree(source, TOOLS / folder, dirs_exist_ok=True)
        path = os.pathsep.join([str(CONDA / "bin"), os.environ["PATH"]])
        run(CONDA / "bin/npm", "ci", "--ignore-scripts", "--no-audit", cwd=TOOLS / folder, env={"PATH": path})
        shutil.copy(script, BIN / name)

    inputs = "".join(path.read_text("utf-8") for path in sorted({*source.iterdir(), script}))
    once(f"Installing the {name} command in .tools", TOOLS / folder, inputs, install)


def set_up() -> None:
    once("Installing Node, Terraform and OpenTofu in .tools", CONDA, repr(PACKAGES), install_binaries)
    install_cli("cdktf", "cli")


def set_up_cdktn() -> None:
    install_cli("cdktn", "cdktn-cli")


def set_up_ssh() -> None:
    prefix = SSH.parents[1]
    once("Installing OpenSSH in .tools", prefix, OPENSSH, lambda: conda_install(prefix, OPENSSH))
