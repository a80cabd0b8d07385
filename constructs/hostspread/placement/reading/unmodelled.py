"""The parts of a deployment that bear on scheduling, and that the model does not follow."""

from collections.abc import Iterator

from hostspread.findings import Finding, not_known
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import PORT, SERVER

_NO_DEVICE = None, "normal", "virtio-forwarder"
_BOOT_SERVERS = (
    "openstack_orchestration_stack_v1",
    "openstack_containerinfra_cluster_v1",
    "openstack_containerinfra_nodegroup_v1",
    "openstack_db_instance_v1",
)
_QUOTA_SETS = {
    "openstack_compute_quotaset_v2": "nova",
    "openstack_networking_quota_v2": "neutron",
    "openstack_blockstorage_quotaset_v3": "cinder",
    "openstack_lb_quota_v2": "octavia",
}


def unmodelled(index: Index) -> Iterator[Finding]:
    # A port that exists already needs a device too, on the host of whichever server is given it.
    scheduled = [each for each in index.made(SERVER) if each.pending]
    ids = (block.text("port") for server in scheduled for block in server.after.known_blocks("network"))
    given = (port for key in ids for port in index.candidates(key, PORT))
    ports = [*index.made(PORT), *index.data_sources(PORT)]
    needed = {*index.made(PORT, only_new=True), *given} if any(map(_bindings, ports)) else set()
    for port in ports:
        if port in needed and any(each.text("vnic_type") not in _NO_DEVICE for each in _bindings(port)):
            what, fix = "where this port's PCI device is free", "try one server on the cloud itself"
            yield not_known(port.address, what, "PCI is not modelled", fix, rule="not-modelled")
    for kind in _BOOT_SERVERS:
        for resource in (each for each in index.made(kind) if each.pending):
            what, reason = "what this takes of hosts and quota", "another service boots its servers"
            fix = "leave room for them, and waive this"
            yield not_known(resource.address, what, reason, fix, rule="not-modelled")


def _bindings(port: Resource) -> list[Attributes]:
    return port.after.known_blocks("binding")


def spans_clouds(index: Index) -> bool:
    """A new server with no region is in the provider's, which is that of any server that exists."""
    servers = index.made(SERVER)
    regions = {server.after.known_text("region") for server in servers}
    new_regions = {server.after.known_text("region") for server in index.made(SERVER, only_new=True)}
    return max(len({server.provider for server in servers}), len(regions - {""}), len(new_regions)) > 1


def quota_sets(index: Index) -> dict[str, str]:
    """By service, the address of a resource that changes its quotas."""
    return {
        service: resource.address
        for kind, service in _QUOTA_SETS.items()
        for resource in index.made(kind)
        if resource.pending
    }
