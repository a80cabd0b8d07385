"""Reads a program's stacks, from its objects or from what it wrote."""

from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from hostspread.files import FilePath
from hostspread.files.plain_json import parse_json
from hostspread.terraform.configuration import from_configuration
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.sources import Variables


class Tree(Protocol):
    """An app or a stack."""

    @property
    def node(self) -> Any: ...


Target: TypeAlias = Tree | FilePath


def in_memory(target: Target) -> dict[str, Any]:
    """The Terraform JSON of each stack, by name. A path has none."""
    if isinstance(target, str) and target.lstrip().startswith("{") and "\n" in target:  # `Testing.synth`'s
        return {"stack": parse_json(target, "the given JSON")}
    if isinstance(target, str | PathLike):
        return {}
    from hostspread.provider.in_memory import configurations_of  # whoever has a stack has started Node

    return configurations_of(target)


def evaluated(
    stack: str, configuration: Any, variables: Variables, unknown_as: str | None = None
) -> Deployment:
    file = Path(f"<{stack}>", "cdk.tf.json")  # for messages
    return from_configuration(stack, {file: configuration}, file.parent, variables, unknown_as)
