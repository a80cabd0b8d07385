"""An address that moves between servers."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from constructs import Construct

from hostspread.provider import Resource, Site, checks, expression, offer_output, quote, typed

from .addresses import is_ipv6, read_address
from .allocation import Turn, order_port
from .endpoint import Endpoint
from .link import Link
from .own_addresses import own_address
from .security_group import Firewall, Secured, VirtualPeer, virtual_peers_of
from .subnet import SubnetLike, link_to
from .traffic import protocol

_VRRP = protocol("vrrp")
_VRRP_MULTICAST = "224.0.0.18/32", "ff02::12/128"
_LINK_LOCAL = "fe80::/10"  # IPv6 adverts come from these addresses, which Neutron counts in no group


class VirtualIP(Endpoint):
    """A reserved address that any server with it in `virtual_ips` may hold.

    Software in the guests, such as keepalived or kube-vip, decides which one holds it. Traffic to it passes
    that server's security rules. Make it before the pool, and user data can use its `address`.

    Args:
        subnet: That of the servers: a `Subnet`, the name or id of one, or a `Network`.
        address: Left out, Neutron picks one, which then stays.
        floating_ip: `True` for one from the external network of the subnet's router, or else the name or id
            of an external network. Left out, it has none.
        vrrp: `False` leaves out the rules that let its servers speak VRRP, which keepalived needs.
        name: The name of its port. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        subnet: SubnetLike,
        address: str | None = None,
        floating_ip: bool | str = False,
        vrrp: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        self._link = link = link_to(site, subnet)
        self._vrrp = checks.flag(site, "vrrp", vrrp)
        self._given = address
        self._holders: list[Secured] = []
        name = checks.name(site, name)
        link.take(site, [(name, address)])
        arguments = {
            "name": name,
            "network_id": link.network_id,
            "fixed_ip": link.fixed_ip(address),
            "no_security_groups": True,  # the port only keeps the address; no server is plugged into it
        }
        self._port = Resource(self, "networking_port_v2", arguments)
        link.plug(self._port)
        order_port(self._port, link, [address], turn=Turn.VIRTUAL_IP, texts=[name])
        self._address = own_address(site, address or link.address_of(self._port.ref), "address")
        offer_output(self, "address", link.address_in(self._port.address))
        self._declare_floating_ip(floating_ip, self._port.raw("id"))

    def _port_among(self, site: Site, links: Mapping[str, Link]) -> str:
        """Which of a server's ports holds it: the one on its subnet, or else on its network."""
        own = self._link
        near = [key for key, link in links.items() if link is own]
        near += [key for key, link in links.items() if link.network_id == own.network_id]
        # Only the cloud knows which network an existing subnet is on.
        near += [key for key, link in links.items() if not (link.cidr and own.cidr)]
        if not near:
            raise site.refusal(
                f"virtual IP {self._site.place} is on {own.description}, where it has no port",
                "give both the same subnet, or add a port there with extra_ports",
            )
        return near[0]

    @cached_property
    def _as_peer(self) -> VirtualPeer:
        known = self._link.cidr or (read_address(self._site, "address", self._given) if self._given else None)
        if known:
            return VirtualPeer(self._site, f"{self.address}/{known.max_prefixlen}", known.version)
        length = expression(f"({is_ipv6(quote(self.address))} ? 128 : 32)")
        return VirtualPeer(self._site, f"{self.address}/{length}", None)

    def _held_by(self, holder: Secured, shared: Sequence[Firewall]) -> None:
        """`shared` are the holder's other groups."""
        for owner in holder._site, *(group.site for group in shared):
            virtual_peers_of(owner).add(self._as_peer)
        if not self._vrrp:
            return
        self._holders.append(holder)
        for other in self._holders:
            holder.allow_from(other, _VRRP)
            other.allow_from(holder, _VRRP)
        if self._as_peer.version != 4:
            holder.allow_from(_LINK_LOCAL, _VRRP)
        for group in _VRRP_MULTICAST if holder._firewall.restrict_egress else ():
            holder.allow_to(group, _VRRP)

    @property
    def address(self) -> str:
        """Its address on the subnet."""
        return self._address

    @property
    def port_id(self) -> str:
        return self._port.id

    @property
    def resource(self) -> typed.NetworkingPortV2:
        """The typed `NetworkingPortV2` beneath."""
        return self._port.as_typed(typed.NetworkingPortV2)
