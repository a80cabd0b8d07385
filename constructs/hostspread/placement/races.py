"""Members of a group that Terraform may create at the same time, so that Nova does not count each other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from hostspread.findings import Finding, listed, new_finding
from hostspread.model.server import by_group
from hostspread.placement.creation_order import bit_for_each
from hostspread.placement.workload import Workload

_EVERYWHERE = -1
_EFFECTS = {
    "anti-affinity": "may pick the same host, and end in ERROR once their retries run out",
    "affinity": "may pick different hosts, and break the policy or end in ERROR",
    "soft-anti-affinity": "may all pick the same host, with no error",
    "soft-affinity": "may pick different hosts, with no error",
}


def races(workload: Workload, reach: Mapping[str, int]) -> Iterator[Finding]:
    """`reach` gives the hosts or zones that each server may go to, as bits."""
    bit = bit_for_each(server.address for server in workload.scheduled)
    before, after = workload.order.before(bit), workload.order.after(bit)
    for group, members in by_group(workload.scheduled).items():
        places = {each.address: reach[each.address] if group.apart else _EVERYWHERE for each in members}
        by_place: dict[int, int] = defaultdict(int)
        for address, place in places.items():
            by_place[place] |= bit[address]
        near = {one: sum(some for other, some in by_place.items() if one & other) for one in by_place}
        racing = [each for each in places if near[places[each]] & ~(before[each] | after[each] | bit[each])]
        if racing and group.policy:
            which = "the members of each zone" if group.apart else "the members"
            yield new_finding(
                "group-race" if group.hard else "soft-group-race",
                f"{len(racing)} members of {group.name} are created at the same time:"
                f" they {_EFFECTS[group.policy]}",
                f"chain {which} with depends_on, as separate resources, or apply with -parallelism=1",
                racing[0],
                details=(f"with {listed(racing[1:])}",),
            )


def reach_by_zone(workload: Workload) -> dict[str, int]:
    """For when the hosts are unknown."""
    zones = {server.address: server.spec.known_zone for server in workload.scheduled}
    bit = bit_for_each(filter(None, zones.values()))
    return {address: bit[zone] if zone else _EVERYWHERE for address, zone in zones.items()}
