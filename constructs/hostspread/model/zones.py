"""Which members a pool has, and the zone of each.

A member's zone follows from its number and the set of zones alone. These results are stored data: a
member whose zone changes is replaced.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import count, islice


def member_numbers(size: int, *, first: int = 0, retired: Collection[int] = ()) -> list[int]:
    """The lowest numbers that are not retired, so growth appends and shrinking drops the highest."""
    return list(islice((number for number in count(first) if number not in retired), size))


def zone_of(number: int, zones: Collection[str]) -> str:
    """Round the zones in alphabetical order, so that the order in which they are listed does not matter."""
    return sorted(zones)[number % len(zones)]


def worst_zone_loss(member_zones: Iterable[str]) -> tuple[str, int]:
    """The zone that holds the most members, and how many are left without it."""
    sizes = Counter(member_zones)
    zone, lost = sizes.most_common(1)[0]
    return zone, sizes.total() - lost
