"""Neutron's networks, subnets and routers."""

from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import NETWORK, PORT, Planned
from hostspread.formats.heat.properties import Properties, text
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.free_form import value_specs

_SUBNET_ROUTE, _ROUTER_ROUTE = "networking_subnet_route_v2", "networking_router_route_v2"
_IPV6_MODES = ("dhcpv6-stateful", "dhcpv6-stateless", "slaac")
_ZONE_HINTS = {"availability_zone_hints": Properties.texts}
_NETWORK_TYPES = ("local", "vlan", "vxlan", "gre", "geneve", "flat")


def network(heat: HeatResource) -> Outcome:
    heat.unsupported("dhcp_agent_ids")
    return _network(
        heat,
        shared=heat.flag("shared"),
        qos_policy_id=heat.found_id("networking_qos_policy_v2", "qos", heat.text("qos_policy")),
        **value_specs(heat, mtu=Properties.integer, port_security_enabled=Properties.flag, **_ZONE_HINTS),
    )


def provider_network(heat: HeatResource) -> Outcome:
    segment = {
        "network_type": heat.choice("network_type", _NETWORK_TYPES),
        "physical_network": heat.text("physical_network"),
        "segmentation_id": heat.integer("segmentation_id"),
    }
    shared, external = heat.flag("shared", True), heat.flag("router_external")
    return _network(heat, shared=shared, external=external, segments=[segment])


def _network(heat: HeatResource, **arguments: Value) -> Outcome:
    common = {
        **_common(heat),
        "admin_state_up": heat.flag("admin_state_up"),
        "port_security_enabled": heat.flag("port_security_enabled"),
        "dns_domain": heat.text("dns_domain"),
        "availability_zone_hints": heat.texts("availability_zone_hints"),
    }
    made = heat.make(NETWORK, **common | arguments)
    return heat.outcome(made.id, attributes.network(made))


def _common(heat: HeatResource) -> dict[str, Value]:
    return {"name": heat.name(), "tenant_id": heat.text("tenant_id"), "tags": heat.texts("tags")}


def subnet(heat: HeatResource) -> Outcome:
    heat.unsupported("segment")
    network_id = heat.plan.id_of("network", heat.required("network", "network_id"))
    gateway, pool = heat.text("gateway_ip"), heat.text("subnetpool")
    made = heat.make(
        "networking_subnet_v2",
        **_common(heat),
        network_id=network_id,
        cidr=heat.text("cidr") if pool else heat.required("cidr"),
        subnetpool_id=heat.found_id("networking_subnetpool_v2", "pool", pool),
        prefix_length=heat.integer("prefixlen", 0, 128),
        ip_version=heat.integer("ip_version", 4, 6) or 4,
        gateway_ip=None if gateway == "auto" else gateway,
        no_gateway=True if gateway is None and "gateway_ip" in heat.values else None,
        enable_dhcp=heat.flag("enable_dhcp", True),
        dns_nameservers=heat.texts("dns_nameservers"),
        allocation_pool=[
            {key: one.required(key) for key in ("start", "end")} for one in heat.blocks("allocation_pools")
        ],
        ipv6_ra_mode=heat.choice("ipv6_ra_mode", _IPV6_MODES, "") or None,
        ipv6_address_mode=heat.choice("ipv6_address_mode", _IPV6_MODES, "") or None,
        **value_specs(heat),
    )
    made.provides = "subnets", network_id
    if own := heat.plan.made(NETWORK, network_id):
        own.related["subnets"].append(made)
    for route in heat.blocks("host_routes"):
        to, via = route.required("destination"), route.required("nexthop")
        if part := heat.part_for(to, via):
            made.related["routes"].append({"destination": to, "nexthop": via})
            heat.make(_SUBNET_ROUTE, part, subnet_id=made.id, destination_cidr=to, next_hop=via)
    return heat.outcome(made.id, attributes.subnet(made))


