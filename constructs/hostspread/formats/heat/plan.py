"""What a template comes to: Terraform's resources as plain values, before any construct is made."""

import hashlib
import re
import unicodedata
import uuid
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from attrs import define, field, frozen

from hostspread.files import Node
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value
from hostspread.model.notes import UpdatePolicy
from hostspread.provider.text import tokens_in

Path = tuple[str, ...]
"""A resource's logical name, after those of the groups and nested templates around it."""

Kind = Literal["network", "subnet", "router", "port", "security group", "image", "flavor"]
Need = tuple[Literal["subnets", "route"], str | None]
"""The subnets of a network, or a router's interface on a subnet, by id."""
Ask = Literal["source", "id", "name", "if a name", "if an id"]

NETWORK, PORT, VOLUME = "networking_network_v2", "networking_port_v2", "blockstorage_volume_v3"
SERVER, RULE = "compute_instance_v2", "networking_secgroup_rule_v2"
KINDS: dict[Kind, str] = {
    "network": NETWORK,
    "subnet": "networking_subnet_v2",
    "router": "networking_router_v2",
    "port": PORT,
    "security group": "networking_secgroup_v2",
    "image": "images_image_v2",
    "flavor": "compute_flavor_v2",
}


def label_of(names: Path) -> str:
    """Logical names as part of an address. One that has to be changed gets a digest, to stay unique."""
    return "__".join(map(_step, names))


