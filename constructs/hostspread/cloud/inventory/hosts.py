"""What only an administrator sees: hosts, from Nova and Placement, and aggregates."""

from concurrent.futures import ThreadPoolExecutor

from hostspread.cloud.api import Api, Json
from hostspread.model.inventory import BARE_METAL, CLASSES, DISK


def read_hosts(api: Api) -> Json:
    """Each has its compute service under `service`. Bare metal nodes share one, and go by their own names."""
    nodes = list(api.items("compute", "/os-hypervisors/detail", "hypervisors"))
    providers = api.get("placement", "/resource_providers")["resource_providers"]
    paths = {each["name"]: f"/resource_providers/{each['uuid']}" for each in providers}
    nodes = [node for node in nodes if node["hypervisor_hostname"] in paths]
    names = [
        n["hypervisor_hostname"] if n["hypervisor_type"] == BARE_METAL else n["service"]["host"]
        for n in nodes
    ]
    with ThreadPoolExecutor(8) as pool:
        hosts = pool.map(lambda node: _host(api, node, paths[node["hypervisor_hostname"]]), nodes)
        return dict(sorted(zip(names, hosts, strict=True)))


def _host(api: Api, node: Json, path: str) -> Json:
    supplies, used, traits = (
        api.get("placement", f"{path}/{k}")[k] for k in ("inventories", "usages", "traits")
    )
    supplies = {
        CLASSES.get(name, name): each | {"used": used.get(name, 0)} for name, each in supplies.items()
    }

    def column(key: str) -> Json:
        return {name: supply[key] for name, supply in supplies.items()}

    architectures = [each.removeprefix("HW_ARCH_").lower() for each in traits if each.startswith("HW_ARCH_")]
    return {
        "service": node["service"]["host"],
        **({"shared_disk": True} if DISK not in supplies and node["hypervisor_type"] != BARE_METAL else {}),
        "enabled": node["status"] == "enabled" and node["state"] == "up",
        "hypervisor_type": node["hypervisor_type"],
        **({"architecture": architectures[0]} if architectures else {}),
        "resources": dict.fromkeys(CLASSES.values(), 0) | column("total"),
        "ratios": column("allocation_ratio"),
        **{key: column(key) for key in ("reserved", "used", "max_unit")},
        **{key: column(key) for key in ("min_unit", "step_size") if set(column(key).values()) - {1}},
        "traits": sorted(traits),
    }


def read_aggregates(api: Api) -> Json:
    listed = api.get("compute", "/os-aggregates")["aggregates"]
    return {each["name"]: {"hosts": sorted(each["hosts"]), "metadata": each["metadata"]} for each in listed}
