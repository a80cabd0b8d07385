"""Runs each module's rules on a workload's resources.

A module may have three tables of rules for single arguments, by type of resource: `RULES` for what every
cloud refuses, `BY_DEFAULT` for what only OpenStack's default settings refuse, and `REWRITTEN` for what is
dropped or stored in another form. Its `faults` finds what takes more than one argument to see.
"""

from collections.abc import Iterator, Mapping

from hostspread.findings import Finding
from hostspread.model.inventory import Inventory
from hostspread.placement.validation import (
    addresses,
    balancers,
    dns,
    floating_ips,
    ids,
    networks,
    ports,
    provider_schema,
    security_rules,
    server_networks,
    servers,
    subnets,
    volumes,
)
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import Refusals, Rules, broken_rules, in_blocks, is_given
from hostspread.placement.validation.faults import MAY_BE_REFUSED, NEVER_SETTLES, REFUSED, fault
from hostspread.placement.workload import Workload
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource_types import AGGREGATE, FLAVOR, FLOATING_IP, NETWORK, PORT, ROUTER


def _for_administrators(values: Attributes, key: str) -> Refusals:
    if is_given(values, key) or (key in ("enable_snat", "distributed") and values.get(key) is False):
        yield f"by default only an administrator may set `{key}`", "remove it, or apply as one"


_MODULES = servers, volumes, networks, floating_ips, ports, security_rules, balancers, dns
_RULES = {kind: rules for module in _MODULES for kind, rules in module.RULES.items()}
_REFUSED_TO_TENANTS: dict[str, Rules] = {
    NETWORK: dict.fromkeys(("shared", "external", "segments"), _for_administrators),
    ROUTER: dict.fromkeys(("distributed", "enable_snat"), _for_administrators),
    PORT: {"binding": in_blocks(host_id=_for_administrators, profile=_for_administrators)},
    FLOATING_IP: {"address": _for_administrators},
}
_JUDGED = {*_RULES, *provider_schema.SCHEMA, AGGREGATE, "terraform_data"}


def validate(workload: Workload, inventory: Inventory) -> Iterator[Finding]:
    apply = Apply(workload, inventory)
    yield from provider_schema.faults(apply)
    yield from _of_arguments(apply, _RULES, REFUSED)
    yield from _of_other_projects(apply)
    for module in ids, server_networks, subnets, *_MODULES, addresses:
        yield from module.faults(apply)
    for module in networks, subnets, floating_ips, ports:
        yield from _of_arguments(apply, module.BY_DEFAULT, MAY_BE_REFUSED)
    if not (
        apply.index.of(AGGREGATE, FLAVOR) or workload.quota_sets
    ):  # which only an administrator can apply
        yield from _of_arguments(apply, _REFUSED_TO_TENANTS, MAY_BE_REFUSED)
    for module in servers, volumes, networks, ports, security_rules, balancers, dns:
        yield from _of_arguments(apply, module.REWRITTEN, NEVER_SETTLES)


def not_judged(workload: Workload) -> tuple[str, ...]:
    resources = workload.index.deployment.resources
    return tuple(sorted({each.type for each in resources if each.managed and each.pending} - _JUDGED))


def _of_other_projects(apply: Apply) -> Iterator[Finding]:
    if project := apply.inventory.project:
        for resource in (each for kind in _RULES for each in apply.new(kind)):
            if resource.after.known_text("tenant_id") not in ("", project):
                summary = "only an administrator may create it in another project"
                yield fault(resource, summary, "remove `tenant_id`", "tenant_id", rule=MAY_BE_REFUSED)


def _of_arguments(apply: Apply, by_type: Mapping[str, Rules], rule: str) -> Iterator[Finding]:
    for kind, rules in by_type.items():
        for resource in apply.pending(kind):
            if rule == MAY_BE_REFUSED and resource.address in apply.existing and not resource.raw:
                continue  # it exists and no plan shows an edit, so this cloud allows it
            for key, refusal in broken_rules(resource.after, rules):
                if resource.action != "keep" or resource.is_edited(key):
                    yield fault(resource, *refusal, key, rule=rule)
