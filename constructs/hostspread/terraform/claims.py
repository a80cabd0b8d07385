"""What each resource takes of a project's quotas, and what it expects to find there."""

from collections import Counter
from collections.abc import Iterator

from hostspread.placement.topology import Lookup, Unknown
from hostspread.placement.workload import Claim, NetworkUse
from hostspread.terraform.deployment import Attributes, Deployment
from hostspread.terraform.index import (
    FLOATING_IP,
    GROUP,
    KEY_PAIR,
    NETWORK,
    PORT,
    ROUTER,
    SERVER,
    VOLUME,
    Index,
)

_SUBNET = "openstack_networking_subnet_v2"
_SECURITY_GROUP = "openstack_networking_secgroup_v2"
_BALANCER = "openstack_lb_loadbalancer_v2"
_INTERFACE = "openstack_networking_router_interface_v2"

# Each type's quota, if it takes one of it, and the list of an inventory's `existing` that names it.
_TYPES = {
    SERVER: ("", ""),
    GROUP: ("nova.server_groups", "server_groups"),
    KEY_PAIR: ("nova.key_pairs", "key_pairs"),
    VOLUME: ("", "volumes"),
    NETWORK: ("neutron.network", "networks"),
    _SUBNET: ("neutron.subnet", "subnets"),
    PORT: ("neutron.port", "ports"),
    ROUTER: ("neutron.router", "routers"),
    FLOATING_IP: ("neutron.floatingip", ""),
    _SECURITY_GROUP: ("neutron.security_group", "security_groups"),
    "openstack_networking_secgroup_rule_v2": ("neutron.security_group_rule", ""),
    _BALANCER: ("", ""),
    _INTERFACE: ("", ""),
}


def claims(deployment: Deployment) -> Iterator[Claim]:
    for resource in deployment.resources:
        if resource.managed and resource.type in _TYPES:
            kind, action = _TYPES[resource.type][1], resource.action
            after, perhaps = _amounts(resource.type, resource.after) if action != "delete" else ({}, {})
            before = _amounts(resource.type, resource.before)[0] if action != "create" else {}
            if resource.type == SERVER and action == "replace":  # its state cannot tell whose ports they are
                before = before | {"neutron.port": after.get("neutron.port", 0)}
            yield Claim(
                address=resource.address,
                action=action,
                after=after,
                before=before,
                perhaps=perhaps,
                kind=kind,
                name=resource.after.known_text("name") if kind else None,
                block=resource.block,
                uses=resource.uses,
            )


def _amounts(kind: str, values: Attributes) -> tuple[dict[str, int], dict[str, int]]:
    """What a resource is sure to take, and what it may take besides."""
    sure, perhaps = Counter(filter(None, _TYPES[kind][:1])), Counter[str]()
    if kind == VOLUME:
        sure += _volume(values, "size")
    elif kind == SERVER:
        networks, devices = values.blocks("network"), values.blocks("block_device")
        if isinstance(networks, list) and networks:
            sure["neutron.port"] = sum(not network.text("port") for network in networks)
        elif values.text("network_mode") != "none":
            perhaps["neutron.port"] = 1
        for device in devices if isinstance(devices, list) else ():
            if device.text("destination_type") == "volume" and device.text("source_type") != "volume":
                sure += _volume(device, "volume_size")
    elif kind == _SECURITY_GROUP and values.flag("delete_default_rules") is not True:
        sure["neutron.security_group_rule"] = 2
    elif kind == _BALANCER and not values.text("vip_port_id"):
        sure["neutron.port"] = 1
    # Neutron counts the ports that it makes for routers and DHCP, but never refuses them.
    elif kind == NETWORK or (kind == _INTERFACE and not values.text("port_id")):
        perhaps["neutron.port"] = 1
    return dict(+sure), dict(perhaps)


def _volume(values: Attributes, size_key: str) -> Counter[str]:
    size, volume_type = values.size(size_key), values.known_text("volume_type")
    amounts = Counter({"cinder.volumes": 1, "cinder.gigabytes": 0 if isinstance(size, Unknown) else size})
    return amounts + Counter({f"{name}_{volume_type}": amounts[name] for name in amounts if volume_type})


def networks(index: Index) -> Iterator[NetworkUse]:
    """The networks that new resources expect the cloud to have."""
    for kind, key, external in (ROUTER, "external_network_id", True), (PORT, "network_id", False):
        for resource in index.made(kind, only_new=True):
            yield from _network(index, resource.address, resource.after.text(key), None, external=external)
    for floating_ip in index.made(FLOATING_IP, only_new=True):
        yield from _network(index, floating_ip.address, None, floating_ip.after.text("pool"), external=True)
    for server in index.made(SERVER, only_new=True):
        blocks = server.after.blocks("network")
        for block in blocks if isinstance(blocks, list) else ():
            yield from _network(index, server.address, block.text("uuid"), block.text("name"), external=False)


def _network(
    index: Index,
    address: str,
    network_id: str | Unknown | None,
    name: str | Unknown | None,
    *,
    external: bool,
) -> Iterator[NetworkUse]:
    if source := index.owner(network_id, NETWORK) or index.named(name, NETWORK):
        if source.managed or source.after.known_text("id"):
            return
        network_id, name = source.after.text("network_id"), source.after.text("name")
    if isinstance(network_id, str):
        yield NetworkUse(address=address, network=Lookup(id=network_id), external=external)
    elif isinstance(name, str):
        yield NetworkUse(address=address, network=Lookup(name=name), external=external)


def key_pairs(index: Index) -> dict[str, str]:
    made = {key_pair.after.text("name") for key_pair in index.made(KEY_PAIR)}
    wanted = {
        server.after.known_text("key_pair"): server.address for server in index.made(SERVER, only_new=True)
    }
    return {name: address for name, address in wanted.items() if name and name not in made}
