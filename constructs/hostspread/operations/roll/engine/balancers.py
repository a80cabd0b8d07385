"""Takes members out of their load balancers, and puts them back."""

from collections.abc import Collection, Iterable, Sequence

from hostspread.cloud.errors import Forbidden, NoService
from hostspread.cloud.octavia import Backend, Octavia
from hostspread.findings import new_finding
from hostspread.model.server import Server
from hostspread.operations.roll.engine.marks import DRAINED, Marks
from hostspread.operations.roll.engine.roster import Roster
from hostspread.operations.roll.engine.settings import Settings
from hostspread.operations.roll.engine.waiting import Waiter
from hostspread.operations.roll.stops import Stopped, stop_on_errors


class Balancers:
    def __init__(self, roster: Roster, marks: Marks, settings: Settings, waiter: Waiter) -> None:
        self._roster, self._marks, self._settings, self._waiter = roster, marks, settings, waiter
        self._backends: list[Backend] = []
        self._without: set[str] = set()
        """The regions in which there is no Octavia that these credentials may ask."""
        self._choosy: set[str] = set()
        """The balancers' pools that turn away members which serve, as one for a database's leader does."""

    def look(self) -> None:
        with self._waiter.awaiting("Octavia's list of members"):
            self._backends = self._waiter.retried(self._read)

    def of(self, server: Server) -> list[Backend]:
        return [backend for backend in self._backends if server.id == backend.server_id != ""]

    def reject(self, server: Server) -> bool:
        """Whether it is behind a balancer, and every health check of it fails."""
        checked = [each for each in self.of(server) if each.enabled and each.status != "NO_MONITOR"]
        return bool(checked) and all(each.status == "ERROR" for each in checked)

    def vouch_for(self, servers: Iterable[Server]) -> None:
        """These members are known to serve."""
        self._choosy |= {each.pool.id for one in servers for each in self.of(one) if each.status == "ERROR"}

    def drain(self, servers: Sequence[Server]) -> bool:
        """Say whether there was anything to do."""
        self.look()
        enabled = [(server, each) for server in servers for each in self.of(server) if each.enabled]
        for server, backend in enabled:
            self._marks.add(server, DRAINED + backend.id)
            self._set(server, backend.id, enabled=False)
            self._waiter.note(f"{server.address}: drained from load balancer {backend.pool.balancer}")
        return bool(enabled)

    def restore(self, servers: Sequence[Server]) -> None:
        self.look()
        for server in servers:
            for backend in self.of(server):
                if backend.id in self._marks.drained(server):
                    self._set(server, backend.id, enabled=True)
        awaited = [server for server in servers if self.of(server) and not server.spec.stays_off]

        def all_online() -> bool:
            self.look()
            return not any(map(self._offline, awaited))

        if awaited and not self._waiter.until("the load balancer", self._settings.seconds, all_online):
            self._stop_for(awaited)
        for server in awaited:
            for backend in self.of(server):
                unchecked = ", so nothing checks it there" * (backend.status == "NO_MONITOR")
                said = f"{backend.status} in load balancer {backend.pool.balancer}{unchecked}"
                self._waiter.note(f"{server.address}: {said}")

    def _offline(self, server: Server) -> list[Backend]:
        served = {backend.pool.id for backend in self._backends if backend.serves}
        return [
            backend
            for backend in self.of(server)
            if backend.enabled and not backend.serves and backend.pool.id not in self._choosy & served
        ]

    def _stop_for(self, servers: Collection[Server]) -> None:
        limit = f"{self._settings.seconds:g} s"
        findings = [
            new_finding(
                "not-online",
                f"load balancer {each.pool.balancer} still calls the member {each.status} after {limit}",
                "repair the member, undo the change or raise --time-limit; "
                "if the balancer passes only a leader, give --ready",
                server.address,
            )
            for server in servers
            for each in self._offline(server)
        ]
        stop_on_errors(findings, self._settings.waivers)

    def _set(self, server: Server, backend_id: str, *, enabled: bool) -> None:
        """A balancer takes one change at a time."""

        def done() -> bool:
            self.look()
            backend = next((each for each in self._backends if each.id == backend_id), None)
            if backend and backend.settled and backend.enabled != enabled:
                Octavia(self._roster.cloud, server.region).set_enabled(backend, enabled=enabled)
            return not backend or (backend.settled and backend.enabled == enabled)

        if not self._waiter.until("the load balancer to take a change", self._waiter.for_cloud, done):
            summary = f"the load balancer did not turn its member {backend_id} {'on' if enabled else 'off'}"
            fix = "see its provisioning status with `openstack loadbalancer list`"
            raise Stopped.by("not-online", summary, fix, place=server.address)

    def _read(self) -> list[Backend]:
        found: list[Backend] = []
        for region in self._roster.regions - self._without:
            octavia, ports = Octavia(self._roster.cloud, region), self._marks.ports.get(region, ())
            try:
                found += octavia.backends(octavia.pools(self._roster.project_id), ports)
            except (NoService, Forbidden) as error:
                self._without.add(region)
                if isinstance(error, Forbidden):
                    self._waiter.note("these credentials may not see load balancers, so none is drained")
        return found
