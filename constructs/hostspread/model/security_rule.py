"""A security group's rule, compared the way Neutron compares them, and its part of an address."""

from contextlib import suppress
from ipaddress import ip_network
from typing import Any, Literal

from attrs import asdict, evolve, field, frozen

from hostspread.model.limits import PROTOCOLS, WITH_PORTS, Cidr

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
        named = None if protocol == "any" else protocol
        return evolve(self, protocol=named, port_range_min=ports[0], port_range_max=ports[1])

    def key(self) -> "Rule":
        """Equal for any two rules that Neutron would refuse to hold together."""
        prefix = self.remote_ip_prefix
        with suppress(ValueError):  # none, or a token
            network = ip_network(prefix or "", strict=False)
            prefix = str(network) if network.prefixlen else None
        return evolve(self.normalised(), remote_ip_prefix=prefix)

    def part(self, peer: str) -> str:
        """What ends its Terraform address, which is stored in users' state."""
        plain = self.normalised()
        ports = dict.fromkeys(str(port) for port in (plain.port_range_min, plain.port_range_max) if port)
        way = "from" if self.direction == "ingress" else "to"
        return "-".join([plain.protocol or "all", *ports, way, peer])

    def arguments(self) -> dict[str, Any]:
        rule = self.normalised()
        # The provider wants both bounds or neither, and does not send a zero.
        if rule.port_range_min is not None and rule.port_range_max is None:
            rule = evolve(rule, port_range_max=rule.port_range_min if rule.protocol in WITH_PORTS else 0)
        return asdict(rule, recurse=False)


DEFAULT_EGRESS = (Rule(direction="egress", ethertype="IPv4"), Rule(direction="egress", ethertype="IPv6"))


def peer_name(cidr: Cidr) -> str:
    return str(cidr) if cidr.prefixlen else f"anywhere-ipv{cidr.version}"
