"""The rules of one security group."""

from collections.abc import Sequence
from typing import Any

from constructs import Construct

from hostspread.model.security_rule import DEFAULT_EGRESS, Rule
from hostspread.provider import Resource

KIND = "networking_secgroup_rule_v2"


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

    def add(
        self, scope: Construct, rule: Rule, *, part: str, earlier: Sequence[str] = (), **arguments: Any
    ) -> Resource | None:
        """Emit a rule unless the group has it. Returns its resource, or none for one of Neutron's own."""
        if rule not in self:
            arguments = {"security_group_id": self._group_id, **arguments, **rule.arguments()}
            self._rules[rule.key()] = Resource(scope, KIND, arguments, part=part, earlier=earlier)
        return self._rules[rule.key()]
