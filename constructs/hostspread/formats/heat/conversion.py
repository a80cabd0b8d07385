"""The state and the limits of one conversion."""

from collections.abc import Callable
from typing import NamedTuple

from attrs import define, field

from hostspread.files import Node, Problems
from hostspread.findings import InputError
from hostspread.formats.heat.hidden_parameters import HiddenParameters
from hostspread.formats.heat.language.environment import Environment
from hostspread.formats.heat.language.sources import Sources
from hostspread.formats.heat.plan import SERVER, Path, Plan
from hostspread.formats.heat.resource import Definition, Outcome
from hostspread.formats.inputs import limit_servers
from hostspread.model.notes import UpdatePolicy

MAX_RESOURCES = 30_000
MAX_NESTING = 16
MAX_CHARACTERS = 500_000_000
"""In the properties of all resources. That is the most user data for the most servers."""


class Runaway(Exception):
    """Ends a conversion that has passed a limit, where going on to find more faults would take too long."""


class Size(NamedTuple):
    """What the limits count."""

    definitions: int
    """Heat's resources, with groups and nested templates."""
    resources: int
    """Terraform's, of which one security group can make thousands."""
    servers: int
    characters: int


class Group(NamedTuple):
    """A group of like members."""

    node: Node
    quorum: int | None
    """Its `min_in_service`, if it states one that can be used."""
    policy: UpdatePolicy


@define(kw_only=True)
class Conversion:
    """What all the stacks of one conversion share."""

    sources: Sources
    environment: Environment
    initial_size: bool
    problems: Problems
    convert: "Callable[[Conversion, Definition], Outcome]"
    plan: Plan
    hidden: HiddenParameters
    groups: dict[Path, Group] = field(factory=dict)
    definitions: int = 0
    characters: int = 0
    at_outputs: bool = False
    """Whether every resource is converted, so that what is read now only goes to an output."""

    @property
    def size(self) -> Size:
        return Size(self.definitions, self.plan.size, len(self.plan.all_made(SERVER)), self.characters)

    def make_room(self, resource: Definition, coming: int = 0, like_those_since: Size | None = None) -> None:
        """Hold the limits, with room for more resources. A group's first member shows what each takes."""
        now = self.size
        before = like_those_since or now._replace(definitions=now.definitions - 1)
        size = Size(*(count + (count - earlier) * coming for count, earlier in zip(now, before, strict=True)))
        try:
            _hold_limits(size, resource)
        except InputError as error:
            raise Runaway(*error.findings) from None


def _hold_limits(size: Size, resource: Definition) -> None:
    node, fix = resource.node, "check the counts, or split it"
    if max(size.definitions, size.resources) > MAX_RESOURCES:
        summary = f"this makes more than the limit of {MAX_RESOURCES:,} resources"
        raise node.error(summary, fix, rule="too-large")
    if size.characters > MAX_CHARACTERS:
        summary = f"the resources' properties hold more than the limit of {MAX_CHARACTERS:,} characters"
        raise node.error(summary, fix, rule="too-large")
    limit_servers(size.servers, node)
    if len(resource.path) > MAX_NESTING:
        summary = f"templates and groups are nested deeper than the limit of {MAX_NESTING}"
        raise node.error(summary, "look for a cycle, where a template includes itself", rule="too-deep")
