"""Puts a disruptive change into steps, and tries them on paper before any is applied."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from hostspread.findings import Finding
from hostspread.placement.disruption import Disruption, PlannedServer
from hostspread.placement.guard import Terms, outages, tallies
from hostspread.placement.standing import in_order


@frozen(kw_only=True)
class Work:
    """What it takes to bring one server up to date."""

    targets: tuple[str, ...]
    pulls: frozenset[str] = frozenset()
    """The other servers whose pending changes Terraform would apply along with these targets."""


@frozen(kw_only=True)
class Step:
    servers: tuple[PlannedServer, ...]
    """One, unless Terraform cannot change it without the others."""
    targets: tuple[str, ...]


def arrange(disruption: Disruption, work: dict[str, Work]) -> list[Step]:
    """Start with what adds a running member, end with deletions, and put each server after those it pulls."""
    pending = [server for server in disruption.servers if server.address in work]
    pending.sort(key=lambda server: (server.up, server.deleted, in_order(server.address)))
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


def _with_pulled(address: str, work: dict[str, Work], left: dict[str, PlannedServer]) -> set[str]:
    found, fresh = {address}, {address}
    while fresh := {other for each in fresh for other in work[each].pulls if other in left} - found:
        found |= fresh
    return found


def rehearse(disruption: Disruption, steps: Sequence[Step], terms: Terms) -> Iterator[Finding]:
    """Yield what the guard would refuse at each step, had the steps before it gone well."""
    servers = {server.address: evolve(server, outages=()) for server in disruption.servers}
    for number, step in enumerate(steps, 1):
        servers |= {server.address: server for server in step.servers}
        context = [f"at step {number} of {len(steps)}"]
        if len(step.servers) > 1:
            context.append("-target cannot part these servers, as each depends on a change to the others")
        for finding in outages(evolve(disruption, servers=tuple(servers.values())), terms):
            if finding.severity == "error":
                apart = "give each server resources of its own, or make the shared change separately"
                fix = apart if len(step.servers) > 1 else finding.fix
                yield evolve(finding, details=(*context, *finding.details), fix=fix)
        for server in step.servers:
            servers[server.address] = evolve(
                server, outages=(), status="SHUTOFF" if server.stays_off else "ACTIVE"
            )
            if server.deleted:
                del servers[server.address]


def relied_on(disruption: Disruption, steps: Sequence[Step], terms: Terms) -> list[PlannedServer]:
    """The members that have nothing left to change and must carry the others. An earlier run may have
    left any of them unhealthy, and nothing records that.
    """
    changing = {server.address for step in steps for server in step.servers}
    pools = [tally.members for tally in tallies(disruption, terms) if any(m.outages for m in tally.members)]
    settled = {m.address: m for members in pools for m in members if m.up and m.address not in changing}
    return list(settled.values())
