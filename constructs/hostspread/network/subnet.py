"""A Neutron subnet, and the other things that a port can be plugged into."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import Literal, Protocol, get_args, runtime_checkable

from constructs import Construct

from hostspread.model import limits
from hostspread.provider import (
    Resource,
    ResourceComponent,
    Site,
    checks,
    expression,
    find,
    id_of,
    id_token,
    is_token,
    quote,
    typed,
)

from . import wiring
from .addresses import is_ipv6, read_address, read_cidr
from .link import Link
from .network import ExistingNetwork, Network, NetworkLike
from .router import Router, RouterLike

Ipv6Mode = Literal["slaac", "dhcpv6-stateful", "dhcpv6-stateless"]


class Subnet(ResourceComponent):
    """A range of IPv4 or IPv6 addresses on a network, with DHCP.

    Args:
        network: A `Network`, or the name or id of one.
        cidr: The range, such as `"10.0.0.0/24"`. Changing it replaces the subnet.
        router: A `Router`, or the name or id of one, to join. Left out, nothing leads off the subnet.
        gateway: `True` for the range's first address, another address, or `False` for no gateway.
        dns_nameservers: Left out, servers get the cloud's own resolvers, if it has any.
        allocation_pools: Pairs of first and last address to hand out. Left out, the whole range is used.
            Once given, they stay when taken out.
        ipv6_mode: How IPv6 servers learn their addresses. Left out, Neutron hands them out by DHCPv6, and
            another router must announce the prefix.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        network: NetworkLike,
        cidr: str,
        router: RouterLike | None = None,
        gateway: bool | str = True,
        dns_nameservers: Sequence[str] = (),
        allocation_pools: Sequence[tuple[str, str]] = (),
        ipv6_mode: Ipv6Mode | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        network_id, known = id_of(site, "network", network), read_cidr(site, "cidr", cidr)
        self.cidr = str(known or cidr)
        self._link = link = Link(
            description=f"subnet {site.place}", network_id=network_id, cidr=known, cidr_text=lambda: self.cidr
        )
        if isinstance(gateway, str):
            link.reserve(site, gateway, "the gateway")
        elif checks.flag(site, "gateway", gateway) and known:
            link.taken[limits.default_gateway(known)] = "the gateway"
        if router is not None and gateway is False:
            raise site.refusal(
                "it has a router but no gateway", "drop gateway=False: that is the router's address"
            )
        nameservers = checks.texts(site, "dns_nameservers", dns_nameservers, or_token=True)
        for nameserver in filterfalse(is_token, nameservers):
            read_address(site, "name server", nameserver)
        if known:
            _check_range(site, network_id, known, ipv6_mode)

        arguments = {
            "name": checks.name(site, name),
            "network_id": network_id,
            "cidr": self.cidr,
            "ip_version": known.version if known else expression(f"({is_ipv6(quote(cidr))} ? 6 : 4)"),
            "gateway_ip": gateway if isinstance(gateway, str) else None,
            "no_gateway": gateway is False or None,
            "dns_nameservers": nameservers or None,
            "allocation_pool": _pools(site, link, allocation_pools) or None,
            "ipv6_address_mode": ipv6_mode,
            "ipv6_ra_mode": ipv6_mode,
        }
        self._resource = Resource(self, "networking_subnet_v2", arguments)
        link.subnet_id = self.id
        wiring.subnet_added(self._resource, network_id=network_id)
        self._interface: Resource | None = None
        self._join(router)

    def _join(self, router: RouterLike | None) -> None:
        if router is None:
            self._link.dead_end = "it has no router"
            return
        arguments = {"router_id": id_of(self._site, "router", router), "subnet_id": self.id}
        self._interface = Resource(self, "networking_router_interface_v2", arguments)
        wiring.interface_added(self._interface, subnet_id=self.id)
        if isinstance(router, Router):
            self._link.external_network = router._external_network
            self._link.dead_end = None if router._external_network else "its router has no external_network"

    @property
    def router_interface(self) -> typed.NetworkingRouterInterfaceV2:
        """What joins it to its router. Put it in the `depends_on` of your own floating IPs and servers."""
        if self._interface is None:
            raise self._site.refusal("it has no router to wait for", "give it router=")
        return self._interface.as_typed(typed.NetworkingRouterInterfaceV2)

    @property
    def resource(self) -> typed.NetworkingSubnetV2:
        """The typed `NetworkingSubnetV2` beneath."""
        return self._resource.as_typed(typed.NetworkingSubnetV2)


def _check_range(site: Site, network_id: str, cidr: limits.Cidr, ipv6_mode: Ipv6Mode | None) -> None:
    if refused := limits.dhcp_refusal(cidr):
        raise site.refusal(*refused)
    if ipv6_mode is not None:
        checks.choice(site, "ipv6_mode", ipv6_mode, get_args(Ipv6Mode))
        if refused := limits.ipv6_mode_refusal(cidr, ipv6_mode):
            raise site.refusal(*refused)
    neighbours: dict[limits.Cidr, str] = site.ledger.shared(("cidrs", network_id), dict)
    for other, place in neighbours.items():
        if other.overlaps(cidr):
            raise site.refusal(
                f"{cidr} overlaps {other} of {place}, on the same network", "choose another range"
            )
    neighbours[cidr] = site.place


def _pools(site: Site, link: Link, pools: Sequence[tuple[str, str]]) -> list[dict[str, str]]:
    given, known = checks.listed(site, "allocation_pools", pools), []
    for pool in given:
        if not isinstance(pool, tuple | list) or len(pool) != 2:
            raise site.refusal(
                f"allocation pool {pool!r} is not a pair", 'write [("10.0.0.10", "10.0.0.200")]'
            )
        first, last = (read_address(site, "allocation pool bound", end, within=link.cidr) for end in pool)
        if first and last:
            known.append((first, last))
    if refused := limits.allocation_pools_refusal(known, next(iter(link.taken), None)):
        raise site.refusal(*refused)
    link.pools = known if len(known) == len(given) else None
    return [{"start": start, "end": end} for start, end in given]


@runtime_checkable
class TypedSubnet(Protocol):
    """A subnet resource or data source of the generated bindings."""

    @property
    def id(self) -> str: ...
    @property
    def network_id(self) -> str: ...
    @property
    def cidr(self) -> str: ...


SubnetLike = Subnet | Network | ExistingNetwork | TypedSubnet | str
"""Where a port goes: a subnet, the name or id of one, or a whole network."""


def link_to(site: Site, target: SubnetLike) -> Link:
    if isinstance(target, Subnet):
        return target._link
    if isinstance(target, Network | ExistingNetwork):
        return site.ledger.shared(
            (Link, target.id), lambda: Link(description="its network", network_id=target.id)
        )
    checks.intact(site, "subnet", target)
    if isinstance(target, str):
        found = find(site.scope, "subnet", checks.text(site, "subnet", target))
        id, network_id, cidr_text = found.id, found.ref("network_id"), lambda: found.ref("cidr")
    elif isinstance(target, TypedSubnet):
        id, network_id, cidr_text = id_token(target, target.id), target.network_id, lambda: target.cidr
    else:
        raise site.refusal(
            f"subnet is of type {type(target).__name__}", "give a Subnet, a Network, or a subnet's name or id"
        )
    link = Link(description="its subnet", network_id=network_id, subnet_id=id, cidr_text=cidr_text)
    return site.ledger.shared((Link, id), lambda: link)
