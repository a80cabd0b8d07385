"""The mocks that answer for the OpenStack provider, and the test file that holds them."""

import re
from collections.abc import Iterable

from hostspread.model.inventory import Inventory
from hostspread.terraform.json_shapes import Json
from hostspread.terraform.resource_types import (
    FLAVOR,
    GROUP,
    IMAGE,
    NETWORK,
    ROUTER,
    SECURITY_GROUP,
    SUBNET,
    VOLUME,
)

MADE_UP = "hostspread-made-up"
MADE_UP_RANGE = "198.19."
"""Of the addresses that are set aside for benchmarks. A configuration can compute with them."""

_TEXTS = dict.fromkeys(("name", "region", "description", "tenant_id"), MADE_UP)
WITH_IDS = {
    GROUP: {"region": MADE_UP},
    VOLUME: dict.fromkeys(("availability_zone", "volume_type", "name", "region"), MADE_UP),
}
"""The resources whose ids are known in the plan, so that they can be followed through any expression."""
_LOOKUPS: dict[str, Json] = {
    FLAVOR: {"name": MADE_UP},
    IMAGE: {"name": MADE_UP},
    NETWORK: {**_TEXTS, "subnets": [MADE_UP]},
    SUBNET: {
        **_TEXTS,
        "network_id": MADE_UP,
        "cidr": f"{MADE_UP_RANGE}0.0/16",
        "gateway_ip": f"{MADE_UP_RANGE}0.1",
    },
    ROUTER: {**_TEXTS, "external_network_id": MADE_UP},
    SECURITY_GROUP: _TEXTS,
}
_NOT_KNOWN = {
    IMAGE: r"\.(size_bytes|min_disk_gb|min_ram_mb|properties)\b",
    NETWORK: r"\.mtu\b",
    SUBNET: r"\.allocation_pools\b",
}
"""A mock would make these up. Where one is read, that type of look-up is left unknown."""


def lookups(text: str, inventory: Inventory) -> dict[str, Json]:
    """The types of data source that can be answered for this text, with the values that they start with."""
    unknown = _NOT_KNOWN | ({FLAVOR: r"\.(vcpus|ram|disk|swap)\b"} if inventory.flavors is None else {})
    answered = {
        kind: values
        for kind, values in _LOOKUPS.items()
        if not (kind in unknown and re.search(unknown[kind], text))
    }
    for kind, zones in (
        ("compute_availability_zones_v2", inventory.zones),
        ("blockstorage_availability_zones_v3", inventory.volume_zones),
    ):
        if zones is not None:
            answered[f"openstack_{kind}"] = {"names": sorted(zones)}
    return answered


def flavor_sizes(inventory: Inventory) -> dict[str, dict[str, int]]:
    """For each of a flavor's attributes, its value by the flavor's name and id. No mock can set these."""
    fields = {"vcpus": "vcpus", "ram": "ram_mb", "disk": "disk_gb", "swap": "swap_mb"}
    flavors = {key: each for each in inventory.flavors or () for key in (each.name, each.id) if key}
    return {
        name: {key: getattr(each, field) for key, each in flavors.items()} for name, field in fields.items()
    }


def test_file(configurations: Iterable[Json], answered: Json) -> Json:
    """With a mock for each configuration of the provider. It only plans."""
    resources = {kind: {"override_during": "plan", "defaults": each} for kind, each in WITH_IDS.items()}
    data = {kind: {"defaults": each} for kind, each in answered.items()}
    mock = {"mock_resource": resources, "mock_data": data}
    mocked = [{"openstack": each | mock} for each in configurations]
    return {"run": {"check": {"command": "plan"}}} | ({"mock_provider": mocked} if mocked else {})
