"""Clouds that differ from the lab, by what their APIs answer. The replies follow each service's source."""

import pytest

from hostspread.cloud.api import Api
from hostspread.cloud.errors import Forbidden, NotFound
from hostspread.cloud.inventory.hosts import read_hosts
from hostspread.cloud.inventory.usage import Usage
from tests.support.checking import cloud, only, rules, server

NOVA_QUOTAS = [
    "instances",
    "cores",
    "ram",
    "server_groups",
    "server_group_members",
    "key_pairs",
    "metadata_items",
]


class Replies:
    def __init__(self, replies):
        self._replies = replies

    def get(self, service, path, **query):
        if isinstance(reply := self._replies.get(path, NotFound("", summary="", fix="")), Exception):
            raise reply
        return reply

    items = Api.items


def test_a_cloud_with_no_routers_has_an_inventory_that_allows_none(run):
    lists = {
        f"/{kind}": {kind.replace("-", "_"): []}
        for kind in ("networks", "subnets", "ports", "security-groups", "security-group-rules")
    }
    details = {"quota": {"network": {"limit": 5, "used": 0, "reserved": 0}}}
    limits = Usage(Replies(lists | {"/quotas/p/details": details}), "p", True, {}, []).neutron()
    inventory = cloud("a", quotas={"neutron": limits | {"security_group": 10}})
    assert run(inventory, {"a": server()}).verdict == "fits"
    assert "quota-exceeded" in rules(run(inventory, {}, openstack_networking_router_v2={"r": {}}))


@pytest.mark.parametrize(
    ("registered", "limit", "unknown"),
    [
        ({"registered_limits": [{"resource_name": "servers"}]}, -1, []),
        ({"registered_limits": []}, 0, []),
        (Forbidden("", summary="", fix=""), 0, ["quotas.nova.server_groups"]),
    ],
)
def test_under_unified_limits_a_limit_that_is_not_registered_is_none(registered, limit, unknown):
    details = {
        name: {"limit": 10 * (name != "server_groups"), "in_use": 0, "reserved": 0} for name in NOVA_QUOTAS
    }
    replies, found = {"/os-quota-sets/p/detail": {"quota_set": details}, "/registered_limits": registered}, []
    assert (Usage(Replies(replies), "p", True, {}, found).nova()["server_groups"]["limit"], found) == (
        limit,
        unknown,
    )


def hosts_from(kind, **totals):
    units = {"reserved": 0, "allocation_ratio": 1, "min_unit": 1, "step_size": 1}
    supplies = {name: units | {"total": total, "max_unit": total} for name, total in totals.items()}
    nodes = [
        {
            "hypervisor_hostname": name,
            "hypervisor_type": kind,
            "status": "enabled",
            "state": "up",
            "service": {"host": "one" if kind == "ironic" else name},
        }
        for name in "ab"
    ]
    replies = {
        "/os-hypervisors/detail": {"hypervisors": nodes},
        "/resource_providers": {"resource_providers": [{"name": name, "uuid": "id"} for name in "ab"]},
        **{
            f"/resource_providers/id/{key}": {key: value}
            for key, value in {"inventories": supplies, "usages": {}, "traits": []}.items()
        },
    }
    return {
        name: {key: value for key, value in host.items() if key != "service"}
        for name, host in read_hosts(Replies(replies)).items()
    }


@pytest.mark.parametrize(("count", "verdict"), [(2, "fits"), (3, "impossible")])
def test_each_bare_metal_node_is_a_host(run, count, verdict):
    specs = {
        "resources:CUSTOM_METAL": "1",
        **{f"resources:{name}": "0" for name in ("VCPU", "MEMORY_MB", "DISK_GB")},
    }
    flavors = {"small": {"vcpus": 64, "ram_mb": 262144, "disk_gb": 900, "extra_specs": specs}}
    inventory = cloud(hosts=hosts_from("ironic", CUSTOM_METAL=1), host_defaults={}, flavors=flavors)
    assert run(inventory, {"a": server(count=count)}).verdict == verdict


def test_hosts_whose_disk_is_shared_leave_it_unknown(run):
    inventory = cloud(hosts=hosts_from("QEMU", VCPU=8, MEMORY_MB=8192), host_defaults={})
    report = run(inventory, {"a": server()})
    assert report.verdict == "unknown" and "share their storage" in only(report, "not-modelled").summary


def test_a_zone_with_no_listed_host_is_unknown(run):
    assert run(cloud("a", zones=["a", "metal"]), {"a": server("metal")}).verdict == "unknown"


def test_the_zone_filter_holds_a_server_to_the_default_zone(run):
    inventory = cloud(hosts={"full": {"ram_mb": 1024}, "other": {"zone": "a"}}, zones=["nova", "a"])
    assert run(inventory, {"a": server("nova")}).verdict == "fits"
    assert (
        run(inventory | {"extra_filters": ["AvailabilityZoneFilter"]}, {"a": server("nova")}).verdict
        == "impossible"
    )


def test_a_port_with_a_device_is_not_modelled_even_if_it_exists(run):
    ports = {"fast": {"network_id": "n", "binding": [{"vnic_type": "direct"}]}}
    guest = server(network_mode=None, network=[{"port": "${openstack_networking_port_v2.fast.id}"}])
    report = run(cloud("a", existing={"ports": ["fast"]}), {"a": guest}, openstack_networking_port_v2=ports)
    assert "PCI" in only(report, "not-modelled").summary
