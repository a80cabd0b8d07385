"""The addresses of the configuration's own subnets: whether there are enough, and who asks for which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import and_

from attrs import define, field

from hostspread.findings import Finding, counted, listed, new_finding
from hostspread.model import limits
from hostspread.model.unknown import Unknown
from hostspread.placement.creation_order import bit_for_each
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import as_address
from hostspread.placement.validation.faults import fault, repeats
from hostspread.placement.validation.subnets import allocation_pools, cidr_of, gateway_of
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Text
from hostspread.terraform.resource import Resource

_AMPHORAE = 2
"""Of an active and standby load balancer. Each takes an address beside the load balancer's own."""


@define(eq=False)
class _Subnet:
    source: Resource
    cidr: limits.Cidr
    pools: list[limits.AddressRange]
    gateway: limits.Address | None
    fixed: list[tuple[limits.Address, Resource]] = field(factory=list)
    automatic: list[Resource] = field(factory=list)
    """Those that leave the choice to Neutron."""

    @property
    def free(self) -> int:
        taken = [self.gateway, *(address for address, _ in self.fixed)]
        return limits.free_addresses(self.cidr, self.pools, filter(None, taken))

    @property
    def overhead(self) -> int:
        """The most that Neutron and Octavia usually take for themselves."""
        taken = 0 if self.source.after.flag("enable_dhcp") is False else limits.DHCP_ADDRESSES
        for user in *self.automatic, *(user for _, user in self.fixed):
            if user.type == types.BALANCER and user.after.text("loadbalancer_provider") != "ovn":
                taken += _AMPHORAE
        return taken


def faults(apply: Apply) -> Iterator[Finding]:
    subnets, networks = _read_subnets(apply)
    if not subnets:
        return
    anywhere = Counter[Resource | None]()  # by network, how many may get an address from any of its subnets
    for user, network, subnet_id, wanted in _requests(apply):
        named = subnets.get(apply.index.owner(subnet_id, types.SUBNET))
        if named or (not subnet_id and network in networks):
            choices = [named] if named else networks[network]
            if wanted is None and len(choices) == 1:
                choices[0].automatic.append(user)
            elif wanted is None:
                anywhere[network] += 1
            elif (address := as_address(wanted)) and (named or address.version == 4):
                subnet = next((each for each in choices if address in each.cidr), choices[0])
                yield from _reserve(user, address, subnet, is_named=bool(named))
    for interface in apply.index.made(types.ROUTER_INTERFACE):
        joined = subnets.get(apply.owner(interface.after, "subnet_id"))
        if joined and joined.gateway and not apply.owner(interface.after, "port_id"):
            joined.fixed.append((joined.gateway, interface))
    for subnet in subnets.values():
        fix = "give each an address of its own"
        yield from repeats(subnet.fixed, "it asks for the same address as {other}", fix)
        yield from _shortage(apply, subnet.source, [subnet], 0)
        yield from _races(apply, subnet)
    for network, choices in networks.items():
        if network and anywhere[network]:
            yield from _shortage(apply, network, choices, anywhere[network])


def _read_subnets(
    apply: Apply,
) -> tuple[dict[Resource | None, _Subnet], dict[Resource | None, list[_Subnet]]]:
    """Those whose ranges are known; and the IPv4 ones of each network whose subnets are all known."""
    subnets: dict[Resource | None, _Subnet] = {}
    networks: dict[Resource | None, list[_Subnet]] = defaultdict(list)
    partly_known: set[Resource | None] = set()
    for source in apply.index.made(types.SUBNET):
        network, cidr = apply.owner(source.after, "network_id"), cidr_of(source.after)
        pools, given = allocation_pools(source.after), source.after.blocks("allocation_pool")
        if not cidr or isinstance(given, Unknown) or len(given) > len(pools):
            partly_known.add(network)
            continue
        subnets[source] = _Subnet(source, cidr, pools, gateway_of(source.after, cidr))
        if network is None and isinstance(source.after.text("network_id"), Unknown):
            partly_known.update(apply.index.made(types.NETWORK))
        elif network and network.managed and cidr.version == 4:
            networks[network].append(subnets[source])
    return subnets, {network: some for network, some in networks.items() if network not in partly_known}


