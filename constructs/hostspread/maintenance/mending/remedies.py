"""Carries out a task through Nova, and checks where the server really landed."""

from collections.abc import Callable
from functools import partial

from attrs import frozen

from hostspread.cloud.errors import Forbidden, NoValidHost
from hostspread.cloud.nova import Verb
from hostspread.health.losses import Lost
from hostspread.maintenance.core.goal import Task
from hostspread.maintenance.core.progress import TRIES
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.stops import Stopped
from hostspread.model.server import Server
from hostspread.model.status_advice import explain

_WAKING: dict[str | None, Verb] = {"PAUSED": "unpause", "SUSPENDED": "resume"}
_SHELVED = "SHELVED", "SHELVED_OFFLOADED"
_MAKE_ROOM = "have the operator add or free a host in its zone that its group's policy allows"


@frozen
class Remedies:
    observer: Observer
    drain: Lost

    def carry_out(self, task: Task) -> None:
        server = self._when_idle(self.observer.members[task.address].server, "last action")
        match task.way:
            case "revive":
                self._revive(server)
            case "reboot" if server.live.status != "SHUTOFF":  # one that could be shut down is started next
                self._ask(server, "reboot")
            case "evacuate":
                self._evacuate(server)
            case "migrate":
                hint = f"if `openstack server event list {server.id}` shows a failed migration, use --shelve"
                self._move(server, self._migrate, f"{_MAKE_ROOM}; {hint}")
            case "shelve":
                disable = "have the operator disable the host first: until then, Nova may choose it again"
                self._move(server, self._shelve, disable if self.drain else _MAKE_ROOM)

    def _revive(self, server: Server) -> None:
        if server.live.status in _SHELVED:
            self._unshelve(server)
        elif server.live.status in _WAKING:
            self._ask(server, _WAKING[server.live.status])
        for volume in server.live.missing_volumes:
            self._attach(server, volume)

    def _attach(self, server: Server, volume_id: str) -> None:
        services = self.observer.services

        def attached() -> bool:
            volume = services.cinder(server.region).volume(volume_id)
            holders = volume.server_ids
            if holders and server.id not in holders and not volume.multiattach:
                summary = (
                    f"volume {volume_id} is attached to server {holders[0]}; two guests would corrupt it"
                )
                fix = "if that server has no use for it, shut it down and detach the volume"
                raise Stopped.by("cannot-repair", summary, fix, place=server.address)
            if volume_id not in (self._look(server).live.attached or ()):
                services.nova(server.region).attach_volume(server.id, volume_id)
            return server.id in holders and volume.status == "in-use"

        waiter = services.waiter
        if not waiter.until(f"volume {volume_id} to be attached", waiter.limits.cloud, attached):
            summary = f"volume {volume_id} was not attached"
            fix = f"see its status and zone with `openstack volume show {volume_id}`"
            raise Stopped.by("cannot-repair", summary, fix, place=server.address)
        waiter.note(f"volume {volume_id} is attached", server.address)

    def _evacuate(self, old: Server) -> None:
        if old.live.host_state != "fenced":
            summary = "its host is no longer marked as down, so it was not evacuated"
            raise Stopped.by("cannot-repair", summary, "run repair again", place=old.address)
        self._ask(old, "evacuate")

        def has_ended() -> bool:
            """Nova clears the task a moment before it records the new host."""
            live = self._look(old).live
            return live.host != old.live.host or live.status == "ERROR"

        waiter = self.observer.waiter
        waiter.until("Nova to name the new host", waiter.limits.brief, has_ended)
        if (new := self._look(old)).live.host == old.live.host:
            raise _no_room(new, "the evacuation failed, and it is still down", _MAKE_ROOM, *explain(new)[0])
        self._say_where(new)

    def _move(self, old: Server, once: Callable[[Server], Server], fix: str) -> None:
        server, fault = old, None
        for _ in range(TRIES):
            self._say_where(server := once(server))
            if server.live.status == "ERROR" or not (fault := self._misplacement(server, old)):
                return  # Nova's fault is reported when the member is awaited
            self.observer.waiter.note(fault, server.address)
        raise _no_room(server, f"after {TRIES} tries {fault}", fix)

    def _migrate(self, server: Server) -> Server:
        try:
            if server.live.status != "SHUTOFF":
                return self._ask(server, "migrate live")
            self.observer.services.settle(self._ask(server, "migrate"))
        except NoValidHost:
            pass
        except Forbidden:
            summary, fix = "Nova does not let these credentials migrate a server", "run repair with --shelve"
            raise Stopped.by("cannot-repair", summary, fix, place=server.address) from None
        return self._look(server)

    def _shelve(self, server: Server) -> Server:
        """One that landed on a wrong host has not served there, and is still out of its load balancers."""
        if server.live.status == "ACTIVE":
            server = self._ask(server, "stop")
        if (server := self._ask(server, "shelve")).live.status == "SHELVED":  # it stays on its host a while
            try:
                server = self._ask(server, "offload")
            except Forbidden:
                self._unshelve(server)
                summary = "this cloud keeps a shelved server on its host, so shelving does not move it"
                fix = f"ask the operator to migrate server {server.id}, without naming a host"
                raise Stopped.by("cannot-repair", summary, fix, place=server.address) from None
        return self._unshelve(server)

    def _unshelve(self, server: Server) -> Server:
        """With no host for it, Nova accepts the request and leaves the server shelved, with no fault."""
        for _ in range(TRIES):
            if server.live.status in _SHELVED:
                server = self._ask(server, "unshelve")
        if server.live.status in _SHELVED:
            fix = f"{_MAKE_ROOM}; then run repair again, or `openstack server unshelve {server.id}`"
            raise _no_room(server, "it is shelved and NOT RUNNING", fix, "its disk and its volumes are kept")
        return server

    def _misplacement(self, server: Server, old: Server) -> str | None:
        if self.drain.takes(server):
            return f"it is on {server.live.host_label}, which is being drained"
        group = server.known_group
        if not group or (self.drain.takes(old) and not group.hard):  # a crowded host is better than none
            return None
        members = self.observer.members
        peers = [key for key, each in members.items() if each.server.group == group and key != server.address]
        self.observer.read_servers(peers)
        hosts = [host for peer in peers if (host := members[peer].live.host)]
        here = hosts.count(server.live.host or "")
        if group.apart and here >= group.max_per_host:
            return f"it shares host {server.live.host_label} with its group"
        if not group.apart and here < max(map(hosts.count, hosts), default=0):
            return "it is apart from its group"
        return None

    def _ask(self, before: Server, verb: Verb) -> Server:
        """Ask, unless a request whose reply was lost has had its effect. Then wait until Nova is done."""
        services = self.observer.services

        def ask() -> None:
            now = self._look(before).live
            if not now.task and (now.status, now.host) == (before.live.status, before.live.host):
                services.nova(before.region).act(before.id, verb)

        services.waiter.retried(ask)
        return self._when_idle(before, verb)

    def _when_idle(self, server: Server, action: str) -> Server:
        waiter, look = self.observer.waiter, partial(self._look, server)
        if not waiter.until(f"Nova's {action}", waiter.limits.move, lambda: not look().live.task):
            summary = (
                f"Nova's {action} still goes on after {waiter.limits.move:g} s: it is {look().live.status}"
            )
            fix = "run repair again, which waits for it and goes on; or raise --move-time-limit"
            raise Stopped.by("cannot-repair", summary, fix, place=server.address)
        return self.observer.members[server.address].server

    def _look(self, server: Server) -> Server:
        return self.observer.read_server(server.address)

    def _say_where(self, server: Server) -> None:
        self.observer.waiter.note(f"on host {server.live.host_label}", server.address)


def _no_room(server: Server, outcome: str, fix: str, *details: str) -> Stopped:
    summary = f"Nova found no right host for {server.name}: {outcome}"
    return Stopped.by("no-room", summary, fix, *details, place=server.address)
