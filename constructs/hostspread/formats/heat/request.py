"""What the function for a resource type is given, and what it gives back."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from attrs import define, field, frozen

from hostspread.files import Node, Problems
from hostspread.findings import suggest
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import BROKEN, Fault, Value, View, select, shown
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
                raise Fault(
                    f"there is no member {shown(member)}", suggest(member, self.members), "unknown-name"
                )
            found = self.members[member]
            return found.attribute([*inner, *rest]) if inner or rest else select(found.reference, [])
        if self.other:
            return self.other(name, rest)
        if name in _ONLY_IN_HEAT:
            unreadable(name)
        raise Fault(
            f"there is no attribute {shown(name)}", suggest(name[:200], self.attributes), "unknown-name"
        )


def failed() -> Outcome:
    return Outcome(BROKEN, other=lambda *_: BROKEN)


def unreadable(name: Value, *_path: object) -> NoReturn:
    raise Fault(f"Terraform cannot read the attribute {shown(name)}", "ask the API for it", UNREADABLE)


@frozen(kw_only=True)
class Request:
    """One of Heat's resources, with its properties evaluated."""

    plan: Plan
    problems: Problems
    stack_name: str
    path: Path
    node: Node
    properties: Properties
    after: list[Planned]
    """What Heat would have completed first."""
    made: list[Planned] = field(factory=list)
    _contents: dict[str, list[tuple[Value, ...]]] = field(factory=dict, init=False)

    @property
    def default_name(self) -> str:
        """Heat's, without the random ending."""
        return "-".join([self.stack_name, *self.path])

    @property
    def stand_in_id(self) -> str:
        """For something that only Heat would store. It is the same in every conversion."""
        return stand_in_id(self.stack_name, self.path)

    def name(self) -> str:
        return self.properties.text("name") or self.default_name

    def id_of(self, kind: Kind, name_or_id: str | None) -> str | None:
        return self.plan.id_of(kind, name_or_id) if name_or_id else None

    def make(self, kind: str, part: str = "", /, **arguments: Value) -> Planned:
        """Plan a resource. The main one has no `part`, which tells the others apart."""
        label = label_of((*self.path, part) if part else self.path)
        given = {key: value for key, value in arguments.items() if value not in (None, [], {})}
        planned = Planned(kind=kind, label=label, origin=self.node, arguments=given)
        read = set(computed.symbols(given))
        if not any(earlier.number in read for earlier in self.made):
            planned.depends_on = [first for first in self.after if first.number not in read]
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

    def read(self, kind: str, part: str = "", /, **arguments: Value) -> Planned:
        """Plan a data source, once."""
        label = label_of((*self.path, part) if part else self.path)
        if (planned := self.plan.data.get((kind, label))) is None:
            planned = Planned(kind=kind, label=label, origin=self.node, arguments=arguments, data=True)
            self.plan.add(planned)
        return planned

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
        show = self.part_of(
            "the attribute show", {key: item for key, item in fields.items() if item is not None}
        )
        return Outcome(reference, {**attributes, "show": show})


def stand_in_id(stack_name: str, path: Path) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, ascii(["hostspread", stack_name, *path])))
