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


def worst_loss(places: Iterable[str]) -> tuple[str | None, int]:
    """Given the host or zone of each member: the worst to lose, and how many that leaves."""
    counts = Counter(places)
    worst = max(sorted(counts), key=counts.__getitem__, default=None)
    return worst, counts.total() - max(counts.values(), default=0)
