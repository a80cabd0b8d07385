"""The one way in which servers are taken down. It knows nothing of Terraform: a step's action is given.

Each step makes sure that the pools can spare its members, runs `--before`, drains them, shuts them down,
acts, waits until they serve, puts them back in their load balancers and runs `--after`.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from attrs import evolve

from hostspread.findings import Finding
from hostspread.findings.waivers import mark_waived
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.operations.roll.engine import power, verdicts
from hostspread.operations.roll.engine.balancers import Balancers
from hostspread.operations.roll.engine.commands import run_for, run_until_passed
from hostspread.operations.roll.engine.marks import ROLLING, Marks
from hostspread.operations.roll.engine.roster import Roster, pools_of
from hostspread.operations.roll.engine.serving import FAILS_HEALTH, FAILS_READY, Serving
from hostspread.operations.roll.engine.settings import Settings
from hostspread.operations.roll.engine.step import Account, Action, Step
from hostspread.operations.roll.engine.waiting import Waiter, ticks
from hostspread.operations.roll.stops import Stopped, stop_on_errors, stopping_on_failure

if TYPE_CHECKING:
    from openstack.connection import Connection

__all__ = ["Account", "Action", "Engine", "Settings", "Step", "Waiter"]


class Engine:
    """`servers` are all that count towards a pool. Those that some step takes down have their outages.

    Where an action can replace a server, `successors` gives the servers that the addresses stand for now.
    """

    def __init__(
        self,
        cloud: "Connection",
        servers: Iterable[Server],
        settings: Settings,
        waiter: Waiter,
        account: Account,
        successors: Callable[[], Iterable[Server]] = list,
    ) -> None:
        self.settings, self.waiter, self.account, self._successors = settings, waiter, account, successors
        self.roster = Roster(cloud, servers, waiter, settings.fenced)
        self.marks = Marks(self.roster, waiter)
        self._balancers = Balancers(self.roster, self.marks, settings, waiter)
        self._serving = Serving(self.roster, self.marks, self._balancers, settings, waiter)

    def survey(self, *, every_pool: bool = False) -> list[Server]:
        """The servers as they are now. A member that fails a test has that as its status, and is not up."""
        harmed = [server for server in self.roster.servers.values() if server.change.outages or every_pool]
        return list(self._serving.test(self._pools(harmed)).values())

    def run(self, steps: Sequence[Step], prepare: Callable[[Step], Action]) -> None:
        """`prepare` is called before anything is done to a step's members, and may raise `Stopped`."""
        addresses = (server.address for step in steps for server in step.servers)
        self.account.waiting = list(dict.fromkeys([*addresses, *self.account.waiting]))
        with stopping_on_failure():
            self._finish_earlier_run()
            self._await_changed_members()
            for number, step in enumerate(steps, 1):
                self.waiter.progress(f"Step {number} of {len(steps)}: {step}")
                self.carry_out(step, prepare(step))

    def carry_out(self, step: Step, act: Action) -> None:
        addresses = [server.address for server in step.servers]
        going = [server.address for server in step.servers if server.change.outages]
        self._require_spare(step)
        acted = False
        try:
            self._take_down(step, going)
            self._note(addresses, "is being changed")
            acted = True
            act()
        except Exception:
            self._undo(going, acted=acted)
            raise
        successors = {server.address: server for server in self._successors()}
        for address in addresses:
            self.roster.changed(address, successors.get(address))
        self._bring_back(addresses, self.settings.health)
        self._finished(addresses)

    def conclude(self) -> list[Finding]:
        """Check every pool. Raise `Stopped` for what is wrong, and return the warnings."""
        touched = self.account.done
        with stopping_on_failure(), self.waiter.awaiting("every pool to be well"):
            for _ in ticks(self.waiter.briefly / 2):
                pools = pools_of(self.roster.servers.values(), self.settings.options)
                servers = self._serving.test(pools, touched)
                servers |= self._not_meant_by_health(pools, servers)
                pools = pools_of(servers.values(), self.settings.options)
                found = list(verdicts.at_the_end(pools, servers, touched, self._serving.failures))
                found = mark_waived(found, self.settings.waivers)
                if all(finding.severity != "error" for finding in found):
                    return found
        raise Stopped(*found)

    def _not_meant_by_health(self, pools: Sequence[Pool], servers: dict[str, Server]) -> dict[str, Server]:
        """One pool's test fails on all of another. That is taken to be so only where no member changed."""
        failing = {address for address, server in servers.items() if server.live.shown_status == FAILS_HEALTH}
        members = {str(pool): {each.address for each in pool.members} for pool in pools}
        passes = any(
            servers[each].live.up
            for some in (*members.values(), self.account.done)
            for each in some
            if each in servers
        )
        excused: dict[str, Server] = {}
        for name, some in members.items():
            if passes and some <= failing and some.isdisjoint(self.account.done):
                self.waiter.note(f"--health fails on all of {name}, which did not change: it is not counted")
                excused |= {address: self.roster.servers[address] for address in some}
        return excused

    def _finish_earlier_run(self) -> None:
        self.roster.look()
        self.marks.look()
        servers = (each for each in self.roster.servers.values() if each.address not in self.account.waiting)
        if begun := [server.address for server in servers if self.marks.of(server)]:
            self.waiter.progress(f"Finishing what an earlier run began: {', '.join(begun)}")
            self._bring_back(begun, self.settings.health)
            self._finished(begun)

    def _await_changed_members(self) -> None:
        """An earlier run may have left any of them unhealthy, and the next would be no better."""
        harmed = [server for server in self.roster.servers.values() if server.change.outages]
        members = {each.address: each for pool in self._pools(harmed) for each in pool.members}
        skipped = {*self.account.waiting, *self.account.done}
        settled = [each for each in members.values() if each.live.up and each.address not in skipped]
        if settled and self.settings.health:
            self.waiter.progress("Checking the members that are up to date")
            self._await_test(FAILS_HEALTH, self.settings.health, settled)

    def _require_spare(self, step: Step) -> None:
        going = {server.address for server in step.servers if server.change.outages}

        def at_this_step(servers: Iterable[Server]) -> list[Pool]:
            moment = [
                each if each.address in going else evolve(each, change=evolve(each.change, outages=()))
                for each in servers
            ]
            return self._pools([each for each in moment if each.address in going], moment)

        with self.waiter.awaiting("the pool to have a member to spare"):
            for _ in ticks(self.waiter.briefly):
                tested = self._serving.test(at_this_step(self.roster.servers.values()))
                running = [address for address in going if power.may_run(self.roster.servers[address])]
                pools = verdicts.at_risk(at_this_step(tested.values()), keeps_running=step.keeps_running)
                refusals = list(verdicts.cannot_spare(pools, running, self._serving.failures))
                if all(each.severity != "error" for each in mark_waived(refusals, self.settings.waivers)):
                    return
        stop_on_errors(refusals, self.settings.waivers)

    def _take_down(self, step: Step, going: Sequence[str]) -> None:
        members = [server for address in going if (server := self.roster.servers[address]).live.host]
        for server in members:
            if power.may_run(server) or not self.marks.of(server):  # or else an earlier run has done this
                self._run_hook("before", self.settings.before, server)
            self._note([server.address], "is unchanged, but may be drained or shut down")
            self.marks.add(server, ROLLING)
        if step.keeps_running:
            return
        if members and (self._balancers.drain(members) or self.settings.before):
            self._require_spare(step)
        # The provider stops a server itself where that is the change, and fails if it is stopped already.
        to_stop = [
            each for each in members if all(outage.harm != "stopped" for outage in each.change.outages)
        ]
        power.shut_down(to_stop, self.roster, self.waiter)

    def _bring_back(self, addresses: Sequence[str], health: str | None) -> None:
        addresses = [address for address in addresses if address in self.roster.servers]
        self._note(addresses, "is not back in service")
        self.marks.look()
        for address in addresses:
            self.marks.add(self.roster.servers[address], ROLLING)
        awaited = [address for address in addresses if not self.roster.servers[address].spec.stays_off]
        power.await_active(awaited, self.roster, self.waiter)
        self.marks.look()
        servers = [self.roster.servers[address] for address in addresses]
        running = [server for server in servers if not server.spec.stays_off]
        self._await_test(FAILS_HEALTH, health, running)
        self._await_test(FAILS_READY, self.settings.ready, running)
        self._balancers.restore(servers)
        for server in servers:
            if not server.spec.stays_off:
                self._note([server.address], "serves, but --after has not passed")
                self._run_hook("after", self.settings.after, server)
            self.marks.clear(server)
            del self.account.begun[server.address]

    def _undo(self, addresses: Sequence[str], *, acted: bool) -> None:
        """Put back in service what a step that failed has left whole. Without its data it must stay off."""
        with suppress(Stopped), stopping_on_failure():
            successors, begun = {server.address: server for server in self._successors()}, []
            for address in (each for each in addresses if each in self.account.begun):
                if address in successors and successors[address].id != self.roster.servers[address].id:
                    self._note([address], "was replaced, and is not back in service")
                    continue
                begun.append(server := self.roster.look_at(address))
                drained = ", and drained" if self.marks.drained(server) else ""
                self._note([address], f"is {server.live.condition}{drained}")
            idle = (
                each
                for each in begun
                if each.live.shown_status in ("ACTIVE", "SHUTOFF") and not each.live.task
            )
            if whole := [
                each.address for each in idle if not each.live.missing_volumes and not each.spec.stays_off
            ]:
                self.waiter.progress(f"The step failed. Putting back in service: {', '.join(whole)}")
                self._bring_back(whole, None)
                if acted:  # a request can take effect even though its reply is an error
                    self._note(whole, "serves again, and may or may not have its change")
                else:
                    self.account.waiting[:0] = whole

    def _await_test(self, which: str, command: str | None, servers: Sequence[Server]) -> None:
        seconds, flag = self.settings.seconds, which.split()[-1]
        with self.waiter.awaiting(f"{flag} to pass, for up to {seconds:g} s"):
            failures = run_until_passed(command, self.roster.as_in_cloud(servers), seconds)
        if failures:
            within = f" within {seconds:g} s"
            raise Stopped(*(verdicts.failed_test(which, *failure, within) for failure in failures.items()))
        for server in servers if command else ():
            self.waiter.note(f"{server.address}: {'healthy' if which == FAILS_HEALTH else 'ready'}")

    def _run_hook(self, name: str, command: str | None, server: Server) -> None:
        with self.waiter.awaiting(f"--{name}"):
            failures = run_for(command, self.roster.as_in_cloud([server]), self.settings.seconds)
        if lines := failures.get(server.address):
            summary = f"the --{name} command failed" + ", so the member was not touched" * (name == "before")
            raise Stopped.by(
                "hook-failed", summary, "remove the cause, and run roll again", *lines, place=server.address
            )

    def _pools(self, members: Iterable[Server], servers: Iterable[Server] | None = None) -> list[Pool]:
        """Those that hold any of these members."""
        addresses = {member.address for member in members}
        pools = pools_of(servers or self.roster.servers.values(), self.settings.options)
        return [pool for pool in pools if any(member.address in addresses for member in pool.members)]

    def _note(self, addresses: Sequence[str], how: str) -> None:
        self.account.begun |= dict.fromkeys(addresses, how)
        self.account.waiting = [each for each in self.account.waiting if each not in addresses]

    def _finished(self, addresses: Sequence[str]) -> None:
        self.account.done += addresses
        self.account.begun = {key: how for key, how in self.account.begun.items() if key not in addresses}
