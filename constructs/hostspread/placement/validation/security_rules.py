"""What Neutron refuses of a security group's rules."""

from collections.abc import Hashable, Iterator

from hostspread.findings import Finding
from hostspread.model import limits
from hostspread.model.limits import LAST_PORT, PROTOCOLS
from hostspread.model.unknown import Unknown
from hostspread.placement.validation import arguments
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import Refusals, Rules
from hostspread.placement.validation.faults import fault, repeats
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource_types import SECURITY_RULE

_WITH_PORTS = {PROTOCOLS[name] for name in limits.WITH_PORTS}
_ICMP = {PROTOCOLS["icmp"], PROTOCOLS["ipv6-icmp"]}
_IPV6_ONLY = {number for name, number in PROTOCOLS.items() if name.startswith("ipv6-")}
_ANY = -1
_EVERYTHING_OUT = "egress", _ANY, 0, 0, "", "", ""


def _protocol_number(values: Attributes) -> int | None:
    """IANA's, or `_ANY`. None if it is unknown or wrong."""
    if not isinstance(text := values.text("protocol"), str):
        return None if text else _ANY
    if text.isdecimal() and len(text) <= 3:
        return int(text) if int(text) <= 255 else None
    return PROTOCOLS.get(text)


def _protocol(values: Attributes, key: str) -> Refusals:
    text, number = values.known_text(key), _protocol_number(values)
    if text and number is None:
        fix = "give a name in lower case, such as tcp, or a number up to 255; for any protocol, leave it out"
        yield f"the provider knows no protocol {text!r}", fix
    if number in _IPV6_ONLY and values.text("ethertype") == "IPv4":
        yield f"protocol {text} is only for IPv6", 'set ethertype = "IPv6"'


def _ports(values: Attributes, key: str) -> Refusals:
    """The provider does not send a 0."""
    number = _protocol_number(values)
    first, last = values.number("port_range_min") or 0, values.number(key) or 0
    if number is None or isinstance(first, Unknown) or isinstance(last, Unknown) or not (first or last):
        return
    if number in _WITH_PORTS:
        yield limits.port_range_refusal(first, last)
    elif number not in _ICMP:
        yield "the rule has ports, and no protocol that has ports", "use tcp or udp, or remove the ports"
    elif not (0 < first <= 255 and 0 <= last <= 255):
        fix = "give a type from 1 to 255 and a code from 0 to 255, or leave both out"
        yield f"ICMP has no type {first} with code {last}", fix


def _prefix(values: Attributes, key: str) -> Refusals:
    yield from arguments.a_cidr(values, key)
    if (prefix := values.known_text(key)) and (ethertype := values.known_text("ethertype")):
        yield limits.ethertype_refusal(ethertype, prefix)


def _all_ports(values: Attributes, key: str) -> Refusals:
    if (values.number("port_range_min"), values.number(key)) == (1, LAST_PORT):
        yield f"Neutron stores ports 1 to {LAST_PORT} as no range", "leave both ports out"


def _icmp_for_ipv6(values: Attributes, key: str) -> Refusals:
    if _protocol_number(values) == PROTOCOLS["icmp"] and values.text("ethertype") == "IPv6":
        yield "Neutron stores ICMP for IPv6 as ipv6-icmp", f'set {key} = "ipv6-icmp"'


RULES: dict[str, Rules] = {
    SECURITY_RULE: {
        "description": arguments.short_text,
        "direction": arguments.one_of("ingress", "egress"),
        "ethertype": arguments.one_of("IPv4", "IPv6"),
        "protocol": _protocol,
        "port_range_min": arguments.between(0, LAST_PORT),
        "port_range_max": _ports,
        "remote_ip_prefix": _prefix,
    },
}
REWRITTEN: dict[str, Rules] = {
    SECURITY_RULE: {
        "port_range_max": _all_ports,
        "protocol": _icmp_for_ipv6,
        "remote_ip_prefix": arguments.matching(".*/.*", "add a prefix length, such as /32"),
    }
}


def faults(apply: Apply) -> Iterator[Finding]:
    rules = [(_meaning(apply, each.after), each) for each in apply.index.made(SECURITY_RULE)]
    fix = "remove one: Neutron refuses a rule that means the same"
    yield from repeats(rules, "the group has this rule already, as {other}", fix)
    for meaning, rule in rules:
        group = apply.owner(rule.after, "security_group_id") if meaning[2:] == _EVERYTHING_OUT else None
        if (
            group
            and group.managed
            and group.action != "keep"
            and not group.after.flag("delete_default_rules")
        ):
            fix = "remove the rule, or set delete_default_rules = true on the group"
            yield fault(rule, "Neutron gives every new group this egress rule already", fix)


def _meaning(apply: Apply, values: Attributes) -> tuple[Hashable, ...]:
    """Equal for two rules that Neutron will not hold together. It holds None for what is unknown."""

    def optional(key: str) -> str | None:
        return apply.identity(values, key) if key in values and values.text(key) else ""

    number, prefix = _protocol_number(values), optional("remote_ip_prefix")
    ports = [values.number(key) or 0 for key in ("port_range_min", "port_range_max")]
    if number in _WITH_PORTS and ports == [1, LAST_PORT]:
        ports = [0, 0]
    return (
        *(apply.identity(values, key) for key in ("security_group_id", "ethertype", "direction")),
        number,
        *(None if isinstance(port, Unknown) else port for port in ports),
        "" if prefix in ("0.0.0.0/0", "::/0") else prefix,
        optional("remote_group_id"),
        optional("remote_address_group_id"),
    )
