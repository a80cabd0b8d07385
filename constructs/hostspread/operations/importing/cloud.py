"""Everything that a project holds, as the APIs list it: a request for each page, and for each balancer's
pool.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from hostspread.cloud.api import Api, Json
from hostspread.cloud.errors import Forbidden, NoService, NotFound
from hostspread.cloud.nova import Nova
from hostspread.findings import in_order, input_error

if TYPE_CHECKING:
    from openstack.connection import Connection


class Records(dict[str, Json]):
    """By id, in the order of their names."""

    def __init__(self, found: Iterable[Json] = ()) -> None:
        ordered = sorted(found, key=lambda each: (in_order(each.get("name") or ""), each["id"]))
        super().__init__((each["id"], each) for each in ordered)
        self.names = Counter(each.get("name") for each in ordered)

    def name_or_id(self, id: str) -> str:
        """The name, where it finds this one alone."""
        name = self.get(id, {}).get("name")
        return str(name) if name and self.names[name] == 1 and "${" not in name else id


class Holdings:
    def __init__(self, connection: "Connection") -> None:
        # From 2.26 a server shows its tags, and before 2.47 the id of its flavor.
        self._api, self._project = Api(connection, {"compute": (2, 26)}), connection.current_project_id
        self.servers = self._list("compute", "/servers/detail", "servers")
        unread: list[str] = []
        self.groups = {group.key: group for group in Nova(connection).groups(unread)}
        if unread:
            raise input_error(None, unread[0], "try again when the cloud is well", rule="cloud-error")
        self.group_of = {member: group for group in self.groups.values() for member in group.members}
        self.flavors = self._list("compute", "/flavors/detail", "flavors", is_public="none")
        self.images = self._list("image", "/images", "images", limit=1000)
        pairs = self._api.get("compute", "/os-keypairs")["keypairs"]
        self.key_pairs = {each["keypair"]["name"]: each["keypair"] for each in pairs}
        self.volumes = self._list("block_storage", "/volumes/detail", "volumes")
        self.networks, self.subnets = self._list("network", "/networks"), self._list("network", "/subnets")
        self.ports, self.routers = self._own("network", "/ports"), self._own("network", "/routers")
        self.floating_ips = self._own("network", "/floatingips")
        self.security_groups = self._own("network", "/security-groups", "security_groups")
        self.balancers = self._own("load_balancer", "/lbaas/loadbalancers")
        self.listeners, self.pools, self.monitors, self.policies = (
            self._own("load_balancer", f"/lbaas/{key}") if self.balancers else Records()
            for key in ("listeners", "pools", "healthmonitors", "l7policies")
        )
        self.heat_stacks = [each["stack_name"] for each in self._list("orchestration", "/stacks").values()]

    def is_own(self, record: Json) -> bool:
        return bool((record.get("project_id") or record.get("tenant_id")) == self._project)

    def backends(self, pool: Json) -> list[Json]:
        return list(self._list("load_balancer", f"/lbaas/pools/{pool['id']}/members").values())

    def rules_of(self, policy: Json) -> list[Json]:
        return list(self._list("load_balancer", f"/lbaas/l7policies/{policy['id']}/rules").values())

    @cached_property
    def ports_of(self) -> dict[str, list[Json]]:
        return _by(self.ports.values(), "device_id")

    @cached_property
    def floating_ips_of(self) -> dict[str, list[Json]]:
        return _by(self.floating_ips.values(), "port_id")

    def _own(self, service: str, path: str, key: str | None = None) -> Records:
        return self._list(service, path, key, project_id=self._project)

    def _list(self, service: str, path: str, key: str | None = None, **query: object) -> Records:
        """Empty where the cloud lacks the service, or the extension."""
        absent = NoService, NotFound
        with suppress(
            *(absent if service != "compute" else ()),
            *[Forbidden] * (service in ("load_balancer", "orchestration")),
        ):
            return Records(self._api.items(service, path, key or path.rpartition("/")[2], **query))
        return Records()


def _by(records: Iterable[Json], key: str) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for record in records:
        found[record[key]].append(record)
    return found
