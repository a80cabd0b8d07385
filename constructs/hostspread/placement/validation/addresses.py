"""The addresses of the configuration's own subnets: whether there are enough, and who asks for which."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import reduce
from operator import and_

from attrs import define, field

from hostspread.findings import Finding, counted, listed, new_finding
from hostspread.model import limits
from hostspread.model.limits import Address, AddressRange, Cidr
from hostspread.model.unknown import Unknown
from hostspread.placement.creation_order import Order
from hostspread.placement.validation.arguments import as_address, repeats
from hostspread.placement.validation.networks import allocation_pools, cidr_of, gateway_of
from hostspread.terraform.attributes import Text
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    BALANCER,
    NETWORK,
    PORT,
    PORT_ATTACHMENT,
    ROUTER_INTERFACE,
    SERVER,
    SUBNET,
)

_AMPHORAE = 2
"""Of an active and standby load balancer. Each takes an address beside the load balancer's own."""


@define(eq=False)
class _Subnet:
    source: Resource
    cidr: Cidr
    pools: list[AddressRange]
    fixed: list[tuple[Address, Resource]] = field(factory=list)
    automatic: list[Resource] = field(factory=list)
    """Those that leave the choice to Neutron."""

    @property
    def free(self) -> int:
        taken = [gateway_of(self.source.after, self.cidr), *(address for address, _ in self.fixed)]
        return limits.free_addresses(self.cidr, self.pools, filter(None, taken))

    @property
    def overhead(self) -> int:
        """The most that Neutron and Octavia usually take for themselves."""
        users = *self.automatic, *(user for _, user in self.fixed)
        balancers = [
            each
            for each in users
            if each.type == BALANCER and each.after.text("loadbalancer_provider") != "ovn"
        ]
        dhcp = self.source.after.flag("enable_dhcp") is not False
        return limits.DHCP_ADDRESSES * dhcp + _AMPHORAE * len(balancers)


class Addresses:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._subnets: dict[Resource | None, _Subnet] = {}
        self._networks: dict[Resource | None, list[_Subnet]] = defaultdict(list)
        """The IPv4 subnets of each network that the configuration holds, with all of its subnets."""
        self._anywhere = Counter[Resource | None]()
        self._wrong: list[Finding] = []
        partly_known: set[Resource | None] = set()
        for source in index.made(SUBNET):
            network, cidr = index.owner(source.after.text("network_id"), NETWORK), cidr_of(source.after)
            pools, given = allocation_pools(source.after), source.after.blocks("allocation_pool")
            if not cidr or isinstance(given, Unknown) or len(given) > len(pools):
                partly_known.add(network)
                continue
            self._subnets[source] = _Subnet(source, cidr, pools)
            if network is None and isinstance(source.after.text("network_id"), Unknown):
                partly_known.update(index.made(NETWORK))
            elif network and network.managed and cidr.version == 4:
                self._networks[network].append(self._subnets[source])
        self._networks = {key: some for key, some in self._networks.items() if key not in partly_known}
        if self._subnets:
            self._read_users()

    def findings(self, order: Order, existing: Collection[str]) -> Iterator[Finding]:
        """`existing` holds the addresses of the resources that are there before the apply."""
        yield from self._wrong
        for subnet in self._subnets.values():
            for user, other in repeats(subnet.fixed):
                summary = f"it asks for the same address as {other.address}"
                yield new_finding("refused-request", summary, "give each an address of its own", user.address)
            yield from _shortage(subnet.source, [subnet], 0, existing)
            yield from _races(subnet, order, existing)
        for network, subnets in self._networks.items():
            if network and self._anywhere[network]:
                yield from _shortage(network, subnets, self._anywhere[network], existing)

    def _read_users(self) -> None:
        index = self._index
        for port in index.made(PORT):
            values, network = port.after, port.after.text("network_id")
            wanted = values.blocks("fixed_ip")
            for block in wanted if isinstance(wanted, list) else ():
                self._add(port, block.text("subnet_id"), network, block.text("ip_address"))
            if not wanted and not values.flag("no_fixed_ip"):
                self._add(port, None, network, None)
        for server in index.made(SERVER):
            for block in server.after.known_blocks("network"):
                if not block.text("port"):
                    named = index.named(block.text("name"), NETWORK)
                    self._add(server, None, block.text("uuid") or named, block.text("fixed_ip_v4"))
        for kind, port_key, subnet_key, network_key, address_key in (
            (BALANCER, "vip_port_id", "vip_subnet_id", "vip_network_id", "vip_address"),
            (PORT_ATTACHMENT, "port_id", "subnet_id", "network_id", "fixed_ip"),
        ):
            for user in index.made(kind):
                given = user.after.text(port_key)
                if not given or (
                    isinstance(given, str) and user.action == "keep" and not index.owner(given, PORT)
                ):
                    self._add(user, *map(user.after.text, (subnet_key, network_key, address_key)))
        for interface in index.made(ROUTER_INTERFACE):
            subnet = self._subnets.get(index.owner(interface.after.text("subnet_id"), SUBNET))
            if subnet and not index.owner(interface.after.text("port_id"), PORT):
                gateway = gateway_of(subnet.source.after, subnet.cidr)
                subnet.fixed += [(gateway, interface)] if gateway else []

    def _add(self, user: Resource, subnet_id: Text, network_id: Text | Resource, wanted: Text) -> None:
        network = network_id if isinstance(network_id, Resource) else self._index.owner(network_id, NETWORK)
        named = self._subnets.get(self._index.owner(subnet_id, SUBNET))
        subnets = [named] if named else [] if subnet_id else self._networks.get(network, [])
        if not subnets:
            return
        if wanted is None and len(subnets) == 1:
            subnets[0].automatic.append(user)
        elif wanted is None:
            self._anywhere[network] += 1
        elif (address := as_address(wanted)) and (named or address.version == 4):
            subnet = next((each for each in subnets if address in each.cidr), subnets[0])
            if not (refusal := limits.host_address_refusal("address", address, subnet.cidr)):
                subnet.fixed.append((address, user))
            elif user.pending and (named or subnet.source.action != "keep") and not _hidden(user, subnet):
                self._wrong.append(new_finding("refused-request", *refusal, user.address))
            elif user.pending and _hidden(user, subnet):
                summary = "its address, which is sensitive, is not a host address of its subnet"
                self._wrong.append(
                    new_finding("refused-request", summary, "choose one within the range", user.address)
                )


