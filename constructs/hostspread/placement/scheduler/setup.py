"""Turns a workload and a cloud into a problem."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from attrs import evolve

from hostspread.model.inventory import Host
from hostspread.model.server import Server
from hostspread.placement.creation_order import Order
from hostspread.placement.scheduler.filters import Cloud, Requirements, Rule, size_rules
from hostspread.placement.scheduler.problem import Problem, Request, Shape, Team
from hostspread.placement.workload import Workload


def build(
    workload: Workload, cloud: Cloud, order: Order, deployed: Sequence[Server], own: Mapping[str, Server]
) -> Problem:
    """`deployed` are all the servers that the inventory lists, and `own` the workload's, by address."""
    return _Builder(workload, cloud, deployed, own).problem(order)


class _Builder:
    def __init__(
        self, workload: Workload, cloud: Cloud, deployed: Sequence[Server], own: Mapping[str, Server]
    ) -> None:
        self._workload, self._cloud = workload, cloud
        self._index = {host.name: index for index, host in enumerate(cloud.hosts)}
        self._located = {address: each for address, each in own.items() if each.live.host in self._index}
        self._leaving = {
            server.address: self._located[server.address]
            for server in workload.servers
            if server.address in self._located and (server.change.action != "keep" or server.change.resized)
        }
        self._freed: dict[str | None, Counter[str]] = defaultdict(Counter)
        for existing_server in self._leaving.values():
            self._freed[existing_server.live.host].update(existing_server.live.size)
        self._settled = self._count_members(deployed)
        self._running = [
            server
            for server in workload.servers
            if server.change.action == "keep"
            and not server.change.resized
            and server.address not in self._located
        ]
        all_needs = {Requirements.of(server) for server in (*workload.scheduled, *self._running)}
        self._classes = tuple(sorted({name for needs in all_needs for name in cloud.demand(needs)}))
        self._shapes: dict[object, Shape] = {}
        self._teams: dict[str, Team] = {}

    def problem(self, order: Order) -> Problem:
        # Those with an old self come first, so that a shift turns their bits into those of the old selves.
        new = sorted(self._workload.scheduled, key=lambda server: server.address not in self._leaving)
        moving = [server for server in new if server.address in self._leaving]
        deleted = [
            s for s in self._workload.servers if s.change.action == "delete" and s.address in self._leaving
        ]
        addresses, shift = [server.address for server in new], len(new) + len(self._running)
        before, after = order.before(addresses), order.after(addresses)
        # Terraform destroys a server that it replaces, and those that wait for it, before creating it again.
        replaced = sum(1 << n for n, server in enumerate(moving) if server.change.action == "replace")
        resized = sum(1 << n for n, server in enumerate(moving) if server.change.action == "keep")
        cleared = [(1 << n | after[n]) & replaced if replaced >> n & 1 else 0 for n in range(len(new))]
        earlier = order.before(addresses, cleared) if replaced else cleared
        running = (1 << shift) - (1 << len(new))
        requests = [
            Request(
                server=server,
                shape=self._shape(server),
                team=self._team(server),
                before=before[n] | running,
                after=after[n],
                gone=(cleared[n] | earlier[n] | before[n] & resized) << shift,
                frees=shift + n if n < len(moving) else None,
            )
            for n, server in enumerate(new)
        ]
        requests += [self._running_request(server, (1 << len(new)) - 1) for server in self._running]
        requests += map(self._leaving_request, [*moving, *deleted])
        free = tuple(tuple(self._free(host, name) for name in self._classes) for host in self._cloud.hosts)
        return Problem(cloud=self._cloud, classes=self._classes, free=free, requests=tuple(requests))

    def _count_members(self, deployed: Sequence[Server]) -> dict[str | None, Counter[int]]:
        """Of those that stay, by group and host. The workload knows its own servers' groups best."""
        groups = {id(existing_server): existing_server.group_key for existing_server in deployed}
        for server in self._workload.servers:
            if server.address in self._leaving:
                groups[id(self._leaving[server.address])] = None
            elif server.address in self._located and (group := server.known_group):
                groups[id(self._located[server.address])] = group.id or group.key
        members: dict[str | None, Counter[int]] = defaultdict(Counter)
        for existing_server in deployed:
            if existing_server.live.host and existing_server.live.host in self._index:
                members[groups[id(existing_server)]][self._index[existing_server.live.host]] += 1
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
        source = (
            old.live.host
            if old and server.change.resized and not self._cloud.settings.resize_to_same_host
            else None
        )
        if (needs, anchor, source) not in self._shapes:
            demand = self._cloud.demand(needs)
            rules: list[Rule] = []
            if anchor:
                rules.append(
                    (f"running {anchor.group.name}", lambda h: self._index[h.name] in anchor.settled)
                )
            if source:
                rules.append(("other than the one that a resize leaves", lambda host: host.name != source))
            allowed, trail = self._cloud.allowed(needs)
            hosts, more = self._cloud.narrow(allowed, [*rules, *size_rules(demand, self._free)])
            self._shapes[needs, anchor, source] = Shape(tuple(hosts), self._amounts(demand), (*trail, *more))
        return self._shapes[needs, anchor, source]

    def _running_request(self, server: Server, new: int) -> Request:
        """If the inventory states any use, this server is part of it, and only its group counts."""
        if ("running", needs := Requirements.of(server)) not in self._shapes:
            anywhere = Shape(
                tuple(self._cloud.allowed(evolve(needs, flavor=None, image=None))[0]), self._amounts({})
            )
            self._shapes["running", needs] = anywhere if self._cloud.in_use else self._shape(server)
        shape = self._shapes["running", needs]
        return Request(server=server, shape=shape, team=self._team(server), role="running", after=new)

    def _leaving_request(self, server: Server) -> Request:
        old = self._leaving[server.address]
        shape = Shape((self._index[old.live.host or ""],), self._amounts(old.live.size))
        team = self._teams.get(old.group_key) if old.group_key else self._team(server)
        return Request(server=server, shape=shape, team=team, role="leaving")

    def _amounts(self, by_class: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(by_class.get(name, 0) for name in self._classes)
