"""Puts a disruptive change into steps, and tries them on paper before any is applied."""

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from hostspread.findings import Finding, in_order
from hostspread.impact.disruption import Disruption
from hostspread.impact.options import GuardOptions
from hostspread.impact.rules import outages
from hostspread.model.pool import find_pools
from hostspread.model.server import Server
from hostspread.operations.roll.engine import Step


@frozen(kw_only=True)
class Work:
    """What it takes to bring one server up to date."""

    targets: tuple[str, ...]
    pulls: frozenset[str] = frozenset()
    """The other servers whose pending changes Terraform would apply along with these targets."""


def arrange(disruption: Disruption, work: dict[str, Work], last: Collection[str] = ()) -> list[Step]:
    """Start with what adds a running member, end with deletions, and put each server after those it pulls.

    A step has one server, unless Terraform cannot change it without others.
    """
    pending = [server for server in disruption.servers if server.address in work]
    pending.sort(key=lambda server: (_phase(server, last), in_order(server.address)))
    left = {server.address: server for server in pending}
    steps = []
    while left:
        together: set[str] = set(left)
        for address in left:
            if len(pulled := _with_pulled(address, work, left)) < len(together):
                together = pulled
            if len(together) == 1:
                break
        servers = tuple(left.pop(address) for address in list(left) if address in together)
        targets = dict.fromkeys(target for server in servers for target in work[server.address].targets)
        steps.append(Step(servers=servers, targets=tuple(targets)))
    return steps


def _phase(server: Server, last: Collection[str]) -> tuple[bool, ...]:
    goes_down = server.live.up and bool(server.change.outages)
    return server.live.up, goes_down, goes_down and server.address in last, server.change.deleted


def in_batches(
    disruption: Disruption, steps: Sequence[Step], size: int, last: Collection[str], options: GuardOptions
) -> list[Step]:
    """Join neighbouring steps of one kind, for as long as every pool can spare their members together."""
    batches: list[Step] = []
    servers = _at_rest(disruption)
    for step in steps:
        if batches:
            members = (*batches[-1].servers, *step.servers)
            joined = Step(servers=members, targets=tuple(dict.fromkeys(batches[-1].targets + step.targets)))
            alike = len({_phase(member, last) for member in members}) == 1
            if len(members) <= size and alike and not _refusals(disruption, servers, joined, options):
                batches[-1] = joined
                continue
            _note_done(servers, batches[-1])
        batches.append(step)
    return batches


def _with_pulled(address: str, work: dict[str, Work], left: dict[str, Server]) -> set[str]:
    found, fresh = {address}, {address}
    while fresh := {other for each in fresh for other in work[each].pulls if other in left} - found:
        found |= fresh
    return found


def rehearse(disruption: Disruption, steps: Sequence[Step], options: GuardOptions) -> Iterator[Finding]:
    """Yield what the guard would refuse at each step, had the steps before it gone well."""
    servers = _at_rest(disruption)
    for number, step in enumerate(steps, 1):
        context = [f"at step {number} of {len(steps)}"]
        if len(step.servers) > 1:
            context.append("-target cannot part these servers, as each depends on a change to the others")
        for finding in _refusals(disruption, servers, step, options):
            apart = "give each server resources of its own, or make the shared change separately"
            fix = apart if len(step.servers) > 1 else finding.fix
            yield evolve(finding, details=(*context, *finding.details), fix=fix)
        _note_done(servers, step)


def _at_rest(disruption: Disruption) -> dict[str, Server]:
    return {
        server.address: evolve(server, change=evolve(server.change, outages=()))
        for server in disruption.servers
    }


def _refusals(
    disruption: Disruption, servers: dict[str, Server], step: Step, options: GuardOptions
) -> list[Finding]:
    moment = evolve(disruption, servers=tuple((servers | {s.address: s for s in step.servers}).values()))
    findings = outages(moment, options, find_pools(moment.servers, options.minimums))
    return [finding for finding in findings if finding.severity == "error"]


def _note_done(servers: dict[str, Server], step: Step) -> None:
    for server in step.servers:
        servers[server.address] = evolve(server.applied(), change=evolve(server.change, outages=()))
        if server.change.deleted:
            del servers[server.address]
