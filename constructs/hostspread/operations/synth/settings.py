"""The settings of the stack that `hostspread synth` makes: from its flags, or else from cdktf.json."""

from collections.abc import Mapping
from pathlib import Path

from attrs import field, frozen

from hostspread.files import Node, read_document, structure
from hostspread.projects.shared_state import Workspace

_CONFIG = Path("cdktf.json")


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
        terraform_cloud=saved.terraform_cloud
        if terraform_cloud is None
        else Workspace.from_flag(terraform_cloud),
    )
