"""A Nova host aggregate. Only an operator may create one."""

from collections.abc import Mapping, Sequence

from constructs import Construct

from hostspread.provider import Resource, ResourceComponent, Site, checks, is_token, typed


class HostAggregate(ResourceComponent):
    """Hosts that share metadata for the scheduler. Declare it before the flavors and servers that need it.

    Args:
        hosts: Names of compute services, as `openstack compute service list` shows them.
        metadata: Such as `{"node_type": "gpu"}`; commas separate several values. Left out, it has none.
        zone: Makes the hosts an availability zone. Left out, they stay in the zones that they are in.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        hosts: Sequence[str],
        metadata: Mapping[str, str] | None = None,
        zone: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        self._hosts = checks.texts(site, "hosts", hosts, or_token=True)
        self._metadata = checks.mapping(site, "metadata", metadata, str, or_token=True)
        self._zone = None if zone is None else checks.text(site, "zone", zone)
        if "availability_zone" in self._metadata:
            raise site.refusal(
                "availability_zone in metadata would be a change on every plan",
                "give it as zone instead",
            )
        if zone and ":" in zone and not is_token(zone):
            raise site.refusal(f"Nova refuses the zone name {zone!r}", "remove the colon")
        for other in aggregates_in(site):
            shared = sorted(set(other._hosts) & set(self._hosts))
            if shared and zone and other._zone not in (None, zone):
                raise site.refusal(
                    f"host {shared[0]} would be in zone {zone}, and in {other._zone} by {other._site.place}",
                    "a host is in one zone: take it out of one aggregate, or drop one's zone",
                )
        arguments = {
            "name": checks.name(site, name),
            "hosts": self._hosts,
            "metadata": self._metadata or None,
            "zone": zone,
        }
        self._resource = Resource(self, "compute_aggregate_v2", arguments)
        aggregates_in(site).append(self)

    def _values(self, key: str) -> list[str]:
        return [value.strip() for value in self._metadata[key].split(",")] if key in self._metadata else []

    @property
    def resource(self) -> typed.ComputeAggregateV2:
        """The typed `ComputeAggregateV2` beneath."""
        return self._resource.as_typed(typed.ComputeAggregateV2)


def aggregates_in(site: Site) -> list[HostAggregate]:
    """The aggregates declared so far in the stack."""
    return site.ledger.shared(HostAggregate, list)


def await_aggregates(resource: Resource) -> None:
    """Aggregates decide where servers land, and no argument refers to one."""
    resource.depend_on(*(aggregate._resource for aggregate in aggregates_in(resource.site)))
