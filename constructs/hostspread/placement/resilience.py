"""What can be said with no inventory: the hosts that a workload needs, and the losses that it survives."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from hostspread.findings import Finding
from hostspread.placement.gaps import listed
from hostspread.placement.survival import ANY_ZONE, Survival
from hostspread.placement.topology import Pool, Server, by_group


@frozen(kw_only=True)
class HostsNeeded:
    """By the hard policies alone: how much a host holds is in the inventory."""

    zone: str
    """`ANY_ZONE` counts the whole cloud, for groups with members in no zone."""
    to_boot: int
    to_move: int
    """With one host left out, every member still has a place: to migrate, resize or evacuate."""


def hosts_needed(servers: Sequence[Server]) -> list[HostsNeeded]:
    most = dict.fromkeys((server.known_zone or ANY_ZONE for server in servers), 1)
    for group, members in by_group(servers).items():
        if group.policy == "anti-affinity":
            for zone, count in Counter(each.known_zone or ANY_ZONE for each in members).items():
                apart = len(members) if zone == ANY_ZONE else count
                most[zone] = max(most[zone], -(-apart // group.max_per_host))
    return [HostsNeeded(zone=zone, to_boot=most[zone], to_move=most[zone] + 1) for zone in sorted(most)]


def weaknesses(pool: Pool, survival: Survival) -> Iterator[Finding]:
    """A pool of one promises nothing, so nothing is said of it."""
    size, needed, place = survival.members, survival.needed, pool.members[0].address
    if size < needed:
        summary = f"{pool.name} needs {needed} members up, but has only {size}"
        yield Finding(
            rule="below-minimum", severity="warning", summary=summary, fix="add members", place=place
        )
    if size < max(needed, 2):
        return
    quorum = any(each.intent and each.intent.min_up == "majority" for each in pool.members)
    lost = f"its quorum of {needed}" if quorum else f"the {needed} that it needs"
    zones = {each.known_zone for each in pool.members}
    policies = {group.policy for group in by_group(pool.members)}
    together = bool(policies) and policies <= {"affinity", "soft-affinity"}
    if not survival.survives_host_loss and not (together and needed == 1):
        soft = " (a soft policy is no guarantee)" if "soft-anti-affinity" in policies else ""
        yield Finding(
            rule="host-loss",
            severity="info" if needed == 1 else "warning",
            summary=f"losing one host may leave {pool.name} {survival.after_host_loss} of {size},"
            f" below {lost}{soft}",
            fix="add members"
            if survival.after_host_loss == size - 1
            else "use one anti-affinity group with one server a host, or pin the members to more zones",
            place=place,
        )
    if not survival.survives_zone_loss and (needed > 1 or len(zones) > 1 or survival.survives_host_loss):
        fatal = [zone for zone, left in survival.by_lost_zone.items() if left < needed]
        which = "one zone" if fatal == [ANY_ZONE] else " or ".join(fatal)
        unpinned = " (a member that is pinned to no zone may be in any)" if None in zones else ""
        yield Finding(
            rule="zone-loss",
            severity="warning" if needed > 1 or len(zones) > 1 else "info",
            summary=f"losing {which} may leave {pool.name} {survival.after_zone_loss} of {size},"
            f" below {lost}{unpinned}",
            fix=f"pin the members and their volumes so that no zone has more than {size - needed}"
            if size > needed
            else "add members",
            place=place,
        )
    yield from _shared_storage(pool)


def _shared_storage(pool: Pool) -> Iterator[Finding]:
    users: dict[str | None, dict[str, None]] = {}
    for server in pool.members:
        for volume in server.volumes:
            if server.known_zone and (volume.zone is None or isinstance(volume.zone, str)):
                users.setdefault(volume.zone, {})[server.known_zone] = None
    for storage, zones in users.items():
        if len(zones) > 1:
            name = f"storage zone {storage}" if storage else "Cinder's default storage zone"
            yield Finding(
                rule="shared-storage-zone",
                severity="warning",
                summary=f"members of {pool.name} in {listed(sorted(zones))} all depend on {name}",
                fix="create each member's volumes in the storage zone that goes with its own zone",
                place=pool.members[0].address,
            )


def stray_volumes(servers: Sequence[Server], zones: Sequence[str]) -> Iterator[Finding]:
    """A volume in a zone that is named like another compute zone than its server's."""
    compute = {*zones, *(server.known_zone for server in servers)}
    for server in servers:
        for volume in server.volumes:
            if server.known_zone and volume.zone and volume.zone in compute - {server.known_zone}:
                yield Finding(
                    rule="volume-in-other-zone",
                    severity="warning",
                    summary=f"a server in {server.known_zone} has a volume in {volume.zone}, so needs both",
                    fix=f"create it in {server.known_zone}: where cross_az_attach is off, the build fails",
                    place=server.address,
                )


def immovable(servers: Sequence[Server]) -> Iterator[Finding]:
    for group, members in by_group(servers).items():
        if group.policy == "affinity" and len(members) > 1:
            summary = (
                f"no member of {group.name} can be migrated, resized or evacuated: they must share a host"
            )
            fix = "use soft-affinity if they have to outlive their host"
            yield Finding(rule="immovable", severity="info", summary=summary, fix=fix, place=group.key)
