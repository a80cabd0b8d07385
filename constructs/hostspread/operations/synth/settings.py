"""The settings of the stack that `hostspread synth` makes: from its flags, or else from cdktf.json."""

from collections.abc import Mapping
from pathlib import Path

from attrs import field, frozen

from hostspread.files import Node, read_document, structure
from hostspread.findings import input_error

_CONFIG = Path("cdktf.json")


@frozen(kw_only=True)
class Workspace:
    """The arguments of `TerraformCloud`, which cannot be imported without starting Node."""

    organization: str
    workspace: str | None = None
    hostname: str | None = None


@frozen(kw_only=True)
class StackSettings:
    cloud: str | None = None
    region: str | None = None
    terraform_cloud: Workspace | None = None
    others: Mapping[str, Node] = field(factory=dict)
    """The settings of other apps that share the file."""


def stack_settings(cloud: str | None, region: str | None, terraform_cloud: str | None) -> StackSettings:
    shared = read_document(_CONFIG).get("context", "settings") if _CONFIG.is_file() else None
    saved = structure(shared, StackSettings) if shared else StackSettings()
    return StackSettings(
        cloud=cloud or saved.cloud,
        region=region or saved.region,
        terraform_cloud=saved.terraform_cloud if terraform_cloud is None else _workspace(terraform_cloud),
    )


def _workspace(flag: str) -> Workspace:
    parts = flag.split("/")
    hostname = parts.pop(0) if len(parts) == 3 or (len(parts) == 2 and "." in parts[0]) else None
    if len(parts) > 2 or not all(parts):
        fix = "write ORGANIZATION, ORGANIZATION/WORKSPACE or HOST/ORGANIZATION/WORKSPACE"
        raise input_error("--terraform-cloud", f"{flag!r} does not name a workspace", fix)
    return Workspace(organization=parts[0], workspace=parts[1] if parts[1:] else None, hostname=hostname)
