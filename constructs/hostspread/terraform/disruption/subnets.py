"""Subnets that a plan destroys while something that it keeps has an address on them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address, ip_network

from hostspread.placement.disruption import StuckSubnet
from hostspread.terraform.disruption.causes import why_destroyed
from hostspread.terraform.disruption.resources import (
    PORT,
    SERVER,
    SUBNET,
    Resources,
    before,
    is_destroyed,
    is_edited,
)
from hostspread.terraform.plan import Change

_NAMED_IN = {
    "openstack_lb_loadbalancer_v2": "vip_subnet_id",
    "openstack_networking_router_interface_v2": "subnet_id",
}


def stuck_subnets(resources: Resources) -> Iterator[StuckSubnet]:
    subnets = [subnet for subnet in resources.of(SUBNET) if is_destroyed(subnet)]
    if not subnets:
        return
    by_subnet: dict[str, list[Change]] = defaultdict(list)
    by_network: dict[str, list[tuple[Change, str]]] = defaultdict(list)
    for user in resources.of(PORT, SERVER, *_NAMED_IN):
        if not is_destroyed(user):
            for subnet_id in _subnets(user):
                by_subnet[subnet_id].append(user)
            for network_id, address in _addresses(user):
                by_network[network_id].append((user, address))
    for subnet in subnets:
        old = before(subnet)
        within = [
            user for user, address in by_network[old.text("network_id")] if _holds(old.text("cidr"), address)
        ]
        users = [user for user in (*by_subnet[old.text("id")], *within) if not _moves_first(user, subnet)]
        if users:
            addresses = tuple(dict.fromkeys(user.address for user in users))
            yield StuckSubnet(address=subnet.address, cause=why_destroyed(subnet), users=addresses)


def _subnets(user: Change) -> list[str]:
    if user.type in _NAMED_IN:
        return [before(user).text(_NAMED_IN[user.type])]
    return before(user).of_blocks("fixed_ip", "subnet_id")


def _addresses(user: Change) -> Iterator[tuple[str, str]]:
    """A port that names no subnet is still on one, and so is the port that Nova makes for a server."""
    old = before(user)
    yield from ((old.text("network_id"), address) for address in old.texts("all_fixed_ips"))
    for network in old.blocks("network"):
        if not network.text("port"):
            for key in ("fixed_ip_v4", "fixed_ip_v6"):
                yield network.text("uuid"), network.text(key).strip("[]")


def _holds(cidr: str, address: str) -> bool:
    with suppress(ValueError):
        return ip_address(address) in ip_network(cidr, strict=False)
    return False


def _moves_first(user: Change, subnet: Change) -> bool:
    """Only under `create_before_destroy` does Terraform update a port before it deletes the old subnet."""
    return subnet.action == "replace-creating-first" and is_edited(user, "fixed_ip")
