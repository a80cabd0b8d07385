"""Floating IPs, in Neutron's types and in Nova's older ones."""

from ipaddress import ip_address

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.plan import NETWORK, PORT, SERVER, Planned
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.free_form import value_specs

_FLOATING_IP, _ASSOCIATION = "networking_floatingip_v2", "networking_floatingip_associate_v2"


def floating_ip(heat: HeatResource) -> Outcome:
    network = heat.required("floating_network", "floating_network_id")
    port_id = heat.id_of("port", heat.text("port_id"))
    made = heat.make(
        _FLOATING_IP,
        pool=heat.plan.name_of("network", network),
        subnet_id=heat.id_of("subnet", heat.text("floating_subnet")),
        address=heat.text("floating_ip_address"),
        port_id=port_id,
        fixed_ip=heat.text("fixed_ip_address"),
        dns_name=heat.text("dns_name"),
        dns_domain=heat.text("dns_domain"),
        **value_specs(heat),
    )
    if own := heat.plan.made(NETWORK, network):
        made.needs.append(("subnets", own.id))
    if port_id:
        _bind(heat, made, made.text("address"), port_id)

    def bound(key: str) -> str:
        """An association changes the floating IP behind its resource's back."""
        return str((made.related["associations"] or [made])[0].text(key))

    fields = {
        "floating_ip_address": made.text("address"),
        "floating_network_id": lambda: heat.plan.id_of("network", network),
        "fixed_ip_address": lambda: bound("fixed_ip"),
        "port_id": lambda: bound("port_id"),
        "tenant_id": made.text("tenant_id"),
    }
    return heat.outcome(made.id, fields)


def nova_floating_ip(heat: HeatResource) -> Outcome:
    pool = heat.text("pool") or heat.data_source(NETWORK, external=True).id
    made = heat.make(_FLOATING_IP, pool=heat.plan.name_of("network", pool))
    fields = {"ip": made.text("address"), "pool": lambda: heat.plan.id_of("network", pool)}
    return heat.outcome(made.id, fields)


def association(heat: HeatResource) -> Outcome:
    port_id, floating_id = heat.plan.id_of("port", heat.required("port_id")), heat.required("floatingip_id")
    return Outcome(associate(heat, "", floating_id, port_id, heat.text("fixed_ip_address")).id)


def nova_association(heat: HeatResource) -> Outcome:
    """The address goes on the server's first port."""
    server_id = heat.required("server_id")
    server = heat.plan.made(SERVER, server_id)
    first = server.related["nics"][0] if server and server.related["nics"] else None
    if first and first.port_id:
        port_id = first.port_id
    else:
        mac = computed.text(server.code("network[0].mac")) if server and first else None
        port_id = heat.data_source(PORT, device_id=server.id if server else server_id, mac_address=mac).id
    made = associate(heat, "", heat.required("floating_ip"), port_id, None)
    if first and not first.port_id:
        first.floating.append(made.arguments["floating_ip"])
    return Outcome(made.id)


def associate(heat: HeatResource, part: str, given: str, port_id: str, fixed_ip: str | None) -> Planned:
    own = heat.plan.made(_FLOATING_IP, given)
    address = own.text("address") if own else existing_address(heat, part, given, port_id)
    made = heat.make(_ASSOCIATION, part, floating_ip=address, port_id=port_id, fixed_ip=fixed_ip)
    if own:
        own.related["associations"].append(made)
    _bind(heat, made, address, port_id)
    return made


def existing_address(heat: HeatResource, part: str, given: str, port_id: str = "") -> str:
    """The provider binds a floating IP by its address, and cannot look one up by its id."""
    try:
        return str(ip_address(given))
    except ValueError:
        if computed.is_computed(given) and not computed.is_id(given):
            return given
    fix = "give the floating IP's address in place of its id"
    summary = "Terraform cannot find a floating IP by id, "
    summary += "so this works only while it is the project's only one"
    heat.problems.warn(heat.node, summary, fix, rule="floating-ip-by-id")
    found = heat.data_source(_FLOATING_IP, part)
    if port := heat.plan.made(PORT, port_id):
        found.depends_on = [port]
    found.check = f"self.id == {computed.hcl(given)}", f"This is another floating IP: {fix}."
    # The schema does not mark the address as computed, so it is null under a mocked provider, and until a
    # look-up that was put off is done. Testing the id, which is unknown until then, makes Terraform wait.
    address = f"coalesce({found.code('address')}, {computed.hcl(given)})"
    return computed.text(f'({found.code("id")} == "" ? null : {address})')


def _bind(heat: HeatResource, binding: Planned, address: str, port_id: str) -> None:
    port = heat.plan.made(PORT, port_id)
    if port:
        port.related["floating"].append(address)
    subnets = attributes.subnets_of(heat, port) if port else []
    binding.needs += [("route", subnet_id) for subnet_id in subnets] or [("route", None)]
