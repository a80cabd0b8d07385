"""Reads a live cloud into the form of an inventory file, as far as the credentials can see."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from keystoneauth1 import exceptions as keystone
from openstack import exceptions as sdk
from openstack.connection import Connection

from hostspread.cloud.api import Api, Json
from hostspread.cloud.census import Nova
from hostspread.cloud.inventory.live.catalog import read_flavors, read_images
from hostspread.cloud.inventory.live.hosts import read_aggregates, read_hosts
from hostspread.cloud.inventory.live.servers import group_entries, server_entries
from hostspread.cloud.inventory.schema import VERSION
from hostspread.findings import input_error
from hostspread.placement.inventory import DEFAULT_FILTERS, WEIGHERS, ZONE_KEY
from hostspread.placement.quota import DEFAULTS

_OUT_OF_SIGHT = (
    keystone.Forbidden,
    keystone.EndpointNotFound,
    sdk.ServiceDisabledException,
    sdk.ServiceDiscoveryException,
)
_NEUTRON_LISTS = "networks", "subnets", "ports", "routers", "security_groups"


def read_inventory(connection: Connection, project: str | None = None) -> Json:
    return _Reader(connection, project).inventory()


class _Reader:
    def __init__(self, connection: Any, project: str | None) -> None:
        self._connection, self._own = connection, connection.current_project_id
        self._project = self._find(project) if project else self._own
        self._one_project = bool(project)
        self._api = Api(connection)
        self._unknown: list[str] = []
        self._existing: dict[str, list[str]] = {}
        self._holds: dict[str, dict[str, int]] = {}

    def inventory(self) -> Json:
        found = self._visible(
            {
                "hosts": lambda: read_hosts(self._api),
                "aggregates": lambda: read_aggregates(self._api),
                "zones": lambda: self._zones("compute"),
                "flavors": lambda: read_flavors(self._api),
                "images": lambda: read_images(self._api),
                "volume_zones": lambda: self._zones("block_storage"),
                "volume_types": self._volume_types,
                "networks": self._networks,
            }
        )
        administrator = "aggregates" in found
        _join(found.get("hosts", {}), found.get("aggregates", {}))
        with suppress(keystone.NotFound, *_OUT_OF_SIGHT):
            default = self._api.get("block_storage", "/types/default")["volume_type"]
            found["default_volume_type"] = default["name"]
        found |= self._servers(found, administrator=administrator)
        if not administrator:  # key pairs are a user's, and an administrator's are not those of who deploys
            pairs = self._api.get("compute", "/os-keypairs")["keypairs"]
            self._existing["key_pairs"] = sorted(each["keypair"]["name"] for each in pairs)
        quotas = self._visible(
            {"quotas.nova": self._nova, "quotas.neutron": self._neutron, "quotas.cinder": self._cinder}
        )
        return {
            "version": VERSION,
            "project": self._project,
            "unknown": self._unknown,
            "config": _default_config(),
            "quotas": {name.removeprefix("quotas."): limits for name, limits in quotas.items()},
            **found,
            "existing": self._existing,
            "holds": self._holds,
        }

    def _visible(self, readers: dict[str, Callable[[], Any]]) -> Json:
        found = {}
        for section, read in readers.items():
            try:
                found[section] = read()
            except _OUT_OF_SIGHT:
                self._unknown.append(section)
        return found

    def _find(self, project: str) -> str:
        if project in (self._own, self._connection.current_project.name):
            return str(self._own)
        try:
            return str(self._connection.identity.find_project(project, ignore_missing=False).id)
        except (sdk.ForbiddenException, sdk.NotFoundException):
            fix = "give its name or id; only an administrator can read another project"
            raise input_error(None, f"these credentials see no project {project!r}", fix) from None

    def _zones(self, service: str) -> list[str]:
        zones = self._api.get(service, "/os-availability-zone")["availabilityZoneInfo"]
        return sorted({zone["zoneName"] for zone in zones if zone["zoneState"]["available"]})

    def _volume_types(self) -> list[str]:
        types = self._api.items("block_storage", "/types", "volume_types", is_public="none")
        return [word for each in types for word in (each["name"], each["id"])]

    def _networks(self) -> list[Json]:
        return [
            {"name": each["name"], "id": each["id"], "external": each.get("router:external", False)}
            for each in self._api.items("network", "/networks", "networks")
        ]

    def _servers(self, found: Json, *, administrator: bool) -> Json:
        """An administrator lists every project's, unless one project is named."""
        gaps: list[str] = []
        nova = Nova(self._connection)
        own = list(nova.groups(gaps))
        groups = list(nova.groups(gaps, all_projects=True)) if administrator else own
        if gaps:
            raise input_error(None, gaps[0], "try again when the cloud is well", rule="cloud-error")
        query = {"all_tenants": True, "project_id": self._project if self._one_project else None}
        records = list(
            self._api.items("compute", "/servers/detail", "servers", **query if administrator else {})
        )
        if self._project != self._own:  # Nova lists groups for one's own project or for all
            ids = {each["id"] for each in records}
            own = [each for each in groups if not ids.isdisjoint(each.members)]
        self._existing["server_groups"] = sorted(each.name for each in own)
        return {
            "server_groups": group_entries(groups),
            "servers": server_entries(records, groups, found.get("hosts", {}), found.get("flavors", {})),
        }

    def _nova(self) -> Json:
        details = self._api.get("compute", f"/os-quota-sets/{self._project}/detail")["quota_set"]
        limits = _limits("nova", details)
        limits["key_pairs"]["used"] = len(self._existing.get("key_pairs", ()))
        return limits

    def _neutron(self) -> Json:
        # First, because listing security groups makes a new project's default.
        listed = {kind: self._from_neutron(kind) for kind in _NEUTRON_LISTS}
        self._existing |= {kind: _names(records) for kind, records in listed.items()}
        limits = _limits("neutron", self._api.get("network", f"/quotas/{self._project}/details")["quota"])
        # Neutron's figure leaves out the default group's rules until another rule is made.
        rules = Counter(each["security_group_id"] for each in self._from_neutron("security_group_rules"))
        limits["security_group_rule"]["used"] = rules.total()
        self._holds["security_groups"] = _by_name(listed["security_groups"], rules)
        with suppress(keystone.NotFound, keystone.Forbidden):
            addresses = Counter(each["port_id"] for each in self._from_neutron("floatingips"))
            self._holds["ports"] = _by_name(listed["ports"], addresses)
        return limits

    def _from_neutron(self, kind: str) -> list[Json]:
        return list(self._api.items("network", f"/{kind.replace('_', '-')}", kind, project_id=self._project))

    def _cinder(self) -> Json:
        query = {} if self._project == self._own else {"all_tenants": True, "project_id": self._project}
        volumes = list(self._api.items("block_storage", "/volumes/detail", "volumes", **query))
        self._existing["volumes"] = _names(volumes)
        self._holds["volumes"] = _by_name(volumes, {each["id"]: each["size"] for each in volumes})
        details = self._api.get("block_storage", f"/os-quota-sets/{self._project}", usage=True)["quota_set"]
        return _limits("cinder", details)


