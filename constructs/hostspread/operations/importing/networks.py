"""Networks, subnets and routers, and the floating IPs that depend on them."""

from collections import defaultdict
from ipaddress import ip_address, ip_network

from hostspread.cloud.holdings import Json
from hostspread.model import limits
from hostspread.operations.importing.draft import Draft, set_in
from hostspread.projects.source import Code
from hostspread.terraform.resource_types import FLOATING_IP, NETWORK, ROUTER, ROUTER_INTERFACE, SUBNET


class Networks:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._cloud = draft, draft.cloud
        self._users: dict[str, set[str]] = defaultdict(set)
        """By the id of a network, subnet or router, the servers behind it."""
        self._interfaces: dict[str, Json] = {}
        """By subnet, the router's port that is its gateway."""
        for port in self._cloud.ports.values():
            for fixed in port["fixed_ips"]:
                subnet = self._cloud.subnets.get(fixed["subnet_id"], {})
                if port["device_id"] in self._cloud.servers:
                    self._users[port["network_id"]].add(port["device_id"])
                    self._users[fixed["subnet_id"]].add(port["device_id"])
                elif _is_interface(port) and fixed["ip_address"] == subnet.get("gateway_ip"):
                    self._interfaces[fixed["subnet_id"]] = port
        for subnet_id, port in self._interfaces.items():
            self._users[port["device_id"]] |= self._users[subnet_id]

    def write(self) -> None:
        for router in filter(self._is_taken, self._cloud.routers.values()):
            self._router(router)
        networks = [each for each in self._cloud.networks.values() if self._is_taken(each)]
        for network in (each for each in networks if not each.get("router:external")):
            self._network(network)
        for subnet in filter(self._is_taken, self._cloud.subnets.values()):
            if not self._cloud.networks.get(subnet["network_id"], {}).get("router:external"):
                self._subnet(subnet)

    def link(self, port: Json) -> object:
        """A port's `subnet` argument. One with several addresses takes the network, and so keeps them all."""
        if len(port["fixed_ips"]) == 1:
            return self.subnet(port["fixed_ips"][0]["subnet_id"])
        network = self._network_of(port)
        if port["network_id"] in self._draft.variables:
            return network
        return self._draft.call("Network.existing", Code("stack"), network)

    def subnet(self, id: str) -> str:
        return self._draft.refer("subnet", self._cloud.subnets, id)

    def needs_address(self, port: Json) -> bool:
        """Whether Neutron would never choose its address by itself."""
        if len(port["fixed_ips"]) != 1:
            return False
        (fixed,) = port["fixed_ips"]
        pools = self._cloud.subnets.get(fixed["subnet_id"], {}).get("allocation_pools") or []
        address = ip_address(fixed["ip_address"])
        inside = any(
            int(ip_address(each["start"])) <= int(address) <= int(ip_address(each["end"])) for each in pools
        )
        return bool(pools) and not inside

    def floating_ip(self, port: Json, label: str) -> bool | str:
        """Adopt the port's floating IP, and give the argument that asks for it."""
        found = self._cloud.floating_ips_of[port["id"]]
        if not found:
            return False
        floating, subnet_id = found[0], port["fixed_ips"][0]["subnet_id"]
        declared = len(port["fixed_ips"]) == 1 and subnet_id in self._draft.variables
        router = self._cloud.routers.get(self._interfaces.get(subnet_id, {}).get("device_id", ""))
        if declared and not (router and _gateway(router)):
            return False
        ignore = set_in(floating, ("description",))
        self._draft.adopt(
            FLOATING_IP,
            label,
            floating["id"],
            ignore=ignore,
            while_port=port["id"] if port["id"] in self._cloud.ports else None,
        )
        if declared and router and router["id"] in self._draft.variables:
            return True
        return self._draft.external_network(floating["floating_network_id"])

    def _network_of(self, record: Json) -> str:
        return self._draft.refer("network", self._cloud.networks, record["network_id"])

    def _is_taken(self, record: Json) -> bool:
        return self._cloud.is_own(record) and self._draft.selection.takes(record, self._users[record["id"]])

    def _router(self, router: Json) -> None:
        draft, outside = self._draft, _gateway(router)
        id = draft.new_id(router["name"], "router")
        external = outside and draft.external_network(outside)
        variable = draft.declare(
            "Router", id, router["id"], external_network=external, name=draft.name(id, router["name"])
        )
        ignore = draft.keep(variable, router, {"description": "", "admin_state_up": True})
        draft.adopt(ROUTER, id, router["id"], ignore=ignore)

    def _network(self, network: Json) -> None:
        draft, id = self._draft, self._draft.new_id(network["name"], "network")
        variable = draft.declare("Network", id, network["id"], name=draft.name(id, network["name"]))
        usual = {"description": "", "admin_state_up": True, "port_security_enabled": True, "dns_domain": ""}
        draft.adopt(NETWORK, id, network["id"], ignore=draft.keep(variable, network, usual))

    def _subnet(self, subnet: Json) -> None:
        draft, cidr, gateway = self._draft, ip_network(subnet["cidr"]), subnet["gateway_ip"]
        usual_gateway = gateway == str(limits.default_gateway(cidr))
        odd = gateway and not usual_gateway and limits.host_address_refusal("", ip_address(gateway), cidr)
        if odd or limits.dhcp_refusal(cidr):
            draft.leave("subnet", subnet, "it is too small, or its gateway lies outside it")
            return
        name = subnet["name"] or self._cloud.networks.get(subnet["network_id"], {}).get("name", "")
        id, interface = draft.new_id(name, "subnet"), self._interfaces.get(subnet["id"])
        pools = [(each["start"], each["end"]) for each in subnet["allocation_pools"]]
        first, last = limits.host_range(cidr)
        whole = [(str(first + (usual_gateway and cidr.version == 4) if gateway else first), str(last))]
        mode = subnet.get("ipv6_address_mode")
        variable = draft.declare(
            "Subnet",
            id,
            subnet["id"],
            network=self._network_of(subnet),
            cidr=str(cidr),
            router=interface and draft.refer("router", self._cloud.routers, interface["device_id"]),
            gateway=None if usual_gateway else gateway or False,
            dns_nameservers=subnet["dns_nameservers"] or None,
            allocation_pools=None if pools in (whole, []) else pools,
            ipv6_mode=mode if mode == subnet.get("ipv6_ra_mode") else None,
            name=draft.name(id, subnet["name"]),
        )
        usual: Json = {
            "description": "",
            "enable_dhcp": True,
            "service_types": [],
            "dns_publish_fixed_ip": False,
        }
        ignore = draft.keep(variable, subnet, usual) + set_in(subnet, ("subnetpool_id", "segment_id"))
        draft.adopt(SUBNET, id, subnet["id"], ignore=ignore)
        if interface:
            draft.adopt(ROUTER_INTERFACE, id, interface["id"], while_port=interface["id"])


def _is_interface(port: Json) -> bool:
    """Neutron gives a port one address from each IPv6 subnet, which Terraform cannot import apart."""
    return (
        "router" in port["device_owner"]
        and "interface" in port["device_owner"]
        and len(port["fixed_ips"]) == 1
    )


def _gateway(router: Json) -> str | None:
    return (router.get("external_gateway_info") or {}).get("network_id")
