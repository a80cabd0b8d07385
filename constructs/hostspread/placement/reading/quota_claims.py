"""What each resource takes of a project's quotas, and what it expects to find there."""

from collections import Counter
from collections.abc import Iterator

from attrs import define, field

from hostspread.model.catalog import Lookup
from hostspread.model.inventory import DEFAULT_VOLUME_TYPE
from hostspread.model.limits import UUID
from hostspread.model.unknown import Unknown
from hostspread.placement.reading.volumes import block_devices, volume_size
from hostspread.placement.workload import Claim, NetworkUse
from hostspread.terraform.attributes import Attributes, Reference, Text
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    BALANCER,
    BALANCER_MEMBER,
    BALANCER_MEMBERS,
    BALANCER_POOL,
    FLOATING_IP,
    GROUP,
    KEY_PAIR,
    L7_POLICY,
    L7_RULE,
    LISTENER,
    MONITOR,
    NETWORK,
    OLD_FLOATING_IP,
    OLD_SECURITY_GROUP,
    OLD_VOLUME,
    PORT,
    PORT_ATTACHMENT,
    ROUTER,
    ROUTER_INTERFACE,
    SECURITY_GROUP,
    SECURITY_RULE,
    SERVER,
    SUBNET,
    VOLUME,
)

# These make a port, unless the argument gives one.
_PORT_KEYS = {
    BALANCER: "vip_port_id",
    PORT_ATTACHMENT: "port_id",
}
# These have no name, and are found through the resource that the argument gives.
_HOLDERS = {SECURITY_RULE: ("security_group_id", SECURITY_GROUP), FLOATING_IP: ("port_id", PORT)}

# Each type's quota, if it takes one of it, and the list of an inventory's `existing` that names it.
_TYPES = {
    SERVER: ("", ""),
    GROUP: ("nova.server_groups", "server_groups"),
    KEY_PAIR: ("nova.key_pairs", "key_pairs"),
    VOLUME: ("", "volumes"),
    NETWORK: ("neutron.network", "networks"),
    SUBNET: ("neutron.subnet", "subnets"),
    PORT: ("neutron.port", "ports"),
    ROUTER: ("neutron.router", "routers"),
    FLOATING_IP: ("neutron.floatingip", ""),
    SECURITY_GROUP: ("neutron.security_group", "security_groups"),
    SECURITY_RULE: ("neutron.security_group_rule", ""),
    BALANCER: ("octavia.load_balancer", "load_balancers"),
    LISTENER: ("octavia.listener", "listeners"),
    BALANCER_POOL: ("octavia.pool", "pools"),
    BALANCER_MEMBER: ("octavia.member", "members"),
    MONITOR: ("octavia.health_monitor", "health_monitors"),
    L7_POLICY: ("octavia.l7policy", "l7policies"),
    L7_RULE: ("octavia.l7rule", ""),
    **dict.fromkeys((ROUTER_INTERFACE, PORT_ATTACHMENT, BALANCER_MEMBERS), ("", "")),
    OLD_VOLUME: ("", "volumes"),
    OLD_SECURITY_GROUP: ("neutron.security_group", "security_groups"),
    OLD_FLOATING_IP: ("neutron.floatingip", ""),
}


@define
class _Amounts:
    """The fields of a `Claim`, for one state of a resource."""

    sure: Counter[str] = field(factory=Counter)
    perhaps: Counter[str] = field(factory=Counter)
    unknown: set[str] = field(factory=set)

    def add_volume(self, values: Attributes, size_key: str) -> None:
        size, volume_type = volume_size(values, size_key), values.known_text("volume_type")
        for suffix in "", f"_{volume_type or DEFAULT_VOLUME_TYPE}":
            self.sure[f"cinder.volumes{suffix}"] += 1
            if isinstance(size, Unknown):
                self.unknown.add(f"cinder.gigabytes{suffix}")
            else:
                self.sure[f"cinder.gigabytes{suffix}"] += size


def claims(deployment: Deployment, index: Index) -> Iterator[Claim]:
    for resource in deployment.resources:
        if resource.managed and resource.type in _TYPES:
            kind, action = _TYPES[resource.type][1], resource.action
            after, before = _Amounts(), _Amounts()
            if action != "delete":
                after = _amounts(resource, resource.after, index)
            if action != "create":
                before = _amounts(resource, resource.before, index, leaving=action != "keep")
            if resource.type == SERVER and action == "replace":  # its state cannot tell whose ports they are
                before.sure["neutron.port"] = after.sure["neutron.port"]
            yield Claim(
                address=resource.label,
                action=action,
                after=+after.sure,
                before=+before.sure,
                perhaps=after.perhaps,
                unknown=after.unknown,
                kind=kind,
                name=resource.after.known_text("name") if kind else None,
                block=resource.block,
                uses=resource.uses,
                holder=None if deployment.planned else _holder(resource, index),
            )


