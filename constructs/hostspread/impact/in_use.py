"""Subnets and security groups that a plan destroys while something that it keeps still uses them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from ipaddress import ip_address, ip_network

from hostspread.findings import Finding, new_finding
from hostspread.impact.reading.causes import why_destroyed
from hostspread.terraform import resource_types as types
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource

_GROUP_IDS = "security_group_ids"
_NAMED_IN = {types.BALANCER: "vip_subnet_id", types.ROUTER_INTERFACE: "subnet_id"}


def subnets_in_use(index: Index) -> Iterator[Finding]:
    subnets = [subnet for subnet in index.of(types.SUBNET) if subnet.destroyed]
    if not subnets:
        return
    by_subnet: dict[str, list[Resource]] = defaultdict(list)
    by_network: dict[str, list[tuple[Resource, str]]] = defaultdict(list)
    for user in index.of(types.PORT, types.SERVER, *_NAMED_IN):
        if not user.destroyed:
            for subnet_id in _subnets(user):
                by_subnet[subnet_id].append(user)
            for network_id, address in _addresses(user):
                by_network[network_id].append((user, address))
    for subnet in subnets:
        key, network_id, cidr = map(subnet.before.known_text, ("id", "network_id", "cidr"))
        users = by_subnet[key] + [user for user, address in by_network[network_id] if _holds(cidr, address)]
        if stuck := [user for user in users if not _moves_first(user, "fixed_ip", subnet)]:
            yield _in_use("subnet-in-use", subnet, "a subnet", stuck)


def security_groups_in_use(index: Index) -> Iterator[Finding]:
    groups = [each for each in index.of(types.SECURITY_GROUP, types.OLD_SECURITY_GROUP) if each.destroyed]
    if not groups:
        return
    users: dict[str, list[tuple[Resource, str]]] = defaultdict(list)
    for user, argument, held in _held_groups(index):
        for id_or_name in held if not user.destroyed else ():
            users[id_or_name].append((user, argument))
    for group in groups:
        holders = *users[group.before.known_text("id")], *users[group.before.known_text("name")]
        if stuck := [user for user, argument in holders if not _moves_first(user, argument, group)]:
            yield _in_use("security-group-in-use", group, "a security group", stuck)


def _in_use(rule: str, used: Resource, noun: str, users: Iterable[Resource]) -> Finding:
    summary = f"{noun} is destroyed under ports that stay, because {why_destroyed(used)}"
    fix = "keep it for one more apply, in which the ports move to another; only then remove it"
    lead = "Neutron will refuse, and the apply will hang until it times out"
    addresses = dict.fromkeys(user.address for user in users)
    return new_finding(rule, summary, fix, used.address, [lead, *addresses])


def _held_groups(index: Index) -> Iterator[tuple[Resource, str, Collection[str]]]:
    """Each resource that puts a port in security groups, its argument, and their ids or names."""
    associated: dict[str, list[str]] = defaultdict(list)
    for association in index.of(types.PORT_SECURITY_GROUPS):
        held = association.before.known_texts(_GROUP_IDS)
        associated[association.before.known_text("port_id")] += held
        yield association, _GROUP_IDS, held
    for port in index.of(types.PORT):  # the provider refreshes only the list of all
        held = port.before.known_texts("all_security_group_ids")
        yield port, _GROUP_IDS, set(held).difference(associated[port.before.known_text("id")])
    for balancer in index.of(types.BALANCER):
        yield balancer, _GROUP_IDS, balancer.before.known_texts(_GROUP_IDS)
    for server in index.of(types.SERVER):  # it also lists the groups of the ports that it is given
        if not all(network.known_text("port") for network in server.before.known_blocks("network")):
            yield server, "security_groups", server.before.known_texts("security_groups")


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


def _moves_first(user: Resource, argument: str, used: Resource) -> bool:
    """Only under `create_before_destroy` does Terraform update a port before it deletes what that used."""
    return used.action == "replace-creating-first" and user.is_edited(argument)
