"""Neutron's ports and trunks."""

from hostspread.formats.heat.language.computed import Deferred, deferred, hcl
from hostspread.formats.heat.language.values import Value, json_text
from hostspread.formats.heat.plan import PORT, Planned
from hostspread.formats.heat.properties import Properties, text
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.free_form import value_specs

_VNIC_TYPES = ("normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic")


def port(heat: HeatResource) -> Outcome:
    heat.no_effect("replacement_policy", "Terraform replaces a port only when it must", "AUTO")
    groups = heat.texts("security_groups")
    made = make_port(
        heat,
        "",
        heat,
        name=heat.name(),
        network_id=heat.plan.id_of("network", heat.required("network", "network_id")),
        fixed_ip=[
            fixed_ip(heat, one.text("subnet", "subnet_id"), one.text("ip_address"))
            for one in heat.blocks("fixed_ips")
        ],
        security_group_ids=group_ids(heat, groups),
        no_security_groups=_is_empty(groups) if "security_groups" in heat.values else None,
        device_id=heat.text("device_id"),
        device_owner=heat.text("device_owner"),
        dns_name=heat.text("dns_name"),
        tags=heat.texts("tags"),
    )
    return heat.outcome(made.id, attributes.port(heat, made))


def _is_empty(groups: Value) -> Value:
    if isinstance(groups, Deferred):
        return deferred(f"length({hcl(groups)}) == 0", like=False)
    return None if groups else True


def fixed_ip(heat: HeatResource, subnet: str | None, address: str | None) -> dict[str, Value]:
    entry = {"subnet_id": heat.id_of("subnet", subnet), "ip_address": address}
    return {key: value for key, value in entry.items() if value}


def group_ids(heat: HeatResource, groups: Value) -> Value:
    """A list that is computed as a whole cannot be looked up, so it must hold ids."""
    if isinstance(groups, Deferred):
        return groups
    return [heat.plan.id_of("security group", group) for group in groups or () if group]


def make_port(heat: HeatResource, part: str, extra: Properties, **arguments: Value) -> Planned:
    """`extra` has the properties that a server's own ports take too."""
    specs = dict(extra.mapping("value_specs"))
    vnic_type = extra.choice("binding:vnic_type", _VNIC_TYPES, "")
    binding = {
        "vnic_type": vnic_type or specs.pop("binding:vnic_type", None),
        "host_id": specs.pop("binding:host_id", None),
        "profile": json_text(specs.pop("binding:profile")) if "binding:profile" in specs else None,
    }
    if (uplink := extra.flag("propagate_uplink_status")) is not None:
        specs["propagate_uplink_status"] = text(uplink)
    extra.values = {**extra.values, "value_specs": specs}
    no_address = extra.flag("no_fixed_ips")
    given = {
        **arguments,
        "fixed_ip": [] if no_address is True else list(filter(None, arguments["fixed_ip"])),
        "no_fixed_ip": no_address or None,
        "admin_state_up": extra.flag("admin_state_up"),
        "mac_address": extra.text("mac_address"),
        "port_security_enabled": extra.flag("port_security_enabled"),
        "qos_policy_id": heat.found_id("networking_qos_policy_v2", f"{part}qos", extra.text("qos_policy")),
        "allowed_address_pairs": [
            {"ip_address": pair.required("ip_address"), "mac_address": pair.text("mac_address")}
            for pair in extra.blocks("allowed_address_pairs")
        ],
        "binding": {key: text(value) for key, value in binding.items() if value},
    }
    made = heat.make(PORT, part, **given | value_specs(extra, port_security_enabled=Properties.flag))
    made.needs.append(("subnets", arguments["network_id"]))
    return made


def trunk(heat: HeatResource) -> Outcome:
    made = heat.make(
        "networking_trunk_v2",
        name=heat.name(),
        description=heat.text("description"),
        admin_state_up=heat.flag("admin_state_up", True),
        port_id=heat.id_of("port", heat.required("port")),
        sub_port=[
            {
                "port_id": heat.plan.id_of("port", one.required("port")),
                "segmentation_type": one.choice("segmentation_type", ["vlan"]),
                "segmentation_id": one.integer("segmentation_id", 1, 4094, required=True) or 1,
            }
            for one in heat.blocks("sub_ports")
        ],
    )
    return heat.outcome(made.id, attributes.texts(made, "port_id"), name=made.text("name"))
