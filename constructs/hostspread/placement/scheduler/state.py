"""The hosts partway through an apply."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from hostspread.placement.creation_order import bits
from hostspread.placement.scheduler.problem import Placement, Problem, Shape, Team

Numbers = NDArray[np.int64]


class State:
    def __init__(self, problem: Problem, lingering: int = 0) -> None:
        """`lingering` are the leaving servers that still hold their hosts."""
        self.problem = problem
        self.placement: Placement = {}
        shape = len(problem.free), len(problem.classes)
        self.free: Numbers = np.array(problem.free, dtype=np.int64).reshape(shape).T.copy()
        """By class, then host."""
        self._members: dict[Team, dict[int, int]] = defaultdict(dict)
        self._hosts: dict[Shape, Numbers] = {}
        self._lingering = lingering
        for old in bits(lingering):
            self.add(old, problem.requests[old].shape.hosts[0])

    def make_way_for(self, index: int) -> None:
        """Take off the servers that Terraform is sure to have deleted when a request arrives."""
        for old in bits(self.problem.requests[index].gone & self._lingering):
            self.remove(old)
            self._lingering ^= 1 << old

    def add(self, index: int, host: int) -> None:
        self.placement[index] = host
        self._count(index, host, 1)

    def remove(self, index: int) -> None:
        self._count(index, self.placement.pop(index), -1)

    def members(self, team: Team) -> Numbers:
        """How many are on each host."""
        counts = np.zeros(len(self.problem.free), dtype=np.int64)
        for some in team.settled, self._members[team]:
            counts[list(some)] += np.array(list(some.values()), dtype=np.int64)
        return counts

    def open_hosts(self, index: int) -> Numbers:
        """Those that would take a request now."""
        request = self.problem.requests[index]
        if request.shape not in self._hosts:
            self._hosts[request.shape] = np.array(request.shape.hosts, dtype=np.int64)
        hosts = self._hosts[request.shape]
        for free, wanted in zip(self.free, request.shape.demand, strict=True):
            hosts = hosts[free[hosts] >= wanted] if wanted else hosts
        if team := request.hard_team:
            members = self.members(team)
            if team.apart:
                return hosts[members[hosts] < team.group.max_per_host]
            return hosts[members[hosts] > 0] if members.any() else hosts
        return hosts

    def slack(self, index: int, hosts: Numbers) -> NDArray[np.float64]:
        """How many times over each of these hosts has room for a request."""
        demand = self.problem.requests[index].shape.demand
        times = [free[hosts] / wanted for free, wanted in zip(self.free, demand, strict=True) if wanted]
        return np.min(times, axis=0) if times else np.zeros(len(hosts))

    def _count(self, index: int, host: int, change: int) -> None:
        request = self.problem.requests[index]
        self.free[:, host] -= change * np.array(request.shape.demand, dtype=np.int64)
        if request.team:
            members = self._members[request.team]
            members[host] = members.get(host, 0) + change
