"""Security groups and their rules."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from hostspread.files import between
from hostspread.findings import Finding
from hostspread.model.limits import LAST_PORT, WITH_PORTS, ethertype_refusal, port_range_refusal

from ..fields import Block, SecurityGroupId, Spec, Tags, Text

Bound = Annotated[int, between(0, LAST_PORT)]


class RuleFields(Block):
    """What inline and separate rules share. Each adds a `remote_group_id` of its own type."""

    direction: Literal["ingress", "egress"]
    ethertype: Literal["IPv4", "IPv6"]
    protocol: str = ""
    port_range_min: Bound | None = None
    port_range_max: Bound | None = None
    remote_ip_prefix: str = ""
    description: str = ""

    def findings(self) -> Iterator[Finding]:
        yield from self.needs("port_range_min", "port_range_max")
        yield from self.needs("port_range_max", "port_range_min")
        yield from self.needs("port_range_min", "protocol")
        yield from self.one_of("remote_ip_prefix", "remote_group_id", required=False)
        first, last = self.port_range_min, self.port_range_max
        has_ports = self.protocol.lower() in WITH_PORTS and (first or last)
        if has_ports and (refused := port_range_refusal(first or 0, last or 0)):
            yield self.warning("port_range_min", *refused)
        if self.remote_ip_prefix and (refused := ethertype_refusal(self.ethertype, self.remote_ip_prefix)):
            yield self.warning("remote_ip_prefix", *refused)


class InlineRule(RuleFields):
    RENAMED: ClassVar = {"key": None}

    key: Text
    remote_group_id: str = ""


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


class SecurityGroupRule(RuleFields, Spec):
    TYPE = "networking_secgroup_rule_v2"
    OUTPUTS = "rule_id=id security_group_id direction protocol port_range_min port_range_max"
    NAMED = False

    security_group_id: SecurityGroupId
    remote_group_id: SecurityGroupId | None = None
