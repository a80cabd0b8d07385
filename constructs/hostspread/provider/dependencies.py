"""Turns a dependency between constructs into `depends_on`. CDKTF accepts one, and then ignores it."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import cast

from constructs import Construct, Node

from hostspread.findings import input_error

from .cdk import TerraformDataSource, TerraformElement, TerraformModule, TerraformResource, TerraformStack
from .stack_registry import LEDGERS, Ledger

_SERVER = "compute_instance_v2"
_GROUPS = "networking_secgroup_v2", "compute_servergroup_v2"
_MOST_DIRECT_WAITS = 50

_WAITING: dict[TerraformStack, dict[Construct, None]] = defaultdict(dict)


def note_dependencies(node: Node) -> None:
    """Order whole stacks now. Within one, the resources are known only at synthesis."""
    construct = cast(Construct, node.scopes[-1])
    if (stack := _stack_of(construct)) is None:
        return
    _WAITING[stack][construct] = None
    for other in filter(None, (_stack_of(cast(Construct, one)) for one in node.dependencies)):
        if other is not stack and stack in LEDGERS:
            LEDGERS[stack].come_after(other, node.path)
        elif other is not stack and other in LEDGERS:
            stack.add_dependency(other)


def declared_waits(ledger: Ledger) -> dict[str, list[str]]:
    """For each address, what `node.add_dependency` has it wait for."""
    waits: dict[str, list[str]] = defaultdict(list)
    for construct in _WAITING[ledger.stack]:
        inside = _addresses(ledger, construct)
        for other in cast(list[Construct], construct.node.dependencies):
            if _stack_of(other) is not ledger.stack:
                continue
            awaited = _addresses(ledger, other)
            # Of two constructs of which one holds the other, the inner one is meant apart from the rest.
            waiting = _only(inside, awaited) if awaited.keys() <= inside.keys() else inside
            targets = list(_only(awaited, waiting).values())
            if not any(one in ledger.elements for one in (*inside, *awaited)):
                continue  # the user's own resources behave as they do without this library
            if len(targets) > _MOST_DIRECT_WAITS and len(waiting) > 1 and not inside.keys() & awaited.keys():
                targets = [ready(ledger, other).address]
            for element in _held_back(ledger, waiting):
                waits[waiting[element]] += targets
    if waits:
        _refuse_cycles(ledger, waits)
    return waits


class Ready(TerraformElement):
    """A resource that is only in the state, and waits for all of a construct, for `depends_on` to name.

    CDKTF asks for it in the middle of synthesis, when only an override of the stack still gets in.
    """

    def __init__(self, ledger: Ledger, construct: Construct) -> None:
        super().__init__(construct, "hostspread:ready", "terraform_data")
        self.address = f"terraform_data.{self.friendly_unique_id}"
        self._ledger, self._construct = ledger, construct

    def awaited(self) -> list[str]:
        return list(_addresses(self._ledger, self._construct).values())

    def write(self) -> None:
        self._ledger.stack.add_override(f"resource.{self.address}.depends_on", self.awaited())


def ready(ledger: Ledger, construct: Construct) -> Ready:
    if construct not in (made := all_ready(ledger)):
        made[construct] = Ready(ledger, construct)
        made[construct].write()
    return made[construct]


def all_ready(ledger: Ledger) -> dict[Construct, Ready]:
    return ledger.shared(Ready, dict)


def _stack_of(construct: Construct) -> TerraformStack | None:
    return next((one for one in reversed(construct.node.scopes) if isinstance(one, TerraformStack)), None)


def _only(elements: dict[object, str], without: dict[object, str]) -> dict[object, str]:
    return {element: address for element, address in elements.items() if element not in without}


def _addresses(ledger: Ledger, construct: Construct) -> dict[object, str]:
    """The resources and modules in or below a construct. A look-up counts only if it is the user's own."""
    found: dict[object, str] = {}
    for one in construct.node.find_all():
        if resource := ledger.elements.get(one):
            if not resource.address.startswith("data."):
                found[one] = resource.address
        elif isinstance(one, TerraformResource):
            found[one] = f"{one.terraform_resource_type}.{one.friendly_unique_id}"
        elif isinstance(one, TerraformDataSource):
            found[one] = f"data.{one.terraform_resource_type}.{one.friendly_unique_id}"
        elif isinstance(one, TerraformModule):
            found[one] = f"module.{one.friendly_unique_id}"
    return found


def _held_back(ledger: Ledger, elements: Iterable[object]) -> list[object]:
    """Servers wait, but not their ports and groups, which the rules and user data of the awaited may name."""
    ours = {one: ledger.elements[one] for one in elements if one in ledger.elements}
    with_servers = {resource.scope for resource in ours.values() if resource.kind == _SERVER}
    free = {
        element
        for element, resource in ours.items()
        if resource.kind != _SERVER
        and (resource.scope in with_servers or (with_servers and resource.kind in _GROUPS))
    }
    return [one for one in elements if one not in free]


def _refuse_cycles(ledger: Ledger, waits: dict[str, list[str]]) -> None:
    graph = TopologicalSorter(waits)
    for resource in ledger.elements.values():
        graph.add(resource.address, *resource.dependencies)
    for one in all_ready(ledger).values():
        graph.add(one.address, *one.awaited())
    try:
        graph.prepare()
    except CycleError as error:
        raise input_error(
            ledger.stack_name,
            f"add_dependency makes a cycle: {' -> '.join(reversed(error.args[1]))}",
            "remove one dependency. Members of a server group wait for those that were declared before them, "
            "so declare first what must come first",
            rule="cycle",
        ) from None
