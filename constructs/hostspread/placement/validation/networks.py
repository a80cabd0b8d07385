"""What Neutron refuses of a network, a subnet, a port, a router or a floating IP."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from hostspread.model import limits
from hostspread.model.limits import AddressRange, Cidr, Refusal
from hostspread.placement.validation.arguments import (
    NAMED,
    Fault,
    Rules,
    a_cidr,
    an_address,
    as_address,
    as_cidr,
    in_blocks,
    matching,
    pending,
    repeats,
)
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    FLOATING_IP,
    NETWORK,
    PORT,
    ROUTER,
    ROUTER_INTERFACE,
    SECURITY_GROUP,
    SUBNET,
)


def cidr_of(subnet: Attributes) -> Cidr | None:
    return as_cidr(subnet.known_text("cidr"))


def allocation_pools(subnet: Attributes) -> list[AddressRange]:
    ends = [
        (as_address(each.text("start")), as_address(each.text("end")))
        for each in subnet.known_blocks("allocation_pool")
    ]
    return [(first, last) for first, last in ends if first and last]


def gateway_of(subnet: Attributes, cidr: Cidr) -> limits.Address | None:
    given = subnet.text("gateway_ip")
    return None if subnet.flag("no_gateway") else as_address(given) if given else limits.default_gateway(cidr)


def _cidr(values: Attributes, key: str) -> Refusal | None:
    if not (cidr := cidr_of(values)):
        return a_cidr(values, key)
    if (text := values.known_text(key)) != str(cidr):
        return Refusal(f"the provider refuses the `cidr` {text!r}", f'write "{cidr}"')
    if isinstance(version := values.number("ip_version") or 4, int) and version != cidr.version:
        return Refusal(f"{cidr} is not an IPv{version} range", f"set ip_version = {cidr.version}")
    return limits.dhcp_refusal(cidr) if values.flag("enable_dhcp") in (None, True) else None


def _gateway(values: Attributes, key: str) -> Refusal | None:
    """It may lie outside the subnet."""
    gateway, cidr = as_address(values.text(key)), cidr_of(values)
    if gateway and cidr and (gateway.version != cidr.version or (gateway in cidr and cidr.version == 4)):
        return limits.host_address_refusal("the gateway", gateway, cidr)
    return an_address(values, key)


def _pools(values: Attributes, key: str) -> Refusal | None:
    if refusal := in_blocks(start=an_address, end=an_address)(values, key):
        return refusal
    if not (cidr := cidr_of(values)):
        return None
    pools = allocation_pools(values)
    for end in (end for pool in pools for end in pool):
        if refusal := limits.host_address_refusal("allocation pool bound", end, cidr):
            return refusal
    return limits.allocation_pools_refusal(pools, gateway_of(values, cidr))


def _name_servers(values: Attributes, key: str) -> Refusal | None:
    names, cidr = values.known_texts(key), cidr_of(values)
    for text in names:
        if not (address := as_address(text)) or (cidr and address.version != cidr.version):
            return Refusal(
                f"name server {text!r} is not an address of the subnet's IP version",
                "write an address, not a name",
            )
    return Refusal("a name server is listed twice", "remove one") if len(set(names)) < len(names) else None


def _ipv6_mode(values: Attributes, key: str) -> Refusal | None:
    mode, cidr = values.known_text(key), cidr_of(values)
    if len({values.known_text("ipv6_address_mode"), values.known_text("ipv6_ra_mode")} - {""}) > 1:
        return Refusal(
            "`ipv6_address_mode` and `ipv6_ra_mode` differ", "make them the same, or leave one out"
        )
    if mode and values.flag("enable_dhcp") is False:
        return Refusal(f"`{key}` needs DHCP", "remove enable_dhcp = false")
    return limits.ipv6_mode_refusal(cidr, mode) if mode and cidr else None


def _no_security_groups(values: Attributes, key: str) -> Refusal | None:
    if values.flag(key) is True and _has_items(values, "security_group_ids"):
        return Refusal("the provider refuses `no_security_groups` with `security_group_ids`", "remove one")
    return None


def _port_security(values: Attributes, key: str) -> Refusal | None:
    for other in ("security_group_ids", "allowed_address_pairs") if values.flag(key) is False else ():
        if _has_items(values, other):
            return Refusal(
                f"a port with no port security cannot have `{other}`", f"remove it, or set {key} = true"
            )
    return None


def _has_items(values: Attributes, key: str) -> bool:
    return isinstance(items := values.get(key), list | dict) and bool(items)


_DNS_DOMAIN = matching(r".*\.", "end it with a dot")
RULES: dict[str, Rules] = {
    NETWORK: {**NAMED, "dns_domain": _DNS_DOMAIN},
    SUBNET: {
        **NAMED,
        "cidr": _cidr,
        "gateway_ip": _gateway,
        "allocation_pool": _pools,
        "dns_nameservers": _name_servers,
        "ipv6_address_mode": _ipv6_mode,
        "ipv6_ra_mode": _ipv6_mode,
    },
    PORT: {
        **NAMED,
        "fixed_ip": in_blocks(ip_address=an_address),
        "allowed_address_pairs": in_blocks(ip_address=a_cidr),
        "no_security_groups": _no_security_groups,
        "port_security_enabled": _port_security,
    },
    ROUTER: NAMED,
    SECURITY_GROUP: NAMED,
    FLOATING_IP: {"address": an_address, "fixed_ip": an_address, "dns_domain": _DNS_DOMAIN},
}


def faults(index: Index) -> Iterator[Fault]:
    yield from _overlaps(index)
    for interface in pending(index, ROUTER_INTERFACE):
        subnet = index.owner(interface.after.text("subnet_id"), SUBNET)
        if subnet and subnet.after.flag("no_gateway") is True:
            fix = "remove no_gateway: the gateway is the router's address"
            yield Fault(interface, "subnet_id", Refusal(f"{subnet.address} has no gateway", fix))
    addresses = ((each.after.known_text("address") or None, each) for each in index.made(FLOATING_IP))
    for floating_ip, other in repeats(addresses):
        yield Fault(
            floating_ip, "address", Refusal(f"{other.address} asks for the same address", "change one")
        )


def _overlaps(index: Index) -> Iterator[Fault]:
    """Neutron refuses subnets that overlap on one network, or on one router."""
    sharing: dict[tuple[str, str], dict[Resource, Resource]] = defaultdict(dict)
    for subnet in index.made(SUBNET):
        if network := index.identity(subnet.after.text("network_id"), NETWORK):
            sharing["network", network][subnet] = subnet
    for interface in index.made(ROUTER_INTERFACE):
        joined = index.owner(interface.after.text("subnet_id"), SUBNET)
        if joined and (router := index.identity(interface.after.text("router_id"), ROUTER)):
            sharing["router", router][joined] = interface
    for (what, _), members in sharing.items():
        ranges = [(cidr, subnet) for subnet in members if (cidr := cidr_of(subnet.after))]
        ranges.sort(key=lambda each: (each[0].version, int(each[0][0]), each[0].prefixlen))
        for (one, first), (other, second) in pairwise(ranges):
            if one.version == other.version and one.overlaps(other):
                summary = f"its range overlaps that of {first.address}, on the same {what}"
                if members[first].pending or members[second].pending:
                    yield Fault(second, "cidr", Refusal(summary, "choose another range"))