def subnet_pool(heat: HeatResource) -> Outcome:
    made = heat.make(
        "networking_subnetpool_v2",
        name=heat.name(),
        project_id=heat.text("tenant_id"),
        tags=heat.texts("tags"),
        prefixes=heat.texts("prefixes", required=True),
        address_scope_id=heat.found_id("networking_addressscope_v2", "scope", heat.text("address_scope")),
        default_quota=heat.integer("default_quota"),
        **{key: heat.integer(key, 0, 128) for key in ("default_prefixlen", "min_prefixlen", "max_prefixlen")},
        is_default=heat.flag("is_default"),
        shared=heat.flag("shared"),
    )
    return heat.outcome(made.id, {}, name=made.text("name"), prefixes=made.arguments.get("prefixes"))


def router(heat: HeatResource) -> Outcome:
    heat.unsupported("l3_agent_ids")
    heat.unsupported("l3_agent_id")
    extra, gateway = value_specs(heat, **_ZONE_HINTS), heat.block("external_gateway_info")
    if (is_ha := heat.flag("ha")) is not None:
        extra["value_specs"]["ha"] = text(is_ha)
    extra.setdefault("availability_zone_hints", heat.texts("availability_zone_hints"))
    made = heat.make(
        "networking_router_v2",
        **_common(heat),
        admin_state_up=heat.flag("admin_state_up", True),
        distributed=heat.flag("distributed"),
        **(_gateway(heat, gateway) if gateway and gateway.values else {}),
        **extra,
    )
    if "external_network_id" in made.arguments:
        made.needs.append(("subnets", made.arguments["external_network_id"]))
    return heat.outcome(made.id, attributes.router(made))


def _gateway(heat: HeatResource, gateway: Properties) -> dict[str, Value]:
    return {
        "external_network_id": heat.id_of("network", gateway.required("network")),
        "enable_snat": gateway.flag("enable_snat"),
        "external_fixed_ip": [
            {"ip_address": one.text("ip_address"), "subnet_id": heat.id_of("subnet", one.text("subnet"))}
            for one in gateway.blocks("external_fixed_ips")
        ],
    }


def router_gateway(heat: HeatResource) -> Outcome:
    """The provider has the gateway only as an argument of its router."""
    router_id = heat.required("router_id")
    network_id = heat.plan.id_of("network", heat.required("network", "network_id"))
    if own := heat.plan.made("networking_router_v2", router_id):
        own.arguments["external_network_id"] = network_id
        own.needs.append(("subnets", network_id))
    elif router_id:
        summary = "Terraform can set the gateway only of a router that it makes"
        fix = "set it with `openstack router set --external-gateway`, and remove this resource"
        heat.error("router_id", summary, fix, "unsupported-property")
    return Outcome(f"{router_id}:{network_id}")


def router_interface(heat: HeatResource) -> Outcome:
    subnet_id = heat.id_of("subnet", heat.text("subnet", "subnet_id"))
    port_id = heat.id_of("port", heat.text("port", "port_id"))
    if bool(subnet_id) == bool(port_id):
        heat.error("subnet", "an interface takes either a subnet or a port", "give one of the two")
    router_id = heat.plan.id_of("router", heat.required("router", "router_id"))
    made = heat.make(
        "networking_router_interface_v2", router_id=router_id, subnet_id=subnet_id, port_id=port_id
    )
    port = heat.plan.made(PORT, port_id)
    made.provides = "route", next(iter(attributes.subnets_of(heat, port)), None) if port else subnet_id
    return Outcome(f"{router_id}:subnet_id={subnet_id}" if subnet_id else f"{router_id}:port_id={port_id}")


def extra_route(heat: HeatResource) -> Outcome:
    router_id = heat.plan.id_of("router", heat.required("router_id"))
    return Outcome(_route(heat, "", router_id, heat.required("destination"), heat.required("nexthop")).id)


def extra_route_set(heat: HeatResource) -> Outcome:
    router_id = heat.plan.id_of("router", heat.required("router"))
    for route in heat.blocks("routes"):
        to, via = route.required("destination"), route.required("nexthop")
        if part := heat.part_for(to, via):
            _route(heat, part, router_id, to, via)
    return Outcome(heat.stand_in_id)


def _route(heat: HeatResource, part: str, router_id: str, to: str, via: str) -> Planned:
    made = heat.make(_ROUTER_ROUTE, part, router_id=router_id, destination_cidr=to, next_hop=via)
    made.needs.append(("route", None))
    return made
