"""Security groups and their rules."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from attrs import frozen

from hostspread.files import between
from hostspread.findings import Finding
from hostspread.formats.openmcf.fields import Block, Spec, Tags, Text
from hostspread.formats.openmcf.kinds.links import SecurityGroupId

Direction = Literal["ingress", "egress"]
Ethertype = Literal["IPv4", "IPv6"]
Bound = Annotated[int, between(0, 65535)]


@frozen(kw_only=True, eq=False)
class InlineRule(Block):
    RENAMED: ClassVar = {"key": None}

    key: Text
    direction: Direction
    ethertype: Ethertype
    protocol: str = ""
    port_range_min: Bound | None = None
    port_range_max: Bound | None = None
    remote_ip_prefix: str = ""
    remote_group_id: str = ""
    description: str = ""

    def findings(self) -> Iterator[Finding]:
        return _rule_findings(self)


@frozen(kw_only=True, eq=False)
class SecurityGroup(Spec):
    TYPE = "networking_secgroup_v2"
    OUTPUTS = "security_group_id=id name"
    RENAMED: ClassVar = {"rules": None}

    description: str = ""
    delete_default_rules: bool | None = None
    stateful: bool | None = None
    rules: tuple[InlineRule, ...] = ()
    tags: Tags = ()

    def findings(self) -> Iterator[Finding]:
        first: dict[str, InlineRule] = {}
        for rule in self.rules:
            if first.setdefault(rule.key, rule) is not rule:
                yield rule.refusal("key", f"two rules have the key {rule.key!r}", "give each its own key")


@frozen(kw_only=True, eq=False)
class SecurityGroupRule(Spec):
    TYPE = "networking_secgroup_rule_v2"
    OUTPUTS = "rule_id=id security_group_id direction protocol port_range_min port_range_max"
    NAMED = False

    security_group_id: SecurityGroupId
    direction: Direction
    ethertype: Ethertype
    protocol: str = ""
    port_range_min: Bound | None = None
    port_range_max: Bound | None = None
    remote_ip_prefix: str = ""
    remote_group_id: SecurityGroupId | None = None
    description: str = ""

    def findings(self) -> Iterator[Finding]:
        return _rule_findings(self)


def _rule_findings(rule: InlineRule | SecurityGroupRule) -> Iterator[Finding]:
    yield from rule.needs("port_range_min", "port_range_max")
    yield from rule.needs("port_range_max", "port_range_min")
    yield from rule.needs("port_range_min", "protocol")
    yield from rule.one_of("remote_ip_prefix", "remote_group_id", required=False)
    first, last = rule.port_range_min, rule.port_range_max
    if rule.protocol.lower() in ("tcp", "udp") and (first or last) and not 0 < (first or 0) <= (last or 0):
        summary = f"Neutron refuses the range of ports {first} to {last}"
        yield rule.warning("port_range_min", summary, "start at 1 or more, with the lower port first")
    if rule.remote_ip_prefix and (":" in rule.remote_ip_prefix) != (rule.ethertype == "IPv6"):
        summary = f"this is not an {rule.ethertype} range"
        yield rule.warning("remote_ip_prefix", summary, "correct it, or the ethertype")
