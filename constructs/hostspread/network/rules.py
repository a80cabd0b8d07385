"""Security group rules, compared the way Neutron compares them."""

from contextlib import suppress
from ipaddress import ip_network
from typing import Any, Literal

from attrs import evolve, field, frozen
from constructs import Construct

from hostspread.provider import Resource

# IANA's numbers for the protocols that Neutron knows by name.
PROTOCOLS = {
    "ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "icmp": 1, "igmp": 2, "ipip": 4,
    "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ipv6-route": 43,
    "ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136, "vrrp": 112,
}  # fmt: skip
WITH_PORTS = ("tcp", "udp", "sctp", "dccp", "udplite")
_NAMES = {str(number): name for name, number in PROTOCOLS.items()} | {"icmpv6": "ipv6-icmp"}


@frozen(kw_only=True)
class Rule:
    """One rule, in the provider's words. For ICMP the two ports are the type and the code."""

    direction: Literal["ingress", "egress"]
    ethertype: str = "IPv4"
    protocol: str | None = None
    port_range_min: int | None = None
    port_range_max: int | None = None
    remote_ip_prefix: str | None = None
    remote_group_id: str | None = None
    description: str | None = field(default=None, eq=False)

    def normalised(self) -> "Rule":
        """The rule as Neutron stores it; any other spelling would be replaced on every plan."""
        protocol = (self.protocol or "any").lower()
        protocol = _NAMES.get(protocol, protocol)
        if protocol == "icmp" and self.ethertype == "IPv6":
            protocol = "ipv6-icmp"
        ports = self.port_range_min, self.port_range_max
        if protocol in WITH_PORTS and ports == (1, 65535):
            ports = None, None
        return evolve(
            self,
            protocol=None if protocol == "any" else protocol,
            port_range_min=ports[0],
            port_range_max=ports[1],
        )

    def key(self) -> "Rule":
        """Equal for any two rules that Neutron would refuse to hold together."""
        prefix = self.remote_ip_prefix
        with suppress(ValueError):  # none, or a token
            network = ip_network(prefix or "", strict=False)
            prefix = str(network) if network.prefixlen else None
        return evolve(self.normalised(), remote_ip_prefix=prefix)

    def arguments(self) -> dict[str, Any]:
        rule = self.normalised()
        first, last = rule.port_range_min, rule.port_range_max
        # The provider wants both bounds or neither, and does not send a zero.
        if first is not None and last is None:
            last = first if rule.protocol in WITH_PORTS else 0
        return {
            "direction": rule.direction,
            "ethertype": rule.ethertype,
            "protocol": rule.protocol,
            "port_range_min": first,
            "port_range_max": last,
            "remote_ip_prefix": rule.remote_ip_prefix,
            "remote_group_id": rule.remote_group_id,
            "description": rule.description,
        }


DEFAULT_EGRESS = (Rule(direction="egress", ethertype="IPv4"), Rule(direction="egress", ethertype="IPv6"))


class RuleSet:
    """The rules of one security group. Neutron answers a repeated rule with 409, so none is emitted twice.

    Args:
        group_id: The group's id.
        default_egress: Whether the group keeps the two rules that Neutron gives a new one.
    """

    def __init__(self, group_id: str, *, default_egress: bool) -> None:
        self._group_id = group_id
        self._rules: dict[Rule, Resource | None] = dict.fromkeys(DEFAULT_EGRESS if default_egress else ())

    def __contains__(self, rule: Rule) -> bool:
        return rule.key() in self._rules

    def add(self, scope: Construct, rule: Rule, *, part: str, **arguments: Any) -> Resource | None:
        """Emit a rule unless the group has it. Returns its resource, or none for one of Neutron's own."""
        if rule not in self:
            arguments |= {"security_group_id": self._group_id, **rule.arguments()}
            self._rules[rule.key()] = Resource(scope, "networking_secgroup_rule_v2", arguments, part=part)
        return self._rules[rule.key()]
