"""The cloud that a new project is made for, and the lines of its program that say so."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import asdict, frozen

from hostspread.cloud.connection import Place, place_of
from hostspread.cloud.credentials import provider_variables, settle
from hostspread.files.local_state import state_name
from hostspread.findings.wording import printable
from hostspread.projects.shared_state import SharedState, Workspace
from hostspread.projects.source import Call, Code, comment, written

if TYPE_CHECKING:
    from openstack.connection import Connection

_IN_PROGRAM = "OS_CLOUD", "OS_REGION_NAME"
_NO_SECRETS = "OS_ENDPOINT_TYPE", "OS_CLIENT_CONFIG_FILE", "OS_INSECURE"


@frozen(kw_only=True)
class Home:
    cloud: str | None
    """The entry of clouds.yaml, if the program is to name one."""
    place: Place
    exports: Mapping[str, str | None]
    """The variables that Terraform lacks to log in as we did. None stands for a value that may be secret."""


def read_home(connection: "Connection", cloud: str | None, *, shared: bool = False) -> Home:
    """A `shared` program names no entry of clouds.yaml, since CI and remote runs have no such file."""
    entry = settle(cloud).cloud
    exports = {
        name: value if name in _NO_SECRETS else None
        for name, value in provider_variables(cloud).items()
        if name not in _IN_PROGRAM and os.environ.get(name) != value
    }
    file = exports.get("OS_CLIENT_CONFIG_FILE")
    if file and (
        not entry or Path(file).parent in (Path.home() / ".config/openstack", Path("/etc/openstack"))
    ):
        del exports["OS_CLIENT_CONFIG_FILE"]  # Terraform does not need it, or finds it by itself
    if shared and entry and entry != os.environ.get("OS_CLOUD"):
        exports["OS_CLOUD"] = entry
    return Home(cloud=None if shared else entry, place=place_of(connection), exports=exports)


def stack_lines(name: str, home: Home | None, shared: SharedState | None = None) -> Iterator[str]:
    if not shared:
        yield from comment(
            f"The state is {state_name(name)}, in this folder. It is the only copy, and git ignores it: back "
            "it up, or add a backend. After you move this folder, synthesize again before you run Terraform."
        )
    if home:
        yield from comment(printable(f"This was made for {home.place}."))
    cloud, region = (home.cloud, home.place.region or None) if home else (None, None)
    workspace = Call("TerraformCloud", **asdict(shared)) if isinstance(shared, Workspace) else None
    stack = Call("OpenStackStack", Code("app"), name, cloud=cloud, region=region, terraform_cloud=workspace)
    yield from (*written(stack, "stack = "), "")
