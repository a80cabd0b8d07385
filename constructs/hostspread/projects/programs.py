"""The programs that deploying needs, and how to install one that is missing."""

import shutil
from collections.abc import Iterator

from hostspread.provider.engine import Engine

_NPM = {"cdktf": "cdktf-cli@0.20.12", "cdktn": "cdktn-cli@0.24.0"}
# For each package manager, the commands for Node and for Terraform.
_INSTALLERS = {
    "brew": ("brew install node@22 && brew link node@22", "brew install hashicorp/tap/terraform"),
    **{
        name: (f"{name} install -c conda-forge nodejs=22", f"{name} install -c conda-forge terraform")
        for name in ("micromamba", "mamba", "conda")
    },
    "snap": ("sudo snap install node --classic --channel=22", "sudo snap install terraform --classic"),
}


def missing_programs(engine: Engine) -> Iterator[tuple[str, str]]:
    """Each one's name, and the command that installs it."""
    node, terraform = _INSTALLERS[next(filter(shutil.which, _INSTALLERS), "conda")]
    if not shutil.which("node"):
        yield "node", node
    if not shutil.which(engine):
        yield engine, f"npm install --global {_NPM[engine]}"
    if not shutil.which("terraform"):
        yield "terraform", "export TERRAFORM_BINARY_NAME=tofu" if shutil.which("tofu") else terraform
