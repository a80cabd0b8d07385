"""Everything that a project holds, as the APIs list it: a request for each page, and for each balancer's
pool.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from hostspread.cloud.api import Api
from hostspread.cloud.api import Json as Json
from hostspread.cloud.errors import CloudError, NoService, NotFound
from hostspread.cloud.nova import Nova, parse_server
from hostspread.findings import in_order

if TYPE_CHECKING:
    from openstack.connection import Connection


class Records(dict[str, Json]):
    """By id, in the order of their names."""

    def __init__(self, found: Iterable[Json] = ()) -> None:
        ordered = sorted(found, key=lambda each: (in_order(each.get("name") or ""), each["id"]))
        super().__init__((each["id"], each) for each in ordered)
        self.names = Counter(each.get("name") for each in ordered)


class Holdings:
    def __init__(self, connection: "Connection") -> None:
        # From 2.26 a server shows its tags, and before 2.47 the id of its flavor.
        self._api, self._project = Api(connection, {"compute": (2, 26)}), connection.current_project_id
        self.user = connection.current_user_id
        self.unread: list[str] = []
        """What the import could do without, and why it had to."""
        self.servers = self._list("compute", "/servers/detail", "servers")
        self.parsed_servers = {id: parse_server(record) for id, record in self.servers.items()}
        self.groups = {group.key: group for group in Nova(connection).groups()}
        self.group_of = {member: group for group in self.groups.values() for member in group.members}
        self.flavors = self._list("compute", "/flavors/detail", "flavors", is_public="none")
        pairs = self._api.get("compute", "/os-keypairs")["keypairs"]
        self.key_pairs = {each["keypair"]["name"]: each["keypair"] for each in pairs}
        self.volumes = self._list("block_storage", "/volumes/detail", "volumes")
        self.networks, self.subnets = self._list("network", "/networks"), self._list("network", "/subnets")
        self.ports, self.routers = self._own("network", "/ports"), self._extension("routers")
        self.floating_ips, self.trunks = self._extension("floatingips"), self._extension("trunks")
        self.security_groups = self._extension("security_groups")
        self.images = self.balancers = self.listeners = self.pools = self.monitors = Records()
        self.policies = self.zones = self.record_sets = self.heat_stacks = Records()
        with self._dispensable("images"):
            self.images = self._list("image", "/images", "images", limit=1000)
        with self._dispensable("load balancers"):
            self._read_balancers()
        with self._dispensable("DNS zones"):
            self.zones = self._list("dns", "/zones")
            self.record_sets = self._list("dns", "/recordsets") if self.zones else Records()
        with self._dispensable("Heat stacks"):
            self.heat_stacks = self._list("orchestration", "/stacks")

    def is_own(self, record: Json) -> bool:
        return bool((record.get("project_id") or record.get("tenant_id")) == self._project)

    def ports_in_order(self, server: Json) -> list[Json]:
        """As its guest sees them."""
        macs = [each.get("OS-EXT-IPS-MAC:mac_addr") for some in server["addresses"].values() for each in some]
        return sorted(
            self.ports_of[server["id"]],
            key=lambda port: macs.index(port["mac_address"]) if port["mac_address"] in macs else len(macs),
        )

    @cached_property
    def ports_of(self) -> dict[str, list[Json]]:
        return _by(self.ports.values(), "device_id")

    @cached_property
    def floating_ips_of(self) -> dict[str, list[Json]]:
        return _by(self.floating_ips.values(), "port_id")

    def _read_balancers(self) -> None:
        """All or nothing. Each pool gets its `members` in full, and each policy its `rules`."""
        if not (balancers := self._own("load_balancer", "/lbaas/loadbalancers")):
            return
        listeners, pools, monitors, policies = (
            self._own("load_balancer", f"/lbaas/{key}")
            for key in ("listeners", "pools", "healthmonitors", "l7policies")
        )
        for records, kind, part in (pools, "pools", "members"), (policies, "l7policies", "rules"):
            for id, record in records.items():
                record[part] = list(self._list("load_balancer", f"/lbaas/{kind}/{id}/{part}").values())
        self.balancers, self.listeners, self.pools = balancers, listeners, pools
        self.monitors, self.policies = monitors, policies

    @contextmanager
    def _dispensable(self, what: str) -> Iterator[None]:
        try:
            yield
        except CloudError as error:
            self.unread.append(f"{what}: {' '.join(str(error).split())}")

    def _own(self, service: str, path: str) -> Records:
        return self._list(service, path, project_id=self._project)

    def _extension(self, key: str) -> Records:
        """Neutron answers 404 if it lacks one. On a later page, that means that the list has changed."""
        found = self._api.items("network", f"/{key.replace('_', '-')}", key, project_id=self._project)
        try:
            first = list(islice(found, 1))
        except NotFound:
            return Records()
        return Records([*first, *found])

    def _list(self, service: str, path: str, key: str | None = None, **query: object) -> Records:
        """Empty where the cloud lacks the service. Every cloud has Nova and Neutron."""
        try:
            return Records(self._api.items(service, path, key or path.rpartition("/")[2], **query))
        except NoService:
            if service in ("compute", "network"):
                raise
            return Records()


def _by(records: Iterable[Json], key: str) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for record in records:
        found[record[key]].append(record)
    return found
