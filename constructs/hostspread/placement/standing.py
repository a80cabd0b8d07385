"""How each pool of a live project stands: what is up, and what one more failure would leave."""

import re
from collections import defaultdict
from collections.abc import Sequence

from attrs import frozen

from hostspread.placement.census import UNKNOWN, Census, LiveGroup, LiveServer
from hostspread.placement.cohorts import Cohort, Need, pool, settle
from hostspread.placement.survival import worst_loss


@frozen
class Loss:
    """The host or zone whose failure costs the most, and the members that stay up without it."""

    where: str
    left: int
    survives: bool


@frozen(kw_only=True)
class Standing:
    cohort: Cohort
    servers: tuple[LiveServer, ...]
    policies: tuple[str, ...]
    up: int
    unknown: bool
    """Whether it may have more members up than were seen."""
    needed: int
    worst_host: Loss | None
    """None if no member is up, or if the cloud does not say where one is. The same goes for the zone."""
    worst_zone: Loss | None


def standings(census: Census, needs: Sequence[Need] = ()) -> list[Standing]:
    """Give one standing to each pool, and to each group that is not simply part of a pool."""
    group_of = {member: group for group in census.groups.values() for member in group.members}
    names = {server.id: (server.name, server.id) for server in census.servers.values()}
    cohorts = settle([*_pools(census), *_groups(census)], needs, names)
    shown = [cohort for cohort in cohorts if not _adds_nothing(cohort, census)]
    return [_standing(each, census, group_of) for each in sorted(shown, key=lambda c: in_order(c.name))]


def in_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts `db-2` before `db-10`."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", name)]


def _pools(census: Census) -> list[Cohort]:
    pools = defaultdict(list)
    for server in census.servers.values():
        if server.intent:
            pools[server.intent.stack, server.intent.pool].append((server.id, server.intent))
    return [pool(members) for members in pools.values()]


def _groups(census: Census) -> list[Cohort]:
    groups = [group for group in census.groups.values() if group.members]
    return [Cohort(kind="group", name=each.name, members=each.members, aliases=(each.id,)) for each in groups]


def _adds_nothing(cohort: Cohort, census: Census) -> bool:
    intents = {census.servers[member].intent for member in cohort.members}
    return cohort.kind == "group" and cohort.minimums == {1} and len(intents) == 1 and None not in intents


def _standing(cohort: Cohort, census: Census, group_of: dict[str, LiveGroup]) -> Standing:
    servers = sorted((census.servers[member] for member in cohort.members), key=lambda s: in_order(s.name))
    up = [server for server in servers if server.up]
    unknown = bool(census.gaps) or any(server.status == UNKNOWN for server in servers)
    needed = cohort.needed(len(servers))
    hosts = {server.host: server.host_label for server in up}
    return Standing(
        cohort=cohort,
        servers=tuple(servers),
        policies=tuple(sorted({group_of[each].policy for each in cohort.members if each in group_of})),
        up=len(up),
        unknown=unknown,
        needed=needed,
        worst_host=None if unknown else _worst([server.host for server in up], needed, hosts),
        worst_zone=None if unknown else _worst([server.zone for server in up], needed, {}),
    )


def _worst(places: list[str | None], needed: int, labels: dict[str | None, str]) -> Loss | None:
    place, left = worst_loss(filter(None, places))
    return Loss(labels.get(place, place), left, left >= needed) if place and all(places) else None
