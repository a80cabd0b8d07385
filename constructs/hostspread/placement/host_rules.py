"""The rules that need the hosts: what the model cannot follow, aggregates, and servers not located."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from hostspread.findings import Finding, new_finding, not_known
from hostspread.model.inventory import BARE_METAL, ZONE_KEY, Aggregate, Inventory
from hostspread.model.server import Server, by_group
from hostspread.placement.creation_order import Order
from hostspread.placement.scheduler import limits
from hostspread.placement.scheduler.filters import Cloud, Requirements
from hostspread.placement.workload import Workload
from hostspread.placement.wrong_hosts import WrongHosts


def cloud_after(workload: Workload, inventory: Inventory) -> Cloud:
    """The hosts once the workload's own aggregates are in place."""
    return _with_aggregates(inventory, workload.aggregates)


def survey(workload: Workload, cloud: Cloud) -> Iterator[Finding]:
    """Hosts that a server should not reach, and whatever the model cannot evaluate."""
    wrong_hosts, allowed = WrongHosts(cloud), {}
    yield from limits.of_cloud(cloud) if workload.scheduled else ()
    for server in workload.scheduled:
        if (needs := Requirements.of(server)) not in allowed:
            allowed[needs] = [cloud.hosts[index] for index in cloud.allowed(needs)[0]]
            yield from limits.of_requirements(needs, allowed[needs], cloud, server.address)
            yield from wrong_hosts.of_requirements(needs, allowed[needs], server.address)
        yield from limits.of_hints(server, cloud)
    weighted = cloud.settings.multipliers or any(
        "_weight_" in key for a in cloud.aggregates for key in a.metadata
    )
    everyone = by_group(workload.remaining)
    for group, members in by_group(workload.scheduled).items() if weighted else ():
        if group.policy and not group.hard and (len(everyone[group]) > 1 or group.id):
            hosts = {
                host.name: host
                for needs in dict.fromkeys(map(Requirements.of, members))
                for host in allowed[needs]
            }
            yield from wrong_hosts.of_soft_group(group, list(hosts.values()))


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
            yield new_finding("zone-conflict", summary, fix, place)
        others = [each for each in workload.aggregates if each is not aggregate]
        without = _with_aggregates(inventory, others)
        early = {
            Requirements.of(s): s
            for s, mask in zip(workload.scheduled, waits, strict=True)
            if not mask >> number & 1
        }
        for needs, server in early.items():
            if cloud.allowed(needs)[0] != without.allowed(needs)[0]:
                yield new_finding(
                    "aggregate-race",
                    f"aggregate {aggregate.name} decides where this server goes, but may come later",
                    f"make the server depend on {place}",
                    server.address,
                )


def unlocated(workload: Workload, cloud: Cloud, deployed: Mapping[str, Server]) -> Iterator[Finding]:
    """Servers that hold a host for part of the apply, where the inventory does not say which.

    On hosts that are stated to be empty, one that is destroyed and made again is as good as new.
    """
    harmless = ("create", "keep") if cloud.in_use else ("create", "keep", "replace")
    for server in workload.servers if workload.scheduled else ():
        if (server.change.action not in harmless or server.change.resized) and server.address not in deployed:
            what, fix = "the host that it leaves", "take the inventory again, or list the server in it"
            yield not_known(
                server.address, what, "the server is not in the inventory", fix, rule="missing-fact"
            )


def unseen_members(
    workload: Workload, inventory: Inventory, deployed: Mapping[str, Server]
) -> Iterator[Finding]:
    """A hard group that exists may have members that are not the workload's, and they rule out hosts."""
    ours, ids = set(map(id, deployed.values())), {server.id for server in workload.servers}
    others: dict[str | None, list[Server]] = defaultdict(list)
    for existing_server in inventory.servers or ():
        if id(existing_server) not in ours:
            others[existing_server.group_key].append(existing_server)
    for group in by_group(workload.scheduled):
        if not group.hard or not group.id:
            continue
        unlisted = {*group.members} - ids - {each.id for each in others[group.id]}
        hostless = any(not each.live.host and not each.live.failed_to_boot for each in others[group.id])
        only_in_inventory = group.key == group.id
        if unlisted or hostless or (only_in_inventory and inventory.servers is None):
            what, reason = f"where the other members of {group.name} run", "the inventory does not say"
            fix = "list each under `servers` with its id, host and group, or write `servers: []` for none"
            yield not_known(group.key, what, reason, fix, rule="missing-fact")


def _with_aggregates(inventory: Inventory, managed: Sequence[Aggregate]) -> Cloud:
    """Each takes the place of the one with its name, and so does the zone that it gives."""
    names = {each.name for each in managed}
    replaced = [each for each in inventory.aggregates if each.name in names]
    rezoned = {host for each in replaced if ZONE_KEY in each.metadata for host in each.hosts}
    hosts = [evolve(host, zone=None) if host.name in rezoned else host for host in inventory.hosts or ()]
    kept = [each for each in inventory.aggregates if each.name not in names]
    return Cloud(hosts, [*kept, *(each for each in managed if each.action != "delete")], inventory.settings)


def unseen_hosts(workload: Workload, inventory: Inventory, cloud: Cloud) -> Iterator[Finding]:
    """Hosts that the inventory leaves out or cannot describe, such as those of bare metal."""
    empty = set(inventory.zones or ()) - cloud.zones - {cloud.settings.default_zone}
    metal = {host.zone for host in cloud.hosts if host.capabilities.get("hypervisor_type") == BARE_METAL}
    for server in workload.scheduled:
        if server.spec.known_zone in empty:
            reason, fix = "the inventory lists the zone, but no host in it", "take the inventory again"
            yield not_known(
                server.address, f"the room in {server.spec.zone}", reason, fix, rule="missing-fact"
            )
        elif metal and server.known_group and Requirements.of(server).specs.get("resources:VCPU") == "0":
            reason = "Nova takes all bare metal nodes of one compute service for one host"
            fix = "leave the group out: each node holds one server anyway"
            yield not_known(server.address, "the effect of its group", reason, fix, rule="not-modelled")
