"""The state and the limits of one conversion."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from attrs import define, field, frozen

from hostspread.files import Node, Problems
from hostspread.findings import InputError
from hostspread.formats.heat.hidden_parameters import HiddenParameters
from hostspread.formats.heat.language.environment import Registry
from hostspread.formats.heat.language.sources import Sources
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import SERVER, Path, Plan, Planned
from hostspread.formats.heat.request import Outcome
from hostspread.formats.inputs import limit_servers

MAX_RESOURCES = 30_000
MAX_NESTING = 16
MAX_CHARACTERS = 500_000_000
"""In the properties of all resources. That is the most user data for the most servers."""


class Runaway(Exception):
    """Ends a conversion that has passed a limit, where going on to find more faults would take too long."""

    def __init__(self, error: InputError) -> None:
        self.error = error


class Size(NamedTuple):
    """What the limits count."""

    definitions: int
    """Heat's resources, with groups and nested templates."""
    resources: int
    """Terraform's, of which one security group can make thousands."""
    servers: int
    characters: int


@define(kw_only=True)
class Conversion:
    """What all the stacks of one conversion share."""

    stack_name: str
    sources: Sources
    defaults: Mapping[str, Node]
    blank_defaults: Mapping[str, Node]
    initial_size: bool
    problems: Problems
    convert: "Callable[[Conversion, Definition], Outcome]"
    plan: Plan
    hidden: HiddenParameters
    groups: dict[Path, tuple[Node, int | None]] = field(factory=dict)
    """Each group of like members: where it is written, and its `min_in_service`."""
    definitions: int = 0
    characters: int = 0
    at_outputs: bool = False
    """Whether every resource is converted, so that what is read now only goes to an output."""

    @property
    def size(self) -> Size:
        return Size(self.definitions, self.plan.size, len(self.plan.all_made(SERVER)), self.characters)

    def make_room(
        self, resource: "Definition", coming: int = 0, *, like_those_since: Size | None = None
    ) -> None:
        """Hold the limits, with room for more resources. A group's first member shows what each takes."""
        now = self.size
        before = like_those_since or now._replace(definitions=now.definitions - 1)
        size = Size(*(count + (count - earlier) * coming for count, earlier in zip(now, before, strict=True)))
        try:
            _hold_limits(size, resource)
        except InputError as error:
            raise Runaway(error) from None

    def data(self, kind: str, origin: Node, **arguments: Value) -> Planned:
        """The stack's one data source of a kind."""
        if (kind, "current") not in self.plan.data:
            self.plan.add(Planned(kind=kind, label="current", origin=origin, arguments=arguments, data=True))
        return self.plan.data[kind, "current"]


@frozen(kw_only=True)
class Definition:
    """A resource with its functions evaluated, ready to convert."""

    path: Path
    node: Node
    type: str
    properties: dict[str, Value]
    registry: Registry
    after: list[Planned]
    is_member: bool = False
    """Whether it is in a group, where a null property counts as left out."""
    settings: dict[str, Value] = field(factory=dict)
    """`metadata`, `deletion_policy`, `update_policy` and `external_id`, where they are given."""


def _hold_limits(size: Size, resource: Definition) -> None:
    node, fix = resource.node, "check the counts, or split it"
    if max(size.definitions, size.resources) > MAX_RESOURCES:
        raise node.error(
            f"this makes more than the limit of {MAX_RESOURCES:,} resources", fix, rule="too-large"
        )
    if size.characters > MAX_CHARACTERS:
        summary = f"the resources' properties hold more than the limit of {MAX_CHARACTERS:,} characters"
        raise node.error(summary, fix, rule="too-large")
    limit_servers(size.servers, node)
    if len(resource.path) > MAX_NESTING:
        summary = f"templates and groups are nested deeper than the limit of {MAX_NESTING}"
        raise node.error(summary, "look for a cycle, where a template includes itself", rule="too-deep")
