"""A Nova flavor. Only an operator may create one."""

from collections.abc import Mapping
from typing import TypeAlias

from constructs import Construct

from hostspread.findings import suggest
from hostspread.provider import Resource, ResourceComponent, checks, is_token, typed

from .aggregate import aggregates_in, await_aggregates

_SCOPE = "aggregate_instance_extra_specs:"


class Flavor(ResourceComponent):
    """A size of server. Changing its size, name or `public` replaces it, and so every server that uses it.

    Args:
        vcpus: How many virtual CPUs.
        ram_mib: How much memory.
        disk_gb: The root disk; 0 for servers that boot from a volume.
        host_tags: Keeps its servers on hosts whose aggregates have this metadata. It needs the scheduler's
            `AggregateInstanceExtraSpecsFilter`, and a `HostAggregate` declared earlier that carries each
            tag. Left out, its servers can land on any host, special ones included.
        extra_specs: Any other specs, as Nova spells them. Left out, it has none.
        public: Whether every project may use it.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        vcpus: int,
        ram_mib: int,
        disk_gb: int,
        host_tags: Mapping[str, str] | None = None,
        extra_specs: Mapping[str, str] | None = None,
        public: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        specs = checks.mapping(site, "extra_specs", extra_specs, str, or_token=not host_tags)
        for key, value in checks.mapping(site, "host_tags", host_tags, str).items():
            self._check_carried(key, value)
            specs[_SCOPE + key] = value
        arguments = {
            "name": checks.name(site, name),
            "vcpus": checks.whole(site, "vcpus", vcpus, least=1),
            "ram": checks.whole(site, "ram_mib", ram_mib, least=1),
            "disk": checks.whole(site, "disk_gb", disk_gb, least=0),
            "extra_specs": specs or None,
            "is_public": checks.flag(site, "public", public),
        }
        self._resource = Resource(self, "compute_flavor_v2", arguments)
        await_aggregates(self._resource)

    def _check_carried(self, key: str, wanted: str) -> None:
        aggregates = aggregates_in(self._site)
        values = [value for aggregate in aggregates for value in aggregate._values(key)]
        if wanted in values or any(map(is_token, [wanted, *values])):
            return
        tags = {
            f"{name}={value}" for one in aggregates for name in one._metadata for value in one._values(name)
        }
        nearest = (
            suggest(f"{key}={wanted}", sorted(tags)) if tags else "declare a HostAggregate with it first"
        )
        raise self._site.refusal(
            f"no aggregate carries the tag {key}={wanted}, so its servers would fit nowhere",
            f"{nearest}; for an aggregate that is managed elsewhere, put {_SCOPE + key!r} in extra_specs",
        )

    @property
    def resource(self) -> typed.ComputeFlavorV2:
        """The typed `ComputeFlavorV2` beneath."""
        return self._resource.as_typed(typed.ComputeFlavorV2)


FlavorLike: TypeAlias = Flavor | typed.ComputeFlavorV2 | typed.DataOpenstackComputeFlavorV2 | str
"""A flavor, or the name or id of one."""
