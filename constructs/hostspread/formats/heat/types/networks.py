"""Neutron's networks, subnets and routers."""

from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import Planned
from hostspread.formats.heat.properties import Properties, text
from hostspread.formats.heat.request import Outcome, Request
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.neutron import NO_ARGUMENT, found_id, value_specs

_IPV6_MODES = ("dhcpv6-stateful", "dhcpv6-stateless", "slaac")
_NETWORK_TYPES = ("local", "vlan", "vxlan", "gre", "geneve", "flat")


def network(heat: Request) -> Outcome:
    p = heat.properties
    p.unsupported("dhcp_agent_ids", NO_ARGUMENT)
    return _network(
        heat,
        shared=p.flag("shared"),
        qos_policy_id=found_id(heat, "networking_qos_policy_v2", "qos", p.text("qos_policy")),
        **value_specs(p, mtu="integer", port_security_enabled="flag", availability_zone_hints="texts"),
    )


def provider_network(heat: Request) -> Outcome:
    p = heat.properties
    segment = {
        "network_type": p.choice("network_type", _NETWORK_TYPES),
        "physical_network": p.text("physical_network"),
        "segmentation_id": p.integer("segmentation_id"),
    }
    return _network(
        heat, shared=p.flag("shared", True), external=p.flag("router_external"), segments=[segment]
    )


def _network(heat: Request, **arguments: Value) -> Outcome:
    p = heat.properties
    common = {
        **_common(heat),
        "admin_state_up": p.flag("admin_state_up"),
        "port_security_enabled": p.flag("port_security_enabled"),
        "dns_domain": p.text("dns_domain"),
        "availability_zone_hints": p.texts("availability_zone_hints"),
    }
    made = heat.make("networking_network_v2", **common | arguments)
    return heat.outcome(made.id, attributes.network(heat, made))


def _common(heat: Request) -> dict[str, Value]:
    return {
        "name": heat.name(),
        "tenant_id": heat.properties.text("tenant_id"),
        "tags": heat.properties.texts("tags"),
    }


def subnet(heat: Request) -> Outcome:
    p = heat.properties
    p.unsupported("segment", NO_ARGUMENT)
    network_id = heat.plan.id_of("network", p.required("network", "network_id"))
    gateway, pool = p.text("gateway_ip"), p.text("subnetpool")
    made = heat.make(
        "networking_subnet_v2",
        **_common(heat),
        network_id=network_id,
        cidr=p.text("cidr") if pool else p.required("cidr"),
        subnetpool_id=found_id(heat, "networking_subnetpool_v2", "pool", pool),
        prefix_length=p.integer("prefixlen", 0, 128),
        ip_version=p.integer("ip_version", 4, 6) or 4,
        gateway_ip=None if gateway == "auto" else gateway,
        no_gateway=True if gateway is None and "gateway_ip" in p.values else None,
        enable_dhcp=p.flag("enable_dhcp", True),
        dns_nameservers=p.texts("dns_nameservers"),
        allocation_pool=[
            {key: one.required(key) for key in ("start", "end")} for one in p.blocks("allocation_pools")
        ],
        ipv6_ra_mode=p.choice("ipv6_ra_mode", _IPV6_MODES, "") or None,
        ipv6_address_mode=p.choice("ipv6_address_mode", _IPV6_MODES, "") or None,
        **value_specs(p),
    )
    made.provides = "subnets", network_id
    if own := heat.plan.made("networking_network_v2", network_id):
        own.related["subnets"].append(made)
    for route in p.blocks("host_routes"):
        to, via = route.required("destination"), route.required("nexthop")
        if part := heat.part_for(to, via):
            made.related["routes"].append({"destination": to, "nexthop": via})
            heat.make(
                "networking_subnet_route_v2", part, subnet_id=made.id, destination_cidr=to, next_hop=via
            )
    return heat.outcome(made.id, attributes.subnet(heat, made))


