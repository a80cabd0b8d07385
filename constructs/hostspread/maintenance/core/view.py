"""What `observe` last saw."""

from collections.abc import Iterable, Mapping
from typing import Literal

from attrs import evolve, frozen

from hostspread.model.backends import Backend
from hostspread.model.live_server import LiveServer
from hostspread.model.server import Server

Membership = Literal["", "founding", "joining", "joined", "left"]


@frozen(kw_only=True)
class Record:
    """What the cloud cannot show of a member. It is kept there, so that a rerun on any machine finds it."""

    begun: bool = False
    """From when `--before` has passed until `--after` has."""
    drained: frozenset[str] = frozenset()
    """The ids of the backends that a run turns off, to tell them from those that somebody else did."""
    unreached: bool = False
    """Whether a run has given up waiting for it to shut down."""
    replacing: str = ""
    """The request and the old server, from when `--replace` begins on it until the whole run has ended."""
    restarted: str = ""
    """The request and the time, from when `--restart` has shut it down until the whole run has ended."""
    membership: Membership = ""
    """How far it has come on its way into its pool, or out of it."""

    def finished(self, *, stays_begun: bool) -> "Record":
        """What is kept when the member serves again."""
        return Record(begun=stays_begun, replacing=self.replacing, restarted=self.restarted)


@frozen(kw_only=True)
class Rival:
    """Another run, whose lock has not expired."""

    holder: str
    alive: bool
    """Whether it is proved to be. If not, its lock may yet expire."""


@frozen(kw_only=True)
class Member:
    server: Server
    record: Record = Record()
    backends: tuple[Backend, ...] = ()
    test_output: tuple[str, ...] = ()
    """What the test said, if one has failed."""
    join_output: tuple[str, ...] = ()
    rival: Rival | None = None
    is_new: bool = False
    """Whether another server has taken its place during this run."""

    @property
    def address(self) -> str:
        return self.server.address

    @property
    def live(self) -> LiveServer:
        return self.server.live

    @property
    def to_drain(self) -> list[Backend]:
        return [backend for backend in self.backends if backend.enabled and can_be_drained(backend)]

    @property
    def to_restore(self) -> list[Backend]:
        return [each for each in self.backends if each.id in self.record.drained and not each.enabled]

    @property
    def monitored(self) -> bool:
        return any(backend.pool.monitor_seconds for backend in self.backends)

    @property
    def out_of_reach(self) -> bool:
        """Whether its guest may run on a host that takes no orders."""
        stuck = self.record.unreached and bool(self.live.task)
        return self.live.host_state == "silent" or (stuck and self.live.host_state != "fenced")


@frozen(kw_only=True)
class View:
    members: Mapping[str, Member]
    """By address."""
    fresh: frozenset[str] = frozenset()
    """Those that were looked at, and tested, since the last action. The others may have changed."""
    locked: bool = False
    now: float = 0

    def __getitem__(self, address: str) -> Member:
        return self.members[address]

    def with_members(self, members: Iterable[Member]) -> "View":
        return evolve(self, members={**self.members, **{member.address: member for member in members}})


def can_be_drained(backend: Backend) -> bool:
    """Many releases of the OVN driver never give traffic again to a monitored backend that was turned off."""
    return not (backend.pool.provider == "ovn" and backend.pool.monitor_seconds)
