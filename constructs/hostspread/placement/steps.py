"""Puts a disruptive change into steps, and tries them on paper before any is applied."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from hostspread.findings import Finding
from hostspread.placement.disruption import MISSING, NEW, Disruption, PlannedServer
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

    def __str__(self) -> str:
        return "; ".join(f"{server.address} is {_fate(server)}" for server in self.servers)


def _fate(server: PlannedServer) -> str:
    if server.outages:
        return ", and ".join(map(str, server.outages))
    if server.status in (NEW, MISSING):
        return "created"
    return "kept, and what belongs with it is created" if server.up or server.stays_off else "brought up"


def arrange(disruption: Disruption, work: dict[str, Work]) -> list[Step]:
    """Start with what adds a running member, end with deletions, and put each server after those it pulls."""
    pending = [server for server in disruption.servers if server.address in work]
    pending.sort(
        key=lambda server: (
            server.up,
            server.up and bool(server.outages),
            server.deleted,
            in_order(server.address),
        )
    )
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


def surprises(step: Disruption, shown: Sequence[PlannedServer]) -> Iterator[str]:
    """How a step's own plan departs from what was agreed to. An earlier step can cause that: once a flavor
    is replaced, its servers can no longer be resized, and Terraform replaces them with their disks.
    """
    agreed = {server.address: server for server in shown}
    for server in step.servers:
        was = agreed.pop(server.address, PlannedServer(address=server.address))
        if server.outages and (not was.outages or server.deleted != was.deleted):
            yield f"{server.address}: {server.outages[0]}"
        elif server.root_disk and not was.root_disk:
            yield "; ".join([f"{server.address}: {server.root_disk}", *map(str, server.outages)])
    yield from (f"{address}: no longer in the plan" for address, was in agreed.items() if not was.deleted)


def relied_on(disruption: Disruption, steps: Sequence[Step], terms: Terms) -> list[PlannedServer]:
    """The members that have nothing left to change and must carry the others. An earlier run may have
    left any of them unhealthy, and nothing records that.
    """
    changing = {server.address for step in steps for server in step.servers}
    pools = [tally.members for tally in tallies(disruption, terms) if any(m.outages for m in tally.members)]
    settled = {m.address: m for members in pools for m in members if m.up and m.address not in changing}
    return list(settled.values())