def _names(records: list[Json]) -> list[str]:
    return sorted(each["name"] for each in records if each["name"])


def _by_name(records: list[Json], by_id: Mapping[str, int]) -> dict[str, int]:
    """A name that several have is left out."""
    ids = {each["name"]: each["id"] for each in records}
    return {name: by_id.get(ids[name], 0) for name, count in Counter(_names(records)).items() if count == 1}


def _join(hosts: Json, aggregates: Json) -> None:
    """Leave in each aggregate only the hosts that were read, and give those their zone."""
    for aggregate in aggregates.values():
        aggregate["hosts"] = [name for name in aggregate["hosts"] if name in hosts]
        if zone := aggregate["metadata"].get(ZONE_KEY):
            for name in aggregate["hosts"]:
                hosts[name]["zone"] = zone


def _limits(service: str, details: Json) -> Json:
    def matters(name: str) -> bool:
        by_type = name.startswith(("volumes_", "gigabytes_")) and details[name]["limit"] >= 0
        return by_type or f"{service}.{name}" in DEFAULTS

    return {
        name: {
            "limit": max(each["limit"], -1),
            "used": max(0, each.get("in_use", each.get("used")) + each["reserved"]),
        }
        for name, each in sorted(details.items())
        if matters(name)
    }


def _default_config() -> Json:
    multipliers = {f"{name}_weight_multiplier": 1.0 for name in WEIGHERS}
    return {
        "nova": {
            "filter_scheduler": {"enabled_filters": list(DEFAULT_FILTERS), **multipliers},
            "scheduler": {"enable_isolated_aggregate_filtering": False},
            "cinder": {"cross_az_attach": True},
        }
    }
