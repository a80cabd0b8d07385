"""Simulated applies. Each places one server at a time, on the host that Nova's weighers rank first.

All of them run side by side: the first axis of every array is the apply.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hostspread.model.inventory import DISK, RAM, VCPUS, Supply
from hostspread.placement.creation_order import bits
from hostspread.placement.scheduler.problem import Forecast, Odds, Placement, Problem, Stranding
from hostspread.placement.scheduler.state import Numbers

MOST_RUNS, FEWEST_RUNS = 1000, 10
_WORK = 20_000_000
"""Applies times servers times hosts. This takes about a second, and gives the same answer on any machine."""
_WEIGHED = {"ram": RAM, "cpu": VCPUS, "disk": DISK}
_SOFT = {"soft-affinity": ("soft_affinity", 1), "soft-anti-affinity": ("soft_anti_affinity", -1)}
_MOST_BUILDS = 10
"""Nova prefers hosts with fewer builds in progress, and Terraform has up to this many at once."""


def forecast(problem: Problem) -> Forecast:
    """The first apply is the plain one of `simulate`. The others draw their order, ties and overlap."""
    indexes, random = problem.indexes("running", "new"), np.random.default_rng(0)
    runs = min(MOST_RUNS, max(FEWEST_RUNS, _WORK // max(len(indexes) * len(problem.free), 1)))
    orders = _orders(problem, indexes, runs, random)
    orders[0] = indexes
    applies = _Applies(problem, orders, random)
    failed = applies.failed_at < len(indexes)
    outcomes = [applies.outcome(int(run)) for run in (failed.argmax(), failed.argmin())]
    return Forecast(
        odds=Odds(placed=runs - int(failed.sum()), applies=runs),
        plain_fails=bool(failed[0]),
        stranding=next((each for each in outcomes if isinstance(each, Stranding)), None),
        placement=next((each for each in outcomes if not isinstance(each, Stranding)), None),
    )


def simulate(problem: Problem, order: Sequence[int]) -> Placement | Stranding:
    """One apply in which no builds overlap. Of hosts that tie, the first listed wins."""
    return _Applies(problem, np.array([order]), np.random.default_rng(0)).outcome(0)


def _orders(problem: Problem, indexes: list[int], runs: int, random: np.random.Generator) -> Numbers:
    """A server starts a random while after the last of those that it waits for."""
    starts = np.zeros((len(problem.requests), runs))
    for index in indexes:
        waiting, nearest = problem.requests[index].before, []
        while waiting:
            nearest.append(other := waiting.bit_length() - 1)
            waiting &= ~(1 << other | problem.requests[other].before)
        starts[index] = starts[nearest].max(axis=0, initial=0) + random.exponential(size=runs)
    return np.array(indexes)[starts[indexes].argsort(axis=0).T]


class _Applies:
    def __init__(self, problem: Problem, orders: Numbers, random: np.random.Generator) -> None:
        self._problem, self._orders = problem, orders
        requests, hosts = problem.requests, problem.cloud.hosts
        runs, steps = orders.shape
        self._runs = np.arange(runs)
        free = np.array(problem.free, dtype=np.float64).reshape(len(hosts), len(problem.classes))
        self._free = np.repeat(free.T[:, None, :], runs, axis=1)
        """By class, then apply, then host."""
        self._demand = np.array([each.shape.demand for each in requests]).reshape(len(requests), -1)
        self._read_shapes()
        self._read_teams()
        self._read_leaving()
        self._ties = np.array([random.permutation(len(hosts)) for _ in range(runs)]) * 1e-12
        self._ties[0] = -np.arange(len(hosts)) * 1e-12
        self._overlap = random.integers(_MOST_BUILDS, size=runs) * (self._runs > 0)
        self._builds = np.zeros((runs, len(hosts)))
        self._chosen = np.zeros_like(orders)
        self.failed_at = np.full(runs, steps)
        for step in range(steps):
            self._place(step)

    def outcome(self, run: int) -> Placement | Stranding:
        order, end = self._orders[run].tolist(), int(self.failed_at[run])
        placement = dict(zip(order[:end], self._chosen[run, :end].tolist(), strict=True))
        if end == len(order):
            return placement
        gone = 0
        for index in order[: end + 1]:
            gone |= self._problem.requests[index].gone
        there = {old: self._problem.requests[old].shape.hosts[0] for old in self._old if not gone >> old & 1}
        return Stranding(victim=order[end], placement=there | placement)

    def _read_shapes(self) -> None:
        problem, hosts, settings = self._problem, self._problem.cloud.hosts, self._problem.cloud.settings
        shapes = {shape: n for n, shape in enumerate(dict.fromkeys(each.shape for each in problem.requests))}
        self._shape = np.array([shapes[each.shape] for each in problem.requests])
        self._allowed = np.zeros((len(shapes), len(hosts)), dtype=bool)
        for shape, number in shapes.items():
            self._allowed[number, list(shape.hosts)] = True
        self._multipliers = {
            name: np.array([host.multiplier(name, settings) for host in hosts]) for name in settings.weighers
        }
        # A weigher sees other free amounts than Placement does, but the two fall together.
        self._weighed = [
            (
                weigher,
                problem.classes.index(name),
                np.array([_unseen(h.supplies.get(name), name) for h in hosts]),
            )
            for weigher, name in _WEIGHED.items()
            if name in problem.classes and weigher in self._multipliers
        ]

    def _read_teams(self) -> None:
        """Team 0 is that of the servers with no group."""
        requests, hosts = self._problem.requests, len(self._problem.free)
        teams = list(dict.fromkeys([None, *(each.team for each in requests)]))
        numbers = {team: number for number, team in enumerate(teams)}
        self._team = np.array([numbers[each.team] for each in requests])
        self._most = np.array([team.group.max_per_host if team and team.apart else np.inf for team in teams])
        self._together = np.array([bool(team and team.together) for team in teams])
        self._members = np.zeros((len(self._runs), len(teams), hosts), dtype=np.int16)
        self._sign, self._soft = np.zeros(len(teams)), np.zeros((len(teams), hosts))
        for number, team in enumerate(teams):
            if team:
                self._members[:, number, list(team.settled)] = list(team.settled.values())
                weigher, self._sign[number] = _SOFT.get(team.group.policy or "", ("", 0))
                self._soft[number] = self._multipliers.get(weigher, 0)

    def _read_leaving(self) -> None:
        """A server that is replaced holds its host until Terraform is sure to have deleted it."""
        requests = self._problem.requests
        self._old = [each.frees for each in requests if each.frees is not None]
        columns, all_old = {old: n for n, old in enumerate(self._old)}, sum(1 << old for old in self._old)
        self._gone = np.zeros((len(requests), len(self._old)), dtype=bool)
        for index, request in enumerate(requests):
            self._gone[index, [columns[old] for old in bits(request.gone & all_old)]] = True
        self._old_hosts = np.array([requests[old].shape.hosts[0] for old in self._old], dtype=np.int64)
        self._lingering = np.ones((len(self._runs), len(self._old)), dtype=bool)
        self._count_old(self._lingering, 1)

    def _place(self, step: int) -> None:
        index, runs = self._orders[:, step], self._runs
        if self._old:
            self._count_old(leaving := self._lingering & self._gone[index], -1)
            self._lingering &= ~leaving
        team = self._team[index]
        members = self._members[runs, team]
        open_ = self._allowed[self._shape[index]] & (members < self._most[team, None])
        open_ &= (members > 0) | ~(self._together[team] & members.any(axis=1))[:, None]
        for free, wanted in zip(self._free, self._demand[index].T, strict=True):
            open_ &= free >= np.where(wanted, wanted, -np.inf)[:, None]
        self.failed_at[~open_.any(axis=1) & (self.failed_at > step)] = step
        host = self._chosen[:, step] = np.where(open_, self._scores(open_, team, members), -np.inf).argmax(
            axis=1
        )
        self._count(runs, index, host, 1)
        self._builds[runs, host] += 1
        done = runs[self._overlap <= step]
        self._builds[done, self._chosen[done, step - self._overlap[done]]] -= 1

    def _scores(
        self, open_: NDArray[np.bool_], team: Numbers, members: NDArray[np.int16]
    ) -> NDArray[np.float64]:
        """Each weigher's values are scaled to the range from 0 to 1, among the hosts that are open."""

        def scaled(raw: NDArray[np.float64]) -> NDArray[np.float64]:
            highest = (raw * open_).max(axis=1, keepdims=True)
            return np.asarray(raw / np.where(highest > 0, highest, 1))

        score = self._ties - scaled(self._builds)
        for weigher, kind, offset in self._weighed:
            score += self._multipliers[weigher] * scaled(np.maximum(self._free[kind] + offset, 0))
        if self._sign[team].any():
            raw = self._sign[team, None] * members
            lowest = np.where(open_, raw, raw.max()).min(axis=1, keepdims=True)
            score += self._soft[team] * scaled(raw - lowest)
        return score

    def _count_old(self, which: NDArray[np.bool_], change: int) -> None:
        runs, columns = np.nonzero(which)
        self._count(runs, np.array(self._old, dtype=np.int64)[columns], self._old_hosts[columns], change)

    def _count(self, runs: Numbers, index: Numbers, host: Numbers, change: int) -> None:
        for free, wanted in zip(self._free, self._demand[index].T, strict=True):
            np.subtract.at(free, (runs, host), change * wanted)
        np.add.at(self._members, (runs, self._team[index], host), change)


def _unseen(supply: Supply | None, name: str) -> float:
    """The RAM and disk weighers ignore overcommit; the CPU weigher applies it before the reservation."""
    if supply is None:
        return 0
    seen = supply.total * (supply.ratio if name == VCPUS else 1) - supply.reserved - supply.used
    return seen - supply.free
