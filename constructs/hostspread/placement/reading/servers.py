"""What each server asks of the scheduler."""

from attrs import evolve

from hostspread.findings import Finding, new_finding, suggest
from hostspread.model.server import Server
from hostspread.model.unknown import Unknown
from hostspread.placement.reading.catalog import Catalog
from hostspread.placement.reading.volumes import Volumes
from hostspread.terraform.attributes import Text
from hostspread.terraform.groups import POLICIES, Groups, max_per_host
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import GROUP
from hostspread.terraform.servers import read_servers

_HINTS = (
    *("different_host", "same_host", "query", "target_cell", "different_cell", "build_near_host_ip"),
    "additional_properties",
)
_ZONE_KEYS = "availability_zone_hints", "availability_zone"
_FLAVOR_KEYS = "flavor_id", "flavor_name"


class Servers:
    def __init__(self, index: Index, catalog: Catalog, volumes: Volumes) -> None:
        self._index, self._catalog, self._volumes = index, catalog, volumes
        self.findings: list[Finding] = []
        self._unusable: dict[str | None, Unknown | None] = {}
        """By key, what stands for each group whose policy is not known, or is not one of Nova's."""
        for source in *index.data_sources(GROUP), *index.made(GROUP):
            policies, most = source.latest.texts("policies"), max_per_host(source.latest)
            if isinstance(policies, Unknown):
                self._unusable[source.label] = policies
            elif isinstance(most, Unknown):
                self._unusable[source.label] = most
            elif (source.managed or policies) and (given := " ".join(policies or ())) not in POLICIES:
                self._unusable[source.label] = None
                summary = "a server group takes exactly one of Nova's policies"
                fix = suggest(given, POLICIES)
                self.findings.append(new_finding("bad-policy", summary, fix, source.label))

    def read(self) -> tuple[Server, ...]:
        return tuple(self._with_needs(*each) for each in read_servers(self._index, Groups(self._index)))

    def _with_needs(self, resource: Resource, server: Server) -> Server:
        values = resource.latest
        changed = [key for key in _FLAVOR_KEYS if values.text(key) != resource.before.text(key)]
        resized = resource.action == "keep" and bool(changed)
        # In a resize, the one of the two that the configuration leaves out keeps its old value.
        flavor = [values.text(key) if key in changed or not resized else None for key in _FLAVOR_KEYS]
        zone, forced_host = _zone_and_host(resource, resized=resized)
        hints = values.known_blocks("scheduler_hints")
        spec = evolve(
            self._volumes.with_disks(server.spec, resource),
            zone=zone,
            wanted_host=None
            if resource.action == "keep"
            else forced_host or values.text("hypervisor_hostname"),
            forced=bool(forced_host),
            flavor=self._catalog.flavor(*flavor),
            metadata_items=len(values.known_mapping("metadata")),
            hints=tuple(key for block in hints for key in _HINTS if block.is_set(key)),
        )
        group = self._unusable.get(server.group_key, server.group)
        return evolve(server, group=group, spec=spec, change=evolve(server.change, resized=resized))


def _zone_and_host(server: Resource, *, resized: bool) -> tuple[Text, str | None]:
    if resized and server.written is not None and server.written.isdisjoint(_ZONE_KEYS):
        return None, None  # the plan shows the zone that it is in, but nothing holds it there
    zone = next(filter(None, map(server.latest.text, _ZONE_KEYS)), None)
    if isinstance(zone, str) and ":" in zone:
        parts = zone.split(":")  # zone:host, zone:host:node or zone::node
        return parts[0] or None, parts[1] or parts[-1]
    return zone, None
