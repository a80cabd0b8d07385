"""No API shows the scheduler's filters. An aggregate's metadata hints at those that it was written for."""

from collections.abc import Sequence

from attrs import evolve

from hostspread.findings import Finding, listed, new_finding
from hostspread.model import extra_specs
from hostspread.model.inventory import ZONE_KEY, Inventory
from hostspread.placement.scheduler.filters import EXTRA_SPECS_FILTER, IMAGE_FILTER, Requirements
from hostspread.placement.workload import Workload

# These are not modelled, so a host that one of them might close is taken to be closed.
_CLOSING = {
    "filter_tenant_id": "AggregateMultiTenancyIsolation",
    "instance_type": "AggregateTypeAffinityFilter",
    "max_instances_per_host": "AggregateNumInstancesFilter",
}


def as_suggested(inventory: Inventory, workload: Workload) -> tuple[Inventory, list[str]]:
    """The inventory with the filters that its aggregates suggest for this workload, and their names."""
    aggregates, settings = (*inventory.aggregates, *workload.aggregates), inventory.settings
    keys = {key for aggregate in aggregates for key in aggregate.metadata} - {ZONE_KEY}
    needs = set(map(Requirements.of, workload.scheduled))
    flavors = [each.flavor for each in needs if each.flavor]
    read_by = {
        IMAGE_FILTER: {key for each in needs for key in each.properties},
        EXTRA_SPECS_FILTER: {key for flavor in flavors for key in extra_specs.for_aggregates(flavor)},
    }
    filters = [name for name, read in read_by.items() if keys & read and name not in settings.filters]
    suggested, closed = dict.fromkeys(filters), set[str]()
    is_isolated = any(key.startswith("trait:") for key in keys)
    if is_isolated and not settings.isolated_aggregates:
        suggested["enable_isolated_aggregate_filtering"] = None
    for start, name in _CLOSING.items():
        for aggregate in aggregates:
            values = [value for key, value in aggregate.metadata.items() if key.startswith(start)]
            if values and not (inventory.project and inventory.project in ",".join(values)):
                suggested[name] = None
                closed.update(aggregate.hosts)
    hosts = tuple(
        evolve(host, enabled=False) if host.name in closed else host for host in inventory.hosts or ()
    )
    settings = evolve(settings, filters=(*settings.filters, *filters), isolated_aggregates=is_isolated)
    return evolve(inventory, hosts=hosts, settings=settings), list(suggested)


def doubt(suggested: Sequence[str], otherwise: Finding) -> Finding:
    return new_finding(
        "assumed-config",
        f"the servers fit only if Nova runs without {listed(suggested)}, which the aggregates suggest",
        "ask the operator for Nova's options, put them under `config` in the inventory,"
        " and remove `config_is_assumed` there",
        otherwise.place,
        details=(f"otherwise: {otherwise.summary}",),
    )
