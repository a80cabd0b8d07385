"""Stops, starts and deletes servers. Each request follows a look at the server, so a lost one is repeated."""

from collections.abc import Sequence
from contextlib import suppress

from hostspread.cloud.errors import Refused
from hostspread.cloud.nova import Nova
from hostspread.model.server import Server
from hostspread.operations.roll.engine.roster import Roster
from hostspread.operations.roll.engine.waiting import Waiter
from hostspread.operations.roll.stops import Stopped, not_active

_BUSY = "BUILD", "MIGRATING", "REBUILD", "RESIZE", "REVERT_RESIZE", "VERIFY_RESIZE", "SOFT_DELETED"


def may_run(server: Server) -> bool:
    return bool(server.id) and server.live.may_run


def shut_down(servers: Sequence[Server], roster: Roster, waiter: Waiter) -> None:
    running = {server.address: server for server in servers if may_run(server)}

    def all_off() -> bool:
        for address, server in list(running.items()):
            nova = roster.nova(server.region)
            live = nova.find(server.id)
            if not live or not may_run(live):
                waiter.note(f"{address}: shut down")
                del running[address]
            elif (
                live.live.host_is_down and not live.live.attached
            ):  # nothing can stop it, and no disk is at stake
                del running[address]
            elif live.live.host_is_down:
                raise _not_stopped(live, address, "its host does not answer")
            elif not live.live.task:
                nova.act(live.id, "unpause" if live.live.shown_status == "PAUSED" else "stop")
        return not running

    if not waiter.until("the shutdown", waiter.for_cloud, all_off):
        address, server = next(iter(running.items()))
        raise _not_stopped(
            server, address, f"it is not off after {waiter.for_cloud:g} s; its host may be dead"
        )


def await_active(addresses: Sequence[str], roster: Roster, waiter: Waiter) -> None:
    """A rebuild or a resize leaves a stopped server stopped, so start any that is."""
    left = list(addresses)

    def all_active() -> bool:
        for server in [roster.look_at(address) for address in left]:
            if server.live.shown_status == "ACTIVE" and server.live.up and not server.live.task:
                waiter.note(f"{server.address}: ACTIVE")
                left.remove(server.address)
            elif server.live.shown_status in ("ERROR", "MISSING") or server.live.host_is_down:
                raise Stopped(not_active(server, server.address))
            elif server.live.shown_status == "SHUTOFF" and not server.live.task:
                roster.nova(server.region).act(server.id, "start")
        return not left

    if not waiter.until("Nova to say ACTIVE", waiter.for_cloud, all_active):
        raise Stopped(*(not_active(roster.servers[address], address) for address in left))


def settle(nova: Nova, server_id: str, waiter: Waiter) -> bool:
    """See through what an apply began on a server, and say whether there was anything.

    The provider can read neither a resize that is not confirmed nor a server that is softly deleted.
    """
    seen = []

    def settled() -> bool:
        live = nova.find(server_id)
        if not live or live.live.host_is_down or not (live.live.task or live.live.shown_status in _BUSY):
            return True
        seen.append(live.live.shown_status)
        if not live.live.task and live.live.shown_status == "SOFT_DELETED":
            nova.act(server_id, "force delete")
        elif not live.live.task and live.live.shown_status == "VERIFY_RESIZE":
            with suppress(Refused):  # Nova shows no task while it confirms, and refuses a second request
                nova.act(server_id, "confirm resize")
        return False

    return waiter.until(f"Nova to finish with server {server_id}", waiter.for_cloud, settled) and bool(seen)


def delete(nova: Nova, server_id: str, waiter: Waiter) -> None:
    """For good: a server that is softly deleted keeps its ports and volumes."""
    waiter.retried(lambda: nova.delete(server_id))
    settle(nova, server_id, waiter)


def _not_stopped(server: Server, address: str, reason: str) -> Stopped:
    summary = f"server {server.id} could not be shut down, so nothing was taken from it"
    fix = "have the operator bring its host back, or fence the host; `hostspread audit` shows what is down"
    return Stopped.by("not-shut-down", summary, fix, reason, place=address)
