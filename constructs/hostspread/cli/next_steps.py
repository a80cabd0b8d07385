"""The last words of `init` and `import`."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from hostspread.cli.report import printable
from hostspread.files.local_state import state_name
from hostspread.projects.files import is_python_on_path
from hostspread.projects.home import Home
from hostspread.projects.shared_state import Bucket, SharedState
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


def print_next_steps(
    folder: Path,
    stack: str,
    home: Home | None,
    engine: Engine,
    first: str,
    *,
    command: str = "",
    shared: SharedState | None = None,
) -> None:
    if home:
        print(printable(f"It is for {home.place}" + (f", of the cloud {home.cloud}." if home.cloud else ".")))
    print(printable(_about_state(folder, stack, shared)))
    for program, way in _missing_programs(engine):
        print(f"{program} is not on PATH. To get it, run: {way}")
    print(first)
    for name, value in home.exports.items() if home else ():
        given = shlex.quote(value) if value else "..."
        print(printable(f"  export {name}={given}    # Terraform does not find this in your settings"))
    for step in _logging_in(shared) if shared else ():
        print(printable(f"  {step}"))
    print(printable(f"  cd {shlex.quote(str(folder))} && {command or f'{engine} deploy'}"))


def _about_state(folder: Path, stack: str, shared: SharedState | None) -> str:
    if not shared:
        state = folder / state_name(stack)
        return f"Its state will be {state}. That is the only copy, and git ignores it: back it up."
    if isinstance(shared, Bucket):
        return (
            f"Its state will be {shared.prefix}{stack}.tfstate in the bucket {shared.name}, which must exist."
        )
    return (
        f"Its state will be in the workspace {shared.workspace or stack} of {shared.organization}. "
        "Give that workspace the OS_* variables of an application credential."
    )


def _missing_programs(engine: Engine) -> Iterator[tuple[str, str]]:
    """The name of each that deploying needs, and the command that installs it."""
    node, terraform = _INSTALLERS[next(filter(shutil.which, _INSTALLERS), "conda")]
    if not shutil.which("node"):
        yield "node", node
    if not shutil.which(engine):
        yield engine, f"npm install --global {_NPM[engine]}"
    if not shutil.which("terraform"):
        yield "terraform", "export TERRAFORM_BINARY_NAME=tofu" if shutil.which("tofu") else terraform


def _logging_in(shared: SharedState) -> Iterator[str]:
    if not is_python_on_path():
        folder = shlex.quote(str(Path(sys.executable).parent))
        yield f'export PATH={folder}:"$PATH"    # cdktf.json runs `python`'
    if isinstance(shared, Bucket):
        yield "export AWS_ACCESS_KEY_ID=... AWS_SECRET_ACCESS_KEY=...    # openstack ec2 credentials create"
        yield "export AWS_REQUEST_CHECKSUM_CALCULATION=when_required    # older servers refuse checksums"
    else:
        yield f"terraform login {shared.hostname or ''}".rstrip()
