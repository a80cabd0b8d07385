"""A floating IP needs one IPv4 address of a port, and a router between that and its external network."""

from collections import defaultdict
from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import TAGGED, Rules, an_address, as_address
from hostspread.placement.validation.faults import MAY_BE_REFUSED, fault, repeats
from hostspread.placement.validation.networks import a_domain, needs_dns
from hostspread.placement.validation.subnets import ip_version
from hostspread.terraform import resource_types as types
from hostspread.terraform.resource import Resource

RULES: dict[str, Rules] = {
    types.FLOATING_IP: {**TAGGED, "address": an_address, "fixed_ip": an_address, "dns_domain": a_domain}
}
BY_DEFAULT: dict[str, Rules] = {types.FLOATING_IP: {"dns_name": needs_dns, "dns_domain": needs_dns}}


def faults(apply: Apply) -> Iterator[Finding]:
    addresses = apply.keyed(types.FLOATING_IP, "address")
    yield from repeats(addresses, "{other} asks for the same address", "change one", "address")
    for kind, key in (types.ROUTER, "external_network_id"), (types.FLOATING_IP, "pool"):
        for user in apply.pending(kind):
            named = apply.index.named(user.after.text(key), types.NETWORK)
            network = apply.managed(user.after, key, types.NETWORK) or named
            if network and network.managed and not network.after.flag("external"):
                yield fault(user, f"{network.address} is not an external network", "give one that is", key)
    for floating_ip in apply.new(types.FLOATING_IP):
        if not floating_ip.after.is_set("pool"):
            summary = "the provider requires `pool`, unless OS_POOL_NAME is set"
            yield fault(floating_ip, summary, "set it", "pool", rule=MAY_BE_REFUSED)
    yield from _associations(apply)


def _associations(apply: Apply) -> Iterator[Finding]:
    """The holder of a floating IP is the port or load balancer that gets it."""
    dead_ends = set() if apply.index.deployment.unread else _dead_ends(apply)
    interfaces, on_one_address, waits = defaultdict(list), [], []
    for interface in apply.index.made(types.ROUTER_INTERFACE):
        interfaces[apply.managed(interface.after, "subnet_id")].append(interface)
    for user in *apply.pending(types.FLOATING_IP), *apply.pending(types.FLOATING_IP_ASSOCIATION):
        holder = apply.managed(user.after, "port_id") or apply.managed(user.after, "port_id", types.BALANCER)
        if not holder or (subnets := apply.subnets_of(holder)) is None:
            continue
        if refusal := _address_refusal(user, holder, subnets):
            yield fault(user, *refusal, "fixed_ip")
        elif dead_ends.issuperset(subnets):
            fix = "join an IPv4 subnet of the port to a router that has `external_network_id`"
            yield fault(user, "the subnet of its port has no route to an external network", fix)
        if len(subnets) == 1:
            on_one_address.append(((holder, apply.identity(user.after, "pool")), user))
        routable = [subnet for subnet in subnets if ip_version(subnet) != 6]
        waits.append((user, [interface for subnet in routable for interface in interfaces[subnet]]))
    yield from repeats(on_one_address, "its port gets a floating IP from {other}", "remove one")
    yield from apply.races(waits, "Neutron refuses a floating IP on a subnet that has no router yet")


def _address_refusal(user: Resource, holder: Resource, subnets: list[Resource]) -> tuple[str, str] | None:
    is_sent = user.action != "keep" or user.is_edited("fixed_ip")  # or else it is that of the last port
    wanted = as_address(user.after.text("fixed_ip")) if is_sent else None
    addresses = [as_address(block.text("ip_address")) for block in holder.after.known_blocks("fixed_ip")]
    if not subnets:
        return "its port has no address", "give the port a `fixed_ip`"
    if wanted and (wanted.version == 6 or (addresses and all(addresses) and wanted not in addresses)):
        return f"{wanted} is not an IPv4 address of its port", "give one that is, or leave it out"
    if addresses and not user.after.is_set("fixed_ip") and list(map(ip_version, subnets)).count(4) > 1:
        return "its port has several IPv4 addresses", "choose one with `fixed_ip`"
    return None


def _dead_ends(apply: Apply) -> set[Resource]:
    """The new subnets that surely have no way out. One that exists may have a router that is not seen."""
    subnets = set(apply.new(types.SUBNET))
    ipv6 = {each for each in subnets if ip_version(each) == 6}
    for interface in apply.index.made(types.ROUTER_INTERFACE):
        router, subnet_id = apply.owner(interface.after, "router_id"), interface.after.text("subnet_id")
        gateway_keys = "external_network_id", "external_gateway"
        if not router or not router.managed or any(map(router.after.text, gateway_keys)):
            if subnet_id is None:  # it joins by a port, whose subnet is not followed
                return ipv6
            subnets -= set(apply.index.candidates(subnet_id, types.SUBNET) or subnets)
    return subnets | ipv6
