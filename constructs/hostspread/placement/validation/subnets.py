"""What Neutron refuses of a subnet and of its host routes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from hostspread.findings import Finding
from hostspread.model import limits
from hostspread.placement.validation import arguments
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import Refusals, Rules, a_cidr, an_address, as_address, as_cidr
from hostspread.placement.validation.faults import fault
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import ROUTER_INTERFACE, ROUTER_ROUTE, SUBNET, SUBNET_ROUTE


def cidr_of(subnet: Attributes) -> limits.Cidr | None:
    return as_cidr(subnet.known_text("cidr"))


def ip_version(subnet: Resource) -> int | None:
    return cidr.version if (cidr := cidr_of(subnet.after)) else None


def allocation_pools(subnet: Attributes) -> list[limits.AddressRange]:
    blocks = subnet.known_blocks("allocation_pool")
    ends = [(as_address(each.text("start")), as_address(each.text("end"))) for each in blocks]
    return [(first, last) for first, last in ends if first and last]


def gateway_of(subnet: Attributes, cidr: limits.Cidr) -> limits.Address | None:
    if subnet.flag("no_gateway"):
        return None
    return as_address(given) if (given := subnet.text("gateway_ip")) else limits.default_gateway(cidr)


def _cidr(values: Attributes, key: str) -> Refusals:
    yield from a_cidr(values, key)
    if cidr := cidr_of(values):
        if (text := values.known_text(key)) != str(cidr):
            yield f"the provider refuses the `cidr` {text!r}", f'write "{cidr}"'
        if isinstance(version := values.number("ip_version") or 4, int) and version != cidr.version:
            yield f"{cidr} is not an IPv{version} range", f"set ip_version = {cidr.version}"
        if values.flag("enable_dhcp") in (None, True):
            yield limits.dhcp_refusal(cidr)


def _gateway(values: Attributes, key: str) -> Refusals:
    """It may lie outside the subnet."""
    yield from an_address(values, key)
    gateway, cidr = as_address(values.text(key)), cidr_of(values)
    if gateway and cidr and (gateway.version != cidr.version or (gateway in cidr and cidr.version == 4)):
        yield limits.host_address_refusal("the gateway", gateway, cidr)


def _pools(values: Attributes, key: str) -> Refusals:
    yield from arguments.in_blocks(start=an_address, end=an_address)(values, key)
    if cidr := cidr_of(values):
        for pool in (pools := allocation_pools(values)):
            yield from (limits.host_address_refusal("allocation pool bound", end, cidr) for end in pool)
        yield limits.allocation_pools_refusal(pools, gateway_of(values, cidr))


def _name_servers(values: Attributes, key: str) -> Refusals:
    names, cidr = values.known_texts(key), cidr_of(values)
    for text in names:
        if not (address := as_address(text)) or (cidr and address.version != cidr.version):
            summary = f"name server {text!r} is not an address of the subnet's IP version"
            yield summary, "write an address, not a name"
    if len(set(names)) < len(names):
        yield "a name server is listed twice", "remove one"


def _many_name_servers(values: Attributes, key: str) -> Refusals:
    if len(values.known_texts(key)) > limits.NAME_SERVERS:
        yield f"Neutron allows {limits.NAME_SERVERS} name servers by default", "remove some"


def _ipv6_mode(values: Attributes, key: str) -> Refusals:
    mode, cidr = values.known_text(key), cidr_of(values)
    if len({values.known_text("ipv6_address_mode"), values.known_text("ipv6_ra_mode")} - {""}) > 1:
        yield "`ipv6_address_mode` and `ipv6_ra_mode` differ", "make them the same, or leave one out"
    if mode and values.flag("enable_dhcp") is False:
        yield f"`{key}` needs DHCP", "remove enable_dhcp = false"
    if mode and cidr:
        yield limits.ipv6_mode_refusal(cidr, mode)


def _service_types(values: Attributes, key: str) -> Refusals:
    for text in values.known_texts(key):
        if not text.startswith(("compute:", "network:")):
            yield f"Neutron knows no service type {text!r}", 'give a device owner, such as "compute:nova"'


def _destination(values: Attributes, key: str) -> Refusals:
    yield from a_cidr(values, key)
    if (cidr := as_cidr(text := values.known_text(key))) and cidr.version == 4 and text != str(cidr):
        yield f"Neutron refuses the destination {text!r}", f'write "{cidr}"'


_ROUTE: Rules = {"destination_cidr": _destination, "next_hop": an_address}
RULES: dict[str, Rules] = {
    SUBNET: {
        **arguments.IN_NEUTRON,
        "cidr": _cidr,
        "gateway_ip": _gateway,
        "allocation_pool": _pools,
        "dns_nameservers": _name_servers,
        "ipv6_address_mode": _ipv6_mode,
        "ipv6_ra_mode": _ipv6_mode,
        "service_types": _service_types,
    },
    SUBNET_ROUTE: _ROUTE,
    ROUTER_ROUTE: _ROUTE,
}
BY_DEFAULT: dict[str, Rules] = {SUBNET: {"dns_nameservers": _many_name_servers}}


def faults(apply: Apply) -> Iterator[Finding]:
    yield from _overlaps(apply)
    for route in apply.pending(SUBNET_ROUTE):
        if (subnet := apply.managed(route.after, "subnet_id")) and (version := ip_version(subnet)):
            for key in _ROUTE:
                if (cidr := as_cidr(route.after.known_text(key))) and cidr.version != version:
                    yield fault(route, f"`{key}` is not IPv{version}, as its subnet is", "change it", key)


def _overlaps(apply: Apply) -> Iterator[Finding]:
    """Neutron refuses subnets that overlap on one network, or on one router."""
    sharing: dict[tuple[str, str], dict[Resource, Resource]] = defaultdict(dict)
    for subnet in apply.index.made(SUBNET):
        if network := apply.identity(subnet.after, "network_id"):
            sharing["network", network][subnet] = subnet
    for interface in apply.index.made(ROUTER_INTERFACE):
        joined = apply.owner(interface.after, "subnet_id")
        if joined and (router := apply.identity(interface.after, "router_id")):
            sharing["router", router][joined] = interface
    for (what, _), joined_by in sharing.items():
        ranges = [(cidr, subnet) for subnet in joined_by if (cidr := cidr_of(subnet.after))]
        ranges.sort(key=lambda each: (each[0].version, int(each[0][0]), each[0].prefixlen))
        for (one, first), (other, second) in pairwise(ranges):
            is_pending = joined_by[first].pending or joined_by[second].pending
            if is_pending and one.version == other.version and one.overlaps(other):
                summary = f"its range overlaps that of {first.address}, on the same {what}"
                yield fault(second, summary, "choose another range", "cidr")
