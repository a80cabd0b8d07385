"""Exact answers from HiGHS, as integer programs: is there a placement, and can a request be stranded?

Requests that are alike share one variable for each host, which counts how many of them it takes.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from math import gcd, inf

import highspy

from hostspread.placement.creation_order import bits
from hostspread.placement.scheduler.problem import Placement, Problem, Shape, Team

MAX_VARIABLES = 20_000
"""Beyond this, the solver seldom ends and may overrun its time limit."""

Terms = dict[int, float]


class Undecided(Exception):
    """Time ran out, or the problem is too large to try."""


def pack(problem: Problem, deadline: float) -> Placement | None:
    """A host for every request, if there is one."""
    program = _Program(problem, problem.indexes("running", "new"))
    for kind, members in program.kinds.items():
        program.require(dict.fromkeys(program.counts[kind].values(), 1), len(members), len(members))
    solution = program.solve(deadline)
    return None if solution is None else program.placement(solution, program.members)


def strand(problem: Problem, victim: int, deadline: float) -> Placement | None:
    """What is placed, and where, at some moment of some apply at which no host takes the victim."""
    requests, rivals = problem.requests, problem.rivals(victim)
    request = requests[victim]
    leaving = [index for index in problem.indexes("leaving") if rivals >> index & 1]
    program = _Program(problem, [index for index in problem.indexes("running", "new") if rivals >> index & 1])
    present = {n: program.variable(1, lowest=request.before >> n & 1) for n in [*program.members, *leaving]}
    for kind, members in program.kinds.items():
        placed: Terms = dict.fromkeys(program.counts[kind].values(), 1)
        program.require(placed | {present[index]: -1 for index in members}, 0, 0)
    for index in program.members:
        earlier = gone = 0
        for other in bits(requests[index].before):
            earlier, gone = earlier | requests[other].before, gone | requests[other].gone
        for other in bits(requests[index].before & ~earlier):
            program.require({present[other]: 1, present[index]: -1}, 0, inf)
        for other in bits(requests[index].gone & ~gone & rivals):
            program.require({present[other]: 1, present[index]: 1}, 0, 1)
    # Leaving servers help to block, but take no room from other rivals: a host may be over its limits.
    for index in leaving:
        old = requests[index]
        program.occupy(old.shape, old.hard_team, old.shape.hosts[0], present[index])
    for host in request.shape.hosts:
        ways = [
            program.whether(program.use[host][column], problem.free[host][column] - wanted + 1)
            for column, wanted in enumerate(request.shape.demand)
            if wanted
        ]
        if (team := request.hard_team) and team.apart:
            ways.append(program.whether(program.teams[team][host], team.room(host)))
        elif team:
            elsewhere = [terms for other, terms in program.teams[team].items() if other != host]
            ways.append(program.whether({variable: 1 for terms in elsewhere for variable in terms}, 1))
        program.require(dict.fromkeys(ways, 1), 1, inf)
    if (solution := program.solve(deadline)) is None:
        return None
    there = {index for index, variable in present.items() if solution[variable]}
    placement = {index: requests[index].shape.hosts[0] for index in leaving if index in there}
    return placement | program.placement(solution, [index for index in program.members if index in there])


class _Program:
    """Starts with the rules that hold for any placement of some of `members`."""

    def __init__(self, problem: Problem, members: list[int]) -> None:
        self._problem, self.members = problem, members
        self._bounds: list[tuple[int, int]] = []
        self._rows: list[tuple[Terms, float, float]] = []
        self.kinds: dict[tuple[Shape, Team | None], list[int]] = defaultdict(list)
        for index in members:
            self.kinds[problem.requests[index].shape, problem.requests[index].hard_team].append(index)
        if sum(len(shape.hosts) for shape, _ in self.kinds) > MAX_VARIABLES:
            raise Undecided
        self.use: dict[int, list[Terms]] = defaultdict(lambda: [{} for _ in problem.classes])
        self.teams: dict[Team, dict[int, Terms]] = defaultdict(lambda: defaultdict(dict))
        self.counts = {kind: self._count(*kind, len(alike)) for kind, alike in self.kinds.items()}
        for host, columns in self.use.items():
            for terms, free in zip(columns, problem.free[host], strict=True):
                scaled, unit = _scaled(terms)
                self.require(scaled, 0, free // unit)
        for team, hosts in self.teams.items():
            self._hold_policy(team, hosts)

    def _count(self, shape: Shape, team: Team | None, size: int) -> dict[int, int]:
        variables = {}
        for host in shape.hosts:
            most = min(size, self._problem.slots(host, shape.demand)) if any(shape.demand) else size
            variables[host] = self.variable(min(most, team.room(host)) if team and team.apart else most)
            self.occupy(shape, team, host, variables[host])
        return variables

    def occupy(self, shape: Shape, team: Team | None, host: int, variable: int) -> None:
        for terms, amount in zip(self.use[host], shape.demand, strict=True):
            if amount:
                terms[variable] = amount
        if team:
            self.teams[team][host][variable] = 1

    def _hold_policy(self, team: Team, hosts: Mapping[int, Terms]) -> None:
        if team.apart:
            for host, terms in hosts.items():
                self.require(dict(terms), 0, team.room(host))
            return
        chosen = {host: self.variable(1) for host in hosts}
        self.require(dict.fromkeys(chosen.values(), 1), 0, 1)
        for host, terms in hosts.items():
            for variable in terms:
                self.require({chosen[host]: self._bounds[variable][1], variable: -1}, 0, inf)

    def variable(self, highest: int, lowest: int = 0) -> int:
        self._bounds.append((lowest, highest))
        return len(self._bounds) - 1

    def require(self, terms: Terms, lowest: float, highest: float) -> None:
        self._rows.append((terms, lowest, highest))

    def whether(self, terms: Terms, least: int) -> int:
        """A variable that can be 1 only if the terms add up to `least` or more."""
        scaled, unit = _scaled(terms)
        least, variable = -(-least // unit), self.variable(1)
        if least > 0:
            self.require({key: min(each, least) for key, each in scaled.items()} | {variable: -least}, 0, inf)
        return variable

    def solve(self, deadline: float) -> list[int] | None:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise Undecided
        highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in {"output_flag": False, "threads": 1, "time_limit": seconds}.items():
            highs.setOptionValue(option, value)
        self.variable(0)  # HiGHS does not judge a model with no variable
        model = highspy.HighsLp()
        model.num_col_, model.num_row_ = len(self._bounds), len(self._rows)
        model.col_cost_ = [0.0] * len(self._bounds)
        model.col_lower_, model.col_upper_ = map(list, zip(*self._bounds, strict=True))
        model.row_lower_, model.row_upper_ = [row[1] for row in self._rows], [row[2] for row in self._rows]
        model.integrality_ = [highspy.HighsVarType.kInteger] * len(self._bounds)
        matrix = model.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = [0, *accumulate(len(terms) for terms, _, _ in self._rows)]
        matrix.index_ = [variable for terms, _, _ in self._rows for variable in terms]
        matrix.value_ = [factor for terms, _, _ in self._rows for factor in terms.values()]
        highs.passModel(model)
        highs.run()
        if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
            return None
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            raise Undecided
        return [round(value) for value in highs.getSolution().col_value]

    def placement(self, solution: Sequence[int], members: Iterable[int]) -> Placement:
        places = {
            kind: iter([host for host, variable in variables.items() for _ in range(solution[variable])])
            for kind, variables in self.counts.items()
        }
        requests = self._problem.requests
        return {index: next(places[requests[index].shape, requests[index].hard_team]) for index in members}


def _scaled(terms: Terms) -> tuple[Terms, int]:
    """Small whole factors keep the solver's floating point exact."""
    unit = gcd(*map(int, terms.values())) or 1
    return {variable: factor // unit for variable, factor in terms.items()}, unit
