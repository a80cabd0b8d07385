"""What Neutron refuses of a network, a subnet, a port, a router or a floating IP."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from hostspread.model import limits
from hostspread.model.limits import AddressRange, Cidr, Refusal
from hostspread.placement.validation.arguments import (
    MAY_BE_REFUSED,
    REFUSED,
    TAGGED,
    Fault,
    Rules,
    a_cidr,
    a_name,
    an_address,
    as_address,
    as_cidr,
    between,
    in_blocks,
    matching,
    of_each,
    pending,
    repeats,
)
from hostspread.placement.validation.layout import Layout, ip_version
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    FLOATING_IP,
    NETWORK,
    ROUTER,
    ROUTER_INTERFACE,
    ROUTER_ROUTE,
    SECURITY_GROUP,
    SUBNET,
    SUBNET_ROUTE,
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


def _service_types(text: str) -> Refusal | None:
    if text.startswith(("compute:", "network:")):
        return None
    return Refusal(f"Neutron knows no service type {text!r}", 'give a device owner, such as "compute:nova"')


def _destination(values: Attributes, key: str) -> Refusal | None:
    text = values.known_text(key)
    if (cidr := as_cidr(text)) and cidr.version == 4 and text != str(cidr):
        return Refusal(f"Neutron refuses the destination {text!r}", f'write "{cidr}"')
    return a_cidr(values, key)


def _many_name_servers(values: Attributes, key: str) -> Refusal | None:
    if len(values.known_texts(key)) > limits.NAME_SERVERS:
        return Refusal(f"Neutron allows {limits.NAME_SERVERS} name servers by default", "remove some")
    return None


def _large_mtu(values: Attributes, key: str) -> Refusal | None:
    if isinstance(mtu := values.number(key), int) and mtu > limits.USUAL_MTU:
        return Refusal(
            f"by default a project's network has an MTU of {limits.USUAL_MTU} at most", "leave it out"
        )
    return None


def _zone_hints(values: Attributes, key: str) -> Refusal | None:
    if values.known_texts(key):
        return Refusal("Neutron has zones of its own, which an inventory does not list", f"leave `{key}` out")
    return None


def needs_dns(values: Attributes, key: str) -> Refusal | None:
    if values.known_text(key):
        return Refusal(f"`{key}` needs Neutron's DNS extension, which is off by default", "leave it out")
    return None


def _router_down(values: Attributes, key: str) -> Refusal | None:
    if values.flag(key) is False:
        return Refusal("the provider creates every router enabled", "set admin_state_up = false afterwards")
    return None


_DNS_DOMAIN = matching(r".*\.", "end it with a dot")
_NAMED: Rules = {**TAGGED, "name": a_name(limits.neutron_name_refusal)}
_ROUTE: Rules = {"destination_cidr": _destination, "next_hop": an_address}
RULES: dict[str, Rules] = {
    NETWORK: {**_NAMED, "dns_domain": _DNS_DOMAIN},
    SUBNET: {
        **_NAMED,
        "cidr": _cidr,
        "gateway_ip": _gateway,
        "allocation_pool": _pools,
        "dns_nameservers": _name_servers,
        "ipv6_address_mode": _ipv6_mode,
        "ipv6_ra_mode": _ipv6_mode,
        "service_types": of_each(_service_types),
    },
    ROUTER: _NAMED,
    SUBNET_ROUTE: _ROUTE,
    ROUTER_ROUTE: _ROUTE,
    SECURITY_GROUP: {**TAGGED, "name": a_name(limits.security_group_name_refusal)},
    FLOATING_IP: {**TAGGED, "address": an_address, "fixed_ip": an_address, "dns_domain": _DNS_DOMAIN},
}
BY_DEFAULT: dict[str, Rules] = {
    NETWORK: {"mtu": _large_mtu, "dns_domain": needs_dns, "availability_zone_hints": _zone_hints},
    SUBNET: {"dns_nameservers": _many_name_servers},
    ROUTER: {"availability_zone_hints": _zone_hints},
    FLOATING_IP: dict.fromkeys(("dns_name", "dns_domain"), needs_dns),
}
REWRITTEN: dict[str, Rules] = {NETWORK: {"mtu": between(0)}, ROUTER: {"admin_state_up": _router_down}}


def faults(layout: Layout) -> Iterator[Fault]:
    index = layout.index
    yield from _overlaps(index)
    yield from _interfaces(layout)
    yield from _routes(layout)
    yield from _next_hops(layout)
    addresses = ((each.after.known_text("address") or None, each) for each in index.made(FLOATING_IP))
    for floating_ip, other in repeats(addresses):
        yield Fault(
            floating_ip, "address", Refusal(f"{other.address} asks for the same address", "change one")
        )


def _routes(layout: Layout) -> Iterator[Fault]:
    for route in pending(layout.index, SUBNET_ROUTE):
        subnet = layout.find(route.after.text("subnet_id"), SUBNET)
        version = ip_version(subnet) if subnet else None
        for key in _ROUTE:
            if version and (cidr := as_cidr(route.after.known_text(key))) and cidr.version != version:
                yield Fault(
                    route, key, Refusal(f"`{key}` is not IPv{version}, as its subnet is", "change it")
                )


def _next_hops(layout: Layout) -> Iterator[Fault]:
    """Each must be on a subnet of its router. With a gateway, that may also be an external one."""
    index, ranges, own = layout.index, defaultdict(list), set()
    for interface in index.made(ROUTER_INTERFACE):
        subnet = layout.find(interface.after.text("subnet_id"), SUBNET)
        router, cidr = (
            layout.find(interface.after.text("router_id"), ROUTER),
            subnet and cidr_of(subnet.after),
        )
        ranges[router].append(cidr)
        if subnet and cidr:
            own.add((router, gateway_of(subnet.after, cidr)))
    for route in pending(index, ROUTER_ROUTE):
        router, hop = (
            layout.find(route.after.text("router_id"), ROUTER),
            as_address(route.after.text("next_hop")),
        )
        if not router or not hop or router.action == "keep" or None in ranges:
            continue
        if (router, hop) in own:
            yield Fault(
                route, "next_hop", Refusal(f"the next hop {hop} is the router itself", "give another")
            )
        elif all(cidr and hop not in cidr for cidr in ranges[router]):
            refusal = Refusal(
                f"the next hop {hop} is on none of the router's own subnets", "give one that is"
            )
            rule = MAY_BE_REFUSED if router.after.is_set("external_network_id") else REFUSED
            yield Fault(route, "next_hop", refusal, rule)


def _interfaces(layout: Layout) -> Iterator[Fault]:
    for interface in pending(layout.index, ROUTER_INTERFACE):
        subnet = layout.find(interface.after.text("subnet_id"), SUBNET)
        if subnet and (refusal := _unroutable(subnet)):
            yield Fault(interface, "subnet_id", refusal)


def _unroutable(subnet: Resource) -> Refusal | None:
    values, cidr = subnet.after, cidr_of(subnet.after)
    if values.flag("no_gateway") is True:
        return Refusal(
            f"{subnet.address} has no gateway", "remove no_gateway: the gateway is the router's address"
        )
    if cidr and cidr.version == 4 and (gateway := gateway_of(values, cidr)) and gateway not in cidr:
        return Refusal(f"the gateway of {subnet.address} is outside its range", "choose one within it")
    if values.known_text("ipv6_address_mode") and not values.is_set("ipv6_ra_mode"):
        summary = f"{subnet.address} expects advertisements from a router outside Neutron"
        return Refusal(summary, "set its ipv6_ra_mode to the same as ipv6_address_mode")
    return None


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
