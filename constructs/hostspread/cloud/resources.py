"""All of a project's resources. It takes a request for each page, and for each balancer's pool."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from hostspread.cloud import resource_records as kinds
from hostspread.cloud.api import Api
from hostspread.cloud.cinder import LiveVolume
from hostspread.cloud.errors import CloudError, NoService, NotFound
from hostspread.cloud.neutron import LiveNetwork, Port
from hostspread.cloud.nova import Nova
from hostspread.cloud.records import R, Record, Records, read_record

if TYPE_CHECKING:
    from openstack.connection import Connection


class ProjectResources:
    def __init__(self, connection: "Connection") -> None:
        # From 2.26 a server shows its tags, and before 2.47 the id of its flavor.
        self._api = Api(connection, {"compute": (2, 26)})
        self.project_id, self.user_id = connection.current_project_id, connection.current_user_id
        self.unread: list[str] = []
        """What the import could do without, and why it had to."""
        self.servers = self._list(kinds.ServerRecord, "compute", "/servers/detail")
        self.groups = {group.key: group for group in Nova(connection).groups()}
        self.flavors = self._list(Record, "compute", "/flavors/detail", is_public="none")
        pairs = self._api.get("compute", "/os-keypairs")["keypairs"]
        self.key_pairs = Records(read_record(kinds.KeyPair, each) for each in pairs)
        self.volumes = self._list(LiveVolume, "block_storage", "/volumes/detail")
        self._read_networks()
        self.images = Records[kinds.Image]()
        with self._dispensable("images"):
            self.images = self._list(kinds.Image, "image", "/images", limit=1000)
        self.balancers, self.listeners = Records[kinds.Balancer](), Records[kinds.Listener]()
        self.policies = Records[kinds.L7Policy]()
        with self._dispensable("load balancers"):
            self._read_balancers()
        self.zones, self.record_sets = Records[Record](), Records[kinds.RecordSet]()
        with self._dispensable("DNS zones"):
            if zones := self._list(Record, "dns", "/zones"):
                self.zones = zones
                self.record_sets = self._list(kinds.RecordSet, "dns", "/recordsets")
        self.heat_stacks = Records[kinds.HeatStack]()
        with self._dispensable("Heat stacks"):
            self.heat_stacks = self._list(kinds.HeatStack, "orchestration", "/stacks")

    def is_own(self, record: Record) -> bool:
        return record.project_id == self.project_id

    def ports_in_order(self, server: kinds.ServerRecord) -> list[Port]:
        """As its guest sees them."""
        macs = [each.mac_address for network in server.addresses.values() for each in network]
        return sorted(
            self.ports_of[server.id], key=lambda port: [*macs, port.mac_address].index(port.mac_address)
        )

    def _read_networks(self) -> None:
        self.networks = self._list(LiveNetwork, "network", "/networks")
        self.subnets = self._list(kinds.Subnet, "network", "/subnets")
        self.ports = self._list(Port, "network", "/ports", project_id=self.project_id)
        self.routers = self._extension(kinds.Router, "/routers")
        self.floating_ips = self._extension(kinds.FloatingIp, "/floatingips")
        self.trunks = self._extension(Record, "/trunks")
        self.security_groups = self._extension(kinds.SecurityGroup, "/security-groups")
        self.ports_of: dict[str, list[Port]] = defaultdict(list)
        """By the id of what holds them. Free ports are under empty text."""
        for port in self.ports.values():
            self.ports_of[port.server_id].append(port)

    def _read_balancers(self) -> None:
        """All or nothing. Only a project that has balancers gets the lists of their parts."""

        def own(kind: type[R], path: str) -> Records[R]:
            return self._list(kind, "load_balancer", f"/lbaas/{path}", project_id=self.project_id)

        def parts(kind: type[R], path: str) -> list[R]:
            return list(self._list(kind, "load_balancer", f"/lbaas/{path}").values())

        if balancers := own(kinds.Balancer, "loadbalancers"):
            listeners, policies = own(kinds.Listener, "listeners"), own(kinds.L7Policy, "l7policies")
            self.pools, self.monitors = own(kinds.BalancerPool, "pools"), own(kinds.Monitor, "healthmonitors")
            self.members_of = {id: parts(kinds.BalancerMember, f"pools/{id}/members") for id in self.pools}
            self.rules_of = {id: parts(kinds.L7Rule, f"l7policies/{id}/rules") for id in policies}
            self.balancers, self.listeners, self.policies = balancers, listeners, policies

    @contextmanager
    def _dispensable(self, what: str) -> Iterator[None]:
        try:
            yield
        except CloudError as error:
            self.unread.append(f"{what}: {' '.join(str(error).split())}")

    def _extension(self, kind: type[R], path: str) -> Records[R]:
        """Neutron answers 404 if it lacks one. On a later page, that means that the list has changed."""
        found = self._api.records(kind, "network", path, project_id=self.project_id)
        try:
            first = list(islice(found, 1))
        except NotFound:
            return Records()
        return Records([*first, *found])

    def _list(self, kind: type[R], service: str, path: str, **query: object) -> Records[R]:
        """Empty where the cloud lacks the service. Every cloud has Nova and Neutron."""
        try:
            return Records(self._api.records(kind, service, path, **query))
        except NoService:
            if service in ("compute", "network"):
                raise
            return Records()
