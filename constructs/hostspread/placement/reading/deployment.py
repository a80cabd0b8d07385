"""Gathers a deployment's servers, volumes, aggregates and claims on quotas."""

from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.model.inventory import ZONE_KEY, Aggregate
from hostspread.model.unknown import Unknown
from hostspread.placement.reading import quota_claims, unmodelled
from hostspread.placement.reading.catalog import Catalog
from hostspread.placement.reading.servers import Servers
from hostspread.placement.reading.volumes import Volumes
from hostspread.placement.workload import Workload
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import AGGREGATE, VOLUME


def read_workload(deployment: Deployment) -> Workload:
    index = Index(deployment)
    catalog = Catalog(index)
    volumes = Volumes(index, catalog)
    servers = Servers(index, catalog, volumes)
    return Workload(
        index=index,
        servers=servers.read(),
        volumes=tuple(map(volumes.declared, index.made(VOLUME, only_new=True))),
        aggregates=tuple(map(_aggregate, index.of(AGGREGATE))),
        claims=tuple(quota_claims.claims(index)),
        quota_sets=unmodelled.quota_sets(index),
        spans_clouds=unmodelled.spans_clouds(index),
        dependencies=deployment.dependencies(),
        findings=(
            *deployment.unread,
            *servers.findings,
            *unmodelled.unmodelled(index),
            *_aggregate_gaps(index),
        ),
    )


def _aggregate(source: Resource) -> Aggregate:
    values = source.latest
    hosts, metadata, zone = values.texts("hosts"), values.whole_mapping("metadata"), values.known_text("zone")
    return Aggregate(
        name=values.known_text("name") or source.address,
        address=source.address,
        hosts=tuple(hosts) if isinstance(hosts, list) else (),
        metadata=(metadata if isinstance(metadata, dict) else {}) | ({ZONE_KEY: zone} if zone else {}),
        action=source.action,
    )


def _aggregate_gaps(index: Index) -> Iterator[Finding]:
    for source in index.made(AGGREGATE):
        values = source.after
        for key, read in ("hosts", values.texts), ("metadata", values.whole_mapping), ("zone", values.text):
            if isinstance(value := read(key), Unknown):
                yield value.finding(source.address, f"the aggregate's `{key}`")
