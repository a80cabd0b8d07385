"""The servers that a roll watches over, kept up to date with the cloud."""

from collections.abc import Collection, Iterable
from functools import cache, partial
from typing import TYPE_CHECKING

from attrs import evolve

from hostspread.cloud.nova import Nova
from hostspread.impact.disruption import Disruption
from hostspread.impact.options import GuardOptions
from hostspread.impact.rules import staying
from hostspread.model.live_server import LiveServer
from hostspread.model.pool import Pool, find_pools
from hostspread.model.server import Server
from hostspread.operations.roll.engine.waiting import Waiter

if TYPE_CHECKING:
    from openstack.connection import Connection


class Roster:
    """A server keeps its address, its pool and its pending outages until its own step has acted.

    They are all of one project.
    """

    def __init__(
        self, cloud: "Connection", servers: Iterable[Server], waiter: Waiter, fenced: Collection[str]
    ) -> None:
        self.servers = {server.address: server for server in servers}
        self.cloud = cloud
        self.nova = cache(partial(Nova, cloud))
        self._other_project = next((each.other_project for each in self.servers.values()), None)
        self.project_id = self._other_project or cloud.current_project_id
        self._waiter, self._fenced = waiter, fenced
        self.live: dict[str, Server] = {}
        """By id, Nova's last word on each server of the project."""
        self._volumes = {address: _volumes(server) for address, server in self.servers.items()}

    @property
    def regions(self) -> set[str]:
        return {server.region for server in self.servers.values()}

    def look(self) -> dict[str, Server]:
        """Ask Nova about them all."""
        with self._waiter.awaiting("Nova's list of servers"):
            lists = [partial(self.nova(region).servers, self._other_project) for region in self.regions]
            self.live = {key: server for read in lists for key, server in self._waiter.retried(read).items()}
        for server in list(self.servers.values()):
            if server.id:
                self._note(server, self.live.get(server.id))
        return self.servers

    def look_at(self, address: str) -> Server:
        server = self.servers[address]
        return self._note(server, self.nova(server.region).find(server.id)) if server.id else server

    def as_in_cloud(self, servers: Iterable[Server]) -> list[Server]:
        """With the name and the pool that each has now, for the user's commands."""
        return [evolve(self.live.get(each.id, each), address=each.address) for each in servers]

    def changed(self, address: str, successor: Server | None) -> None:
        """A step has acted on this member. It is expected to keep the volumes that it has now."""
        if (server := self.servers[address]).change.deleted:
            del self.servers[address]
            return
        now = successor or server
        self.servers[address] = evolve(
            server, id=now.id, region=now.region, change=evolve(server.change, outages=())
        )
        self._volumes[address] = ()
        self._volumes[address] = _volumes(self._waiter.retried(lambda: self.look_at(address)))

    def _note(self, server: Server, live: Server | None) -> Server:
        if live:
            if live.live.host and live.live.host_label in self._fenced:
                live = evolve(live, live=evolve(live.live, host_state="fenced"))
            self.live[live.id] = live
            server = server.seen_as(live.live).expecting(self._volumes[server.address])
        else:
            server = evolve(server, live=LiveServer(existence="missing"))
        self.servers[server.address] = server
        return server


def pools_of(servers: Iterable[Server], options: GuardOptions) -> list[Pool]:
    """With only the members that exist and are to stay."""
    moment = Disruption(servers=tuple(servers))
    return staying(moment, options, find_pools(moment.servers, options.minimums))


def _volumes(server: Server) -> tuple[str, ...]:
    return (*(server.live.attached or server.spec.attachments), *server.live.missing_volumes)
