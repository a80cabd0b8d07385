"""Scheduling reduced to numbers. Hosts and requests are indexes, and sets of them are bits of an integer."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from attrs import evolve, field, frozen

from hostspread.model.group import Group
from hostspread.model.server import Server
from hostspread.placement.creation_order import bits, mask_of
from hostspread.placement.scheduler.filters import Cloud

Amounts = tuple[int, ...]
"""One for each of a problem's resource classes."""

Placement = dict[int, int]
"""The host of each request, in the order they were placed."""


@frozen(eq=False, slots=False)
class Shape:
    """What requests that are alike, but for their groups, have in common."""

    hosts: tuple[int, ...]
    """Those that would take it if it came first."""
    demand: Amounts
    trail: tuple[str, ...] = ()

    @cached_property
    def mask(self) -> int:
        return mask_of(self.hosts)


@frozen(eq=False)
class Team:
    """A server group, with how many of its members stay on each host."""

    group: Group
    settled: Mapping[int, int] = field(factory=Counter)

    @property
    def apart(self) -> bool:
        return self.group.policy == "anti-affinity"

    @property
    def together(self) -> bool:
        """Whether the first member to arrive picks the host. Settled members are in the shapes instead."""
        return self.group.policy == "affinity" and not self.settled

    def room(self, host: int) -> int:
        return max(0, self.group.max_per_host - self.settled.get(host, 0))


@frozen(kw_only=True)
class Request:
    server: Server
    shape: Shape
    team: Team | None = None
    role: Literal["new", "running", "leaving"] = "new"
    """A running server is somewhere that the inventory does not tell. A leaving one has a single host."""
    before: int = 0
    """The requests that are sure to be placed earlier."""
    after: int = 0
    gone: int = 0
    """The leaving servers that are sure to have left by then."""
    frees: int | None = None
    """The leaving server that it takes the place of."""

    @property
    def hard_team(self) -> Team | None:
        return self.team if self.team and (self.team.apart or self.team.together) else None


@frozen(kw_only=True)
class Stranding:
    """A way that an apply can go, after which no host takes `victim`."""

    victim: int
    placement: Placement


@frozen(kw_only=True, eq=False)
class Problem:
    cloud: Cloud
    classes: tuple[str, ...]
    free: tuple[Amounts, ...]
    """Of each host, once the leaving servers have left."""
    requests: tuple[Request, ...]

    def indexes(self, *roles: str) -> list[int]:
        """In an order that Terraform may take: by depth, then as declared."""
        chosen = [index for index, request in enumerate(self.requests) if request.role in roles]
        return sorted(chosen, key=lambda index: self.requests[index].before.bit_count())

    def addresses(self, indexes: Iterable[int]) -> list[str]:
        return [self.requests[index].server.address for index in indexes]

    def slots(self, host: int, demand: Amounts) -> int:
        """How many times a host has room for a demand that is not all zero."""
        return min(free // amount for free, amount in zip(self.free[host], demand, strict=True) if amount)

    def rivals(self, victim: int) -> int:
        """Whatever may be on the hosts when a request arrives."""
        request = self.requests[victim]
        return (1 << len(self.requests)) - 1 & ~(1 << victim | request.after | request.gone)

    def ordered(self, first: int, later: int) -> "Problem":
        """The same problem, with the requests in the mask `later` waiting for `first`."""
        head, tail = 1 << first | self.requests[first].before, later
        for index in bits(later):
            tail |= self.requests[index].after
        requests = list(self.requests)
        for index in bits(tail):
            requests[index] = evolve(requests[index], before=requests[index].before | head)
        for index in bits(head):
            requests[index] = evolve(requests[index], after=requests[index].after | tail)
        return evolve(self, requests=tuple(requests))
