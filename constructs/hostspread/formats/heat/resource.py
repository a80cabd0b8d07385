"""One of Heat's resources: as it is defined, as the function for its type sees it, and as others see it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn
from uuid import UUID

from attrs import define, field, frozen

from hostspread.files import Node, Problems
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.environment import Registry
from hostspread.formats.heat.language.values import BROKEN, Fault, Value, View, select, shown, unknown_name
from hostspread.formats.heat.plan import Kind, Path, Plan, Planned, label_of
from hostspread.formats.heat.properties import Properties

Attributes = Mapping[str, Value]
"""By Heat's names. A value may be a function or a `View`, which is only worked out if it is read."""

UNREADABLE = "unreadable-attribute"
_ONLY_IN_HEAT = (
    "show", "status", "instance_name", "console_urls", "os_collect_config", "router_id", "qos_policy_id",
    "l2_adjacency", "segments", "propagate_uplink_status", "port_security_enabled", "attachments",
    "attachments_list", "bootable", "created_at", "encrypted", "multiattach", "snapshot_id", "source_volid",
)  # fmt: skip


@frozen(kw_only=True)
class Definition:
    """A resource with its functions evaluated, ready to convert."""

    path: Path
    node: Node
    type: str
    properties: dict[str, Value]
    registry: Registry
    after: list[Planned] = field(factory=list)
    """What Heat would have completed first."""
    is_member: bool = False
    """Whether it is in a group, where a null property counts as left out."""
    settings: dict[str, Value] = field(factory=dict)
    """`metadata`, `deletion_policy`, `update_policy` and `external_id`, where they are given."""


@define
class Outcome:
    """One of Heat's resources, as other resources see it."""

    reference: Value
    """What `get_resource` gives."""
    attributes: Attributes = field(factory=dict)
    other: Callable[[str, Sequence[Value]], Value] | None = None
    """Gives the attributes that have no fixed names."""
    members: Mapping[str, "Outcome"] = field(factory=dict)
    done: list[Planned] = field(factory=list)
    """It is complete once these exist."""

    def attribute(self, path: Sequence[Value]) -> Value:
        """What `get_attr` gives. With no path, that is every attribute."""
        if not path:
            return select({name: value for name, value in self.attributes.items() if name != "show"}, [])
        name, *rest = path
        if name in self.attributes:
            return select(self.attributes[name], rest)
        if name.startswith("resource.") and self.members:
            _, member, *inner = name.split(".", 2)
            if member not in self.members:
                raise unknown_name("member", member, self.members)
            found = self.members[member]
            return found.attribute([*inner, *rest]) if inner or rest else select(found.reference, [])
        if self.other:
            return self.other(name, rest)
        if name in _ONLY_IN_HEAT:
            unreadable(name)
        raise unknown_name("attribute", name, self.attributes)


def failed() -> Outcome:
    return Outcome(BROKEN, other=lambda *_: BROKEN)


def unreadable(name: Value, *_path: object) -> NoReturn:
    raise Fault(f"Terraform cannot read the attribute {shown(name)}", "ask the API for it", UNREADABLE)


class HeatResource(Properties):
    """What the function for a type is given: the resource's properties, and the means to add to the plan."""

    def __init__(self, definition: Definition, plan: Plan, problems: Problems) -> None:
        values = dict(definition.properties)
        if definition.is_member:
            values = {key: value for key, value in values.items() if value is not None}
        super().__init__(values, definition.node.at("properties"), problems)
        self.definition, self.plan = definition, plan
        self.path, self.node = definition.path, definition.node
        self.made: list[Planned] = []
        self._contents: dict[str, list[tuple[Value, ...]]] = {}

    @property
    def stand_in_id(self) -> str:
        return self.plan.stand_in_id(self.path)

    def name(self) -> str:
        return self.text("name") or self.plan.default_name(self.path)

    def id_of(self, kind: Kind, name_or_id: str | None) -> str | None:
        return self.plan.id_of(kind, name_or_id) if name_or_id else None

    def found_id(self, kind: str, part: str, name_or_id: str | None) -> str | None:
        """As `id_of`, for something that the shim has no look-up for. A computed value is taken for an id."""
        if name_or_id is None or computed.is_computed(name_or_id):
            return name_or_id
        if own := self.plan.made(kind, name_or_id):
            return own.id
        try:
            return str(UUID(name_or_id))
        except ValueError:
            return self.data_source(kind, part, name=name_or_id).id

    def make(self, kind: str, part: str = "", /, **arguments: Value) -> Planned:
        """Plan a resource. The main one has no `part`, which tells the others apart."""
        label = label_of((*self.path, part) if part else self.path)
        given = {key: value for key, value in arguments.items() if value not in (None, [], {})}
        planned = Planned(kind=kind, label=label, origin=self.node, arguments=given)
        read = set(computed.symbols(given))
        if not any(earlier.number in read for earlier in self.made):
            planned.depends_on = [first for first in self.definition.after if first.number not in read]
        self.plan.add(planned)
        self.made.append(planned)
        if not part:
            self.plan.resources[self.path] = planned
        return planned

    def part_for(self, *values: Value) -> str | None:
        """A part that is named for its content, so that reordering a list changes no address.

        Content that has come before gets none.
        """
        name = "-".join(map(self.plan.described, values))
        namesakes = self._contents.setdefault(name, [])
        if values in namesakes:
            return None
        namesakes.append(values)
        return f"{name}--{len(namesakes)}" if namesakes[1:] else name

    def data_source(self, kind: str, part: str = "", /, **arguments: Value) -> Planned:
        label = label_of((*self.path, part) if part else self.path)
        return self.plan.data_source(kind, label, self.node, **arguments)

    def part_of(self, what: str, fields: Attributes) -> View:
        """An object from the API, of which Terraform can read only these fields."""

        def whole() -> Value:
            summary = f"{what} holds only what Terraform can read: {', '.join(fields)}"
            self.problems.warn(self.node, summary, "read the rest from the API", rule="partial-attribute")
            return dict(fields)

        def item(key: Value) -> Value:
            if not isinstance(key, str) or key not in fields:
                unreadable(key)
            return fields[key]

        return View(whole, item)

    def outcome(self, reference: Value, attributes: Attributes, **shown_only: Value) -> Outcome:
        """Add `show`, the API's own object, whose fields mostly have the attributes' names."""
        fields = {"id": reference, **attributes, **shown_only}
        given = {key: item for key, item in fields.items() if item is not None}
        return Outcome(reference, {**attributes, "show": self.part_of("the attribute show", given)})