def _holder(resource: Resource, index: Index) -> str | None:
    if resource.type not in _HOLDERS:
        return None
    key, kind = _HOLDERS[resource.type]
    holder = index.owner(resource.after.text(key), kind)
    return holder.address if holder else None


def _amounts(resource: Resource, values: Attributes, index: Index, *, leaving: bool = False) -> _Amounts:
    """Of a resource that is `leaving`, only what goes with it."""
    kind = resource.type
    amounts = _Amounts(Counter(filter(None, _TYPES[kind][:1])))
    if kind in (VOLUME, OLD_VOLUME):
        amounts.add_volume(values, "size")
    elif kind == SERVER:
        _add_server(amounts, values, index, leaving=leaving)
    elif kind == SECURITY_GROUP and values.flag("delete_default_rules") is not True:
        amounts.sure["neutron.security_group_rule"] = 2
    elif kind == BALANCER_MEMBERS:
        members = values.blocks("member")
        amounts.sure["octavia.member"] = len(members) if isinstance(members, list) else 0
        amounts.unknown = set() if isinstance(members, list) else {"octavia.member"}
    elif kind == OLD_SECURITY_GROUP:
        amounts.sure["neutron.security_group_rule"] = 2 + len(values.known_blocks("rule"))
    elif kind in _PORT_KEYS and not _is_given(resource, values, _PORT_KEYS[kind]):
        amounts.sure["neutron.port"] = 1
    # Neutron counts the ports that it makes for routers and DHCP, but never refuses them.
    elif kind == NETWORK or (kind == ROUTER_INTERFACE and not values.text("port_id")):
        amounts.perhaps["neutron.port"] = 1
    return amounts


def _is_given(resource: Resource, values: Attributes, key: str) -> bool:
    """A plan also shows what the cloud filled in."""
    return bool(values.text(key)) and (resource.written is None or key in resource.written)


def _has_port(network: Attributes, index: Index) -> bool:
    """In a `dynamic` block, a plan shows a port that is not set as unknown."""
    port = network.text("port")
    return bool(index.candidates(port, PORT) if isinstance(port, Reference) and not port.traced else port)


def _add_server(amounts: _Amounts, values: Attributes, index: Index, *, leaving: bool) -> None:
    """The ports and volumes that Nova makes for it."""
    if networks := values.known_blocks("network"):
        amounts.sure["neutron.port"] = sum(not _has_port(network, index) for network in networks)
    elif values.text("network_mode") != "none":
        amounts.perhaps["neutron.port"] = 1
    devices = block_devices(values)
    if isinstance(devices, Unknown):
        amounts.unknown = {"cinder.volumes", "cinder.gigabytes"}
        return
    for device in devices:
        made = device.text("destination_type") == "volume" and device.text("source_type") != "volume"
        if made and (not leaving or device.flag("delete_on_termination")):
            amounts.add_volume(device, "volume_size")


def networks(index: Index) -> Iterator[NetworkUse]:
    """The networks that new resources expect the cloud to have."""
    for kind, key, external in (ROUTER, "external_network_id", True), (PORT, "network_id", False):
        for resource in index.made(kind, only_new=True):
            yield from _network(index, resource.address, resource.after.text(key), None, external=external)
    for floating_ip in index.made(FLOATING_IP, only_new=True):
        yield from _network(index, floating_ip.address, None, floating_ip.after.text("pool"), external=True)
    for server in index.made(SERVER, only_new=True):
        for block in server.after.known_blocks("network"):
            yield from _network(index, server.address, block.text("uuid"), block.text("name"), external=False)


def _network(
    index: Index, address: str, network_id: Text, name: Text, *, external: bool
) -> Iterator[NetworkUse]:
    if source := index.owner(network_id, NETWORK) or index.named(name, NETWORK):
        if source.managed or source.after.known_text("id"):
            return
        network_id, name = source.after.text("network_id"), source.after.text("name")
        if (made := index.named(name, NETWORK)) and made.managed:
            return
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


def security_groups(index: Index) -> dict[str, str]:
    made = {group.after.text("name") for group in index.made(SECURITY_GROUP)}
    if any(isinstance(name, Unknown) for name in made):
        return {}
    made |= {"default", *(group.after.text("name") for group in index.data_sources(SECURITY_GROUP))}
    return {
        name: server.address
        for server in index.made(SERVER, only_new=True)
        for name in server.after.known_texts("security_groups")
        if name not in made and not UUID.fullmatch(name)
    }
