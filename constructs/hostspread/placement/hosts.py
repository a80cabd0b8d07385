"""All that `check` can say once the hosts are known."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from hostspread.findings import Finding
from hostspread.placement.gaps import gap
from hostspread.placement.inventory import ZONE_KEY, Inventory, Resident
from hostspread.placement.leaks import Leaks
from hostspread.placement.order import Order
from hostspread.placement.scheduler import limits
from hostspread.placement.scheduler.filters import Ask, Cloud
from hostspread.placement.topology import by_group
from hostspread.placement.workload import Aggregate, Workload


def cloud_after(workload: Workload, inventory: Inventory) -> Cloud:
    """The hosts once the workload's own aggregates are in place."""
    return _with_aggregates(inventory, workload.aggregates)


def survey(workload: Workload, cloud: Cloud) -> Iterator[Finding]:
    """Leaks, and whatever the model cannot evaluate."""
    leaks, allowed = Leaks(cloud), {}
    yield from limits.of_cloud(cloud) if workload.scheduled else ()
    for server in workload.scheduled:
        if (ask := Ask.of(server)) not in allowed:
            allowed[ask] = [cloud.hosts[index] for index in cloud.allowed(ask)[0]]
            yield from limits.of_ask(ask, allowed[ask], cloud, server.address)
            yield from leaks.of_ask(ask, allowed[ask], server.address)
        yield from limits.of_hints(server, cloud)
    weighted = cloud.settings.multipliers or any(
        "_weight_" in key for a in cloud.aggregates for key in a.metadata
    )
    everyone = by_group(workload.remaining)
    for group, members in by_group(workload.scheduled).items() if weighted else ():
        if group.policy and not group.hard and (len(everyone[group]) > 1 or group.id):
            hosts = {host.name: host for ask in dict.fromkeys(map(Ask.of, members)) for host in allowed[ask]}
            yield from leaks.of_soft_group(group, list(hosts.values()))


def own_aggregates(workload: Workload, inventory: Inventory, cloud: Cloud, order: Order) -> Iterator[Finding]:
    """Nothing ties a server to an aggregate, so one that changes its hosts has to be waited for."""
    zones = {
        host.name: {*host.metadata.get(ZONE_KEY, ()), *filter(None, [host.zone])} for host in cloud.hosts
    }
    changing = [each for each in workload.aggregates if each.action != "delete"]
    addresses = [each.address or "" for each in changing] + [each.address for each in workload.scheduled]
    waits = order.before(addresses)[len(changing) :] if changing else []
    for number, aggregate in enumerate(changing):
        place, zone = aggregate.address, aggregate.metadata.get(ZONE_KEY)
        clashes = [
            (host, other)
            for host in aggregate.hosts
            for other in sorted(zones.get(host, ()))
            if zone and other != zone
        ]
        for host, other in clashes[:1]:
            summary = f"aggregate {aggregate.name} puts {host} in zone {zone}, but it is in {other}"
            fix = "leave the zone out: a host can be in only one"
            yield Finding(rule="zone-conflict", severity="error", summary=summary, fix=fix, place=place)
        others = [each for each in workload.aggregates if each is not aggregate]
        without = _with_aggregates(inventory, others)
        early = {
            Ask.of(s): s for s, mask in zip(workload.scheduled, waits, strict=True) if not mask >> number & 1
        }
        for ask, server in early.items():
            if cloud.allowed(ask)[0] != without.allowed(ask)[0]:
                yield Finding(
                    rule="aggregate-race",
                    severity="warning",
                    summary=f"aggregate {aggregate.name} decides where this server goes, but may come later",
                    fix=f"make the server depend on {place}",
                    place=server.address,
                )


def unlocated(workload: Workload, cloud: Cloud, residents: Mapping[str, Resident]) -> Iterator[Finding]:
    """Servers that hold a host for part of the apply, where the inventory does not say which.

    On hosts that are stated to be empty, one that is destroyed and made again is as good as new.
    """
    harmless = ("create", "keep") if cloud.in_use else ("create", "keep", "replace")
    for server in workload.servers if workload.scheduled else ():
        if (server.action not in harmless or server.resized) and server.address not in residents:
            what, fix = "the host that it leaves", "take the inventory again, or list the server in it"
            yield gap(server.address, what, "the server is not in the inventory", fix, rule="missing-fact")


def unseen_members(
    workload: Workload, inventory: Inventory, residents: Mapping[str, Resident]
) -> Iterator[Finding]:
    """A hard group that exists may have members that are not the workload's, and they rule out hosts."""
    ours, ids = set(map(id, residents.values())), {server.id for server in workload.servers}
    others: dict[str | None, list[Resident]] = defaultdict(list)
    for resident in inventory.residents or ():
        if id(resident) not in ours:
            others[resident.group].append(resident)
    for group in by_group(workload.scheduled):
        if not group.hard or not group.id:
            continue
        unlisted = group.members - ids - {each.id for each in others[group.id]}
        hostless = any(not each.host and not each.failed for each in others[group.id])
        only_in_inventory = group.key == group.id
        if unlisted or hostless or (only_in_inventory and inventory.residents is None):
            what, reason = f"where the other members of {group.name} run", "the inventory does not say"
            fix = "list each under `servers` with its id, host and group, or write `servers: []` for none"
            yield gap(group.key, what, reason, fix, rule="missing-fact")


def _with_aggregates(inventory: Inventory, managed: Sequence[Aggregate]) -> Cloud:
    """Each takes the place of the one with its name, and so does the zone that it gives."""
    names = {each.name for each in managed}
    replaced = [each for each in inventory.aggregates if each.name in names]
    rezoned = {host for each in replaced if ZONE_KEY in each.metadata for host in each.hosts}
    hosts = [evolve(host, zone=None) if host.name in rezoned else host for host in inventory.hosts or ()]
    kept = [each for each in inventory.aggregates if each.name not in names]
    return Cloud(hosts, [*kept, *(each for each in managed if each.action != "delete")], inventory.settings)
