"""Servers' ports and floating IPs. They are resources of their own, so they outlive a replaced server."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from hostspread.network.addresses import read_address, read_cidr
from hostspread.network.subnet import Pluggable, link_to
from hostspread.provider import Site, checks

from .batch import Batch, Shape
from .member import MAIN, Member, Parts, PerMember, value_for


@frozen(kw_only=True)
class Port:
    """One more network interface, for `extra_ports`. Adding or removing one replaces the server.

    Args:
        subnet: A `Subnet`, the name or id of one, or a `Network` to take addresses from all its subnets.
        address: A fixed address, or a function of the member that gives one. Left out, Neutron picks.
        allowed_address_pairs: Other addresses or CIDRs that it may send from, such as a virtual IP.
        secured: Whether it gets the server's security groups. `False` leaves it to its network's defaults,
            as a network without port security demands.
    """

    subnet: Pluggable
    address: PerMember[str | None] = None
    allowed_address_pairs: Sequence[str] = ()
    secured: bool = True


def declare_ports(
    parts: Parts, members: Sequence[Member], ports: Mapping[str, Port], group_ids: list[str], shape: Shape
) -> None:
    site = parts.site
    for key, port in ports.items():
        link = parts.links[key] = link_to(site, port.subnet)
        common = {
            "network_id": link.network_id,
            "allowed_address_pairs": _address_pairs(site, port.allowed_address_pairs) or None,
            "security_group_ids": group_ids if checks.flag(site, "secured", port.secured) else None,
        }
        rows = {}
        for member in members:
            address = value_for(member, port.address)
            if address is not None:
                link.reserve(site, address, member.server_name)
            rows[member] = common | {
                "name": f"{member.server_name}-{key}" if key else member.server_name,
                "fixed_ip": [{"subnet_id": link.subnet_id, "ip_address": address}]
                if link.subnet_id or address
                else None,
            }
        _check_alike(site, rows)
        parts.ports[key] = Batch(site, "networking_port_v2", rows, shape=shape, part=key)
        for resource in parts.ports[key].resources:
            link.plug(resource)


def declare_floating_ips(
    parts: Parts, members: Sequence[Member], floating_ip: bool | str | Sequence[str], shape: Shape
) -> None:
    link, ports = parts.links[MAIN], parts.ports[MAIN]
    for key, network in link.floating_networks(parts.site, floating_ip).items():
        rows = {member: {"pool": network, "port_id": ports.id_for(member, shape)} for member in members}
        parts.floating_ips.append(Batch(parts.site, "networking_floatingip_v2", rows, shape=shape, part=key))
        for resource in parts.floating_ips[-1].resources:
            link.await_route(resource)


def _address_pairs(site: Site, pairs: Sequence[str]) -> list[dict[str, str]]:
    entries = checks.texts(site, "allowed_address_pairs", pairs)
    for entry in entries:
        (read_cidr if "/" in entry else read_address)(site, "allowed address pair", entry)
    return [{"ip_address": entry} for entry in entries]


def _check_alike(site: Site, rows: Mapping[Member, Mapping[str, Any]]) -> None:
    if len({row["fixed_ip"] is None for row in rows.values()}) > 1:
        raise site.refusal(
            "on a whole network, only some members have a fixed address",
            "give them a subnet, or an address each",
        )