def _requests(apply: Apply) -> Iterator[tuple[Resource, Resource | None, Text, Text]]:
    """Each resource that takes an address, with the network, subnet id and address that it asks for."""
    index = apply.index
    for port in index.made(types.PORT):
        network, blocks = apply.owner(port.after, "network_id"), port.after.blocks("fixed_ip")
        if not blocks and not port.after.flag("no_fixed_ip"):
            yield port, network, None, None
        for block in blocks if isinstance(blocks, list) else ():
            yield port, network, block.text("subnet_id"), block.text("ip_address")
    for server in index.made(types.SERVER):
        for block in (each for each in server.after.known_blocks("network") if not each.text("port")):
            named = index.named(block.text("name"), types.NETWORK)
            network = apply.owner(block, "uuid") if block.text("uuid") else named
            yield server, network, None, block.text("fixed_ip_v4")
    for kind, port_key, network_key, subnet_key, address_key in (
        (types.BALANCER, "vip_port_id", "vip_network_id", "vip_subnet_id", "vip_address"),
        (types.PORT_ATTACHMENT, "port_id", "network_id", "subnet_id", "fixed_ip"),
    ):
        for user in index.made(kind):
            values, port_id = user.after, user.after.text(port_key)
            # The state of one that exists shows the port that it made for itself.
            is_kept = user.action == "keep" and isinstance(port_id, str)
            if not port_id or (is_kept and not apply.owner(values, port_key)):
                network = apply.owner(values, network_key)
                yield user, network, values.text(subnet_key), values.text(address_key)


def _reserve(
    user: Resource, address: limits.Address, subnet: _Subnet, *, is_named: bool
) -> Iterator[Finding]:
    """A network that exists may have other subnets, so only one that is named or new can refuse."""
    keys = "fixed_ip", "network", "vip_address"
    if not (refusal := limits.host_address_refusal("address", address, subnet.cidr)):
        subnet.fixed.append((address, user))
    elif user.pending and (subnet.source.is_sensitive("cidr") or any(map(user.is_sensitive, keys))):
        summary = "its address, which is sensitive, is not a host address of its subnet"
        yield fault(user, summary, "choose one within the range")
    elif user.pending and (is_named or subnet.source.action != "keep"):
        yield fault(user, *refusal)


def _shortage(apply: Apply, place: Resource, subnets: list[_Subnet], more: int) -> Iterator[Finding]:
    users = [user for subnet in subnets for user in subnet.automatic]
    if not more and all(user.address in apply.existing for user in users):
        return
    needed, free = len(users) + more, sum(subnet.free for subnet in subnets)
    summary = f"{counted(needed, 'port')} must get an address here, and there is room for {free}"
    fix = "use a larger `cidr`, or wider allocation pools"
    if needed > free:
        yield fault(place, summary, fix, rule="too-few-addresses")
    elif needed + (overhead := sum(subnet.overhead for subnet in subnets)) > free:
        summary += f", but DHCP and load balancers may take {overhead} of those"
        yield fault(place, summary, fix, rule="subnet-full")


def _races(apply: Apply, subnet: _Subnet) -> Iterator[Finding]:
    """Neutron picks at random from the pools, so it may give away an address that is asked for later."""
    exposed = bit_for_each(
        user.address
        for address, user in subnet.fixed
        if user.address not in apply.existing
        and address != subnet.gateway
        and limits.in_pools(address, subnet.cidr, subnet.pools)
    )
    automatic = dict.fromkeys(user.address for user in subnet.automatic)
    rivals = [user for user in automatic if user not in apply.existing and user not in exposed]
    if not rivals:
        return
    awaited = apply.workload.order.before(exposed)
    awaited_by_all = reduce(and_, (awaited[rival] for rival in rivals))
    for place, bit in exposed.items():
        if not awaited_by_all & bit:
            summary = f"Neutron may give its fixed address to another port of {subnet.source.address} first"
            fix = "keep fixed addresses outside the subnet's allocation pools,"
            fix += " or make the other ports depend on it"
            yield new_finding("address-race", summary, fix, place, [f"other ports: {listed(rivals)}"])
