"""What the provider or an API refuses on any cloud, so that the configuration alone shows it."""

from collections.abc import Iterator

from hostspread.findings import Finding, new_finding
from hostspread.model.inventory import Inventory
from hostspread.placement.creation_order import Order
from hostspread.placement.validation import (
    balancers,
    networks,
    routes,
    security_rules,
    servers,
    volumes,
)
from hostspread.placement.validation.addresses import Addresses
from hostspread.placement.validation.arguments import Fault, broken_rules, pending
from hostspread.placement.validation.provider_schema import SCHEMA
from hostspread.placement.workload import Workload
from hostspread.terraform.index import Index

_API_RULES = servers.RULES | volumes.RULES | networks.RULES | security_rules.RULES | balancers.RULES


def validate(workload: Workload, inventory: Inventory | None, order: Order) -> Iterator[Finding]:
    if index := workload.index:
        existing = {claim.address for claim in workload.claims if claim.action == "keep"}
        existing |= {server.address for server in workload.servers if server.change.action == "keep"}
        yield from _refused_requests(index)
        yield from volumes.of_volume_types(index, inventory)
        yield from Addresses(index).findings(order, existing)


def _refused_requests(index: Index) -> Iterator[Finding]:
    faults = (
        *_of_single_resources(index),
        *servers.faults(index),
        *volumes.faults(index),
        *networks.faults(index),
        *routes.faults(index),
        *security_rules.faults(index),
        *balancers.faults(index),
    )
    for resource, key, (summary, fix) in faults:
        if resource.is_sensitive(key):
            summary, fix = (
                f"OpenStack refuses the value of `{key}`, which is sensitive",
                "look at it where it is set",
            )
        yield new_finding("refused-request", summary, fix, resource.address)


def _of_single_resources(index: Index) -> Iterator[Fault]:
    # A plan has passed the provider's schema, and also shows the arguments that the cloud filled in.
    for kind, schema in SCHEMA.items():
        for resource in (each for each in pending(index, kind) if not each.raw):
            yield from (Fault(resource, *each) for each in schema.refusals(resource.after))
    for kind, rules in _API_RULES.items():
        for resource in pending(index, kind):
            for key, refusal in broken_rules(resource.after, rules):
                if resource.action != "keep" or resource.is_edited(key):
                    yield Fault(resource, key, refusal)
