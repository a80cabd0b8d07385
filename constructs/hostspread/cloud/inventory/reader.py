"""Reads a live cloud into the form of an inventory file, as far as the credentials can see."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from hostspread.cloud.api import Api, Json
from hostspread.cloud.connection import place_of
from hostspread.cloud.errors import Forbidden, NoService, NotFound
from hostspread.cloud.inventory.catalog import Catalog
from hostspread.cloud.inventory.hosts import read_aggregates, read_hosts
from hostspread.cloud.inventory.servers import group_entries, server_entries
from hostspread.cloud.inventory.usage import Usage
from hostspread.cloud.keystone import project_names
from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.findings import input_error
from hostspread.model.inventory import DEFAULT_FILTERS, VERSION, WEIGHERS, ZONE_KEY

if TYPE_CHECKING:
    from openstack.connection import Connection


def read_inventory(
    connection: "Connection",
    project: str | None = None,
    *,
    deploying: bool = False,
    quotas: Sequence[str] = ("nova", "neutron", "cinder", "octavia"),
) -> Json:
    """`deploying` says that these credentials are the ones that deploy, even if an administrator's."""
    return _Reader(connection, project).inventory(deploying=deploying, services=quotas)


class _Reader:
    def __init__(self, connection: Any, project: str | None) -> None:
        self._connection, self._own = connection, connection.current_project_id
        self._project = self._find(project) if project else self._own
        self._one_project = bool(project)
        self._api = Api(connection)
        self._unknown: list[str] = []
        self._existing: dict[str, list[str]] = {}

    def inventory(self, *, deploying: bool, services: Sequence[str]) -> Json:
        found = self._visible(
            {"hosts": lambda: read_hosts(self._api), "aggregates": lambda: read_aggregates(self._api)}
        )
        administrator = "aggregates" in found
        catalog = Catalog(self._api, self._project if administrator else None)
        found |= self._visible(
            {
                "zones": lambda: self._zones("compute"),
                "flavors": catalog.flavors,
                "images": catalog.images,
                "volume_zones": lambda: self._zones("block_storage"),
                "volume_types": self._volume_types,
                "networks": self._networks,
            }
        )
        if catalog.private and not self._one_project:  # the administrator may be the one who deploys
            found["private"] = sorted(catalog.private)
        _join(found.get("hosts", {}), found.get("aggregates", {}))
        with suppress(NotFound, Forbidden, NoService):
            default = self._api.get("block_storage", "/types/default")["volume_type"]
            found["default_volume_type"] = default["name"]
        found |= self._servers(found, administrator=administrator)
        if deploying or not administrator:  # key pairs are a user's, and only those of who deploys count
            pairs = self._api.get("compute", "/os-keypairs")["keypairs"]
            self._existing["key_pairs"] = sorted(each["keypair"]["name"] for each in pairs)
        use = Usage(self._api, self._project, self._project == self._own, self._existing, self._unknown)
        readers = {"nova": use.nova, "neutron": use.neutron, "cinder": use.cinder, "octavia": use.octavia}
        quotas = self._visible({f"quotas.{service}": readers[service] for service in services})
        return {
            "version": VERSION,
            "project": self._project,
            "unknown": self._unknown,
            "config_is_assumed": True,
            "config": _default_config(),
            "quotas": {name.removeprefix("quotas."): limits for name, limits in quotas.items()},
            **found,
            "existing": self._existing,
            "holds": use.holds,
        }

    def _visible(self, readers: dict[str, Callable[[], Any]]) -> Json:
        found = {}
        for section, read in readers.items():
            try:
                found[section] = read()
            except (Forbidden, NoService):
                self._unknown.append(section)
        return found

    def _find(self, project: str) -> str:
        if project in (self._own, place_of(self._connection).project):
            return str(self._own)
        found = [key for key, name in project_names(self._connection).items() if project in (key, name)]
        if len(found) > 1:
            fix = f"give the id of one: {', '.join(found)}"
            raise input_error(None, f"{len(found)} projects are called {project!r}", fix)
        if not found:
            fix = "give its name or id; only an administrator can read another project"
            raise input_error(None, f"these credentials see no project {project!r}", fix)
        return found[0]

    def _zones(self, service: str) -> list[str]:
        zones = self._api.get(service, "/os-availability-zone")["availabilityZoneInfo"]
        return sorted({zone["zoneName"] for zone in zones if zone["zoneState"]["available"]})

    def _volume_types(self) -> Json:
        """Before 2021, Cinder showed extra specs to administrators only."""
        types = self._api.items("block_storage", "/types", "volume_types", is_public="none")
        found: Json = {}
        for each in types:
            found[each["name"]] = {"id": each["id"]}
            if (specs := each.get("extra_specs")) is not None:
                found[each["name"]]["multiattach"] = specs.get("multiattach", "<is> False")
        return found

    def _networks(self) -> list[Json]:
        return [
            {"name": each.name, "id": each.id, "external": each.external}
            | ({"shared": each.shared} if each.external else {})
            for each in Neutron(self._connection).networks()
        ]

    def _servers(self, found: Json, *, administrator: bool) -> Json:
        """An administrator lists every project's, unless one project is named."""
        nova = Nova(self._connection)
        own = list(nova.groups())
        groups = list(nova.groups(everyone=True)) if administrator else own
        servers = nova.servers(
            self._project if administrator and self._one_project else None, everyone=administrator
        )
        if self._project != self._own:  # Nova lists groups for one's own project or for all
            own = [each for each in groups if not servers.keys().isdisjoint(each.members)]
        self._existing["server_groups"] = sorted(each.name for each in own)
        return {
            "server_groups": group_entries(groups),
            "servers": server_entries(
                servers.values(), groups, found.get("hosts", {}), found.get("flavors", {}), self._own
            ),
        }


def _join(hosts: Json, aggregates: Json) -> None:
    """Leave in each aggregate only the hosts that were read, and give those their zone."""
    served = defaultdict(list)
    for name, host in hosts.items():
        served[host.pop("service")].append(name)
    for aggregate in aggregates.values():
        aggregate["hosts"] = [name for service in aggregate["hosts"] for name in served[service]]
        if zone := aggregate["metadata"].get(ZONE_KEY):
            for name in aggregate["hosts"]:
                hosts[name]["zone"] = zone


def _default_config() -> Json:
    multipliers = {f"{name}_weight_multiplier": 1.0 for name in WEIGHERS}
    return {
        "nova": {
            "filter_scheduler": {"enabled_filters": list(DEFAULT_FILTERS), **multipliers},
            "scheduler": {"enable_isolated_aggregate_filtering": False},
            "cinder": {"cross_az_attach": True},
        }
    }
