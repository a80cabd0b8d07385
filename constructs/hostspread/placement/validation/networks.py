"""What Neutron refuses of a network, a router or a security group."""

from collections import defaultdict
from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.model.limits import USUAL_MTU, security_group_name_refusal
from hostspread.placement.validation import arguments, subnets
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import IN_NEUTRON, Refusals, Rules, as_address, between
from hostspread.placement.validation.faults import MAY_BE_REFUSED, REFUSED, fault
from hostspread.placement.validation.subnets import cidr_of, gateway_of
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    NETWORK,
    ROUTER,
    ROUTER_INTERFACE,
    ROUTER_ROUTE,
    SECURITY_GROUP,
)


def _large_mtu(values: Attributes, key: str) -> Refusals:
    if isinstance(mtu := values.number(key), int) and mtu > USUAL_MTU:
        yield f"by default a project's network has an MTU of {USUAL_MTU} at most", "leave it out"


def _zone_hints(values: Attributes, key: str) -> Refusals:
    if values.known_texts(key):
        yield "Neutron has zones of its own, which an inventory does not list", f"leave `{key}` out"


def needs_dns(values: Attributes, key: str) -> Refusals:
    if values.known_text(key):
        yield f"`{key}` needs Neutron's DNS extension, which is off by default", "leave it out"


def _router_down(values: Attributes, key: str) -> Refusals:
    if values.flag(key) is False:
        yield "the provider creates every router enabled", "set admin_state_up = false afterwards"


a_domain = arguments.matching(r".*\.", "end it with a dot")
RULES: dict[str, Rules] = {
    NETWORK: {**IN_NEUTRON, "dns_domain": a_domain},
    **subnets.RULES,
    ROUTER: IN_NEUTRON,
    SECURITY_GROUP: {**arguments.TAGGED, "name": arguments.a_name(security_group_name_refusal)},
}
BY_DEFAULT: dict[str, Rules] = {
    NETWORK: {"mtu": _large_mtu, "dns_domain": needs_dns, "availability_zone_hints": _zone_hints},
    ROUTER: {"availability_zone_hints": _zone_hints},
}
REWRITTEN: dict[str, Rules] = {NETWORK: {"mtu": between(0)}, ROUTER: {"admin_state_up": _router_down}}


def faults(apply: Apply) -> Iterator[Finding]:
    for interface in apply.pending(ROUTER_INTERFACE):
        if (subnet := apply.managed(interface.after, "subnet_id")) and (refusal := _unroutable(subnet)):
            yield fault(interface, *refusal, "subnet_id")
    yield from _next_hops(apply)


def _unroutable(subnet: Resource) -> tuple[str, str] | None:
    values, cidr = subnet.after, cidr_of(subnet.after)
    if values.flag("no_gateway") is True:
        return f"{subnet.address} has no gateway", "remove no_gateway: the gateway is the router's address"
    if cidr and cidr.version == 4 and (gateway := gateway_of(values, cidr)) and gateway not in cidr:
        return f"the gateway of {subnet.address} is outside its range", "choose one within it"
    if values.known_text("ipv6_address_mode") and not values.is_set("ipv6_ra_mode"):
        summary = f"{subnet.address} expects advertisements from a router outside Neutron"
        return summary, "set its ipv6_ra_mode to the same as ipv6_address_mode"
    return None


def _next_hops(apply: Apply) -> Iterator[Finding]:
    """Each must be on a subnet of its router. With a gateway, that may also be an external one."""
    ranges, own_addresses = defaultdict(list), set()
    for interface in apply.index.made(ROUTER_INTERFACE):
        router, subnet = (apply.managed(interface.after, key) for key in ("router_id", "subnet_id"))
        cidr = cidr_of(subnet.after) if subnet else None
        ranges[router].append(cidr)
        if subnet and cidr:
            own_addresses.add((router, gateway_of(subnet.after, cidr)))
    for route in apply.pending(ROUTER_ROUTE):
        router, hop = apply.managed(route.after, "router_id"), as_address(route.after.text("next_hop"))
        if not router or not hop or router.action == "keep" or None in ranges:
            continue
        if (router, hop) in own_addresses:
            yield fault(route, f"the next hop {hop} is the router itself", "give another", "next_hop")
        elif all(cidr and hop not in cidr for cidr in ranges[router]):
            summary = f"the next hop {hop} is on none of the router's own subnets"
            rule = MAY_BE_REFUSED if router.after.is_set("external_network_id") else REFUSED
            yield fault(route, summary, "give one that is", "next_hop", rule=rule)
