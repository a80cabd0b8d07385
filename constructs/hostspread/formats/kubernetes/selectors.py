"""Label selectors, over pods and over nodes."""

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from hostspread.files import Node

Labels = Mapping[str, str]


def read_labels(node: Node | None) -> dict[str, str]:
    """The API reads a label with nothing after its colon as empty text."""
    entries = node.as_mapping() if node else {}
    return {key: "" if item.value is None else item.as_text() for key, item in entries.items()}


@frozen(kw_only=True)
class Requirement:
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: frozenset[str] = frozenset()
    origin: Node

    def __attrs_post_init__(self) -> None:
        if bool(self.values) == ("Exist" in self.operator):
            fix = "remove them" if self.values else "add them"
            raise self.origin.error(f"{self.operator} {'takes no' if self.values else 'needs'} values", fix)

    def admits(self, value: str | None) -> bool:
        """Whether a label's value, or its absence, passes."""
        if "Exist" in self.operator:
            return (value is not None) == (self.operator == "Exists")
        return (value in self.values) == (self.operator == "In")


@frozen(kw_only=True)
class NodeRequirement(Requirement):
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]  # type: ignore[assignment]

    @property
    def compares_numbers(self) -> bool:
        return self.operator in ("Gt", "Lt")


@frozen(kw_only=True)
class Selector:
    """An empty one matches everything. Where one is left out, nothing is matched."""

    match_labels: Node | None = None
    match_expressions: tuple[Requirement, ...] = ()
    requirements: tuple[Requirement, ...] = field(init=False)

    @requirements.default
    def _both_kinds(self) -> tuple[Requirement, ...]:
        return (*equal_to(self.match_labels), *self.match_expressions)


def equal_to(labels: Node | None) -> list[NodeRequirement]:
    """A plain mapping of labels, as the requirements that it is short for."""
    return [
        NodeRequirement(key=key, operator="In", values=frozenset([value]), origin=labels.at(key))
        for key, value in read_labels(labels).items()
        if labels
    ]
