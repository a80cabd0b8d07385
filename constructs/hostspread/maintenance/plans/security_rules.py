"""New security group rules. No server depends on one, yet a changed member may be unhealthy without it."""

from hostspread.terraform.attributes import Attributes
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SECURITY_GROUP, SECURITY_RULE

_CONTENT = (
    "security_group_id",
    "direction",
    "ethertype",
    "protocol",
    "port_range_min",
    "port_range_max",
    "remote_ip_prefix",
    "remote_group_id",
)


def new_rules(plan: Deployment) -> list[str]:
    """Their addresses. A rule that is only renamed is left out, as Neutron refuses a duplicate."""
    rules = [change for change in plan.resources if change.type == SECURITY_RULE]
    present = {_content(rule.before) for rule in rules if rule.before}
    return [rule.address for rule in rules if rule.action == "create" and _content(rule.after) not in present]


def only_opens(plan: Deployment) -> bool:
    """Whether a plan for the new rules is free of other changes. A rule may hold a server's address."""
    return all(_is_opening(change) for change in plan.resources if change.pending)


def _is_opening(change: Resource) -> bool:
    return change.type in (SECURITY_GROUP, SECURITY_RULE) and "delete" not in change.actions


def _content(rule: Attributes) -> tuple[str, ...]:
    return tuple(str(rule.get(name) or "") for name in _CONTENT)