def subnet_pool(heat: Request) -> Outcome:
    p = heat.properties
    made = heat.make(
        "networking_subnetpool_v2",
        name=heat.name(),
        project_id=p.text("tenant_id"),
        tags=p.texts("tags"),
        prefixes=p.texts("prefixes", required=True),
        address_scope_id=found_id(heat, "networking_addressscope_v2", "scope", p.text("address_scope")),
        default_quota=p.integer("default_quota"),
        **{key: p.integer(key, 0, 128) for key in ("default_prefixlen", "min_prefixlen", "max_prefixlen")},
        is_default=p.flag("is_default"),
        shared=p.flag("shared"),
    )
    return heat.outcome(made.id, {}, name=made.text("name"), prefixes=made.arguments.get("prefixes"))


def router(heat: Request) -> Outcome:
    p = heat.properties
    p.unsupported("l3_agent_ids", NO_ARGUMENT)
    p.unsupported("l3_agent_id", NO_ARGUMENT)
    extra, gateway = value_specs(p, availability_zone_hints="texts"), p.block("external_gateway_info")
    if (is_ha := p.flag("ha")) is not None:
        extra["value_specs"]["ha"] = text(is_ha)
    extra.setdefault("availability_zone_hints", p.texts("availability_zone_hints"))
    made = heat.make(
        "networking_router_v2",
        **_common(heat),
        admin_state_up=p.flag("admin_state_up", True),
        distributed=p.flag("distributed"),
        **(_gateway(heat, gateway) if gateway and gateway.values else {}),
        **extra,
    )
    if "external_network_id" in made.arguments:
        made.needs.append(("subnets", made.arguments["external_network_id"]))
    return heat.outcome(made.id, attributes.router(heat, made))


def _gateway(heat: Request, gateway: Properties) -> dict[str, Value]:
    return {
        "external_network_id": heat.id_of("network", gateway.required("network")),
        "enable_snat": gateway.flag("enable_snat"),
        "external_fixed_ip": [
            {"ip_address": one.text("ip_address"), "subnet_id": heat.id_of("subnet", one.text("subnet"))}
            for one in gateway.blocks("external_fixed_ips")
        ],
    }


def router_gateway(heat: Request) -> Outcome:
    """The provider has the gateway only as an argument of its router."""
    p = heat.properties
    router_id, network_id = (
        p.required("router_id"),
        heat.plan.id_of("network", p.required("network", "network_id")),
    )
    if own := heat.plan.made("networking_router_v2", router_id):
        own.arguments["external_network_id"] = network_id
        own.needs.append(("subnets", network_id))
    elif router_id:
        summary = "Terraform can set the gateway only of a router that it makes"
        fix = "set it with `openstack router set --external-gateway`, and remove this resource"
        p.error("router_id", summary, fix, "unsupported-property")
    return Outcome(f"{router_id}:{network_id}")


def router_interface(heat: Request) -> Outcome:
    p = heat.properties
    subnet_id = heat.id_of("subnet", p.text("subnet", "subnet_id"))
    port_id = heat.id_of("port", p.text("port", "port_id"))
    if bool(subnet_id) == bool(port_id):
        p.error("subnet", "an interface takes either a subnet or a port", "give one of the two")
    router_id = heat.plan.id_of("router", p.required("router", "router_id"))
    made = heat.make(
        "networking_router_interface_v2", router_id=router_id, subnet_id=subnet_id, port_id=port_id
    )
    port = heat.plan.made("networking_port_v2", port_id or "")
    made.provides = "route", next(iter(attributes.subnets_of(heat, port)), None) if port else subnet_id
    return Outcome(f"{router_id}:subnet_id={subnet_id}" if subnet_id else f"{router_id}:port_id={port_id}")


def extra_route(heat: Request) -> Outcome:
    p = heat.properties
    router_id = heat.plan.id_of("router", p.required("router_id"))
    return Outcome(_route(heat, "", router_id, p.required("destination"), p.required("nexthop")).id)


def extra_route_set(heat: Request) -> Outcome:
    router_id = heat.plan.id_of("router", heat.properties.required("router"))
    for route in heat.properties.blocks("routes"):
        to, via = route.required("destination"), route.required("nexthop")
        if part := heat.part_for(to, via):
            _route(heat, part, router_id, to, via)
    return Outcome(heat.stand_in_id)


def _route(heat: Request, part: str, router_id: str, to: str, via: str) -> Planned:
    made = heat.make(
        "networking_router_route_v2", part, router_id=router_id, destination_cidr=to, next_hop=via
    )
    made.needs.append(("route", None))
    return made
