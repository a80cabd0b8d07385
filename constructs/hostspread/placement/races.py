"""Members of a group that Terraform may create at the same time, so that Nova does not count each other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from hostspread.findings import Finding, listed, new_finding
from hostspread.model.group import Group
from hostspread.model.server import Server, by_group
from hostspread.placement.creation_order import Order

EVERYWHERE = -1


def races(servers: Sequence[Server], order: Order, reach: Callable[[Server], int]) -> Iterator[Finding]:
    """`reach` gives the hosts or zones that a server may go to, as bits."""
    addresses = [server.address for server in servers]
    bit = {address: 1 << index for index, address in enumerate(addresses)}
    ordered = dict(
        zip(addresses, map(int.__or__, order.before(addresses), order.after(addresses)), strict=True)
    )
    for group, members in by_group(servers).items():
        apart = group.apart
        by_reach: dict[int, int] = defaultdict(int)
        for member in members:
            by_reach[reach(member) if apart else EVERYWHERE] |= bit[member.address]
        near = {one: sum(some for other, some in by_reach.items() if one & other) for one in by_reach}
        racing = [
            member.address
            for member in members
            if near[reach(member) if apart else EVERYWHERE] & ~(ordered[member.address] | bit[member.address])
        ]
        if racing and group.policy:
            yield _race(group, racing, apart=apart)


def by_zone(servers: Sequence[Server]) -> Callable[[Server], int]:
    """The reach of each server where hosts are unknown."""
    zones = {zone: 1 << index for index, zone in enumerate({server.spec.known_zone for server in servers})}
    return lambda server: zones[server.spec.known_zone] if server.spec.known_zone else EVERYWHERE


def _race(group: Group, racing: list[str], *, apart: bool) -> Finding:
    effects = {
        "anti-affinity": "may pick the same host, and end in ERROR once their retries run out",
        "affinity": "may pick different hosts, and break the policy or end in ERROR",
        "soft-anti-affinity": "may all pick the same host, with no error",
        "soft-affinity": "may pick different hosts, with no error",
    }
    return new_finding(
        "group-race" if group.hard else "soft-group-race",
        f"{len(racing)} members of {group.name} are created at the same time:"
        f" they {effects[group.policy or '']}",
        f"chain the members{' of each zone' * apart} with depends_on, as separate resources,"
        " or apply with -parallelism=1",
        racing[0],
        details=(f"with {listed(racing[1:])}",),
    )
