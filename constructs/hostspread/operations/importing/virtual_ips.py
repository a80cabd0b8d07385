"""Ports that nothing is plugged into, and whose address servers may hold."""

from collections import defaultdict
from collections.abc import Sequence

from hostspread.cloud.neutron import Port
from hostspread.model.intent import PREFIX
from hostspread.operations.importing.draft import Draft, unsaid_name
from hostspread.operations.importing.machines import Machine, address_pairs
from hostspread.operations.importing.networks import Networks
from hostspread.operations.importing.selection import EXCLUDED
from hostspread.projects.source import Code
from hostspread.terraform.resource_types import PORT

Address = tuple[str, str]
"""The id of a network, and an address on it."""


def declare_virtual_ips(draft: Draft, networks: Networks, machines: Sequence[Machine]) -> dict[Address, Code]:
    holders: dict[Address, list[Port]] = defaultdict(list)
    for port in draft.cloud.ports.values():
        for pair in port.allowed_address_pairs:
            holders[port.network_id, pair.ip_address].append(port)
    first_ports = [machine.ports[0] for machine in machines]
    able = {port.id for port in first_ports if port.security_groups and address_pairs(port)}
    declared = {}
    for port in draft.cloud.ports_of[""]:
        addresses = [(port.network_id, each.ip_address) for each in port.fixed_ips]
        own = [holder for address in addresses for holder in holders[address]]
        if not any(each.server_id in draft.selection.servers for each in own):
            continue
        if reason := _obstacle(draft, port, own, able):
            draft.leave("port", port, reason)
        else:
            declared[addresses[0]] = _declare(draft, networks, port)
    return declared


def unsaid_of_port(port: Port) -> tuple[str, ...]:
    """A description that is one of our marks is the new program's to set."""
    unsaid = ["extra_dhcp_option"] if port.has_dhcp_options else []
    if port.description and not port.description.startswith(PREFIX):
        unsaid.append("description")
    return tuple(unsaid)


def _obstacle(draft: Draft, port: Port, holders: Sequence[Port], able: set[str]) -> str | None:
    """`able` are the ids of the ports that `virtual_ips` can describe."""
    if len(port.fixed_ips) > 1:
        return "servers may hold its addresses, but it has several, and a VirtualIP has one"
    if not any(each.id in able for each in holders):
        return "servers may hold its address, but only on a later or unsecured port, or with another MAC"
    if any(each.server_id and each.server_id not in draft.selection.servers for each in holders):
        return "a server that is not imported may hold its address too"
    return EXCLUDED if draft.selection.excludes(port) else None


def _declare(draft: Draft, networks: Networks, port: Port) -> Code:
    id = draft.new_id(port.name, "vip")
    variable = draft.declare(
        "VirtualIP",
        id,
        port.id,
        subnet=networks.link(port),
        address=port.fixed_ips[0].ip_address,
        floating_ip=networks.floating_ip(port, id) or None,
        vrrp=False,
        name=draft.name(id, port.name),
    )
    ignore = unsaid_of_port(port) + unsaid_name(port)
    if port.security_groups:
        ignore += ("no_security_groups",)
    draft.adopt(PORT, id, port.id, ignore=ignore, while_port=port.id)
    return variable
