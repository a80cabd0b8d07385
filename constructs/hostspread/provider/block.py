"""What a stack remembers of each of its resources, for the gate and the rest of synthesis to read."""

from collections.abc import Mapping
from typing import Any

from constructs import Construct

from . import bindings
from .cdk import Tokenization
from .text import Raw, escape
from .tokens import RESOLVER


class Block:
    """One `resource` or `data` block. `Resource` makes it.

    Attributes:
        scope: The construct that it belongs to.
        stem: That construct's first id, which starts the names of its members.
        rows: Each instance's own arguments, by its key under `for_each`.
        is_exposed: Whether the user has been given the element, and so may have changed it.
        dependencies: The addresses for its `depends_on`.
        varying_labels: Those of `metadata` and `tags` that each instance takes from `each.value`.
    """

    element: bindings.Element

    def __init__(
        self,
        scope: Construct,
        kind: str,
        arguments: Mapping[str, Any],
        *,
        address: str,
        first_label: str,
        stem: str,
    ) -> None:
        self.scope, self.kind, self.arguments = scope, kind, arguments
        self.address, self.label = address, address.rpartition(".")[2]
        self.first_label, self.stem = first_label, stem
        self.rows: dict[str | None, Mapping[str, Any]] = {None: arguments}
        self.is_exposed = False
        self.dependencies: dict[str, None] = {}
        self.varying_labels: list[str] = []

    def raw(self, attribute: str) -> Raw:
        """An attribute, for a whole argument in the same stack. It saves `ref`'s round trip to Node."""
        return Raw(f"${{{self.address}.{attribute}}}")

    def written(self) -> dict[str, Any]:
        """Its arguments as the typed resource has them, the user's overrides included."""
        whole = Tokenization.resolve(self.element.to_terraform(), scope=self.element, resolver=RESOLVER)
        return dict(whole["resource"][self.address.partition(".")[0]][self.label])

    def set(self, key: str, value: Any) -> None:
        """Set a meta-argument, such as `lifecycle`, or an argument that was left out."""
        bindings.override(self.element, key, escape(value))
