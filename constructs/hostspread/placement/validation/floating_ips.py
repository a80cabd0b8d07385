"""A floating IP needs one IPv4 address of a port, and a router between that and its external network."""

from collections import defaultdict
from collections.abc import Iterator

from hostspread.model.limits import Refusal
from hostspread.placement.validation.arguments import MAY_BE_REFUSED, Fault, as_address, pending, repeats
from hostspread.placement.validation.layout import Layout, ip_version
from hostspread.placement.validation.waits import Wait
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    BALANCER,
    FLOATING_IP,
    FLOATING_IP_ASSOCIATION,
    NETWORK,
    PORT,
    ROUTER,
    ROUTER_INTERFACE,
    SUBNET,
)

_FIX = "join an IPv4 subnet of the port to a router that has `external_network_id`"


def faults(layout: Layout) -> Iterator[Fault]:
    index, users = layout.index, list(_users(layout))
    yield from _not_external(layout)
    for floating_ip in index.made(FLOATING_IP, only_new=True):
        if not floating_ip.after.is_set("pool"):
            summary = "the provider requires `pool`, unless OS_POOL_NAME is set"
            yield Fault(floating_ip, "pool", Refusal(summary, "set it"), MAY_BE_REFUSED)
    dead_ends = _dead_ends(index) if users and not index.deployment.unread else set()
    for user, holder, subnets in users:
        if refusal := _address_refusal(user, holder, subnets):
            yield Fault(user, "fixed_ip", refusal)
        elif dead_ends.issuperset(subnets):
            yield Fault(user, "", Refusal("the subnet of its port has no route to an external network", _FIX))
    on_one_address = (
        ((holder, user.after.known_text("pool") or None), user)
        for user, holder, subnets in users
        if len(subnets) == 1
    )
    for user, other in repeats(on_one_address):
        yield Fault(user, "", Refusal(f"its port gets a floating IP from {other.address}", "remove one"))


def waits(layout: Layout) -> Iterator[Wait]:
    """No argument ties a floating IP to the router's interface."""
    interfaces = defaultdict(list)
    for interface in layout.index.made(ROUTER_INTERFACE):
        interfaces[layout.find(interface.after.text("subnet_id"), SUBNET)].append(interface)
    for user, _, subnets in _users(layout):
        needed = [each for subnet in subnets if ip_version(subnet) != 6 for each in interfaces[subnet]]
        yield Wait(user, needed, "Neutron refuses a floating IP on a subnet that has no router yet")


def _users(layout: Layout) -> Iterator[tuple[Resource, Resource, list[Resource]]]:
    """Each that the apply associates, with the port or load balancer that gets it, and that one's subnets."""
    for kind in FLOATING_IP, FLOATING_IP_ASSOCIATION:
        for user in pending(layout.index, kind):
            given = user.after.text("port_id")
            holder = layout.find(given, PORT) or layout.find(given, BALANCER)
            if holder and (subnets := layout.subnets_of(holder)) is not None:
                yield user, holder, subnets


def _address_refusal(user: Resource, holder: Resource, subnets: list[Resource]) -> Refusal | None:
    is_sent = user.action != "keep" or user.is_edited("fixed_ip")  # or else it is that of the last port
    blocks, wanted = (
        holder.after.known_blocks("fixed_ip"),
        is_sent and as_address(user.after.text("fixed_ip")),
    )
    addresses = [as_address(each.text("ip_address")) for each in blocks]
    if not subnets:
        return Refusal("its port has no address", "give the port a `fixed_ip`")
    if wanted and (wanted.version == 6 or (addresses and all(addresses) and wanted not in addresses)):
        return Refusal(f"{wanted} is not an IPv4 address of its port", "give one that is, or leave it out")
    if blocks and not user.after.is_set("fixed_ip") and list(map(ip_version, subnets)).count(4) > 1:
        return Refusal("its port has several IPv4 addresses", "choose one with `fixed_ip`")
    return None


def _not_external(layout: Layout) -> Iterator[Fault]:
    index = layout.index
    for kind, key in (ROUTER, "external_network_id"), (FLOATING_IP, "pool"):
        for user in pending(index, kind):
            given = user.after.text(key)
            network = layout.find(given, NETWORK) or index.named(given, NETWORK)
            if network and network.managed and not network.after.flag("external"):
                yield Fault(
                    user, key, Refusal(f"{network.address} is not an external network", "give one that is")
                )


def _dead_ends(index: Index) -> set[Resource]:
    """The new subnets that surely have no way out. One that exists may have a router that is not seen."""
    subnets = set(index.made(SUBNET, only_new=True))
    ipv6 = {each for each in subnets if ip_version(each) == 6}
    for interface in index.made(ROUTER_INTERFACE):
        router = index.owner(interface.after.text("router_id"), ROUTER)
        gateway = router and (
            router.after.text("external_network_id") or router.after.text("external_gateway")
        )
        if gateway or not router or not router.managed:
            if interface.after.text("subnet_id") is None:  # by a port, whose subnet is not followed
                return ipv6
            subnets -= set(index.candidates(interface.after.text("subnet_id"), SUBNET) or subnets)
    return subnets | ipv6
