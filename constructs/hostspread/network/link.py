"""What a port is plugged into, whether this stack makes it or finds it."""

from collections.abc import Callable, Iterable, Sequence

from attrs import Factory, define

from hostspread.model.limits import DHCP_ADDRESSES, Address, AddressRange, Cidr, free_addresses, in_pools
from hostspread.provider import Resource, Site, checks, expression, find_name, is_token

from . import wiring
from .addresses import is_ipv6, read_address


@define(kw_only=True)
class Link:
    """A subnet, or a whole network whose subnets Neutron picks from."""

    description: str
    network_id: str
    subnet_id: str | None = None
    cidr_text: Callable[[], str] | None = None
    cidr: Cidr | None = None
    """Known only for a subnet that is declared here."""
    external_network: str | None = None
    """The name of the network that its router leads to, where that is known."""
    dead_end: str | None = None
    """Why it surely has no route out."""
    taken: dict[Address, str] = Factory(dict)
    pools: Sequence[AddressRange] | None = ()
    """Its allocation pools: none for the whole range, and `None` if only Terraform will know them."""
    unfixed: int = 0
    """How many ports let Neutron choose their address."""

    def take(self, site: Site, ports: Iterable[tuple[str, str | None]]) -> None:
        """Count in some ports, each a name and perhaps a fixed address, and refuse more than fit."""
        for user, address in ports:
            if address is None:
                self.unfixed += 1
            else:
                self.reserve(site, address, user)
        if self.cidr is None or self.pools is None or not self.unfixed:
            return
        free = free_addresses(self.cidr, self.pools, self.taken)
        if self.unfixed + DHCP_ADDRESSES > free:
            summary = f"{self.description} ({self.cidr}) can give out {free} of its addresses"
            summary += f", and its ports need {self.unfixed}"
            fix = "use a larger cidr or allocation_pools"
            if self.unfixed > free:
                raise site.refusal(summary, fix)
            site.warn("subnet-full", f"{summary}, which leaves none for DHCP", fix)

    def may_give_away(self, site: Site, text: str) -> bool:
        """Whether Neutron could choose this fixed address for another port."""
        address = read_address(site, "address", text)
        return not (address and self.cidr and self.pools) or in_pools(address, self.cidr, self.pools)

    def fixed_ip(self, address: str | None) -> list[dict[str, str | None]] | None:
        """A port's argument of that name."""
        return [{"subnet_id": self.subnet_id, "ip_address": address}] if self.subnet_id or address else None

    def reserve(self, site: Site, text: str, user: str) -> None:
        """Check a fixed address, and keep it from being given twice."""
        if address := read_address(site, "address", text, within=self.cidr):
            if address in self.taken:
                raise site.refusal(
                    f"address {text} is already that of {self.taken[address]}", f"give {user} one of its own"
                )
            self.taken[address] = user

    def address_of(self, ref: Callable[..., str]) -> str:
        """A port's address here, given the `ref` that reads the port's attributes."""
        if not self.cidr:
            return ref("all_fixed_ips", 0)
        return expression(self._own_among(ref("all_fixed_ips")))

    def address_in(self, port: str) -> str:
        """The same as code, for an output. Under a mocked provider a port has none."""
        return f"try({self._own_among(f'{port}.all_fixed_ips')}, null)"

    def _own_among(self, addresses: str) -> str:
        if not self.cidr:
            return f"{addresses}[0]"
        # Neutron adds an address from every SLAAC subnet of the network, in an order of its own.
        test = ("!" if self.cidr.version == 4 else "") + is_ipv6("ip")
        return f"[for ip in {addresses} : ip if {test}][0]"

    def plug(self, port: Resource) -> None:
        if self.subnet_id is None:  # a port that names its subnet waits for it anyway
            wiring.needs_subnets(port, network_id=self.network_id)

    def await_route(self, resource: Resource) -> None:
        wiring.needs_route(resource, subnet_id=self.subnet_id)

    def floating_networks(self, site: Site, floating_ip: bool | str | Sequence[str]) -> dict[str, str]:
        """The names of the networks to take floating IPs from, by the part that ends each one's address.

        Entries of a list are addressed by network, so that editing the list keeps the other addresses.
        """
        if floating_ip is False:
            return {}
        if self.cidr and self.cidr.version == 6:
            raise site.refusal(
                f"floating_ip is set, but {self.description} is IPv6 and floating IPs are IPv4",
                "leave it out: IPv6 addresses are routed as they are",
            )
        if self.dead_end:
            raise site.refusal(
                f"floating_ip is set, but {self.description} has no route out: {self.dead_end}",
                'give the subnet router=Router(…, external_network="public"), or leave floating_ip out',
            )
        if floating_ip is True:
            if self.external_network is None:
                raise site.refusal(
                    f"floating_ip is True, but the route out of {self.description} is not declared here",
                    'name the external network that its router leads to, as in floating_ip="public"',
                )
            return {"": self.external_network}
        given = checks.texts(
            site, "floating_ip", [floating_ip] if isinstance(floating_ip, str) else floating_ip
        )
        if len(given) > 1 and any(map(is_token, given)):
            raise site.refusal("several floating IPs include a token", "name each network in plain text")
        return {
            "" if isinstance(floating_ip, str) or is_token(one) else one: find_name(
                site.scope, "network", one
            )
            for one in given
        }
