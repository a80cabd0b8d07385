"""The rules that need the hosts. They say what stands in the way of a proof, and then ask the scheduler."""

from collections import defaultdict
from collections.abc import Iterator

from attrs import evolve

from hostspread.findings import Finding, new_finding, not_known
from hostspread.model.inventory import BARE_METAL, ZONE_KEY, Inventory
from hostspread.model.server import Server, by_group
from hostspread.placement.creation_order import bit_for_each
from hostspread.placement.races import races
from hostspread.placement.scheduler import judgement, limits, setup
from hostspread.placement.scheduler.filters import Cloud, Requirements
from hostspread.placement.workload import Workload
from hostspread.placement.wrong_hosts import WrongHosts


def on_hosts(workload: Workload, inventory: Inventory, parallelism: int, time_limit: float) -> list[Finding]:
    cloud = Cloud(inventory, workload.aggregates)
    if not workload.scheduled:
        return list(_own_aggregates(workload, cloud))
    unlocated, unseen = list(_unlocated(workload, cloud)), list(_unseen_hosts(workload, cloud))
    findings = [*_survey(workload, cloud), *_own_aggregates(workload, cloud)]
    findings += [*unlocated, *_unseen_members(workload, inventory), *unseen]
    if unseen or (unlocated and cloud.in_use):  # even a shortage cannot be proved
        return findings
    problem = setup.build(workload, cloud)
    findings += judgement.judge(problem, time_limit)
    reach = {each.server.address: each.shape.mask for each in problem.requests if each.role == "new"}
    for race in races(workload, reach) if parallelism > 1 else ():
        findings.append(evolve(race, severity="error") if race.rule == "group-race" else race)
    return findings


def _survey(workload: Workload, cloud: Cloud) -> Iterator[Finding]:
    """Hosts that a server should not reach, and whatever the model cannot evaluate."""
    wrong_hosts, allowed = WrongHosts(cloud), {}
    yield from limits.of_cloud(cloud)
    for server in workload.scheduled:
        if (needs := Requirements.of(server)) not in allowed:
            allowed[needs] = cloud.allowed(needs).hosts
            yield from limits.of_requirements(needs, allowed[needs], cloud, server.address)
            yield from wrong_hosts.of_requirements(needs, allowed[needs], server.address)
        yield from limits.of_hints(server, cloud)
    if not cloud.settings.multipliers and not any("_weight_" in key for key in cloud.aggregate_keys):
        return
    everyone = by_group(workload.remaining)
    for group, members in by_group(workload.scheduled).items():
        if group.policy and not group.hard and (len(everyone[group]) > 1 or group.id):
            all_needs = dict.fromkeys(map(Requirements.of, members))
            hosts = {host.name: host for needs in all_needs for host in allowed[needs]}
            yield from wrong_hosts.of_soft_group(group, list(hosts.values()))


def _own_aggregates(workload: Workload, cloud: Cloud) -> Iterator[Finding]:
    """Nothing ties a server to an aggregate, so one that changes its hosts has to be waited for."""
    changing = {each.address or "": each for each in workload.aggregates if each.action != "delete"}
    awaited = workload.order.before(bit := bit_for_each(changing))
    for place, aggregate in changing.items():
        zone = aggregate.metadata.get(ZONE_KEY)
        clashes = [
            (host, other) for host in aggregate.hosts for other in cloud.zones_of(host) if other != zone
        ]
        if zone and clashes:
            host, other = clashes[0]
            summary = f"aggregate {aggregate.name} puts {host} in zone {zone}, but it is in {other}"
            fix = "leave the zone out: a host can be in only one"
            yield new_finding("zone-conflict", summary, fix, place)
        without = Cloud(cloud.inventory, [each for each in workload.aggregates if each is not aggregate])
        early = [each for each in workload.scheduled if not awaited[each.address] & bit[place]]
        for needs, server in {Requirements.of(each): each for each in early}.items():
            if cloud.allowed(needs).names != without.allowed(needs).names:
                summary = f"aggregate {aggregate.name} decides where this server goes, but may come later"
                fix = f"make the server depend on {place}"
                yield new_finding("aggregate-race", summary, fix, server.address)


def _unlocated(workload: Workload, cloud: Cloud) -> Iterator[Finding]:
    """Servers that hold a host for part of the apply, where the inventory does not say which.

    On hosts that are stated to be empty, one that is destroyed and made again is as good as new.
    """
    harmless = ("create", "keep") if cloud.in_use else ("create", "keep", "replace")
    for server in (each for each in workload.servers if each.address not in workload.deployed):
        if server.change.action not in harmless or server.change.resized:
            what, reason = "the host that it leaves", "the server is not in the inventory"
            fix = "take the inventory again, or list the server in it"
            yield not_known(server.address, what, reason, fix, rule="missing-fact")


def _unseen_members(workload: Workload, inventory: Inventory) -> Iterator[Finding]:
    """A hard group that exists may have members that are not the workload's, and they rule out hosts."""
    ids = {server.id for server in workload.servers}
    others: dict[str | None, list[Server]] = defaultdict(list)
    for server in workload.other_servers(inventory):
        others[server.group_key].append(server)
    for group in (each for each in by_group(workload.scheduled) if each.hard and each.id):
        unlisted = {*group.members} - ids - {each.id for each in others[group.id]}
        hostless = any(not each.live.host and not each.live.failed_to_boot for each in others[group.id])
        only_in_inventory = group.key == group.id
        if unlisted or hostless or (only_in_inventory and inventory.servers is None):
            what, reason = f"where the other members of {group.name} run", "the inventory does not say"
            fix = "list each under `servers` with its id, host and group, or write `servers: []` for none"
            yield not_known(group.key, what, reason, fix, rule="missing-fact")


def _unseen_hosts(workload: Workload, cloud: Cloud) -> Iterator[Finding]:
    """Hosts that the inventory leaves out or cannot describe, such as those of bare metal."""
    empty = set(cloud.inventory.zones or ()) - cloud.zones - {cloud.settings.default_zone}
    has_metal = any(host.capabilities.get("hypervisor_type") == BARE_METAL for host in cloud.hosts)
    for server in workload.scheduled:
        if (zone := server.spec.known_zone) in empty:
            reason, fix = "the inventory lists the zone, but no host in it", "take the inventory again"
            yield not_known(server.address, f"the room in {zone}", reason, fix, rule="missing-fact")
        elif has_metal and server.known_group and Requirements.of(server).specs.get("resources:VCPU") == "0":
            reason = "Nova takes all bare metal nodes of one compute service for one host"
            fix = "leave the group out: each node holds one server anyway"
            yield not_known(server.address, "the effect of its group", reason, fix, rule="not-modelled")
