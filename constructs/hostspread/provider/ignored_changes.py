"""Adds to a resource's `ignore_changes` without replacing what the user has put there."""

from typing import Any

from .cdk import TerraformElement
from .resource import Resource


def also_ignore(resource: Resource, argument: str) -> None:
    ledger = resource.site.ledger
    additions = ledger.shared(_Additions, lambda: _Additions(ledger.stack, "hostspread:ignored"))
    additions.add(resource.address, argument)


class _Additions(TerraformElement):
    """CDKTF joins the lists of two elements that describe one resource."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._resources: dict[str, dict[str, Any]] = {}

    def add(self, address: str, argument: str) -> None:
        kind, _, label = address.partition(".")
        block = self._resources.setdefault(kind, {}).setdefault(label, {"lifecycle": {"ignore_changes": []}})
        block["lifecycle"]["ignore_changes"].append(argument)

    def to_terraform(self) -> Any:
        return {"resource": self._resources}
