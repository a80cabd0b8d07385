"""Network changes that can cut traffic to or between servers, though every server stays up."""

from collections.abc import Collection, Iterator, Sequence

from hostspread.impact.disruption import Change
from hostspread.impact.reading.causes import edit, names_of, what_happens
from hostspread.impact.reading.edits import risky_edits, takes_away
from hostspread.impact.reading.resource_kinds import CARRIERS, READ_IN_FULL
from hostspread.impact.reading.servers import ip_addresses, why_lost
from hostspread.model.server import Server
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource

_TIMEOUTS = "timeout_client_data", "timeout_member_connect", "timeout_member_data", "timeout_tcp_inspect"
# Judged by another module, or of no effect on traffic that flows now.
_IGNORED: dict[str, Collection[str]] = {
    types.PORT: ("admin_state_up", "fixed_ip", "no_fixed_ip", "dns_name", "dns_assignment"),
    types.NETWORK: ("dns_domain",),
    types.SUBNET: ("allocation_pool", "dns_publish_fixed_ip", "service_types"),
    types.BALANCER: ("admin_state_up",),
    types.LISTENER: ("admin_state_up", *_TIMEOUTS),
    types.BALANCER_POOL: ("admin_state_up", "lb_method", "persistence"),
    types.BALANCER_MEMBER: ("admin_state_up", "weight"),
}
# The arguments by which a resource serves one server alone.
_POINTERS = "id", "port_id", "internal_port_id", "remote_ip_prefix", "next_hop"


def traffic_cuts(index: Index, servers: Sequence[Server], folded: Collection[str]) -> Iterator[Change]:
    """`folded` holds the ids of the parts of balancers whose loss is an error already."""
    changes = [each for each in index.of(*CARRIERS) if each.pending and _may_cut(each)]
    if not changes:
        return
    owners = {value: each for each in servers for value in _handles(index.at(each.address), index)}
    virtual_ips = {
        address.removesuffix("/32").removesuffix("/128")
        for port in index.of(types.PORT)
        for address in port.before.of_blocks("allowed_address_pairs", "ip_address")
    }
    for change in changes:
        parents = (change.before.known_text(key) for key in ("pool_id", "listener_id"))
        if any(parent in folded for parent in parents) or _follows_its_server(change, owners):
            continue
        what = CARRIERS[change.type]
        if change.type == types.PORT and why_lost(change) and _is_shared(change, virtual_ips, owners):
            cause = what_happens(change) if change.destroyed else "it is turned off, or loses an address"
        elif change.destroyed and change.type not in READ_IN_FULL:
            cause = what_happens(change)
        elif change.action == "create":
            cause = "it is added to ports that are in use"
        else:
            if arguments := _edits(change):
                yield edit(change, arguments, what)
            continue
        yield Change(address=change.label, names=names_of(change), what=what, cause=cause)


def _may_cut(change: Resource) -> bool:
    if change.type == types.SERVER:
        return bool(_edits(change))
    if change.action != "create":
        return True
    if change.type == types.FIREWALL:  # it drops whatever no rule allows
        ports = change.after.get("ports")
        return isinstance(ports, list) and any(ports)
    replaces_groups = change.type == types.PORT_SECURITY_GROUPS and change.after.get("enforce")
    return bool(replaces_groups and change.after.get("port_id"))


def _edits(change: Resource) -> list[str]:
    if change.type == types.SERVER:
        key = "security_groups"
        return [key] if change.is_edited(key) and takes_away(change, key) else []
    if change.type == types.BALANCER_MEMBERS:
        return ["member"] if _moves_health_checks(change) else []
    return risky_edits(change, _IGNORED.get(change.type, ()))


def _moves_health_checks(members: Resource) -> bool:
    """Another module judges the members that go, or stop serving."""
    old, new = _health_checks(members.before), _health_checks(members.after)
    return any(old[member] != new[member] for member in old.keys() & new.keys())


def _health_checks(members: Attributes) -> dict[object, object]:
    checks: dict[object, object] = {}
    for member in members.known_blocks("member"):
        endpoint = member.get("address"), member.get("protocol_port")
        checks[endpoint] = member.get("monitor_address") or None, member.get("monitor_port") or None
    return checks


def _handles(server: Resource, index: Index) -> Iterator[str]:
    """The ids of its ports, and its addresses."""
    yield from server.before.of_blocks("network", "port")
    yield from (part.before.known_text("id") for part in index.parts(server) if part.type == types.PORT)
    yield from (address for _, address in ip_addresses(server, index))


def _follows_its_server(change: Resource, owners: dict[str, Server]) -> bool:
    """Whether it goes with a server that is deleted, or moves to one's replacement."""
    for key in _POINTERS:
        value = change.before.known_text(key).removesuffix("/32").removesuffix("/128")
        if not value or not (server := owners.get(value)) or not server.change.outages:
            continue
        releases_address = change.type == types.FLOATING_IP and change.destroyed
        if server.change.deleted or (change.is_unknown(key) and not releases_address):
            return True
    return False


def _is_shared(port: Resource, virtual_ips: set[str], owners: dict[str, Server]) -> bool:
    """Whether a port that no server of the plan has is in use: by another device, or as a virtual IP."""
    if port.before.known_text("id") in owners:
        return False
    addresses = port.before.known_texts("all_fixed_ips")
    return bool(port.before.known_text("device_id")) or not virtual_ips.isdisjoint(addresses)
