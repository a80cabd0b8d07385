"""Subnets that a plan destroys while something that it keeps has an address on them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address, ip_network

from hostspread.impact.disruption import StuckSubnet
from hostspread.impact.reading.causes import why_destroyed
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import BALANCER, PORT, ROUTER_INTERFACE, SERVER, SUBNET

_NAMED_IN = {
    BALANCER: "vip_subnet_id",
    ROUTER_INTERFACE: "subnet_id",
}


def stuck_subnets(index: Index) -> Iterator[StuckSubnet]:
    subnets = [subnet for subnet in index.of(SUBNET) if subnet.destroyed]
    if not subnets:
        return
    by_subnet: dict[str, list[Resource]] = defaultdict(list)
    by_network: dict[str, list[tuple[Resource, str]]] = defaultdict(list)
    for user in index.of(PORT, SERVER, *_NAMED_IN):
        if not user.destroyed:
            for subnet_id in _subnets(user):
                by_subnet[subnet_id].append(user)
            for network_id, address in _addresses(user):
                by_network[network_id].append((user, address))
    for subnet in subnets:
        old = subnet.before
        within = [
            user
            for user, address in by_network[old.known_text("network_id")]
            if _holds(old.known_text("cidr"), address)
        ]
        users = [
            user for user in (*by_subnet[old.known_text("id")], *within) if not _moves_first(user, subnet)
        ]
        if users:
            addresses = tuple(dict.fromkeys(user.address for user in users))
            yield StuckSubnet(address=subnet.address, cause=why_destroyed(subnet), users=addresses)


def _subnets(user: Resource) -> list[str]:
    if user.type in _NAMED_IN:
        return [user.before.known_text(_NAMED_IN[user.type])]
    return user.before.of_blocks("fixed_ip", "subnet_id")


def _addresses(user: Resource) -> Iterator[tuple[str, str]]:
    """A port that names no subnet is still on one, and so is the port that Nova makes for a server."""
    old = user.before
    yield from ((old.known_text("network_id"), address) for address in old.known_texts("all_fixed_ips"))
    for network in old.known_blocks("network"):
        if not network.known_text("port"):
            for key in ("fixed_ip_v4", "fixed_ip_v6"):
                yield network.known_text("uuid"), network.known_text(key).strip("[]")


def _holds(cidr: str, address: str) -> bool:
    with suppress(ValueError):
        return ip_address(address) in ip_network(cidr, strict=False)
    return False


def _moves_first(user: Resource, subnet: Resource) -> bool:
    """Only under `create_before_destroy` does Terraform update a port before it deletes the old subnet."""
    return subnet.action == "replace-creating-first" and user.is_edited("fixed_ip")
