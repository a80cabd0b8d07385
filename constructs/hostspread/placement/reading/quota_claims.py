"""What each resource takes of a project's quotas."""

from collections import Counter
from collections.abc import Iterator

from attrs import define, field

from hostspread.model.inventory import DEFAULT_VOLUME_TYPE
from hostspread.model.unknown import Unknown
from hostspread.placement.reading.volumes import block_devices, volume_size
from hostspread.placement.workload import Claim
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource

# These make a port, unless the argument gives one.
_PORT_KEYS = {types.BALANCER: "vip_port_id", types.PORT_ATTACHMENT: "port_id"}

# Each type's quota, if it takes one of it, and the list of an inventory's `existing` that names it.
_TYPES = {
    types.SERVER: ("", ""),
    types.GROUP: ("nova.server_groups", "server_groups"),
    types.KEY_PAIR: ("nova.key_pairs", "key_pairs"),
    types.VOLUME: ("", "volumes"),
    types.NETWORK: ("neutron.network", "networks"),
    types.SUBNET: ("neutron.subnet", "subnets"),
    types.PORT: ("neutron.port", "ports"),
    types.ROUTER: ("neutron.router", "routers"),
    types.FLOATING_IP: ("neutron.floatingip", ""),
    types.SECURITY_GROUP: ("neutron.security_group", "security_groups"),
    types.SECURITY_RULE: ("neutron.security_group_rule", ""),
    types.BALANCER: ("octavia.load_balancer", "load_balancers"),
    types.LISTENER: ("octavia.listener", "listeners"),
    types.BALANCER_POOL: ("octavia.pool", "pools"),
    types.BALANCER_MEMBER: ("octavia.member", "members"),
    types.MONITOR: ("octavia.health_monitor", "health_monitors"),
    types.L7_POLICY: ("octavia.l7policy", "l7policies"),
    types.L7_RULE: ("octavia.l7rule", ""),
    **dict.fromkeys((types.ROUTER_INTERFACE, types.PORT_ATTACHMENT, types.BALANCER_MEMBERS), ("", "")),
    types.OLD_VOLUME: ("", "volumes"),
    types.OLD_SECURITY_GROUP: ("neutron.security_group", "security_groups"),
    types.OLD_FLOATING_IP: ("neutron.floatingip", ""),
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


def claims(index: Index) -> Iterator[Claim]:
    for resource in index.deployment.resources:
        if resource.managed and resource.type in _TYPES:
            kind, action = _TYPES[resource.type][1], resource.action
            after, before = _Amounts(), _Amounts()
            if action != "delete":
                after = _amounts(resource, resource.after, index)
            if action != "create":
                before = _amounts(resource, resource.before, index, leaving=action != "keep")
            if (
                resource.type == types.SERVER and action == "replace"
            ):  # its state cannot tell whose ports they are
                before.sure["neutron.port"] = after.sure["neutron.port"]
            yield Claim(
                address=resource.label,
                action=action,
                after=+after.sure,
                before=+before.sure,
                perhaps=after.perhaps,
                unknown=after.unknown,
                kind=kind,
                name=resource.after.known_text("name") if kind else "",
            )


def _amounts(resource: Resource, values: Attributes, index: Index, *, leaving: bool = False) -> _Amounts:
    """Of a resource that is `leaving`, only what goes with it."""
    kind = resource.type
    amounts = _Amounts(Counter(filter(None, _TYPES[kind][:1])))
    if kind in (types.VOLUME, types.OLD_VOLUME):
        amounts.add_volume(values, "size")
    elif kind == types.SERVER:
        _add_server(amounts, values, index, leaving=leaving)
    elif kind == types.SECURITY_GROUP and values.flag("delete_default_rules") is not True:
        amounts.sure["neutron.security_group_rule"] = 2
    elif kind == types.BALANCER_MEMBERS:
        members = values.blocks("member")
        amounts.sure["octavia.member"] = len(members) if isinstance(members, list) else 0
        amounts.unknown = set() if isinstance(members, list) else {"octavia.member"}
    elif kind == types.OLD_SECURITY_GROUP:
        amounts.sure["neutron.security_group_rule"] = 2 + len(values.known_blocks("rule"))
    elif kind in _PORT_KEYS and not _is_given(resource, values, _PORT_KEYS[kind]):
        amounts.sure["neutron.port"] = 1
    # Neutron counts the ports that it makes for routers and DHCP, but never refuses them.
    elif kind == types.NETWORK or (kind == types.ROUTER_INTERFACE and not values.text("port_id")):
        amounts.perhaps["neutron.port"] = 1
    return amounts


def _is_given(resource: Resource, values: Attributes, key: str) -> bool:
    """A plan also shows what the cloud filled in."""
    return bool(values.text(key)) and (resource.written is None or key in resource.written)


def _has_port(network: Attributes, index: Index) -> bool:
    """In a `dynamic` block, a plan shows a port that is not set as unknown."""
    if isinstance(port := network.text("port"), Reference) and not port.traced:
        return bool(index.candidates(port, types.PORT))
    return bool(port)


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
