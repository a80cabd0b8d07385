"""The servers and server groups of an inventory."""

from collections.abc import Collection, Iterable, Mapping

from hostspread.cloud.api import Json
from hostspread.model.group import Group
from hostspread.model.intent import STACK


def group_entries(groups: Iterable[Group]) -> Json:
    return {
        each.key: {
            "name": each.name,
            "policy": each.policy,
            "max_server_per_host": each.max_per_host,
        }
        for each in groups
    }


def server_entries(
    records: Iterable[Json], groups: Iterable[Group], hosts: Collection[str], flavors: Json
) -> list[Json]:
    """`flavors` is the inventory's section. Before microversion 2.47, a record has only its flavor's id."""
    group_of = {member: group.key for group in groups for member in group.members}
    by_id: dict[object, Json] = {
        each["id"]: {
            "original_name": each.get("name", name),
            "vcpus": each["vcpus"],
            "ram": each["ram_mb"],
            "disk": each["disk_gb"],
            "ephemeral": each["ephemeral_gb"],
            "swap": each["swap_mb"],
        }
        for name, each in flavors.items()
    }
    return [
        _server(each, by_id.get(each["flavor"].get("id")) or each["flavor"], group_of, hosts)
        for each in records
    ]


def _server(record: Json, flavor: Json, group_of: Mapping[str, str], hosts: Collection[str]) -> Json:
    root = flavor.get("disk", 0) if record["image"] else 0
    names = record.get("OS-EXT-SRV-ATTR:host"), record.get("OS-EXT-SRV-ATTR:hypervisor_hostname")
    entry = {
        "name": record["name"],
        "id": record["id"],
        "project": record["tenant_id"],
        "status": record["status"],
        "host": next((name for name in names if name in hosts), None),
        "zone": record.get("OS-EXT-AZ:availability_zone") or None,
        "flavor": flavor.get("original_name"),
        "vcpus": flavor.get("vcpus", 0),
        "ram_mb": flavor.get("ram", 0),
        "disk_gb": root + flavor.get("ephemeral", 0) + -(-(flavor.get("swap") or 0) // 1024),
        "group": group_of.get(record["id"]),
        "stack": record["metadata"].get(STACK),
    }
    return {key: value for key, value in entry.items() if value is not None}
