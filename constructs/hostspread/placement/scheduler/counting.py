"""Proves by counting that a request always finds a host. It settles roomy clouds of any size at once.

To strand a request, its rivals must block every one of its hosts: fill it in some resource class, or with
members of its anti-affinity group. Take a yardstick for each class. A rival's weight is the largest share
of a yardstick that it takes, and a host's price the smallest share that blocks it, both at most 1. The
rivals that block a host weigh at least its price, so if the prices add up to more than all the weights,
some host stays open. Any yardstick gives a valid proof, and a few are tried.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import gcd

from hostspread.placement.creation_order import bits
from hostspread.placement.scheduler.problem import Amounts, Problem, Request, Shape, Team

_ROUNDING = 1e-6


def unproved(problem: Problem) -> list[int]:
    """The new requests that counting cannot clear."""
    counter = _Counter(problem)
    return [index for index in problem.indexes("new") if not counter.clears(index)]


class _Counter:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._by_shape: dict[Shape, int] = defaultdict(int)
        self._by_team: dict[Team | None, int] = defaultdict(int)
        for index, request in enumerate(problem.requests):
            self._by_shape[request.shape] |= 1 << index
            self._by_team[request.hard_team] |= 1 << index
        self._units = [gcd(*column) or 1 for column in zip(*(s.demand for s in self._by_shape), strict=True)]
        self._neighbours: dict[Shape, dict[Amounts, int]] = {}
        self._prices: dict[object, list[tuple[Amounts, float]]] = {}

    def clears(self, victim: int) -> bool:
        request, rivals = self._problem.requests[victim], self._problem.rivals(victim)
        team = request.hard_team
        peers = self._by_team[team] & rivals if team else 0
        counts = [
            (demand, (mask & rivals).bit_count(), (mask & peers).bit_count())
            for demand, mask in self._near(request.shape).items()
        ]
        if team and team.together and peers:
            return self._always_room(request, peers, counts)
        apart = team if team and team.apart else None
        share = 1 / apart.group.max_per_host if apart else 0
        for yardstick, price in self._priced(request.shape, apart):
            weight = 0.0
            for demand, count, in_team in counts:
                own = min(1, max((d / y for d, y in zip(demand, yardstick, strict=True) if y), default=0))
                weight += own * (count - in_team) + max(own, share) * in_team
            if price > weight + _ROUNDING:
                return True
        return False

    def _always_room(self, request: Request, peers: int, counts: list[tuple[Amounts, int, int]]) -> bool:
        """Under affinity, any peer may pick the host, and then that host alone has to be blocked."""
        if any(self._problem.requests[peer].shape.mask & ~request.shape.mask for peer in bits(peers)):
            return False
        most = [sum(demand[n] * count for demand, count, _ in counts) for n in range(len(self._units))]
        return all(
            total < blocking or not blocking
            for host in request.shape.hosts
            for total, blocking in zip(most, self._blocking(request.shape, host), strict=True)
        )

    def _near(self, shape: Shape) -> dict[Amounts, int]:
        """The requests that share a host with a shape, by their demand."""
        if shape not in self._neighbours:
            near = self._neighbours[shape] = defaultdict(int)
            for other, mask in self._by_shape.items():
                if other.mask & shape.mask:
                    near[other.demand] |= mask
        return self._neighbours[shape]

    def _blocking(self, shape: Shape, host: int) -> Amounts:
        """How much of each class shuts a shape out of a host; 0 for a class that it needs none of."""
        return tuple(
            ((free - wanted) // unit + 1) * unit if wanted else 0
            for free, wanted, unit in zip(self._problem.free[host], shape.demand, self._units, strict=True)
        )

    def _priced(self, shape: Shape, team: Team | None) -> Iterator[tuple[Amounts, float]]:
        if shape not in self._prices:
            hosts = Counter(self._blocking(shape, host) for host in shape.hosts)
            columns = [sorted(column) for column in zip(*hosts.elements(), strict=True)]
            ranks = [(len(shape.hosts) - 1) * quarter // 4 for quarter in (2, 1, 3, 0, 4)]
            yardsticks = dict.fromkeys(tuple(column[rank] for column in columns) for rank in ranks)
            self._prices[shape] = [
                (yardstick, sum(_price(blocking, yardstick) * count for blocking, count in hosts.items()))
                for yardstick in yardsticks
            ]
        for yardstick, price in self._prices[shape]:
            for host in team.settled if team else ():  # members that are there already make a host cheaper
                if team and shape.mask >> host & 1:
                    full = _price(self._blocking(shape, host), yardstick)
                    price -= full - min(full, team.room(host) / team.group.max_per_host)
            yield yardstick, price


def _price(blocking: Amounts, yardstick: Amounts) -> float:
    return min([1, *(amount / size for amount, size in zip(blocking, yardstick, strict=True) if size)])
