"""Heat's attributes of Neutron's objects, from a resource or a data source alike."""

from functools import partial

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value, View, as_index
from hostspread.formats.heat.plan import NETWORK, Kind, Planned, Source
from hostspread.formats.heat.resource import Attributes, HeatResource


def of(kind: Kind, heat: HeatResource, source: Source) -> Attributes:
    if kind == "port":
        return port(heat, source)
    readers = {"network": network, "subnet": subnet, "router": router}
    return readers[kind](source) if kind in readers else texts(source, "name")


def texts(source: Source, *names: str) -> dict[str, Value]:
    return {name: source.text(name) for name in names}


def _is_own(source: Source) -> bool:
    return isinstance(source, Planned) and not source.data


def _common(source: Source) -> dict[str, Value]:
    # A network's data source gives its state as text, which under a mocked provider is any text.
    is_up = computed.deferred(f'(tostring({source.code("admin_state_up")}) == "true")', like=False)
    return {**texts(source, "name", "tenant_id"), "admin_state_up": is_up}


def network(source: Source) -> Attributes:
    fields = {**_common(source), "mtu": source.value("mtu", 0)}
    if not _is_own(source):
        return {**fields, "subnets": source.value("subnets", [""])}
    return {
        **fields,
        "subnets": lambda: [one.id for one in source.related["subnets"]],
        "port_security_enabled": source.value("port_security_enabled", False),
    }


def subnet(source: Source) -> Attributes:
    pools = "allocation_pool" if _is_own(source) else "allocation_pools"
    if _is_own(source):
        name_servers, routes = source.arguments.get("dns_nameservers", []), source.related["routes"]
    else:
        name_servers = _listed(source, "dns_nameservers", "")
        route = "{destination = one.destination_cidr, nexthop = one.next_hop}"
        each_route = f"[for one in {source.code('host_routes')} : {route}]"
        routes = computed.deferred(each_route, [{"destination": "", "nexthop": ""}])
    return {
        **texts(source, "name", "tenant_id", "network_id", "cidr"),
        "gateway_ip": None if source.arguments.get("no_gateway") else source.text("gateway_ip"),
        "ip_version": source.value("ip_version", 0),
        "enable_dhcp": source.value("enable_dhcp", False),
        "dns_nameservers": name_servers,
        "allocation_pools": _listed(source, pools, {"start": "", "end": ""}),
        "host_routes": routes,
    }


def _listed(source: Source, attribute: str, like: Value) -> Value:
    """A set has no index until it is made a list."""
    return source.arguments.get(attribute) or computed.deferred(f"tolist({source.code(attribute)})", [like])


def router(source: Source) -> Attributes:
    def gateway() -> Value:
        if _is_own(source) and "external_network_id" not in source.arguments:
            return None
        like = {"ip_address": "", "subnet_id": ""}
        return {
            "network_id": source.text("external_network_id"),
            "enable_snat": source.value("enable_snat", False),
            "external_fixed_ips": computed.deferred(source.code("external_fixed_ip"), [like]),
        }

    return {**_common(source), "external_gateway_info": gateway}


def port(heat: HeatResource, source: Source) -> Attributes:
    def subnet_at(index: int) -> Value:
        if not (id := _subnet_of(heat, source, address(source, index))):
            return None
        found = heat.plan.source("subnet", id)
        return heat.part_of("a port's subnet", {"id": found.id, **subnet(found)})

    def own_network() -> Value:
        found = heat.plan.source("network", source.text("network_id"))
        return heat.part_of("a port's network", {"id": found.id, **network(found)})

    def fixed_ip(ip: str) -> Value:
        return {"subnet_id": partial(_subnet_of, heat, source, ip), "ip_address": ip}

    def each_fixed_ip() -> Value:
        ip = computed.text("ip")
        item = {"subnet_id": _subnet_of(heat, source, ip), "ip_address": ip}
        return computed.deferred(f"[for ip in {source.code('all_fixed_ips')} : {computed.hcl(item)}]", [item])

    def fixed_ip_at(key: Value) -> Value:
        if as_index(key) == 0:
            return fixed_ip(address(source, 0))
        return computed.select(each_fixed_ip(), [key], None)

    declared = range(len(source.arguments.get("fixed_ip", ())))
    counted = declared or source.arguments.get("no_fixed_ip")
    fixed_ips = [fixed_ip(address(source, index)) for index in declared]
    pairs = [{"ip_address": "", "mac_address": ""}]
    fields = {
        **_common(source),
        **texts(source, "network_id", "mac_address", "device_id", "device_owner"),
        "fixed_ips": fixed_ips if counted else View(each_fixed_ip, fixed_ip_at),
        "subnets": [partial(subnet_at, index) for index in (declared if counted else [0])],
        "network": own_network,
        "security_groups": _listed(source, "all_security_group_ids", ""),
        "allowed_address_pairs": computed.deferred(f"tolist({source.code('allowed_address_pairs')})", pairs),
        "dns_assignment": source.value("dns_assignment", [{"fqdn": "", "hostname": "", "ip_address": ""}]),
    }
    if _is_own(source):
        fields["port_security_enabled"] = source.value("port_security_enabled", False)
    return fields


def address(port: Source, index: int) -> str:
    """Neutron sorts a port's addresses, so only a lone one is sure to be where it was declared."""
    match port.arguments.get("fixed_ip"):
        case [{"ip_address": str(only)}]:
            return only
    return computed.text(port.code(f"all_fixed_ips[{index}]"))


def _subnet_of(heat: HeatResource, port: Source, ip: str) -> str:
    """Terraform knows a port's addresses, but not their subnets."""
    ids = subnets_of(heat, port)
    if len(ids) == 1:
        return ids[0]
    if ids:
        cidrs = computed.hcl({id: heat.plan.source("subnet", id).text("cidr") for id in ids})
        widened = f'format("%s/%s", {computed.hcl(ip)}, split("/", cidr)[1])'
        holds = f"try(cidrhost({widened}, 0) == cidrhost(cidr, 0), false)"
        return computed.text(f"one([for id, cidr in {cidrs} : id if {holds}])")
    summary = "the subnet of this port's address can be told only if its network has just one"
    heat.problems.warn(heat.node, summary, "name the subnet in fixed_ips", rule="partial-attribute")
    found = heat.plan.source("network", port.text("network_id"))
    return "" if _is_own(found) else computed.text(f"try(one({found.code('subnets')}), null)")


def subnets_of(heat: HeatResource, port: Source) -> list[str]:
    """The subnets that a port may be on, as far as the template tells."""
    named = [entry.get("subnet_id") for entry in port.arguments.get("fixed_ip", ())]
    if named and all(named):
        return list(dict.fromkeys(named))
    network = heat.plan.made(NETWORK, port.arguments.get("network_id"))
    return [one.id for one in network.related["subnets"]] if network else []
