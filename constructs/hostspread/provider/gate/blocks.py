"""The gate's Terraform JSON, while it is being written."""

import hashlib
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from hostspread.model.gate import OWN
from hostspread.provider.block import Block

NOW = f"local.{OWN}now"
_MARK = f"local.{OWN}mark"


class Blocks:
    """Values are written as they are: callers escape users' text."""

    def __init__(self) -> None:
        self.json: dict[str, Any] = {}

    def include(self, file: str) -> None:
        """Add the blocks of a file in this package."""
        _merge(tomllib.loads(files(__package__).joinpath(file).read_text("utf-8")), into=self.json)

    def local(self, name: str, value: object) -> str:
        """Declare a local, and return the expression that reads it."""
        self.json["locals"][OWN + name] = value
        return f"local.{OWN}{name}"

    def data(self, kind: str, name: str, arguments: dict[str, Any]) -> str:
        """Declare a data source, and return its address."""
        self.json["data"].setdefault(kind, {})[OWN + name] = arguments
        return f"data.{kind}.{OWN}{name}"

    def memory(self, name: str, arguments: dict[str, Any]) -> str:
        """Declare a resource that is only in the state, and return its address."""
        self.json["resource"]["terraform_data"][OWN + name] = arguments
        return f"terraform_data.{OWN}{name}"

    def first_values(self, name: str, choice: object, values: Mapping[str, object]) -> str:
        """Declare one resource that keeps each of these values as it was when its key was added.

        All start again when `choice` changes. This costs far less than a resource for each.
        """
        lifecycle = {"ignore_changes": [f"input.{key}" for key in values]}
        return self.memory(name, {"input": dict(values), "triggers_replace": choice, "lifecycle": lifecycle})

    def additions(self, resource: Block) -> dict[str, Any]:
        """Arguments to add to one of the stack's resources. CDKTF joins lists, and otherwise its own win."""
        kind, _, label = resource.address.partition(".")
        added: dict[str, Any] = self.json["resource"].setdefault(kind, {}).setdefault(label, {})
        return added

    def mark_if_made(self, resource: Block) -> None:
        """Only a resource that a stack with the gate makes gets the mark, which `is_marked` tests for.

        One that is imported, or older than the gate, keeps the `timeouts` that it has.
        """
        self.additions(resource)["timeouts"] = {"delete": evaluated(_MARK)}
        resource.add_lifecycle("ignore_changes", ["timeouts"])


def is_marked(instance: str) -> str:
    return f'try({instance}.timeouts.delete, "") == {_MARK}'


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def evaluated(expression: str) -> str:
    return f"${{{expression}}}"


def _merge(written: dict[str, Any], *, into: dict[str, Any]) -> None:
    for key, value in written.items():
        if isinstance(value, dict):
            _merge(value, into=into.setdefault(key, {}))
        elif isinstance(value, str):  # in JSON, each line break of an expression would show as \n
            into[key] = " ".join(line.strip() for line in value.splitlines())
        else:
            into[key] = value
