"""All that `check` can say once the hosts are known."""

from collections.abc import Iterator, Mapping, Sequence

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
    return Cloud(
        inventory.hosts or (), _merged(inventory.aggregates, workload.aggregates), inventory.settings
    )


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
    zones = {host.name: host.zone for host in cloud.hosts}
    changing = [each for each in workload.aggregates if each.action != "delete"]
    addresses = [each.address or "" for each in changing] + [each.address for each in workload.scheduled]
    waits = order.before(addresses)[len(changing) :] if changing else []
    for number, aggregate in enumerate(changing):
        place, zone = aggregate.address, aggregate.metadata.get(ZONE_KEY)
        if taken := next((host for host in aggregate.hosts if zone and zones.get(host, zone) != zone), None):
            summary = f"aggregate {aggregate.name} puts {taken} in zone {zone}, but it is in {zones[taken]}"
            fix = "leave the zone out: a host can be in only one"
            yield Finding(rule="zone-conflict", severity="error", summary=summary, fix=fix, place=place)
        others = [each for each in workload.aggregates if each is not aggregate]
        without = Cloud(inventory.hosts or (), _merged(inventory.aggregates, others), inventory.settings)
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


def _merged(existing: Sequence[Aggregate], managed: Sequence[Aggregate]) -> list[Aggregate]:
    names = {each.name for each in managed}
    return [each for each in existing if each.name not in names] + [
        a for a in managed if a.action != "delete"
    ]
