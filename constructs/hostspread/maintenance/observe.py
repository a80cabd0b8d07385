"""Looks at members: Nova, their ports, their load balancers and the user's tests. It changes nothing."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice

from attrs import evolve

from hostspread.access.commands import Call, Failures, run_commands
from hostspread.cloud.errors import CloudError, Forbidden, NoService
from hostspread.cloud.neutron import Port
from hostspread.findings import new_finding
from hostspread.maintenance.core.goal import Goal
from hostspread.maintenance.core.view import Member, Record, View
from hostspread.maintenance.lock import RunLock
from hostspread.maintenance.port_tags import read_record
from hostspread.maintenance.services import Services
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import PAUSE_SECONDS, ticks
from hostspread.model.backends import Backend, fails_monitors
from hostspread.model.command import Command
from hostspread.model.live_server import LiveServer, Test
from hostspread.model.server import Server

_FIRST_TRIES = 4
"""One failure of a test may be no more than an election."""


class Observer:
    """A member keeps its address for the whole run, whichever server stands for it."""

    def __init__(self, services: Services, servers: Iterable[Server], fenced: Collection[str] = ()) -> None:
        self.services, self.lock = services, RunLock()
        self.members = {server.address: Member(server=server) for server in servers}
        self.records: dict[str, Record] = {}
        """Those that this run has written. They hold even where no port can carry them."""
        self.declares_balancers = False
        self._fenced, self.waiter = fenced, services.waiter
        self._expected = {address: each.server for address, each in self.members.items()}
        """Each as it was at first, or after its change. It is to keep those volumes and addresses."""
        self._ports: dict[str, dict[str, Port]] = {}
        """By region and id."""
        self._port_ids: dict[str, set[str]] = defaultdict(set)
        """By address, the ports that it has had or is to get."""
        self._behind: dict[str, set[str]] = {}
        """By the id of a balancer's pool, the members that it was seen to hold."""
        self._without_octavia: set[str] = set()

    def survey(self, goal: Goal) -> View:
        """The first look, at every member."""
        view = self.observe(self.members.keys(), goal)
        for _ in islice(ticks(goal.limits.brief), _FIRST_TRIES - 1):
            if not (failing := [each.address for each in self.members.values() if each.test_output]):
                break
            view = self.observe(failing, goal)
        return evolve(view, fresh=frozenset(self.members))

    def observe(self, addresses: Collection[str], goal: Goal, changed: Collection[str] = ()) -> View:
        """Its requests are for these members alone. `--health` is run for those that are `changed`."""
        self.read_servers(addresses)
        self.read_ports(addresses)
        self._read_backends(addresses, goal)
        began = time.monotonic()
        failures = self._test(addresses, goal, changed)
        if time.monotonic() > began + PAUSE_SECONDS:  # what Nova said is old by now
            self.read_servers(addresses)
        for address, (test, output) in failures.items():
            if (member := self.members[address]).live.up:
                server = evolve(member.server, live=evolve(member.live, failed_test=test))
                self._update(address, server=server, test_output=output)
        return self.view(fresh=addresses)

    def view(self, fresh: Iterable[str] = ()) -> View:
        members = dict(self.members)
        return View(members=members, fresh=frozenset(fresh), locked=self.lock.held, now=time.monotonic())

    def follow(self, address: str, server: Server) -> None:
        """Take this server, from the state or on the member's port, to be the member from now on."""
        if (old := self.members[address].server).id != server.id:
            self._update(address, server=evolve(old, id=server.id, region=server.region), is_new=True)

    def expect_ports(self, address: str, port_ids: Iterable[str]) -> None:
        self._port_ids[address].update(port_ids)

    def expect_as_they_are(self, addresses: Collection[str]) -> None:
        self._expected |= {address: Server(address=address) for address in addresses}
        self.read_servers(addresses)
        self._expected |= {each: Server(address=each, live=self.members[each].live) for each in addresses}

    def expect_off(self, address: str) -> None:
        server = self.members[address].server
        self._update(address, server=evolve(server, spec=evolve(server.spec, stays_off=True)))

    def set_record(self, address: str, record: Record) -> None:
        self.records[address] = record
        self._update(address, record=record)

    def run(self, commands: Mapping[str, Command], goal: Goal) -> Failures:
        """Run a command for each of these members."""
        if not commands:
            return {}
        servers = {address: member.server for address, member in self.members.items()}
        pools: dict[int, list[Server]] = {}
        calls = []
        for address, command in commands.items():
            own = next(iter(goal.pools_of([address])), None)
            if own and id(own) not in pools:
                pools[id(own)] = [servers[each.address] for each in own.members]
            calls.append(Call(command, servers[address], pools.get(id(own), ()), goal.action_on(address)))
        return run_commands(calls, [*self._other_servers, *servers.values()], goal.limits.member)

    @cached_property
    def _other_servers(self) -> list[Server]:
        """The rest of the project, for its bastions. This run does not change them."""
        own = {member.server.id for member in self.members.values()}
        listings = (
            partial(self.services.nova(region).servers, self.services.other_project)
            for region in self._by_region(self.members)
        )
        return [each for ask in listings for each in self.waiter.retried(ask).values() if each.id not in own]

    def note_join(self, address: str, output: Iterable[str]) -> None:
        self._update(address, join_output=tuple(output))

    def ports_of(self, address: str) -> list[Port]:
        ports = self._ports.get(self.members[address].server.region, {})
        return [ports[port_id] for port_id in sorted(self._port_ids[address]) if port_id in ports]

    def read_server(self, address: str) -> Server:
        self.read_servers([address])
        return self.members[address].server

    def read_servers(self, addresses: Iterable[str]) -> None:
        for region, servers in self._by_region(addresses).items():
            known = [server for server in servers if server.id]
            read = partial(self.services.nova(region).some, known, self.services.other_project)
            found = self.waiter.retried(read)
            for server in known:
                self._update(server.address, server=self._seen(server, found.get(server.id)), test_output=())

    def read_ports(self, addresses: Iterable[str]) -> None:
        for region, servers in self._by_region(addresses).items():
            self.waiter.retried(partial(self._refresh_ports, region, servers))
            held = defaultdict(list)
            for port in self._ports[region].values():
                held[port.server_id].append(port.id)
            for server in servers:
                self.expect_ports(server.address, held[server.id] if server.id else ())
                ports = self.ports_of(server.address)
                record = self.records.get(server.address) or read_record(ports)
                self._update(server.address, record=record, rival=self.lock.rival(ports))

    def _refresh_ports(self, region: str, servers: Sequence[Server]) -> None:
        """The first time takes all: only they can tell whose a backend's address is."""
        neutron = self.services.neutron(region)
        if region not in self._ports:
            self._ports[region] = {port.id: port for port in neutron.ports(self.services.project_id)}
            return
        expected = {port_id for server in servers for port_id in self._port_ids[server.address]}
        found = {port.id: port for port in neutron.ports_of([each.id for each in servers if each.id])}
        found |= {port.id: port for port in neutron.ports_with_ids(expected - found.keys())}
        others = {key: port for key, port in self._ports[region].items() if key not in expected}
        self._ports[region] = others | found  # at once, as the lock's thread reads it

    def _read_backends(self, addresses: Collection[str], goal: Goal) -> None:
        peers = goal.with_peers(list(addresses))
        for region, servers in self._by_region(addresses).items():
            if region in self._without_octavia:
                continue
            backends = self._ask_octavia(region, goal, partial(self._backends, region, peers))
            for server in servers:
                own = tuple(each for each in backends if each.server_id == server.id != "")
                self._update(server.address, backends=own)
                for backend in own:
                    self._behind[backend.pool.id].add(server.address)

    def _backends(self, region: str, peers: frozenset[str]) -> list[Backend]:
        octavia = self.services.octavia(region)
        pools = octavia.pools(self.services.project_id)
        pools = [each for each in pools if each.id not in self._behind or self._behind[each.id] & peers]
        backends = list(octavia.backends(pools, self._ports[region].values()))
        for pool in pools:
            self._behind.setdefault(pool.id, set())
        return backends

    def _ask_octavia(self, region: str, goal: Goal, ask: Callable[[], list[Backend]]) -> list[Backend]:
        fix = "run the command again when Octavia is well"
        if not self.declares_balancers:
            fix += "; if no balancer sends traffic to these servers, pass --waive balancers-unseen REASON"
        unseen = new_finding("balancers-unseen", "Octavia does not answer, so no member can be drained", fix)
        may_go_on = goal.is_waived(unseen) and not self.declares_balancers
        try:
            return ask() if may_go_on else self.waiter.retried(ask)
        except NoService:
            pass
        except Forbidden:
            self.waiter.note("these credentials may not see load balancers, so none is drained")
        except CloudError as error:
            if not may_go_on:
                raise Stopped(evolve(unseen, details=(error.summary,))) from None
            self.waiter.note(unseen.summary)
        self._without_octavia.add(region)
        return []

    def _test(
        self, addresses: Iterable[str], goal: Goal, changed: Collection[str]
    ) -> dict[str, tuple[Test, tuple[str, ...]]]:
        """`ready` has the last word. Without it, a member fails if every monitor of it says so."""
        up = [(each, goal.policy_of(each.address)) for each in map(self.members.get, addresses) if each]
        up = [(each, policy) for each, policy in up if each.live.up]
        failures: dict[str, tuple[Test, tuple[str, ...]]] = {
            each.address: ("monitor", ())
            for each, policy in up
            if not policy.ready and fails_monitors(each.backends)
        }
        tests: dict[Test, dict[str, Command]] = {"ready": {}, "health": {}}
        for member, policy in up:
            if policy.ready and (member.address in goal.touched or goal.pools_of([member.address])):
                tests["ready"][member.address] = policy.ready
            if policy.health and member.address in changed:
                tests["health"][member.address] = policy.health
        for test, commands in tests.items():
            failed = self.run(commands, goal)
            failures |= {address: (test, tuple(lines)) for address, lines in failed.items()}
        return failures

    def _seen(self, server: Server, found: Server | None) -> Server:
        """The user's commands get the name and the pool that it has now."""
        if not found:
            return evolve(server, live=LiveServer(existence="missing"))
        live = found.live
        if live.host and {live.host_label, live.host[:8]} & set(self._fenced):
            live = evolve(live, host_state="fenced")
        seen, was = (
            evolve(server, live=live, name=found.name, intent=found.intent),
            self._expected[server.address],
        )
        volumes = *(was.live.attached or ()), *was.live.missing_volumes, *was.spec.attachments
        addresses = *was.live.fixed_ips, *was.live.missing_addresses
        return seen.expecting(dict.fromkeys(volumes)).expecting_addresses(addresses)

    def _by_region(self, addresses: Iterable[str]) -> dict[str, list[Server]]:
        regions = defaultdict(list)
        for server in (self.members[address].server for address in addresses):
            regions[server.region].append(server)
        return regions

    def _update(self, address: str, **changes: object) -> None:
        self.members[address] = evolve(self.members[address], **changes)  # type: ignore[arg-type]
