"""Networks, subnets and routers, and the floating IPs that depend on them."""

from collections import defaultdict
from ipaddress import ip_address, ip_network

from hostspread.cloud.neutron import LiveNetwork, Port
from hostspread.cloud.records import Record
from hostspread.cloud.resource_records import (
    Router,
    Subnet,
)
from hostspread.model import limits
from hostspread.operations.importing.draft import Draft, set_in
from hostspread.projects.source import Code
from hostspread.terraform.resource_types import FLOATING_IP, NETWORK, ROUTER, ROUTER_INTERFACE, SUBNET


class Networks:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._cloud = draft, draft.cloud
        self._users: dict[str, set[str]] = defaultdict(set)
        """By the id of a network, subnet or router, the servers behind it."""
        self._interfaces: dict[str, Port] = {}
        """By subnet, the router's port that is its gateway."""
        for port in self._cloud.ports.values():
            for fixed in port.fixed_ips:
                subnet = self._cloud.subnets.get(fixed.subnet_id)
                if port.server_id in self._cloud.servers:
                    self._users[port.network_id].add(port.server_id)
                    self._users[fixed.subnet_id].add(port.server_id)
                elif _is_interface(port) and subnet and fixed.ip_address == subnet.gateway_ip:
                    self._interfaces[fixed.subnet_id] = port
        self._floating_ips = {
            each.port_id: each for each in self._cloud.floating_ips.values() if each.port_id
        }
        """By port. Of several, the others are left alone."""
        for subnet_id, port in self._interfaces.items():
            self._users[port.server_id] |= self._users[subnet_id]

    def write(self) -> None:
        for router in filter(self._is_taken, self._cloud.routers.values()):
            self._router(router)
        external = {each.id for each in self._cloud.networks.values() if each.external}
        for network in filter(self._is_taken, self._cloud.networks.values()):
            if network.id not in external:
                self._network(network)
        for subnet in filter(self._is_taken, self._cloud.subnets.values()):
            if subnet.network_id not in external:
                self._subnet(subnet)

    def link(self, port: Port) -> object:
        """A port's `subnet` argument. One with several addresses takes the network, and so keeps them all."""
        if len(port.fixed_ips) == 1:
            return self.subnet(port.fixed_ips[0].subnet_id)
        network = self._network_of(port)
        if port.network_id in self._draft.variables:
            return network
        return self._draft.call("Network.existing", Code("stack"), network)

    def subnet(self, id: str) -> str:
        return self._draft.refer("subnet", self._cloud.subnets, id)

    def needs_address(self, port: Port) -> bool:
        """Whether Neutron would never choose its address by itself."""
        fixed, *others = port.fixed_ips
        if others or not (subnet := self._cloud.subnets.get(fixed.subnet_id)):
            return False
        pools = [(ip_address(each.start), ip_address(each.end)) for each in subnet.allocation_pools]
        return bool(pools) and not limits.in_pools(
            ip_address(fixed.ip_address), ip_network(subnet.cidr), pools
        )

    def floating_ip(self, port: Port, label: str) -> bool | str:
        """Adopt the port's floating IP, and give the argument that asks for it."""
        if not (floating := self._floating_ips.get(port.id)):
            return False
        subnet_id = port.fixed_ips[0].subnet_id
        declared = len(port.fixed_ips) == 1 and subnet_id in self._draft.variables
        interface = self._interfaces.get(subnet_id)
        router = self._cloud.routers.get(interface.server_id) if interface else None
        if declared and not (router and router.external_network_id):
            return False
        ignore, port_id = set_in(floating, "description"), port.id if port.id in self._cloud.ports else None
        self._draft.adopt(FLOATING_IP, label, floating.id, ignore=ignore, while_port=port_id)
        if declared and router and router.id in self._draft.variables:
            return True
        return self._draft.external_network(floating.floating_network_id)

    def _network_of(self, record: Port | Subnet) -> str:
        return self._draft.refer("network", self._cloud.networks, record.network_id)

    def _is_taken(self, record: Record) -> bool:
        return self._cloud.is_own(record) and self._draft.selection.takes(record, self._users[record.id])

    def _router(self, router: Router) -> None:
        draft, outside = self._draft, router.external_network_id
        id = draft.new_id(router.name, "router")
        external = outside and draft.external_network(outside)
        variable = draft.declare(
            "Router", id, router.id, external_network=external, name=draft.name(id, router.name)
        )
        ignore = draft.keep(variable, router, "description", "admin_state_up")
        draft.adopt(ROUTER, id, router.id, ignore=ignore)

    def _network(self, network: LiveNetwork) -> None:
        draft, id = self._draft, self._draft.new_id(network.name, "network")
        variable = draft.declare("Network", id, network.id, name=draft.name(id, network.name))
        ignore = draft.keep(variable, network, "description", "admin_state_up", "secured", "dns_domain")
        draft.adopt(NETWORK, id, network.id, ignore=ignore)

    def _subnet(self, subnet: Subnet) -> None:
        draft, cidr, gateway = self._draft, ip_network(subnet.cidr), subnet.gateway_ip
        usual_gateway = gateway == str(limits.default_gateway(cidr))
        odd = gateway and not usual_gateway and limits.host_address_refusal("", ip_address(gateway), cidr)
        if odd or limits.dhcp_refusal(cidr):
            draft.leave("subnet", subnet, "it is too small, or its gateway lies outside it")
            return
        name = subnet.name or self._cloud.networks.name_of(subnet.network_id)
        id, interface = draft.new_id(name, "subnet"), self._interfaces.get(subnet.id)
        pools = [(each.start, each.end) for each in subnet.allocation_pools]
        first, last = limits.host_range(cidr)
        if usual_gateway and cidr.version == 4:
            first += 1
        mode = subnet.ipv6_address_mode
        variable = draft.declare(
            "Subnet",
            id,
            subnet.id,
            network=self._network_of(subnet),
            cidr=str(cidr),
            router=interface and draft.refer("router", self._cloud.routers, interface.server_id),
            gateway=None if usual_gateway else gateway or False,
            dns_nameservers=list(subnet.dns_nameservers) or None,
            allocation_pools=None if pools in ([(str(first), str(last))], []) else pools,
            ipv6_mode=mode if mode == subnet.ipv6_ra_mode else None,
            name=draft.name(id, subnet.name),
        )
        fields = "description", "enable_dhcp", "service_types", "dns_publish_fixed_ip"
        ignore = draft.keep(variable, subnet, *fields) + set_in(subnet, "subnetpool_id", "segment_id")
        draft.adopt(SUBNET, id, subnet.id, ignore=ignore)
        if interface:
            draft.adopt(ROUTER_INTERFACE, id, interface.id, while_port=interface.id)


def _is_interface(port: Port) -> bool:
    """Neutron gives a port one address from each IPv6 subnet, which Terraform cannot import apart."""
    return "router" in port.owner and "interface" in port.owner and len(port.fixed_ips) == 1
