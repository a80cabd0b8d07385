"""Servers' ports and floating IPs. They are resources of their own, so they outlive a replaced server."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from attrs import frozen

from hostspread.model.addresses import Shape
from hostspread.model.intent import RETIRED, port_description
from hostspread.network.addresses import read_address, read_cidr
from hostspread.network.allocation import order_port
from hostspread.network.subnet import SubnetLike, link_to
from hostspread.network.virtual_ip import VirtualIP
from hostspread.provider import Site, checks

from .batch import Batch
from .member import MAIN, Member, Parts, PerMember, value_for, values_for


@frozen(kw_only=True)
class Port:
    """One more network interface, for `extra_ports`. Adding or removing one replaces the server.

    Args:
        subnet: A `Subnet`, the name or id of one, or a `Network` to take addresses from all its subnets.
        address: A fixed address, or a function of the member that gives one. Left out, Neutron picks.
        allowed_address_pairs: Other addresses or CIDRs that it may send from.
        secured: Whether it gets the server's security groups. `False` leaves it to its network's defaults,
            as a network without port security demands.
    """

    subnet: SubnetLike
    address: PerMember[str | None] = None
    allowed_address_pairs: Sequence[str] = ()
    secured: bool = True


def declare_ports(
    parts: Parts,
    members: Sequence[Member],
    ports: Mapping[str, Port],
    shape: Shape,
    *,
    absent: Sequence[Member],
    group_ids: list[str],
    virtual_ips: Sequence[VirtualIP],
) -> None:
    """The absent keep their ports, which are marked so that `audit` does not miss their servers."""
    site, members = parts.site, [*members, *absent]
    parts.links = {key: link_to(site, port.subnet) for key, port in ports.items()}
    description = port_description(site.ledger.stack_name) if site.ledger.gated else None
    for key, port in ports.items():
        link, pairs = parts.links[key], _address_pairs(site, port.allowed_address_pairs)
        held = [one for one in virtual_ips if one._port_among(site, parts.links) == key]
        if not checks.flag(site, "secured", port.secured) and held:
            raise site.refusal(
                "virtual_ips is set, but the port that would hold one has secured=False",
                "leave it out: without port security a server may hold any address",
            )
        allowed = dict.fromkeys([*pairs, *(one.address for one in held)])
        common = {
            "network_id": link.network_id,
            "allowed_address_pairs": [{"ip_address": one} for one in allowed] or None,
            "security_group_ids": group_ids if port.secured else None,
        }
        addresses = {member: value_for(member, port.address) for member in members}
        parts.given_addresses[key] = addresses
        link.take(site, ((member.server_name, address) for member, address in addresses.items()))
        rows = {
            member: common
            | {
                "name": f"{member.server_name}-{key}" if key else member.server_name,
                "fixed_ip": link.fixed_ip(address),
                "description": RETIRED if member in absent else description,
            }
            for member, address in addresses.items()
        }
        _check_alike(site, rows)
        parts.ports[key] = Batch(site, "networking_port_v2", rows, shape=shape, part=key)
        texts = chain(pairs, (one._given for one in held if one._given), (one.server_name for one in members))
        chosen = any(one._given is None for one in held)
        for resource in parts.ports[key].resources:
            link.plug(resource)
            order_port(resource, link, list(addresses.values()), texts=texts, holds_virtual_ip=chosen)


def declare_floating_ips(
    parts: Parts, members: Sequence[Member], floating_ip: PerMember[bool | str | Sequence[str]], shape: Shape
) -> None:
    link, ports = parts.links[MAIN], parts.ports[MAIN]
    networks = values_for(members, floating_ip, partial(link.floating_networks, parts.site))
    for key in dict.fromkeys(key for own in networks.values() for key in own):
        rows = {
            member: {"pool": own[key], "port_id": ports.id_for(member, shape)}
            for member, own in networks.items()
            if key in own
        }
        parts.floating_ips.append(Batch(parts.site, "networking_floatingip_v2", rows, shape=shape, part=key))
        for resource in parts.floating_ips[-1].resources:
            link.await_route(resource)


def _address_pairs(site: Site, pairs: Sequence[str]) -> list[str]:
    entries = checks.texts(site, "allowed_address_pairs", pairs)
    for entry in entries:
        (read_cidr if "/" in entry else read_address)(site, "allowed address pair", entry)
    return entries


def _check_alike(site: Site, rows: Mapping[Member, Mapping[str, Any]]) -> None:
    if len({row["fixed_ip"] is None for row in rows.values()}) > 1:
        raise site.refusal(
            "the pool has a network but no subnet, and only some members have a fixed address",
            "give them a subnet, or an address each",
        )
