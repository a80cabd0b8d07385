"""Which members serve: by Nova's word, the user's tests and the load balancers' health checks."""

from collections.abc import Collection, Sequence

from attrs import define, evolve, field

from hostspread.model.live_server import Test
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.operations.roll.engine.balancers import Balancers
from hostspread.operations.roll.engine.commands import Failures, run_for, run_until_passed
from hostspread.operations.roll.engine.marks import Marks
from hostspread.operations.roll.engine.roster import Roster
from hostspread.operations.roll.engine.settings import Settings
from hostspread.operations.roll.engine.waiting import Waiter

FAILS_READY, FAILS_HEALTH, FAILS_MONITOR = "fails --ready", "fails --health", "fails its balancer's check"
"""These take the place of a member's status."""

_TRIES = 4
"""One failure may be no more than an election."""


@define
class Serving:
    _roster: Roster
    _marks: Marks
    _balancers: Balancers
    _settings: Settings
    _waiter: Waiter
    failures: Failures = field(factory=dict, init=False)
    """What the tests said when they last failed."""
    _any_version: set[str] = field(factory=set, init=False)
    """The members of pools in which `--health` has passed for one that had not changed yet."""

    def test(self, pools: Sequence[Pool], others: Collection[str] = ()) -> dict[str, Server]:
        """All servers as they are now. Those of the pools, and `others`, are down if they fail a test."""
        servers, settings = self._roster.look(), self._settings
        self._marks.look()
        self._balancers.look()
        addresses = {*others, *(member.address for pool in pools for member in pool.members)}
        running = [server for server in servers.values() if server.address in addresses and server.live.up]
        with self._waiter.awaiting("--ready and --health"):
            unready = self._failing(settings.ready, running)
            unhealthy = self._unhealthy(pools, [each for each in running if each.address not in unready])
        self.failures = unready | unhealthy
        reasons: dict[str, Test] = {
            address: "ready" if address in unready else "health" for address in self.failures
        }
        if settings.ready:
            passed = (each for each in running if each.address not in reasons)
            self._balancers.vouch_for(each for each in passed if not self._marks.of(each))
        else:
            for rejected in filter(self._balancers.reject, running):
                reasons.setdefault(rejected.address, "monitor")
        if running and (settings.ready or settings.health):  # they can take long
            servers = self._roster.look()
        return {
            address: evolve(server, live=evolve(server.live, failed_test=reasons[address]))
            if address in reasons and server.live.up
            else server
            for address, server in servers.items()
        }

    def _unhealthy(self, pools: Sequence[Pool], running: Sequence[Server]) -> Failures:
        """`--health` may test for the new version. It does not if it passes for a member that waits."""
        command = self._settings.health
        waiting = [server for server in running if server.change.outages]
        failed = run_for(command, self._roster.as_in_cloud(waiting), self._settings.seconds)
        passed = {each.address for each in waiting if not self._marks.of(each)} - failed.keys()
        for pool in pools:
            if any(member.address in passed for member in pool.members):
                self._any_version.update(member.address for member in pool.members)
        suspect = self._any_version & failed.keys()
        return self._failing(command, [s for s in running if not s.change.outages or s.address in suspect])

    def _failing(self, command: str | None, servers: Sequence[Server]) -> Failures:
        return run_until_passed(command, self._roster.as_in_cloud(servers), self._settings.seconds, _TRIES)
