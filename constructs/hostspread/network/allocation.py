"""Has ports with a fixed address made first, so that Neutron does not give that address to another."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

from attrs import define

from hostspread.provider import Resource, Site, is_token, resolved

from .link import Link

_REFERENCE = re.compile(r"(?<![\w.])(?:data\.)?([A-Za-z_][\w-]*)\.[A-Za-z_]")
_BEFORE_ANY_PORT = {"var", "openstack_networking_subnet_v2", "openstack_networking_network_v2"}


class Turn(IntEnum):
    """A port waits only for earlier turns. Before the last, it refers to no later one: so no cycles."""

    FIXED = 0
    VIRTUAL_IP = 1
    AFTER_VIRTUAL_IPS = 2
    LAST = 3


@define(kw_only=True)
class _Entry:
    resource: Resource
    link: Link
    turn: Turn
    warned: bool = False


def order_port(
    resource: Resource,
    link: Link,
    addresses: Sequence[str | None],
    *,
    turn: Turn = Turn.LAST,
    texts: Iterable[str] = (),
    holds_virtual_ip: bool = False,
) -> None:
    """Give a resource that makes ports its place among the others of its network.

    Args:
        addresses: What each of its ports asks for; `None` lets Neutron choose.
        turn: Its turn if it fixes no address that Neutron could give away.
        texts: Its other arguments that may refer to ports, but for virtual IPs.
        holds_virtual_ip: Whether it refers to a virtual IP that Neutron chooses.
    """
    site = resource.site
    at_risk = [address for address in addresses if address and link.may_give_away(site, address)]
    chooses = None in addresses
    if at_risk:
        turn = Turn.AFTER_VIRTUAL_IPS if chooses or holds_virtual_ip else Turn.FIXED
        if any(_may_refer_to_port(site, text) for text in {*at_risk, *texts}):
            turn = Turn.LAST
    entry = _Entry(resource=resource, link=link, turn=turn)
    fixed: list[_Entry] = site.ledger.shared(("fixed ports", link.network_id), list)
    choosing: list[_Entry] = site.ledger.shared(("choosing ports", link.network_id), list)
    if at_risk:
        fixed.append(entry)
        for other in choosing:
            _wait(other, [entry])
    if chooses:
        choosing.append(entry)
        _wait(entry, fixed)


def _wait(entry: _Entry, fixed: Sequence[_Entry]) -> None:
    subnet = entry.link.subnet_id
    rivals = [one for one in fixed if subnet is None or one.link.subnet_id in (subnet, None)]
    entry.resource.depend_on(*(one.resource for one in rivals if one.turn < entry.turn))
    for rival in rivals:
        if rival.turn >= entry.turn and not rival.warned:
            rival.warned = True
            other = "one of its other members" if rival is entry else entry.resource.site.place
            rival.resource.site.warn(
                "address-race",
                f"Neutron may give its fixed address to {other}, whose port cannot be made later",
                "keep fixed addresses outside the subnet's allocation_pools, or fix that one's address too",
            )


def _may_refer_to_port(site: Site, text: str) -> bool:
    return is_token(text) and not _BEFORE_ANY_PORT.issuperset(_REFERENCE.findall(resolved(site.scope, text)))
