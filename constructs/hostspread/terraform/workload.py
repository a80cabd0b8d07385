"""Reads the servers and aggregates of a deployment, by the provider's argument names."""

from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.placement.gaps import unresolved
from hostspread.placement.intent import STACK, Intent
from hostspread.placement.inventory import ZONE_KEY
from hostspread.placement.topology import Server, Unknown
from hostspread.placement.workload import Aggregate, Workload
from hostspread.terraform import claims, unmodelled
from hostspread.terraform.catalog import Catalog
from hostspread.terraform.deployment import Deployment, Resource, Text
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import AGGREGATE, SERVER, VOLUME, Index
from hostspread.terraform.volumes import Volumes

_HINTS = (
    *("different_host", "same_host", "query", "target_cell", "different_cell", "build_near_host_ip"),
    "additional_properties",
)
_ZONE_KEYS = "availability_zone_hints", "availability_zone"
_FLAVOR_KEYS = "flavor_id", "flavor_name"


def read_workload(deployment: Deployment) -> Workload:
    index = Index(deployment)
    catalog, groups = Catalog(index), Groups(index)
    volumes = Volumes(index, catalog)
    servers = tuple(_server(each, catalog, groups, volumes) for each in index.managed(SERVER))
    return Workload(
        name=deployment.name,
        planned=deployment.planned,
        servers=servers,
        volumes=tuple(map(volumes.declared, index.made(VOLUME, only_new=True))),
        aggregates=tuple(map(_aggregate, index.managed(AGGREGATE))),
        claims=tuple(claims.claims(deployment, index)),
        networks=tuple(claims.networks(index)),
        key_pairs=claims.key_pairs(index),
        quota_sets=unmodelled.quota_sets(index),
        spans_clouds=unmodelled.spans_clouds(index),
        dependencies=deployment.dependencies,
        findings=(*deployment.gaps, *groups.findings, *unmodelled.unmodelled(index), *_aggregate_gaps(index)),
    )


def _server(resource: Resource, catalog: Catalog, groups: Groups, volumes: Volumes) -> Server:
    before, values = resource.before, resource.latest
    changed = [key for key in _FLAVOR_KEYS if values.text(key) != before.text(key)]
    resized = resource.action == "keep" and bool(changed)
    # In a resize, the one of the two that the configuration leaves out keeps its old value.
    flavor_id, flavor_name = (
        values.text(key) if key in changed or not resized else None for key in _FLAVOR_KEYS
    )
    zone, forced_host = _zone_and_host(resource, resized=resized)
    given, disks = values.mapping("metadata"), volumes.of_server(resource)
    metadata = given if isinstance(given, dict) else {}
    return Server(
        address=resource.address,
        name=values.known_text("name"),
        id=before.known_text("id"),
        block=resource.block,
        action=resource.action,
        zone=zone,
        host=forced_host or values.text("hypervisor_hostname") if resource.action != "keep" else None,
        forced=bool(forced_host),
        flavor=catalog.flavor(flavor_id, flavor_name),
        resized=resized,
        old_flavor=before.known_text("flavor_name"),
        image=disks.image,
        boot_volume=disks.boot_volume,
        data_volumes=disks.data_volumes,
        boot_indexes=disks.boot_indexes,
        group=groups.of(values.blocks("scheduler_hints")),
        stack=stack if isinstance(stack := metadata.get(STACK), str) else None,
        intent=Intent.from_metadata(metadata),
        metadata_items=len(metadata),
        hints=tuple(
            key for each in values.known_blocks("scheduler_hints") for key in _HINTS if each.values.get(key)
        ),
    )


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
                yield unresolved(source.address, f"the aggregate's `{key}`", value)
