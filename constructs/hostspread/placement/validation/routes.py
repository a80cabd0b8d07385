"""A floating IP needs a router between its external network and the subnet of its port."""

from collections.abc import Iterator

from hostspread.model.limits import Refusal
from hostspread.placement.validation.arguments import Fault, pending
from hostspread.placement.validation.networks import cidr_of
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    FLOATING_IP,
    FLOATING_IP_ASSOCIATION,
    PORT,
    ROUTER,
    ROUTER_INTERFACE,
    SUBNET,
)

_FIX = "join an IPv4 subnet of the port to a router that has `external_network_id`"


def faults(index: Index) -> Iterator[Fault]:
    users = [*pending(index, FLOATING_IP), *pending(index, FLOATING_IP_ASSOCIATION)]
    dead_ends = _dead_ends(index) if users and not index.deployment.unread else set()
    for user in users if dead_ends else ():
        port = index.owner(user.after.text("port_id"), PORT)
        blocks = port.after.known_blocks("fixed_ip") if port else []
        if blocks and all(index.owner(each.text("subnet_id"), SUBNET) in dead_ends for each in blocks):
            yield Fault(user, "", Refusal("the subnet of its port has no route to an external network", _FIX))


def _dead_ends(index: Index) -> set[Resource]:
    """The new subnets that surely have no way out. One that exists may have a router that is not seen."""
    subnets = set(index.made(SUBNET, only_new=True))
    ipv6 = {each for each in subnets if (cidr := cidr_of(each.after)) and cidr.version == 6}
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