def _hidden(user: Resource, subnet: _Subnet) -> bool:
    keys = "fixed_ip", "network", "vip_address"
    return subnet.source.is_sensitive("cidr") or any(map(user.is_sensitive, keys))


def _shortage(
    place: Resource, subnets: list[_Subnet], more: int, existing: Collection[str]
) -> Iterator[Finding]:
    users = [user for subnet in subnets for user in subnet.automatic]
    if not more and all(user.address in existing for user in users):
        return
    needed, free = len(users) + more, sum(subnet.free for subnet in subnets)
    summary = f"{counted(needed, 'port')} must get an address here, and there is room for {free}"
    fix = "use a larger `cidr`, or wider allocation pools"
    if needed > free:
        yield new_finding("too-few-addresses", summary, fix, place.address)
    elif needed + (overhead := sum(subnet.overhead for subnet in subnets)) > free:
        summary += f", but DHCP and load balancers may take {overhead} of those"
        yield new_finding("subnet-full", summary, fix, place.address)


def _races(subnet: _Subnet, order: Order, existing: Collection[str]) -> Iterator[Finding]:
    """Neutron picks at random from the pools, so it may give away an address that is asked for later."""
    gateway = gateway_of(subnet.source.after, subnet.cidr)
    exposed = {
        user.address: None
        for address, user in subnet.fixed
        if user.address not in existing
        and address != gateway
        and limits.in_pools(address, subnet.cidr, subnet.pools)
    }
    rivals = [
        *{
            user.address: None
            for user in subnet.automatic
            if user.address not in existing and user.address not in exposed
        }
    ]
    if not exposed or not rivals:
        return
    marks = [1 << number for number in range(len(exposed))] + [0] * len(rivals)
    waits = order.before([*exposed, *rivals], marks)[len(exposed) :]
    awaited_by_all = reduce(and_, waits)
    for number, place in enumerate(exposed):
        if not awaited_by_all >> number & 1:
            yield new_finding(
                "address-race",
                f"Neutron may give its fixed address to another port of {subnet.source.address} first",
                "keep fixed addresses outside the subnet's allocation pools, or make the other ports "
                "depend on it",
                place,
                details=(f"other ports: {listed(rivals)}",),
            )
