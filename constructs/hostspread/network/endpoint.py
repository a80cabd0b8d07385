"""What a virtual IP and a load balancer have in common."""

from hostspread.provider import Component, Resource, checks, offer_output

from .link import Link
from .own_addresses import own_address


class Endpoint(Component):
    """One address that outlives the servers behind it, and perhaps a floating IP that leads to it."""

    _link: Link
    _floating: Resource | None = None

    def _declare_floating_ip(self, floating_ip: bool | str, port_id: str) -> None:
        if not isinstance(floating_ip, bool):
            checks.text(self._site, "floating_ip", floating_ip)
        for network in self._link.floating_networks(self._site, floating_ip).values():
            self._floating = Resource(self, "networking_floatingip_v2", {"pool": network, "port_id": port_id})
            self._link.await_route(self._floating)
            offer_output(self, "floating_ip", f"{self._floating.address}.address")

    @property
    def address(self) -> str:
        """Its address on the subnet."""
        raise NotImplementedError

    @property
    def floating_ip(self) -> str:
        """Its floating address."""
        if self._floating is None:
            raise self._site.refusal("it has no floating IP", "set floating_ip")
        return own_address(self._site, self._floating.ref("address"), "floating-ip")
