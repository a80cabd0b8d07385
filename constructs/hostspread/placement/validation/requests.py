"""Runs each module's rules on a workload's resources."""

from collections.abc import Iterator, Mapping

from hostspread.findings import Finding, new_finding
from hostspread.model.inventory import Inventory
from hostspread.model.limits import Refusal
from hostspread.placement.creation_order import Order
from hostspread.placement.validation import (
    balancers,
    dns,
    floating_ips,
    ids,
    networks,
    ports,
    security_rules,
    server_networks,
    servers,
    volumes,
    waits,
)
from hostspread.placement.validation.addresses import Addresses
from hostspread.placement.validation.arguments import (
    MAY_BE_REFUSED,
    NEVER_SETTLES,
    REFUSED,
    Fault,
    Rules,
    broken_rules,
    in_blocks,
    is_given,
    pending,
)
from hostspread.placement.validation.layout import Layout
from hostspread.placement.validation.provider_schema import SCHEMA
from hostspread.placement.workload import Workload
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import AGGREGATE, FLAVOR, FLOATING_IP, NETWORK, PORT, ROUTER


def _for_administrators(values: Attributes, key: str) -> Refusal | None:
    if is_given(values, key) or (key in ("enable_snat", "distributed") and values.get(key) is False):
        return Refusal(f"by default only an administrator may set `{key}`", "remove it, or apply as one")
    return None


_REFUSED = (
    servers.RULES
    | volumes.RULES
    | networks.RULES
    | ports.RULES
    | security_rules.RULES
    | balancers.RULES
    | dns.RULES
)
_REFUSED_BY_DEFAULT = networks.BY_DEFAULT | ports.BY_DEFAULT
_REFUSED_TO_TENANTS: dict[str, Rules] = {
    NETWORK: dict.fromkeys(("shared", "external", "segments"), _for_administrators),
    ROUTER: dict.fromkeys(("distributed", "enable_snat"), _for_administrators),
    PORT: {"binding": in_blocks(host_id=_for_administrators, profile=_for_administrators)},
    FLOATING_IP: {"address": _for_administrators},
}
_REWRITTEN = (
    servers.REWRITTEN
    | volumes.REWRITTEN
    | networks.REWRITTEN
    | ports.REWRITTEN
    | security_rules.REWRITTEN
    | balancers.REWRITTEN
    | dns.REWRITTEN
)
_JUDGED = {*_REFUSED, *SCHEMA, AGGREGATE, "terraform_data"}


def validate(workload: Workload, inventory: Inventory | None, order: Order) -> Iterator[Finding]:
    if not (index := workload.index):
        return
    existing = {claim.address for claim in workload.claims if claim.action == "keep"}
    existing |= {server.address for server in workload.servers if server.change.action == "keep"}
    layout, is_administrator = Layout(index), bool(index.of(AGGREGATE, FLAVOR) or workload.quota_sets)
    doubts = (
        *_of_arguments(index, _REFUSED_BY_DEFAULT, MAY_BE_REFUSED),
        *_of_arguments(index, {} if is_administrator else _REFUSED_TO_TENANTS, MAY_BE_REFUSED),
    )
    faults = (
        *_of_the_schema(index),
        *_of_arguments(index, _REFUSED, REFUSED),
        *_of_other_projects(index, inventory),
        *ids.faults(index, inventory),
        *servers.faults(index, workload.scheduled),
        *server_networks.faults(layout, inventory),
        *server_networks.ambiguous(index, inventory, order, existing),
        *volumes.faults(index),
        *networks.faults(layout),
        *ports.faults(layout),
        *floating_ips.faults(layout),
        *security_rules.faults(index),
        *balancers.faults(layout),
        *dns.faults(layout),
        *waits.faults([*server_networks.waits(layout), *floating_ips.waits(layout)], order, existing),
        *(each for each in doubts if each.resource.address not in existing or each.resource.raw),
        *_of_arguments(index, _REWRITTEN, NEVER_SETTLES),
    )
    yield from map(_finding, faults)
    yield from volumes.of_volume_types(index, inventory)
    yield from Addresses(index).findings(order, existing)


def not_judged(workload: Workload) -> tuple[str, ...]:
    resources = workload.index.deployment.resources if workload.index else ()
    return tuple(sorted({each.type for each in resources if each.managed and each.pending} - _JUDGED))


def _finding(fault: Fault) -> Finding:
    summary, fix = fault.refusal
    if fault.resource.is_sensitive(fault.key):
        summary = f"OpenStack does not take the value of `{fault.key}`, which is sensitive"
        fix = "look at it where it is set"
    details = ["the apply succeeds, but the next plan is not empty"] if fault.rule == NEVER_SETTLES else []
    return new_finding(fault.rule, summary, fix, fault.resource.address, details)


def _of_other_projects(index: Index, inventory: Inventory | None) -> Iterator[Fault]:
    for kind in _REFUSED if inventory and inventory.project else ():
        for resource in index.made(kind, only_new=True):
            if inventory and resource.after.known_text("tenant_id") not in ("", inventory.project):
                refusal = Refusal(
                    "only an administrator may create it in another project", "remove `tenant_id`"
                )
                yield Fault(resource, "tenant_id", refusal, MAY_BE_REFUSED)


def _of_the_schema(index: Index) -> Iterator[Fault]:
    # A plan has passed the provider's schema, and also shows the arguments that the cloud filled in.
    for kind, schema in SCHEMA.items():
        for resource in (each for each in pending(index, kind) if not each.raw):
            yield from (Fault(resource, *each) for each in schema.refusals(resource.after))


def _of_arguments(index: Index, by_type: Mapping[str, Rules], rule: str) -> Iterator[Fault]:
    for kind, rules in by_type.items():
        for resource in pending(index, kind):
            for key, refusal in broken_rules(resource.after, rules):
                if resource.action != "keep" or resource.is_edited(key):
                    yield Fault(resource, key, refusal, rule)
