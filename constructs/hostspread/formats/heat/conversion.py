"""The state and the limits of one conversion."""

from collections.abc import Callable, Mapping

from attrs import define, field, frozen

from hostspread.files import Node, Problems
from hostspread.findings import InputError
from hostspread.formats.heat.hidden import HiddenParameters
from hostspread.formats.heat.language.environment import Registry
from hostspread.formats.heat.language.sources import Sources
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import Path, Plan, Planned
from hostspread.formats.heat.request import Outcome

MAX_RESOURCES = 30_000
MAX_NESTING = 16


class Runaway(Exception):
    """Ends a conversion that has passed a limit, where going on to find more faults would take too long."""

    def __init__(self, error: InputError) -> None:
        self.error = error


@define(kw_only=True)
class Conversion:
    """What all the stacks of one conversion share."""

    stack_name: str
    sources: Sources
    defaults: Mapping[str, Node]
    initial_size: bool
    problems: Problems
    convert: "Callable[[Conversion, Definition], Outcome]"
    plan: Plan
    hidden: HiddenParameters
    resources: int = 0
    at_outputs: bool = False
    """Whether every resource is converted, so that what is read now only goes to an output."""

    def make_room(self, resource: "Definition", coming: int) -> None:
        if self.resources + coming > MAX_RESOURCES:
            summary = f"this makes more than the limit of {MAX_RESOURCES:,} resources"
            raise Runaway(resource.node.error(summary, "check the counts, or split it", rule="too-large"))
        if len(resource.path) > MAX_NESTING:
            summary = f"templates and groups are nested deeper than the limit of {MAX_NESTING}"
            fix = "look for a cycle, where a template includes itself"
            raise Runaway(resource.node.error(summary, fix, rule="too-deep"))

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
