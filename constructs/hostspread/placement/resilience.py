"""What can be said with no inventory: the hosts that a workload needs, and the losses that it survives."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from hostspread.findings import Finding, listed, new_finding
from hostspread.model.pool import Pool
from hostspread.model.server import Server, by_group
from hostspread.model.survival import ANY_ZONE, Survival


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
    size, needed, place = survival.members, survival.needed, pool.members[0].address
    if size < needed:
        summary = f"{pool.short_name} needs {needed} members up, but has only {size}"
        yield new_finding("below-minimum", summary, "add members", place, severity="warning")
    if size < max(needed, 2):
        return
    quorum = "majority" in pool.minimums
    lost = f"its quorum of {needed}" if quorum else f"the {needed} that it needs"
    zones = {each.spec.known_zone for each in pool.members}
    policies = {group.policy for group in by_group(pool.members)}
    together = bool(policies) and policies <= {"affinity", "soft-affinity"}
    if not survival.survives_host_loss and not (together and needed == 1):
        soft = " (a soft policy is no guarantee)" if "soft-anti-affinity" in policies else ""
        yield new_finding(
            "host-loss",
            f"losing one host may leave {pool.short_name} {survival.after_host_loss} of {size},"
            f" below {lost}{soft}",
            "add members"
            if survival.after_host_loss == size - 1
            else "use one anti-affinity group with one server a host, or pin the members to more zones",
            place,
            severity="info" if needed == 1 else "warning",
        )
    if not survival.survives_zone_loss and (needed > 1 or len(zones) > 1 or survival.survives_host_loss):
        fatal = [zone for zone, left in survival.by_lost_zone.items() if left < needed]
        which = "one zone" if fatal == [ANY_ZONE] else " or ".join(fatal)
        unpinned = " (a member that is pinned to no zone may be in any)" if None in zones else ""
        yield new_finding(
            "zone-loss",
            f"losing {which} may leave {pool.short_name} {survival.after_zone_loss} of {size},"
            f" below {lost}{unpinned}",
            f"pin the members and their volumes so that no zone has more than {size - needed}"
            if size > needed
            else "add members",
            place,
            severity="warning" if needed > 1 or len(zones) > 1 else "info",
        )
    yield from _shared_storage(pool)


def _shared_storage(pool: Pool) -> Iterator[Finding]:
    users: dict[str | None, dict[str, None]] = {}
    for server in pool.members:
        for volume in server.spec.volumes:
            if server.spec.known_zone and (volume.zone is None or isinstance(volume.zone, str)):
                users.setdefault(volume.zone, {})[server.spec.known_zone] = None
    for storage, zones in users.items():
        if len(zones) > 1:
            name = f"storage zone {storage}" if storage else "Cinder's default storage zone"
            yield new_finding(
                "shared-storage-zone",
                f"members of {pool.short_name} in {listed(sorted(zones))} all depend on {name}",
                "create each member's volumes in the storage zone that goes with its own zone",
                pool.members[0].address,
            )


def stray_volumes(servers: Sequence[Server], zones: Sequence[str]) -> Iterator[Finding]:
    """A volume in a zone that is named like another compute zone than its server's."""
    compute = {*zones, *(server.spec.known_zone for server in servers)}
    for server in servers:
        for volume in server.spec.volumes:
            if server.spec.known_zone and volume.zone and volume.zone in compute - {server.spec.known_zone}:
                yield new_finding(
                    "volume-in-other-zone",
                    f"a server in {server.spec.known_zone} has a volume in {volume.zone}, so needs both",
                    f"create it in {server.spec.known_zone}: where cross_az_attach is off, the build fails",
                    server.address,
                )


def immovable(servers: Sequence[Server]) -> Iterator[Finding]:
    for group, members in by_group(servers).items():
        if group.policy == "affinity" and len(members) > 1:
            summary = (
                f"no member of {group.name} can be migrated, resized or evacuated: they must share a host"
            )
            fix = "use soft-affinity if they have to outlive their host"
            yield new_finding("immovable", summary, fix, group.key)
