"""New security group rules. No server depends on one, yet a changed member may be unhealthy without it."""

from hostspread.terraform.plan import Change, Plan
from hostspread.terraform.targets import is_pending

_GROUP = "openstack_networking_secgroup_v2"
_RULE = "openstack_networking_secgroup_rule_v2"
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


def new_rules(plan: Plan) -> list[str]:
    """Their addresses. A rule that is only renamed is left out, as Neutron refuses a duplicate."""
    rules = [change for change in plan.changes if change.type == _RULE]
    present = {_content(rule.before) for rule in rules if rule.before}
    return [rule.address for rule in rules if rule.action == "create" and _content(rule.after) not in present]


def only_opens(plan: Plan) -> bool:
    """Whether a plan for the new rules is free of other changes. A rule may hold a server's address."""
    return all(_is_opening(change) for change in plan.changes if is_pending(change))


def _is_opening(change: Change) -> bool:
    return change.type in (_GROUP, _RULE) and "delete" not in change.actions


def _content(rule: dict[str, object]) -> tuple[str, ...]:
    return tuple(str(rule.get(name) or "") for name in _CONTENT)
