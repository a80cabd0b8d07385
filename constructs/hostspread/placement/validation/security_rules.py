"""What Neutron refuses of a security group's rules."""

from collections.abc import Hashable, Iterator

from hostspread.model.limits import (
    LAST_PORT,
    PROTOCOLS,
    WITH_PORTS,
    Refusal,
    ethertype_refusal,
    port_range_refusal,
)
from hostspread.model.unknown import Unknown
from hostspread.placement.validation.arguments import (
    Fault,
    Rules,
    a_cidr,
    between,
    matching,
    one_of,
    repeats,
    short_text,
)
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SECURITY_GROUP, SECURITY_RULE

_WITH_PORTS = {PROTOCOLS[name] for name in WITH_PORTS}
_ICMP = {PROTOCOLS["icmp"], PROTOCOLS["ipv6-icmp"]}
_IPV6_ONLY = {number for name, number in PROTOCOLS.items() if name.startswith("ipv6-")}
_ANY = -1
_EVERYTHING_OUT = "egress", _ANY, 0, 0, "", "", ""


def _number(values: Attributes) -> int | None:
    """IANA's, or `_ANY`. None if it is unknown or wrong."""
    if not isinstance(text := values.text("protocol"), str):
        return None if text else _ANY
    if text.isdecimal() and len(text) <= 3:
        return int(text) if int(text) <= 255 else None
    return PROTOCOLS.get(text)


def _protocol(values: Attributes, key: str) -> Refusal | None:
    text, number = values.known_text(key), _number(values)
    if text and number is None:
        fix = "give a name in lower case, such as tcp, or a number up to 255; for any protocol, leave it out"
        return Refusal(f"the provider knows no protocol {text!r}", fix)
    if number in _IPV6_ONLY and values.text("ethertype") == "IPv4":
        return Refusal(f"protocol {text} is only for IPv6", 'set ethertype = "IPv6"')
    return None


def _ports(values: Attributes, key: str) -> Refusal | None:
    """The provider does not send a 0."""
    number, first, last = _number(values), values.number("port_range_min") or 0, values.number(key) or 0
    if number is None or isinstance(first, Unknown) or isinstance(last, Unknown) or not (first or last):
        return None
    if number in _ICMP:
        if 0 < first <= 255 and 0 <= last <= 255:
            return None
        fix = "give a type from 1 to 255 and a code from 0 to 255, or leave both out"
        return Refusal(f"ICMP has no type {first} with code {last}", fix)
    if number not in _WITH_PORTS:
        return Refusal(
            "the rule has ports, and no protocol that has ports", "use tcp or udp, or remove the ports"
        )
    return port_range_refusal(first, last)


def _prefix(values: Attributes, key: str) -> Refusal | None:
    prefix, ethertype = values.known_text(key), values.known_text("ethertype")
    return a_cidr(values, key) or (ethertype_refusal(ethertype, prefix) if prefix and ethertype else None)


RULES: dict[str, Rules] = {
    SECURITY_RULE: {
        "description": short_text,
        "direction": one_of("ingress", "egress"),
        "ethertype": one_of("IPv4", "IPv6"),
        "protocol": _protocol,
        "port_range_min": between(0, LAST_PORT),
        "port_range_max": _ports,
        "remote_ip_prefix": _prefix,
    }
}


def _all_ports(values: Attributes, key: str) -> Refusal | None:
    if (values.number("port_range_min"), values.number(key)) == (1, LAST_PORT):
        return Refusal(f"Neutron stores ports 1 to {LAST_PORT} as no range", "leave both ports out")
    return None


def _icmp_for_ipv6(values: Attributes, key: str) -> Refusal | None:
    if _number(values) == PROTOCOLS["icmp"] and values.text("ethertype") == "IPv6":
        return Refusal("Neutron stores ICMP for IPv6 as ipv6-icmp", f'set {key} = "ipv6-icmp"')
    return None


REWRITTEN: dict[str, Rules] = {
    SECURITY_RULE: {
        "port_range_max": _all_ports,
        "protocol": _icmp_for_ipv6,
        "remote_ip_prefix": matching(".*/.*", "add a prefix length, such as /32"),
    }
}


def faults(index: Index) -> Iterator[Fault]:
    rules = [(_essence(each.after, index), each) for each in index.made(SECURITY_RULE)]
    for rule, other in repeats(rules):
        summary = f"the group has this rule already, as {other.address}"
        yield Fault(rule, "", Refusal(summary, "remove one: Neutron refuses a rule that means the same"))
    for essence, rule in rules:
        if essence[2:] == _EVERYTHING_OUT and _has_default_rules(rule, index):
            fix = "remove the rule, or set delete_default_rules = true on the group"
            yield Fault(rule, "", Refusal("Neutron gives every new group this egress rule already", fix))


def _has_default_rules(rule: Resource, index: Index) -> bool:
    group = index.owner(rule.after.text("security_group_id"), SECURITY_GROUP)
    new = group and group.managed and group.action != "keep"
    return bool(group and new and not group.after.flag("delete_default_rules"))


def _essence(values: Attributes, index: Index) -> tuple[Hashable, ...]:
    """Equal for two rules that Neutron will not hold together. It holds None for what is unknown."""
    keys, number = values.keys, _number(values)

    def known(key: str) -> str | None:
        text = values.text(key) if key in keys else None
        return None if isinstance(text, Unknown) else text or ""

    ports = [values.number(key) or 0 for key in ("port_range_min", "port_range_max")]
    if number in _WITH_PORTS and ports == [1, LAST_PORT]:
        ports = [0, 0]
    prefix, peer = known("remote_ip_prefix"), values.text("remote_group_id")
    return (
        index.identity(values.text("security_group_id"), SECURITY_GROUP),
        known("ethertype") or None,
        known("direction") or None,
        number,
        *(None if isinstance(port, Unknown) else port for port in ports),
        "" if prefix in ("0.0.0.0/0", "::/0") else prefix,
        index.identity(peer, SECURITY_GROUP) if peer else "",
        known("remote_address_group_id"),
    )
