"""What the loss of one host or one zone leaves of a pool."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import frozen

from hostspread.model.pool import Pool
from hostspread.model.server import Server, by_group

ANY_ZONE = "(any zone)"


@frozen(kw_only=True)
class Survival:
    """How many members are sure to be left, wherever Nova puts them within the hard rules."""

    name: str
    members: int
    needed: int
    after_host_loss: int
    by_lost_zone: dict[str, int]
    """By compute or storage zone; `ANY_ZONE` where the pool names none."""
    after_zone_loss: int
    """After the worst of those."""
    survives_host_loss: bool
    survives_zone_loss: bool


def guaranteed(pool: Pool) -> Survival:
    """Only hard policies and pinned zones count. A member with no known zone may be in the lost one."""
    members, size = pool.members, len(pool.members)
    compute = {each.spec.known_zone for each in members}
    volumes = (volume for each in members for volume in each.spec.volumes)
    storage = {volume.zone for volume in volumes if isinstance(volume.zone, str)}
    on_one_host = max(
        _most_on_one_host([each for each in members if each.spec.known_zone in (zone, None)])
        for zone in compute
    )
    zones = sorted({zone for zone in compute if zone} | storage) or [ANY_ZONE]
    left = {zone: sum(not _may_need(each, zone) for each in members) for zone in zones}
    return Survival(
        name=pool.short_name,
        members=size,
        needed=pool.needed,
        after_host_loss=size - on_one_host,
        by_lost_zone=left,
        after_zone_loss=min(left.values()),
        survives_host_loss=size - on_one_host >= pool.needed,
        survives_zone_loss=min(left.values()) >= pool.needed,
    )


def _most_on_one_host(servers: Sequence[Server]) -> int:
    """A server that names no host may join those that name any one."""
    pinned: dict[str | None, list[Server]] = defaultdict(list)
    for server in servers:
        pinned[host if isinstance(host := server.spec.wanted_host, str) else None].append(server)
    free = pinned.pop(None, [])
    return max(map(_most_together, [[*free, *some] for some in pinned.values()] or [free]))


def _most_together(servers: Sequence[Server]) -> int:
    kept_off = sum(
        max(0, len(members) - group.max_per_host)
        for group, members in by_group(servers).items()
        if group.policy == "anti-affinity"
    )
    return len(servers) - kept_off


def _may_need(server: Server, zone: str) -> bool:
    places = [server.spec.zone, *(volume.zone for volume in server.spec.volumes)]
    return any(place == zone or not isinstance(place, str) for place in places)
