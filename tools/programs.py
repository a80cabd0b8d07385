"""`.tools/bin`: Node, the CDKTF command line, Terraform, OpenTofu and actionlint."""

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
CLI = TOOLS / "cli"
CLI_SOURCE = ROOT / "tools/cli"


def install_binaries() -> None:
    conda_install(CONDA, *PACKAGES.values())
    for name in PACKAGES:
        link(BIN / name, CONDA / "bin" / name)


def install_cli() -> None:
    shutil.copytree(CLI_SOURCE, CLI, dirs_exist_ok=True)
    path = os.pathsep.join([str(CONDA / "bin"), os.environ["PATH"]])
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
    run(CONDA / "bin/npm", "ci", "--ignore-scripts", *quiet, cwd=CLI, env={"PATH": path})
    shutil.copy(CLI / "cdktf", BIN)


def set_up() -> None:
    once("Installing Node, Terraform and OpenTofu in .tools", CONDA, repr(PACKAGES), install_binaries)
    sources = "".join(path.read_text("utf-8") for path in sorted(CLI_SOURCE.iterdir()))
    once("Installing the cdktf command in .tools", CLI, sources, install_cli)
