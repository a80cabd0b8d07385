"""The servers and server groups of an inventory."""

from collections.abc import Collection, Iterable

from hostspread.cloud.api import Json
from hostspread.model.catalog import Flavor, Lookup
from hostspread.model.extra_specs import demand
from hostspread.model.group import Group
from hostspread.model.inventory import DISK
from hostspread.model.server import Server


def group_entries(groups: Iterable[Group]) -> Json:
    return {
        each.key: {"name": each.name, "policy": each.policy, "max_server_per_host": each.max_per_host}
        for each in groups
    }


def server_entries(
    servers: Iterable[Server], groups: Iterable[Group], hosts: Collection[str], flavors: Json, project: str
) -> list[Json]:
    """`flavors` is the inventory's section. A server whose cell does not answer is left out."""
    group_of = {member: group.key for group in groups for member in group.members}
    by_id = {
        each["id"]: Flavor(**{"name": name} | each | {"extra_specs": {}}) for name, each in flavors.items()
    }
    entries = (
        {
            "name": server.name,
            "id": server.id,
            "project": server.other_project or project,
            "status": server.live.status,
            "host": next((name for name in (server.live.host_name, server.live.node) if name in hosts), None),
            "zone": server.live.zone,
            **_size(server, by_id),
            "group": group_of.get(server.id),
            "stack": server.stack,
        }
        for server in servers
        if server.live.host or server.live.health != "unknown"
    )
    return [{key: value for key, value in entry.items() if value is not None} for entry in entries]


def _size(server: Server, by_id: dict[str | None, Flavor]) -> Json:
    given = server.spec.flavor
    flavor = by_id.get(given.id) if isinstance(given, Lookup) else given
    if not isinstance(flavor, Flavor):  # it was deleted, and Nova is too old to have kept a copy
        return {"vcpus": 0, "ram_mb": 0, "disk_gb": 0}
    disk_gb = demand(flavor, boots_from_volume=not server.spec.image).get(DISK, 0)
    return {"flavor": flavor.name, "vcpus": flavor.vcpus, "ram_mb": flavor.ram_mb, "disk_gb": disk_gb}
