"""Carries out one action. Each follows a look, so a request that was lost is simply decided again."""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from attrs import define, evolve, field

from hostspread.cloud.errors import Conflict, NotFound, Unavailable
from hostspread.cloud.neutron import Neutron, Port
from hostspread.cloud.nova import Verb
from hostspread.findings import Finding, new_finding
from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core.goal import Goal, Step
from hostspread.maintenance.core.membership import membership_from_now
from hostspread.maintenance.core.view import Member, Record
from hostspread.maintenance.mending.remedies import Remedies
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.applier import Applier
from hostspread.maintenance.port_tags import write_record
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Stopped, stopping_on_failure
from hostspread.maintenance.waiting import Waiter
from hostspread.model.backends import Backend
from hostspread.model.command import Command

POWER_CUT_SECONDS = 60
"""After this, by default, Nova cuts the power, and reports nothing of that."""


@define(kw_only=True)
class Actor:
    observer: Observer
    goal: Goal
    settings: Settings
    applier: Applier | None = None
    remedies: Remedies | None = None
    to_restart: Collection[str] = ()
    """The members that `--restart` names."""
    _warnings: list[Finding] = field(factory=list, init=False)
    _stop_asked: dict[str, float] = field(factory=dict, init=False)

    @property
    def warnings(self) -> list[Finding]:
        return [*self._warnings, *(self.applier.restores.left_behind() if self.applier else ())]

    def act(self, action: do.Action) -> None:
        """A failure raises `Stopped`."""
        members = [self.observer.members[address] for address in action.members]
        match action:
            case do.Lock():
                self.observer.lock.take(self._lock_places, lambda: self._read_ports(action.members))
            case do.AddRules() if self.applier:
                self.applier.add_rules()
            case do.Prepare(step=step) if self.applier and step[0].way == "apply":
                self.applier.prepare(step)
            case do.Begin(step=step):
                self._begin(step)
            case do.Drain():
                for member in members:
                    self._record(member, drained=member.record.drained | _ids(member.to_drain))
                    self._turn(member, member.to_drain, enabled=False)
            case do.Leave():
                for member in members:
                    self._run_hook(self.goal.policy_of(member.address).leave, member, "so the member stays")
                    self._record(member, membership="left")
                    self._waiter.note("has left its pool", member.address)
            case do.ShutDown():
                for member in members:
                    self._stop_asked.setdefault(member.address, time.monotonic())
                    self._ask(member, "unpause" if member.live.status == "PAUSED" else "stop")
            case do.Change(step=step):
                self._change(step, members)
            case do.ConfirmResize():
                for member in members:
                    self.observer.services.confirm_resize(member.server)
            case do.Start():
                for member in members:
                    self._ask(member, "start")
            case do.Join():
                for member in members:
                    self._try_to_join(member)
            case do.Restore():
                for member in members:
                    self._turn(member, member.to_restore, enabled=True)
            case do.Finish(unproved=unproved):
                for member in members:
                    self._finish(member, stays_begun=member.address in unproved)
            case do.GiveUp(unreached=True):
                for member in (each for each in members if each.record.begun):
                    self._record(member, unreached=True)
            case do.ApplyRest() if self.applier:
                self.applier.apply_rest(skipped=action.members)
                self._mend_tags(sorted(self.goal.with_peers(self.goal.touched)))
            case do.Forget():
                for member in members:
                    self._record(member, replacing="", restarted="")

    def _begin(self, step: Step) -> None:
        if self.applier and self.settings.record and step[0].joins:
            self.applier.create_ports(step)  # a rerun must find it in the record that the member is to join
        for task in step:
            member, policy = self.observer.members[task.address], self.goal.policy_of(task.address)
            if task.puts_at_risk and member.live.host and (member.live.may_run or not member.record.begun):
                before = _unless(policy.before, task.effect == "removes" and bool(policy.leave))
                self._run_hook(before, member, "so the member was not touched")
            replaced = self.applier and task.address in self.applier.asked_for and not member.is_new
            self._record(
                member,
                begun=True,
                unreached=False,
                membership=membership_from_now(task, member),
                drained=member.record.drained | _ids(member.to_drain if task.drains else ()),
                replacing=self.settings.replacing(member.server) if replaced else member.record.replacing,
            )
        if self.applier and step[0].way == "apply" and self.applier.edits_tags:
            self.applier.prepare(step)  # the provider writes back the tags that its plan saw

    def _change(self, step: Step, members: Sequence[Member]) -> None:
        for member in members:
            self._note_shutdown(member)
            if member.address in self.to_restart:
                self._record(member, restarted=self.settings.restarted_now())
        addresses = [member.address for member in members]
        try:
            if self.applier and step[0].way == "apply":
                self.applier.apply(step)
            elif self.remedies:
                self.remedies.carry_out(step[0])
            if step[0].way != "restart":
                self.observer.expect_as_they_are(addresses)
        finally:
            with suppress(Stopped), stopping_on_failure(unless=()):  # it must not hide another failure
                self._mend_tags(addresses)

    def _finish(self, member: Member, *, stays_begun: bool) -> None:
        if member.live.up or member.live.failed_test:
            self._waiter.note("serves", member.address)
            for each in member.backends:
                unchecked = "" if each.pool.monitor_seconds else ", so nothing checks it there"
                said = f"{each.status} in load balancer {each.pool.balancer}{unchecked}"
                self._waiter.note(said, member.address)
            is_new = member.record.membership in ("founding", "joined")
            after = _unless(self.goal.policy_of(member.address).after, is_new)
            self._run_hook(after, member, "though the member serves")
        self._write(member.address, member.record.finished(stays_begun=stays_begun))

    def _try_to_join(self, member: Member) -> None:
        """A failure is tried again, as the guest may still be booting."""
        if join := self.goal.policy_of(member.address).join:
            self._waiter.awaits(str(join), [member.address])
            if output := self.observer.run({member.address: join}, self.goal).get(member.address):
                self.observer.note_join(member.address, output)
            else:
                self._record(member, membership="joined")
                self._waiter.note("has joined its pool", member.address)

    def _note_shutdown(self, member: Member) -> None:
        if (asked := self._stop_asked.pop(member.address, None)) is None:
            return
        self._waiter.note("shut down", member.address)
        if (seconds := time.monotonic() - asked) >= POWER_CUT_SECONDS:
            summary = f"the shutdown took {seconds:.0f} s, so Nova may have cut the guest's power"
            fix = "stop its service in --before, or give its image a longer os_shutdown_timeout"
            self._warnings.append(new_finding("slow-shutdown", summary, fix, member.address))

    def _ask(self, member: Member, verb: Verb) -> None:
        try:
            self.observer.services.nova(member.server.region).act(member.server.id, verb)
        except (Conflict, NotFound, Unavailable) as error:
            self._waiter.note(f"trying again, after: {' '.join(str(error).split())}", member.address)

    def _turn(self, member: Member, backends: Iterable[Backend], *, enabled: bool) -> None:
        """A balancer takes one change at a time, and refuses the others."""
        for backend in backends:
            try:
                self.observer.services.octavia(member.server.region).set_enabled(backend, enabled=enabled)
            except (Conflict, NotFound, Unavailable):
                continue
            how = "put back in" if enabled else "drained from"
            self._waiter.note(f"{how} load balancer {backend.pool.balancer}", member.address)

    def _run_hook(self, command: Command | None, member: Member, outcome: str) -> None:
        if not command:
            return
        self._waiter.awaits(str(command), [member.address])
        if lines := self.observer.run({member.address: command}, self.goal).get(member.address):
            summary, fix = f"{command} failed, {outcome}", "remove the cause, and run it all again"
            raise Stopped.by("hook-failed", summary, fix, *lines, place=member.address)

    def _record(self, member: Member, **changes: object) -> None:
        if (record := evolve(member.record, **changes)) != member.record:  # type: ignore[arg-type]
            self._write(member.address, record)

    def _write(self, address: str, record: Record) -> None:
        self.observer.set_record(address, record)
        for neutron, port in self._ports([address]):
            write_record(neutron, port, record, self._waiter)

    def _mend_tags(self, addresses: Sequence[str]) -> None:
        """An apply may have made or deleted ports, or written back the tags that its plan saw."""
        records = {address: self.observer.members[address].record for address in addresses}
        earlier = {port.id for _, port in self._ports(addresses)}
        ports = self._read_ports(addresses)
        for address, record in records.items():
            self._write(address, record)
        self.observer.lock.mend(ports, deleted=earlier - {port.id for _, port in ports})

    def _lock_places(self) -> list[tuple[Neutron, Port]]:
        """Two ports of each pool, so that one outlasts any step."""
        circles = [[each.address for each in pool.members] for pool in self.goal.pools_of(self.goal.touched)]
        circles += [[address] for address in self.goal.touched if not self.goal.pools_of([address])]
        ends = (place for ports in map(self._ports, circles) for place in (*ports[:1], *ports[-1:]))
        return list({port.id: (neutron, port) for neutron, port in ends}.values())

    def _read_ports(self, addresses: Sequence[str]) -> list[tuple[Neutron, Port]]:
        self.observer.read_ports(addresses)
        return self._ports(addresses)

    def _ports(self, addresses: Iterable[str]) -> list[tuple[Neutron, Port]]:
        """Those that may be tagged."""
        observer = self.observer
        return [
            (observer.services.neutron(observer.members[address].server.region), port)
            for address in (addresses if self.settings.record else ())
            for port in observer.ports_of(address)
        ]

    @property
    def _waiter(self) -> Waiter:
        return self.observer.waiter


def _unless(hook: Command | None, is_coming_or_going: bool) -> Command | None:
    """A policy's `before` and `after` are for members that stay. A flag is for all."""
    return None if hook and is_coming_or_going and not hook.is_flag else hook


def _ids(backends: Iterable[Backend]) -> frozenset[str]:
    return frozenset(backend.id for backend in backends)
