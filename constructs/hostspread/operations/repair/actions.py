"""Carries out a remedy through Nova, and checks where the server really landed."""

from collections.abc import Callable

from attrs import frozen

from hostspread.cloud.cinder import Cinder
from hostspread.cloud.errors import Forbidden, NoValidHost
from hostspread.cloud.nova import Nova, Verb
from hostspread.health.losses import Lost
from hostspread.model.server import Server
from hostspread.model.status_advice import explain
from hostspread.operations.repair.remedy import Remedy
from hostspread.operations.roll.engine import Engine, power
from hostspread.operations.roll.stops import Stopped

TRIES = 3
_WAKING: dict[str, Verb] = {"PAUSED": "unpause", "SUSPENDED": "resume"}
_SHELVED = "SHELVED", "SHELVED_OFFLOADED"
_MAKE_ROOM = "have the operator add or free a host in its zone that its group's policy allows"


@frozen
class Actions:
    engine: Engine
    remedy: Remedy
    drain: Lost

    def __call__(self) -> None:
        match self.remedy.way:
            case "revive":
                self._revive()
            case "reboot":
                if (
                    self._look().live.shown_status != "SHUTOFF"
                ):  # the engine starts one that it could shut down
                    self._ask("reboot")
            case "evacuate":
                self._evacuate()
            case way:
                self._move(self._migrate if way == "migrate" else self._shelve)

    def _revive(self) -> None:
        server = self._look()
        if server.live.shown_status in _SHELVED:
            self._unshelve()
        elif server.live.shown_status in _WAKING:
            self._ask(_WAKING[server.live.shown_status])
        for volume in server.live.missing_volumes:
            self._attach(volume)

    def _attach(self, volume_id: str) -> None:
        server, waiter = self.remedy.server, self.engine.waiter

        def attached() -> bool:
            volume = Cinder(self.engine.roster.cloud, server.region).volume(volume_id)
            holders = volume.server_ids
            if holders and server.id not in holders and not volume.multiattach:
                summary = (
                    f"volume {volume_id} is attached to server {holders[0]}, "
                    "and two guests on one disk corrupt it"
                )
                fix = "if that server has no use for it, shut it down and detach the volume"
                raise Stopped.by("cannot-repair", summary, fix, place=server.address)
            if volume_id not in (self._look().live.attached or ()):
                self._nova.attach_volume(server.id, volume_id)
            return server.id in holders and volume.status == "in-use"

        if not waiter.until(f"volume {volume_id} to be attached", waiter.for_cloud, attached):
            fix = f"see its status and zone with `openstack volume show {volume_id}`"
            raise Stopped.by(
                "cannot-repair", f"volume {volume_id} was not attached", fix, place=server.address
            )
        waiter.note(f"{server.address}: volume {volume_id} is attached")

    def _evacuate(self) -> None:
        if (old := self._look()).live.host_state != "fenced":
            summary = "its host is no longer marked as down, so it was not evacuated"
            raise Stopped.by("cannot-repair", summary, "run repair again", place=old.address)
        if (new := self._ask("evacuate")).live.host == old.live.host:
            raise self._no_room("the evacuation failed, and it is still down", _MAKE_ROOM, *explain(new)[0])
        self._say_where(new)

    def _move(self, once: Callable[[], Server]) -> None:
        for _ in range(TRIES):
            self._say_where(server := once())
            if server.live.shown_status == "ERROR":
                return  # the engine reports Nova's fault
            if not (fault := self._misplacement(server)):
                return
            self.engine.waiter.note(f"{server.address}: {fault}")
        fix = _MAKE_ROOM
        if self.remedy.way == "migrate":
            fix += f"; if `openstack server event list {server.id}` shows a failed migration, use --shelve"
        elif self.drain.takes(server):
            fix = "have the operator disable the host first: until then, Nova may choose it again"
        raise self._no_room(f"after {TRIES} tries {fault}", fix)

    def _migrate(self) -> Server:
        try:
            if self._look().live.shown_status != "SHUTOFF":
                return self._ask("migrate live")
            self._ask("migrate")
            power.settle(self._nova, self.remedy.server.id, self.engine.waiter)
        except NoValidHost:
            pass
        except Forbidden:
            summary, fix = "Nova does not let these credentials migrate a server", "run repair with --shelve"
            raise Stopped.by("cannot-repair", summary, fix, place=self.remedy.server.address) from None
        return self._look()

    def _shelve(self) -> Server:
        power.shut_down([self._look()], self.engine.roster, self.engine.waiter)
        if self._ask("shelve").live.status == "SHELVED":  # this cloud keeps it on its host for a while
            try:
                self._ask("offload")
            except Forbidden:
                self._unshelve()
                summary = "this cloud keeps a shelved server on its host, so shelving does not move it"
                fix = f"ask the operator to migrate server {self.remedy.server.id}, without naming a host"
                raise Stopped.by("cannot-repair", summary, fix, place=self.remedy.server.address) from None
        return self._unshelve()

    def _unshelve(self) -> Server:
        """With no host for it, Nova accepts the request and leaves the server shelved, with no fault."""
        for _ in range(TRIES):
            if (server := self._look()).live.status not in _SHELVED:
                return server
            if (server := self._ask("unshelve")).live.shown_status not in _SHELVED:
                return server
        fix = f"{_MAKE_ROOM}; then run repair again, or `openstack server unshelve {server.id}`"
        raise self._no_room("it is shelved and NOT RUNNING", fix, "its disk and its volumes are kept")

    def _misplacement(self, server: Server) -> str | None:
        if self.drain.takes(server):
            return f"it is on {server.live.host_label}, which is being drained"
        if not (group := server.known_group):
            return None
        self.engine.roster.look()
        peers = [self.engine.roster.live.get(key) for key in group.members if key != server.id]
        hosts = [peer.live.host for peer in peers if peer and peer.live.host]
        here = hosts.count(server.live.host or "")
        if self.drain.takes(self.remedy.server) and not group.hard:  # a crowded host is better than none
            return None
        if group.apart:
            return (
                f"it shares host {server.live.host_label} with its group"
                if here >= group.max_per_host
                else None
            )
        return "it is apart from its group" if here < max(map(hosts.count, hosts), default=0) else None

    def _ask(self, action: Verb) -> Server:
        """Ask, unless a request whose reply was lost has had its effect. Then wait until Nova is done."""
        waiter, before = self.engine.waiter, self._look()

        def ask() -> None:
            now = self.engine.roster.look_at(before.address)
            if not now.live.task and (now.live.shown_status, now.live.host) == (
                before.live.shown_status,
                before.live.host,
            ):
                self._nova.act(before.id, action)

        waiter.retried(ask)
        if not waiter.until(f"Nova's {action}", waiter.for_cloud, lambda: not self._look().live.task):
            summary = (
                f"Nova's {action} is still going on after {waiter.for_cloud:g} s, "
                f"and it is {self._look().live.shown_status}"
            )
            fix = "run repair again, which waits for it and goes on; or raise --time-limit"
            raise Stopped.by("cannot-repair", summary, fix, place=before.address)
        return self._look()

    def _look(self) -> Server:
        return self.engine.waiter.retried(lambda: self.engine.roster.look_at(self.remedy.server.address))

    def _say_where(self, server: Server) -> None:
        self.engine.waiter.note(f"{server.address}: on host {server.live.host_label}")

    def _no_room(self, outcome: str, fix: str, *details: str) -> Stopped:
        server = self.remedy.server
        summary = f"Nova found no right host for {server.name}: {outcome}"
        return Stopped.by("no-room", summary, fix, *details, place=server.address)

    @property
    def _nova(self) -> Nova:
        return self.engine.roster.nova(self.remedy.server.region)
