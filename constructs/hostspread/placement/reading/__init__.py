"""Reads the servers and aggregates of a deployment, by the provider's argument names."""

from collections.abc import Iterator

from attrs import evolve

from hostspread.findings import Finding
from hostspread.model.inventory import ZONE_KEY, Aggregate
from hostspread.model.server import Server
from hostspread.model.unknown import Unknown
from hostspread.placement.reading import quota_claims, unmodelled
from hostspread.placement.reading.catalog import Catalog
from hostspread.placement.reading.groups import Policies
from hostspread.placement.reading.volumes import Volumes
from hostspread.placement.workload import Workload
from hostspread.terraform.attributes import Text
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import AGGREGATE, VOLUME, VOLUME_TYPE
from hostspread.terraform.servers import read_servers

_HINTS = (
    *("different_host", "same_host", "query", "target_cell", "different_cell", "build_near_host_ip"),
    "additional_properties",
)
_ZONE_KEYS = "availability_zone_hints", "availability_zone"
_FLAVOR_KEYS = "flavor_id", "flavor_name"


def read_workload(deployment: Deployment) -> Workload:
    index = Index(deployment)
    catalog, policies = Catalog(index), Policies(index)
    volumes = Volumes(index, catalog)
    servers = tuple(
        _with_needs(*each, catalog, policies, volumes) for each in read_servers(index, Groups(index))
    )
    return Workload(
        name=deployment.name,
        planned=deployment.planned,
        servers=servers,
        volumes=tuple(map(volumes.declared, index.made(VOLUME, only_new=True))),
        aggregates=tuple(map(_aggregate, index.of(AGGREGATE))),
        claims=tuple(quota_claims.claims(deployment, index)),
        networks=tuple(quota_claims.networks(index)),
        security_groups=quota_claims.security_groups(index),
        key_pairs=quota_claims.key_pairs(index),
        volume_types=tuple(each.after.known_text("name") for each in index.made(VOLUME_TYPE)),
        index=index,
        quota_sets=unmodelled.quota_sets(index),
        spans_clouds=unmodelled.spans_clouds(index),
        dependencies=deployment.dependencies(),
        findings=(
            *deployment.unread,
            *policies.findings,
            *unmodelled.unmodelled(index),
            *_aggregate_gaps(index),
        ),
    )


def _with_needs(
    resource: Resource, server: Server, catalog: Catalog, policies: Policies, volumes: Volumes
) -> Server:
    """Add what the server asks of the scheduler."""
    before, values = resource.before, resource.latest
    changed = [key for key in _FLAVOR_KEYS if values.text(key) != before.text(key)]
    resized = resource.action == "keep" and bool(changed)
    # In a resize, the one of the two that the configuration leaves out keeps its old value.
    flavor_id, flavor_name = (
        values.text(key) if key in changed or not resized else None for key in _FLAVOR_KEYS
    )
    zone, forced_host = _zone_and_host(resource, resized=resized)
    disks = volumes.of_server(resource)
    spec = evolve(
        server.spec,
        zone=zone,
        wanted_host=forced_host or values.text("hypervisor_hostname") if resource.action != "keep" else None,
        forced=bool(forced_host),
        flavor=catalog.flavor(flavor_id, flavor_name),
        image=disks.image,
        boot_volume=disks.boot_volume,
        data_volumes=disks.data_volumes,
        boot_indexes=disks.boot_indexes,
        metadata_items=len(values.known_mapping("metadata")),
        hints=tuple(
            key for each in values.known_blocks("scheduler_hints") for key in _HINTS if each.is_set(key)
        ),
    )
    change = evolve(server.change, resized=resized)
    return evolve(server, group=policies.usable(server.group), spec=spec, change=change)


def _zone_and_host(server: Resource, *, resized: bool) -> tuple[Text, str | None]:
    if resized and server.written is not None and server.written.isdisjoint(_ZONE_KEYS):
        return None, None  # the plan shows the zone that it is in, but nothing holds it there
    zone = next(filter(None, map(server.latest.text, _ZONE_KEYS)), None)
    if isinstance(zone, str) and ":" in zone:
        parts = zone.split(":")  # zone:host, zone:host:node or zone::node
        return parts[0] or None, parts[1] or parts[-1]
    return zone, None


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
