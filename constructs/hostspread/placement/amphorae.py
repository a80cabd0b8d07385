"""Finds the load balancers that are one server in front of a pool."""

from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.model.balancer_drivers import has_default_amphorae, single_amphora
from hostspread.model.unknown import Unknown
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import BALANCER


def single_amphorae(index: Index | None) -> Iterator[Finding]:
    for balancer in (each for each in index.of(BALANCER) if each.after) if index else ():
        # In a plan, what the program leaves to the cloud is unknown too.
        provider, flavor = (
            balancer.after.text(key) if balancer.written is None or key in balancer.written else None
            for key in ("loadbalancer_provider", "flavor_id")
        )
        if not isinstance(provider, Unknown) and has_default_amphorae(provider, flavor):
            yield single_amphora(balancer.address)
