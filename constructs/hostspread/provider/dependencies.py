"""Turns a dependency between constructs into `depends_on`. CDKTF accepts one, and then ignores it."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import cast

from constructs import Construct, Node

from hostspread.findings import input_error

from .cdk import TerraformDataSource, TerraformElement, TerraformModule, TerraformResource, TerraformStack
from .ledger import LEDGERS, Ledger
from .tree import everything_in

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
            if not any(one in ledger.resources for one in (*inside, *awaited)):
                continue  # the user's own resources behave as they do without this library
            # Of two constructs of which one holds the other, the inner one is meant apart from the rest.
            waiting = _without(inside, awaited) if set(awaited) <= set(inside) else inside
            targets = _without(awaited, waiting)
            if len(targets) > _MOST_DIRECT_WAITS and len(waiting) > 1 and set(inside).isdisjoint(awaited):
                targets = [ready(ledger, other).address]
            for address in _held_back(ledger, waiting):
                waits[address] += targets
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
        return _addresses(self._ledger, self._construct)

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


def _without(addresses: list[str], others: Iterable[str]) -> list[str]:
    unwanted = set(others)
    return [one for one in addresses if one not in unwanted]


def _addresses(ledger: Ledger, construct: Construct) -> list[str]:
    """The resources and modules in or below a construct. A look-up counts only if it is the user's own."""
    own = [ledger.elements[construct]] if construct in ledger.elements else []
    found = []
    for one in everything_in(construct):
        own += ledger.resources_of.get(one, ())
        if one in ledger.elements:
            continue
        if isinstance(one, TerraformResource):
            found.append(f"{one.terraform_resource_type}.{one.friendly_unique_id}")
        elif isinstance(one, TerraformDataSource):
            found.append(f"data.{one.terraform_resource_type}.{one.friendly_unique_id}")
        elif isinstance(one, TerraformModule):
            found.append(f"module.{one.friendly_unique_id}")
    return [one.address for one in own if not one.is_data] + found


def _held_back(ledger: Ledger, addresses: list[str]) -> list[str]:
    """Servers wait, but not their ports and groups, which the rules and user data of the awaited may name."""
    ours = [ledger.resources[one] for one in addresses if one in ledger.resources]
    with_servers = {resource.scope for resource in ours if resource.kind == _SERVER}
    free = (
        resource.address
        for resource in ours
        if resource.kind != _SERVER
        and (resource.scope in with_servers or (with_servers and resource.kind in _GROUPS))
    )
    return _without(addresses, free)


def _refuse_cycles(ledger: Ledger, waits: dict[str, list[str]]) -> None:
    graph = TopologicalSorter(waits)
    for resource in ledger.resources.values():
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