def _step(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    letters = re.sub(r"[^A-Za-z0-9-]", lambda sign: sign[0] if sign[0].isidentifier() else "_", name)
    if letters == name and all(name.split("_")):
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return "_".join([*filter(None, letters[:100].split("_")), digest])


@define(kw_only=True, eq=False)
class Source:
    """A resource or data source, whose attributes can be read."""

    number: int = -1
    arguments: dict[str, Value] = field(factory=dict)
    related: dict[str, list[Value]] = field(factory=lambda: defaultdict(list))
    """What later resources add to it, such as a network's subnets."""

    @property
    def id(self) -> str:
        return self.text("id")

    def code(self, attribute: str, *, secret: bool = False) -> str:
        given = self.arguments.get(re.split(r"[.\[]", attribute)[0])
        return f"{computed.symbol(self.number, secret=secret or computed.is_secret(given))}.{attribute}"

    def text(self, attribute: str) -> str:
        return str(self.value(attribute, like=""))

    def value(self, attribute: str, like: Value) -> Value:
        """What the template gave, which functions can work on now, or else what the cloud will say."""
        given = self.arguments.get(attribute)
        return computed.deferred(self.code(attribute), like) if given is None else given


@define(kw_only=True, eq=False)
class Planned(Source):
    kind: str
    """A type of the OpenStack provider without `openstack_`, or the whole of one that the bindings lack."""
    label: str
    origin: Node
    data: bool = False
    depends_on: list["Planned"] = field(factory=list)
    lifecycle: dict[str, Value] = field(factory=dict)
    check: tuple[str, str] | None = None
    """A condition on what a data source found, and the message for when it is false."""
    needs: list[Need] = field(factory=list)
    provides: Need | None = None
    pool: tuple[str, int] | None = None
    """A server's pool, and its quorum."""
    update_policy: UpdatePolicy | None = None


@define(kw_only=True, eq=False)
class Lookup(Source):
    """Something that exists already, given by name or id."""

    kind: Kind
    given: str
    ask: Ask


@define(kw_only=True, eq=False)
class Variable:
    """A hidden parameter."""

    number: int = -1
    name: str
    origin: Node
    checks: list[tuple[str, str]] = field(factory=list)


Entry = Planned | Lookup | Variable


@frozen
class Output:
    value: Value
    description: str | None


class Plan:
    """Each entry's number is its symbol in expressions."""

    def __init__(self, stack_name: str, spell_token: Callable[[str], str]) -> None:
        self._stack_name, self._spell_token = stack_name, spell_token
        self.entries: list[Entry] = []
        self.size = 0
        """How many resources Terraform will make."""
        self.resources: dict[Path, Planned] = {}
        """The main Terraform resource of each of Heat's."""
        self.converted: set[Path] = set()
        """All of Heat's resources, also those that need none in Terraform."""
        self.origin = Node(None, "the template")
        self.parameters: Mapping[str, Value] = {}
        """Those of the top template."""
        self.outputs: dict[str, Output] = {}
        self.configs: dict[str, str] = {}
        """The text of each software configuration, by its id."""
        self.left_out: dict[str, Path] = {}
        """The resources of the type `OS::Heat::None`, by the ids that stand for them."""
        self._data_sources: dict[tuple[str, str], Planned] = {}
        self._made: dict[tuple[str, str], Planned] = {}
        self._by_kind: dict[str, list[Planned]] = defaultdict(list)
        self._lookups: dict[tuple[str, str, str], Lookup] = {}

    def default_name(self, path: Path) -> str:
        """Heat's, without the random ending."""
        return "-".join([self._stack_name, *path])

    def stand_in_id(self, path: Path) -> str:
        """For something that only Heat would store. It is the same in every conversion."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, ascii(["hostspread", self._stack_name, *path])))

    def add(self, entry: Entry) -> None:
        entry.number = len(self.entries)
        self.entries.append(entry)
        if isinstance(entry, Planned) and not entry.data:
            self.size += 1
            self._by_kind[entry.kind].append(entry)
            for key in filter(None, [entry.id, entry.arguments.get("name")]):
                self._made[entry.kind, key] = entry

    def data_source(self, kind: str, label: str, origin: Node, /, **arguments: Value) -> Planned:
        """Plan a data source, once."""
        if (kind, label) not in self._data_sources:
            planned = Planned(kind=kind, label=label, origin=origin, arguments=arguments, data=True)
            self._data_sources[kind, label] = planned
            self.add(planned)
        return self._data_sources[kind, label]

    def made(self, kind: str, name_or_id: str | None) -> Planned | None:
        """The template's own resource. A look-up by its name would come too early to find it."""
        return self._made.get((kind, name_or_id or ""))

    def all_made(self, kind: str) -> list[Planned]:
        return self._by_kind[kind]

    def source(self, kind: Kind, name_or_id: str) -> Source:
        return self.made(KINDS[kind], name_or_id) or self._lookup(kind, name_or_id, "source")

    def id_of(self, kind: Kind, name_or_id: str) -> str:
        if own := self.made(KINDS[kind], name_or_id):
            return own.id
        return name_or_id if computed.is_id(name_or_id) else self.answer(kind, name_or_id, "id")

    def name_of(self, kind: Kind, name_or_id: str) -> str:
        own = self.made(KINDS[kind], name_or_id)
        return computed.text(own.code("name")) if own else self.answer(kind, name_or_id, "name")

    def answer(self, kind: Kind, given: str, ask: Literal["id", "name", "if a name", "if an id"]) -> str:
        number = self._lookup(kind, given, ask).number
        return computed.text(computed.symbol(number, secret=computed.is_secret(given)))

    def described(self, value: Value) -> str:
        """A value for an address. A computed part is named for what it reads: its expression may change."""
        if not computed.is_computed(value):
            return str(value)
        if isinstance(value, str) and len(pieces := computed.pieces(value)) > 1:
            return "".join(map(self.described, pieces))
        names = [self._name(self.entries[number]) for number in computed.symbols(value)]
        names += (self._spell_token(token).strip("${}") for token in tokens_in(computed.hcl(value)))
        return next(iter(names), "")

    def _name(self, entry: Entry) -> str:
        if isinstance(entry, Lookup):
            return self.described(entry.given)
        return entry.label if isinstance(entry, Planned) else str(entry.origin.path[-1])

    def prerequisites(self, entry: Entry) -> list[Entry]:
        if isinstance(entry, Variable):
            return []
        if isinstance(entry, Lookup):
            return [self.entries[number] for number in computed.symbols(entry.given)]
        return [*(self.entries[number] for number in computed.symbols(entry.arguments)), *entry.depends_on]

    @cached_property
    def in_order(self) -> list[Entry]:
        """The entries as they were added, but for those that a router's gateway, folded in later, needs."""
        graph = {entry: self.prerequisites(entry) for entry in self.entries}
        if all(first.number < entry.number for entry, firsts in graph.items() for first in firsts):
            return self.entries
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            first, second, *_ = (entry for entry in error.args[1] if isinstance(entry, Planned))
            summary = (
                f"with the gateway on its router, {first.label} depends on itself through {second.label}"
            )
            raise first.origin.error(summary, "remove one of the references", rule="cycle") from None

    def _lookup(self, kind: Kind, given: str, ask: Ask) -> Lookup:
        if (key := (kind, given, ask)) not in self._lookups:
            self._lookups[key] = Lookup(kind=kind, given=given, ask=ask)
            self.add(self._lookups[key])
        return self._lookups[key]
