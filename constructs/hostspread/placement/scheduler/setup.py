"""Turns a workload and a cloud into a problem."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from attrs import evolve

from hostspread.model.inventory import Host
from hostspread.model.server import Server
from hostspread.placement.creation_order import bit_for_each
from hostspread.placement.scheduler.filters import UNITS, Candidates, Cloud, Requirements
from hostspread.placement.scheduler.problem import Problem, Request, Shape, Team
from hostspread.placement.workload import Workload


def build(workload: Workload, cloud: Cloud) -> Problem:
    return _Builder(workload, cloud).problem()


class _Builder:
    def __init__(self, workload: Workload, cloud: Cloud) -> None:
        self._workload, self._cloud = workload, cloud
        self._located = {
            key: each for key, each in workload.deployed.items() if each.live.host in cloud.index
        }
        self._leaving: dict[str, Server] = {}
        """By address, the old selves of servers that give up their hosts."""
        self._running: list[Server] = []
        """Those that stay on hosts that are not known."""
        self._freed: dict[str | None, Counter[str]] = defaultdict(Counter)
        for server in workload.servers:
            stays = server.change.action == "keep" and not server.change.resized
            old = self._located.get(server.address)
            if stays and not old:
                self._running.append(server)
            elif old and not stays:
                self._leaving[server.address] = old
                self._freed[old.live.host].update(old.live.size)
        self._settled = self._count_members()
        all_needs = {Requirements.of(server) for server in (*workload.scheduled, *self._running)}
        self._classes = tuple(sorted({name for needs in all_needs for name in cloud.demand(needs)}))
        self._shapes: dict[object, Shape] = {}
        self._teams: dict[str, Team] = {}

    def problem(self) -> Problem:
        # Those with an old self come first, so that a shift turns their bits into those of the old selves.
        new = sorted(self._workload.scheduled, key=lambda server: server.address not in self._leaving)
        moving = [server for server in new if server.address in self._leaving]
        deleted = [
            each for each in self._workload.servers if each.change.deleted and each.address in self._leaving
        ]
        order, bit = self._workload.order, bit_for_each(server.address for server in new)
        before, after, shift = order.before(bit), order.after(bit), len(new) + len(self._running)
        # Terraform destroys a server that it replaces, and those that wait for it, before creating it again.
        replaced = [server.address for server in moving if server.change.action == "replace"]
        all_replaced = sum(bit[address] for address in replaced)
        cleared = {address: (bit[address] | after[address]) & all_replaced for address in replaced}
        # A server that is resized has left its host once that is done.
        resized = {server.address: bit[server.address] for server in moving if server.change.action == "keep"}
        gone_before = order.before(cleared | resized)
        running = (1 << shift) - (1 << len(new))
        requests = [
            Request(
                server=server,
                shape=self._shape(server),
                team=self._team(server),
                before=before[server.address] | running,
                after=after[server.address],
                gone=(cleared.get(server.address, 0) | gone_before[server.address]) << shift,
                frees=shift + n if n < len(moving) else None,
            )
            for n, server in enumerate(new)
        ]
        requests += [self._running_request(server, (1 << len(new)) - 1) for server in self._running]
        requests += map(self._leaving_request, [*moving, *deleted])
        free = tuple(tuple(self._free(host, name) for name in self._classes) for host in self._cloud.hosts)
        return Problem(cloud=self._cloud, classes=self._classes, free=free, requests=tuple(requests))

    def _count_members(self) -> dict[str | None, Counter[int]]:
        """Of those that stay, by group and host. The workload knows its own servers' groups best."""
        groups: dict[int, str | None] = {}
        for server in self._workload.servers:
            if server.address in self._leaving:
                groups[id(self._leaving[server.address])] = None
            elif server.address in self._located and (group := server.known_group):
                groups[id(self._located[server.address])] = group.id or group.key
        members: dict[str | None, Counter[int]] = defaultdict(Counter)
        for server in self._cloud.inventory.servers or ():
            if server.live.host and server.live.host in self._cloud.index:
                members[groups.get(id(server), server.group_key)][self._cloud.index[server.live.host]] += 1
        return members

    def _free(self, host: Host, name: str) -> int:
        supply, freed = host.supplies.get(name), self._freed.get(host.name)
        return max(0, supply.free + (freed[name] if freed else 0)) if supply else 0

    def _team(self, server: Server) -> Team | None:
        group = server.known_group
        if group is None or group.policy is None:
            return None
        key = group.id or group.key
        return self._teams.setdefault(key, Team(group, self._settled[key]))

    def _shape(self, server: Server) -> Shape:
        needs, team, old = Requirements.of(server), self._team(server), self._leaving.get(server.address)
        anchor = team if team and team.group.policy == "affinity" and team.settled else None
        must_move = server.change.resized and not self._cloud.settings.resize_to_same_host
        source = old.live.host if old and must_move else None
        if (needs, anchor, source) not in self._shapes:
            left, demand, index = self._cloud.allowed(needs), self._cloud.demand(needs), self._cloud.index
            if anchor:
                beside = (host for host in left.hosts if index[host.name] in anchor.settled)
                left.keep(f"running {anchor.group.name}", beside)
            others = (host for host in left.hosts if host.name != source)
            left.keep("other than the one that a resize leaves", others)
            for name, amount in demand.items():
                self._keep_with_room(left, name, amount)
            self._shapes[needs, anchor, source] = self._shape_on(left.names, demand, left.trail)
        return self._shapes[needs, anchor, source]

    def _keep_with_room(self, left: Candidates, name: str, amount: int) -> None:
        wanted = f"{amount} {UNITS.get(name, name)}"
        supplied = (host for host in left.hosts if name in host.supplies)
        allowing = (host for host in supplied if host.supplies[name].allows(amount))
        left.keep(f"allowing one server {wanted}", allowing)
        left.keep(f"with {wanted} free", (host for host in left.hosts if self._free(host, name) >= amount))

    def _running_request(self, server: Server, new: int) -> Request:
        """If the inventory states any use, this server is part of it, and only its group counts."""
        if ("running", needs := Requirements.of(server)) not in self._shapes:
            anywhere = self._shape_on(self._cloud.allowed(evolve(needs, flavor=None, image=None)).names, {})
            self._shapes["running", needs] = anywhere if self._cloud.in_use else self._shape(server)
        shape = self._shapes["running", needs]
        return Request(server=server, shape=shape, team=self._team(server), role="running", after=new)

    def _leaving_request(self, server: Server) -> Request:
        old = self._leaving[server.address]
        shape = self._shape_on([old.live.host or ""], old.live.size)
        team = self._teams.get(old.group_key) if old.group_key else self._team(server)
        return Request(server=server, shape=shape, team=team, role="leaving")

    def _shape_on(self, hosts: Iterable[str], demand: Mapping[str, int], trail: Iterable[str] = ()) -> Shape:
        indexes = tuple(self._cloud.index[name] for name in hosts)
        return Shape(indexes, tuple(demand.get(name, 0) for name in self._classes), tuple(trail))
