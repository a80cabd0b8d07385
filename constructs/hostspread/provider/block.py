"""What a stack remembers of each of its resources, for the gate and the rest of synthesis to read."""

from collections.abc import Iterable, Mapping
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
        built: Its typed resource, once that is in the tree.
        is_exposed: Whether the user has been given that, and so may have changed it.
        dependencies: The addresses for its `depends_on`.
        lifecycle: Entries for the lists of its `lifecycle`, besides those that the user puts there.
        varying_labels: Those of `metadata` and `tags` that each instance takes from `each.value`.
    """

    def __init__(
        self,
        scope: Construct,
        kind: str,
        arguments: Mapping[str, Any],
        *,
        place: str,
        address: str,
        first_label: str,
        stem: str,
    ) -> None:
        self.scope, self.kind, self.arguments = scope, kind, arguments
        self.address, self.label = address, address.rpartition(".")[2]
        self.place, self.first_label, self.stem = place, first_label, stem
        self.rows: dict[str | None, Mapping[str, Any]] = {None: arguments}
        self.built: bindings.Element | None = None
        self.is_exposed = False
        self.dependencies: dict[str, None] = {}
        self.lifecycle: dict[str, list[str]] = {}
        self.varying_labels: list[str] = []
        self._escaped: dict[str, Any] = escape(without_nulls(arguments))
        if isinstance(hints := self._escaped.get("scheduler_hints"), dict):
            self._escaped["scheduler_hints"] = [hints]  # as the typed class writes it
        self._overrides: dict[str, Any] = {}

    @property
    def is_data(self) -> bool:
        return self.address.startswith("data.")

    def raw(self, attribute: str) -> Raw:
        """An attribute, for a whole argument in the same stack. It saves `ref`'s round trip to Node."""
        return Raw(f"${{{self.address}.{attribute}}}")

    def declared(self) -> dict[str, Any]:
        """Its arguments as the library gave them, escaped, with their tokens."""
        return dict(merged(self._escaped, self._overrides))

    def written(self) -> dict[str, Any]:
        """Its arguments as Terraform will read them, with whatever the user has changed."""
        if self.built is None:
            return dict(Tokenization.resolve(self.declared(), scope=self.scope, resolver=RESOLVER))
        whole = Tokenization.resolve(self.built.to_terraform(), scope=self.scope, resolver=RESOLVER)
        return dict(block_at(whole, path_of(self.address)))

    def set(self, path: str, value: Any) -> None:
        """Set a meta-argument, such as `lifecycle.prevent_destroy`, or an argument that was left out."""
        *outer, key = path.split(".")
        block_at(self._overrides, outer)[key] = escaped = escape(value)
        if self.built is not None:
            bindings.override(self.built, path, escaped)

    def add_lifecycle(self, key: str, entries: Iterable[str]) -> None:
        self.lifecycle[key] = list(dict.fromkeys([*self.lifecycle.get(key, ()), *entries]))


def path_of(address: str) -> list[str]:
    """The keys under which a stack's JSON has the block at this address."""
    steps = address.split(".")
    return steps if steps[0] in ("data", "module") else ["resource", *steps]


def block_at(whole: dict[str, Any], path: Iterable[str]) -> dict[str, Any]:
    """The dict at this path of keys, made where there is none."""
    for key in path:
        whole = whole.setdefault(key, {})
    return whole


def merged(first: Any, second: Any) -> Any:
    """As CDKTF merges JSON: dicts key by key and lists end to end, and otherwise the second wins."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: merged(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    return second


def without_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list | tuple) else value
