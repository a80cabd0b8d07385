"""One resource of a kind for each member, in the shape that suits it."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol, TypeVar

from hostspread.model.addresses import Shape, member_part
from hostspread.provider import Fleet, Raw, Resource, Site, quote

# Terraform compares every `moved` block with every other, so large pools get none back to `for_each`.
LARGEST_POOL_TO_REJOIN = 100


class Keyed(Protocol):
    """What a batch needs of a member."""

    name: str
    """Its key under `for_each`."""
    number: int


K = TypeVar("K", bound=Keyed)


class Batch:
    """The ports, servers or volumes of some members.

    Args:
        part: Tells apart several batches of one kind.
        reshapes: Whether an edit may switch it between `together` and `apart`, which `moved` then follows.
    """

    def __init__(
        self,
        site: Site,
        kind: str,
        rows: Mapping[K, Mapping[str, Any]],
        *,
        shape: Shape,
        part: str = "",
        reshapes: bool = False,
    ) -> None:
        self._members: Collection[Keyed] = rows.keys()
        self._fleet: Fleet | None = None
        self._own: dict[Keyed, Resource] = {}

        if shape != "together":
            fleets = [f"openstack_{kind}.{label}" for label in site.labels(part)] if reshapes else []
            for member, arguments in rows.items():
                earlier = [f"{fleet}[{quote(member.name)}]" for fleet in fleets]
                self._own[member] = Resource(
                    site.scope, kind, arguments, part=member_part(shape, member.number, part), earlier=earlier
                )
        elif rows:
            self._fleet = Fleet(
                site.scope, kind, {member.name: row for member, row in rows.items()}, part=part
            )
            for member in rows if reshapes and len(rows) <= LARGEST_POOL_TO_REJOIN else ():
                labels = site.labels(member_part("apart", member.number, part))
                apart = [f"openstack_{kind}.{label}" for label in labels]
                for address in apart:
                    site.ledger.claim(address, f"{site.place} ({member.name})")
                site.ledger.move([*apart, self._fleet.address(member.name)])

    def __contains__(self, member: Keyed) -> bool:
        return member in self._members

    @property
    def resources(self) -> list[Resource]:
        return [self._fleet.resource] if self._fleet else list(self._own.values())

    def resource(self, member: Keyed) -> Resource:
        return self._fleet.resource if self._fleet else self._own[member]

    def address(self, member: Keyed) -> str:
        return self._fleet.address(member.name) if self._fleet else self._own[member].address

    def ref(self, member: Keyed, *path: str | int) -> str:
        """A token for an attribute of the member's resource."""
        return self._fleet.resource.ref(member.name, *path) if self._fleet else self._own[member].ref(*path)

    def id_for(self, member: Keyed, shape: Shape) -> Raw:
        """The id of the member's resource, as an argument of another batch of this shape."""
        if self._fleet is None:
            return self._own[member].raw("id")
        return self._fleet.each_id if shape == "together" else self._fleet.id_of(member.name)


class SharedBatch(Batch):
    """One resource that all members have in common. It stays even while there are none."""

    def __init__(self, resource: Resource, members: Collection[Keyed]) -> None:
        self._own = dict.fromkeys(members, resource)
        self._members, self._fleet, self._shared = self._own.keys(), None, resource

    @property
    def resources(self) -> list[Resource]:
        return [self._shared]
