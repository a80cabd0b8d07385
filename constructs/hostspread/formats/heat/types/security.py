"""Neutron's security groups and their rules."""

from ipaddress import ip_network

from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.language.values import Value, shown
from hostspread.formats.heat.plan import RULE
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.model.limits import PROTOCOLS, ethertype_refusal

_PROTOCOLS = dict.fromkeys(["tcp", "udp", "icmp", "icmpv6", "sctp", *PROTOCOLS, *map(str, range(256))])
_LEFT_OUT_OF_ADDRESSES = (None, "0.0.0.0/0", "::/0")
"""Neutron takes these for the same, so it would refuse a rule at a new address while the old one stands."""


def security_group(heat: HeatResource) -> Outcome:
    rules = [(one, _rule(one, "")) for one in heat.blocks("rules")]
    made = heat.make(
        "networking_secgroup_v2",
        name=heat.name(),
        description=heat.text("description") or heat.node.text_at("description"),
        stateful=heat.flag("stateful"),
        delete_default_rules=any(rule["direction"] == "egress" for _, rule in rules) or None,
    )
    for one, rule in rules:
        remote = one.text("remote_group_id")
        if one.choice("remote_mode", ("remote_ip_prefix", "remote_group_id"), "") == "remote_group_id":
            one.no_effect("remote_ip_prefix", "remote_mode is remote_group_id")
            rule["remote_ip_prefix"] = None
            rule["remote_group_id"] = heat.id_of("security group", remote) or made.id
        elif remote:
            reach = "remote_ip_prefix" if rule["remote_ip_prefix"] else "every address"
            summary = "as in Heat, remote_group_id is ignored without its remote_mode, "
            summary += f"so the rule admits {reach}"
            one.warn("remote_group_id", summary, "add `remote_mode: remote_group_id`", "ignored-remote-group")
        content = (value for key, value in rule.items() if key != "description")
        if part := heat.part_for(*(value for value in content if value not in _LEFT_OUT_OF_ADDRESSES)):
            heat.make(RULE, part, security_group_id=made.id, **rule)
    return heat.outcome(made.id, {}, name=made.text("name"), description=made.text("description"))


def security_group_rule(heat: HeatResource) -> Outcome:
    rule, remote = _rule(heat, "tcp"), heat.id_of("security group", heat.text("remote_group"))
    if remote and rule["remote_ip_prefix"]:
        heat.error("remote_group", "a rule takes remote_group or remote_ip_prefix", "keep one of the two")
    rule["description"] = rule["description"] or heat.node.text_at("description")
    group = heat.plan.id_of("security group", heat.required("security_group"))
    return Outcome(heat.make(RULE, security_group_id=group, remote_group_id=remote, **rule).id)


def _rule(p: Properties, default_protocol: str) -> dict[str, Value]:
    if isinstance(protocol := p.values.get("protocol"), str) and not is_computed(protocol):
        p.values = {**p.values, "protocol": protocol.lower()}
    rule = {
        "direction": p.known("direction", p.choice("direction", ("ingress", "egress"), "ingress")),
        "ethertype": p.choice("ethertype", ("IPv4", "IPv6"), "IPv4"),
        "protocol": p.known("protocol", p.choice("protocol", _PROTOCOLS, default_protocol)) or None,
        "port_range_min": p.integer("port_range_min", 0, 65535),
        "port_range_max": p.integer("port_range_max", 0, 65535),
        "remote_ip_prefix": p.text("remote_ip_prefix"),
        "description": p.text("description"),
    }
    if (rule["port_range_min"], rule["port_range_max"]) != (None, None) and not rule["protocol"]:
        p.error("port_range_min", "Neutron refuses ports with no protocol", "add `protocol: tcp`, or udp")
    elif rule["port_range_min"] is None and rule["port_range_max"] is not None:
        p.error("port_range_max", "port_range_max needs port_range_min", "add it")
    if (prefix := rule["remote_ip_prefix"]) and not is_computed(prefix):
        try:
            ip_network(prefix, strict=False)
        except ValueError:
            p.error("remote_ip_prefix", f"{shown(prefix)} is not a network", "write it like 192.0.2.0/24")
        else:
            refused = ethertype_refusal(rule["ethertype"], prefix)
            if refused and not is_computed(rule["ethertype"]):
                p.error("remote_ip_prefix", *refused)
    return rule
