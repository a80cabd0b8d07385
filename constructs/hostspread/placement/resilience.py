"""What can be said with no inventory: the hosts that a workload needs, and the losses that it survives."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from attrs import frozen

from hostspread.findings import Finding, listed, new_finding
from hostspread.model.balancer_drivers import has_default_amphorae, single_amphora
from hostspread.model.pool import Pool
from hostspread.model.server import Server, by_group
from hostspread.model.survival import ANY_ZONE, Survival
from hostspread.model.unknown import Unknown
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import BALANCER


@frozen(kw_only=True)
class HostsNeeded:
    """By the hard policies alone: how much a host holds is in the inventory."""

    zone: str
    """`ANY_ZONE` counts the whole cloud, for groups with members in no zone."""
    to_boot: int
    to_move: int
    """With one host left out, every member still has a place: to migrate, resize or evacuate."""


def hosts_needed(servers: Sequence[Server]) -> list[HostsNeeded]:
    most = dict.fromkeys((server.spec.known_zone or ANY_ZONE for server in servers), 1)
    for group, members in by_group(servers).items():
        if group.policy == "anti-affinity":
            for zone, count in Counter(each.spec.known_zone or ANY_ZONE for each in members).items():
                apart = len(members) if zone == ANY_ZONE else count
                most[zone] = max(most[zone], -(-apart // group.max_per_host))
    return [HostsNeeded(zone=zone, to_boot=most[zone], to_move=most[zone] + 1) for zone in sorted(most)]


def weaknesses(pool: Pool, survival: Survival) -> Iterator[Finding]:
    """A pool of one promises nothing, so nothing is said of it."""
    name, size, needed, place = pool.short_name, survival.members, survival.needed, pool.members[0].address
    if size < needed:
        summary = f"{name} has a quorum of {needed}, but only {size} in the pool"
        yield new_finding("below-minimum", summary, "add members", place, severity="warning")
    if size < max(needed, 2):
        return
    lost = f"its quorum of {needed}"
    zones = {each.spec.known_zone for each in pool.members}
    policies = {group.policy for group in by_group(pool.members)}
    together = bool(policies) and policies <= {"affinity", "soft-affinity"}
    if not survival.survives_host_loss and not (together and needed == 1):
        soft = " (a soft policy is no guarantee)" if "soft-anti-affinity" in policies else ""
        left = survival.after_host_loss
        summary = f"losing one host may leave {name} {left} of {size}, below {lost}{soft}"
        spread = "use one anti-affinity group with one server a host, or pin the members to more zones"
        fix = "add members" if left == size - 1 else spread
        yield new_finding("host-loss", summary, fix, place, severity="info" if needed == 1 else "warning")
    relies_on_zones = needed > 1 or len(zones) > 1
    if not survival.survives_zone_loss and (relies_on_zones or survival.survives_host_loss):
        fatal = [zone for zone, left in survival.by_lost_zone.items() if left < needed]
        which = "one zone" if fatal == [ANY_ZONE] else " or ".join(fatal)
        unpinned = " (a member that is pinned to no zone may be in any)" if None in zones else ""
        left = survival.after_zone_loss
        summary = f"losing {which} may leave {name} {left} of {size}, below {lost}{unpinned}"
        spread = f"pin the members and their volumes so that no zone has more than {size - needed}"
        fix = spread if size > needed else "add members"
        yield new_finding("zone-loss", summary, fix, place, severity="warning" if relies_on_zones else "info")
    yield from _shared_storage(pool)


def _shared_storage(pool: Pool) -> Iterator[Finding]:
    users: dict[str | None, set[str]] = defaultdict(set)
    for server in pool.members:
        for volume in server.spec.volumes:
            if server.spec.known_zone and not isinstance(volume.zone, Unknown):
                users[volume.zone].add(server.spec.known_zone)
    for storage, zones in users.items():
        if len(zones) > 1:
            name = f"storage zone {storage}" if storage else "Cinder's default storage zone"
            summary = f"members of {pool.short_name} in {listed(sorted(zones))} all depend on {name}"
            fix = "create each member's volumes in the storage zone that goes with its own zone"
            yield new_finding("shared-storage-zone", summary, fix, pool.members[0].address)


def stray_volumes(servers: Sequence[Server], zones: Sequence[str]) -> Iterator[Finding]:
    """A volume in a zone that is named like another compute zone than its server's."""
    compute = {*zones, *(server.spec.known_zone for server in servers)}
    for server in servers:
        for volume in server.spec.volumes:
            if (zone := server.spec.known_zone) and volume.zone in compute - {zone, None}:
                summary = f"a server in {zone} has a volume in {volume.zone}, so needs both"
                fix = f"create it in {zone}: where cross_az_attach is off, the build fails"
                yield new_finding("volume-in-other-zone", summary, fix, server.address)


def immovable(servers: Sequence[Server]) -> Iterator[Finding]:
    for group, members in by_group(servers).items():
        if group.policy == "affinity" and len(members) > 1:
            summary = (
                f"no member of {group.name} can be migrated, resized or evacuated: they must share a host"
            )
            fix = "use soft-affinity if they have to outlive their host"
            yield new_finding("immovable", summary, fix, group.key)


def single_amphorae(index: Index) -> Iterator[Finding]:
    """The load balancers that are one server in front of a pool."""
    for balancer in (each for each in index.of(BALANCER) if each.after):
        # In a plan, what the program leaves to the cloud is unknown too.
        provider, flavor = (
            balancer.after.text(key) if balancer.written is None or key in balancer.written else None
            for key in ("loadbalancer_provider", "flavor_id")
        )
        if not isinstance(provider, Unknown) and has_default_amphorae(provider, flavor):
            yield single_amphora(balancer.address)
