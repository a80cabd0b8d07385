"""Finds what a workload names in the inventory, and reports what the APIs would refuse."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from attrs import evolve

from hostspread.findings import Finding, suggest
from hostspread.placement.gaps import gap
from hostspread.placement.inventory import Inventory, Network
from hostspread.placement.topology import Flavor, Group, Image, Lookup, Server, Unknown, Volume
from hostspread.placement.workload import Workload

Named = TypeVar("Named", Flavor, Image, Group, Network)

_LIST_IT = "add it to the inventory, or write one with `hostspread inventory`"


class Names:
    """Looks things up, and keeps a finding for each that is not there."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._found: dict[tuple[str, Lookup], Any] = {}

    def find(self, kind: str, wanted: Lookup, among: Sequence[Named] | None, place: str) -> Named | Lookup:
        """Gives back `wanted` where it is not found."""
        if (kind, wanted) not in self._found:
            self._found[kind, wanted] = self._search(kind, wanted, among, place)
        found: Named | None = self._found[kind, wanted]
        return found or wanted

    def require(self, kind: str, name: object, among: Sequence[str] | None, place: str) -> None:
        if isinstance(name, str) and among is not None and name not in among:
            summary, fix = f"the cloud has no {kind} {name!r}", suggest(name, among) if among else "create it"
            self.findings.append(
                Finding(rule="unknown-name", severity="error", summary=summary, fix=fix, place=place)
            )

    def _search(self, kind: str, wanted: Lookup, among: Sequence[Named] | None, place: str) -> Named | None:
        found = [each for each in among or () if wanted.id and each.id == wanted.id]
        found = found or [each for each in among or () if each.name == wanted.name]
        if len({_essence(each) for each in found}) == 1:
            return found[0]
        if wanted.seen:
            return None
        if found:
            reason, fix = f"{len(found)} differ that have this name", "give its id"
        elif among is None:
            reason, fix = f"the inventory lists no {kind}s", _LIST_IT
        elif not wanted.name and not all(each.id for each in among):
            reason, fix = f"the inventory does not give every {kind}'s id", _LIST_IT
        else:
            self.require(kind, str(wanted), [each.name for each in among], place)
            return None
        self.findings.append(gap(place, f"{kind} {str(wanted)!r}", reason, fix, rule="missing-fact"))
        return None


def resolve(workload: Workload, inventory: Inventory | None) -> Workload:
    """Replace the names of flavors, images and groups by what they stand for."""
    cloud, names = inventory or Inventory(), Names()
    scheduled = {server.address for server in workload.scheduled}
    unneeded = Names()  # a running server is none the worse for a retired flavor or image

    def find(kind: str, value: object, among: Sequence[Named] | None, place: str, needed: bool) -> Any:
        if not isinstance(value, Lookup):
            return value
        found = (names if needed and inventory else unneeded).find(kind, value, among, place)
        return value.seen or value if isinstance(found, Lookup) else found

    def volume(old: Volume, needed: bool, beside: str | Unknown | None = None) -> Volume:
        zone = beside if old.made_by_nova and not cloud.settings.cross_az_attach else old.zone
        return evolve(old, zone=zone, image=find("image", old.image, cloud.images, old.address, needed))

    def server(old: Server) -> Server:
        needed, place, group = old.address in scheduled, old.address, old.group
        if isinstance(group, Group) and group.policy is None:
            wanted = Lookup(id=group.id, name=None if group.id else group.name)
            found = find("server group", wanted, cloud.groups, place, needed)
            group = found if isinstance(found, Group) else group
        return evolve(
            old,
            flavor=find("flavor", old.flavor, cloud.flavors, place, needed),
            image=find("image", old.image, cloud.images, place, needed and not old.resized),
            boot_volume=old.boot_volume and volume(old.boot_volume, needed and not old.resized, old.zone),
            data_volumes=tuple(volume(each, False, old.zone) for each in old.data_volumes),
            group=group,
            zone=old.zone or cloud.settings.schedule_zone,
        )

    servers = tuple(map(server, workload.servers))
    volumes = tuple(volume(each, True) for each in workload.volumes)
    return evolve(workload, servers=servers, volumes=volumes, findings=(*workload.findings, *names.findings))


def missing_names(workload: Workload, inventory: Inventory) -> list[Finding]:
    """Zones, hosts, volume types, networks and key pairs that the cloud does not have."""
    names = Names()
    hosts = None if inventory.hosts is None else [host.name for host in inventory.hosts]
    for server in workload.scheduled:
        if not server.forced:
            names.require("availability zone", server.zone, inventory.zones, server.address)
        names.require("host", server.host, hosts, server.address)
    for aggregate in workload.aggregates:
        for host in aggregate.hosts if aggregate.action != "delete" else ():
            names.require("host", host, hosts, aggregate.address or "")
    for volume in new_volumes(workload):
        names.require("volume zone", volume.zone, inventory.volume_zones, volume.address)
        names.require("volume type", volume.type, inventory.volume_types, volume.address)
    for name, address in workload.key_pairs.items():
        names.require("key pair", name, inventory.existing.get("key_pairs"), address)
    for use in workload.networks:
        among = [each for each in inventory.networks or () if each.external or not use.external]
        checkable = use.network.name or all(each.id for each in among)
        if (
            inventory.networks is not None
            and checkable
            and (use.external or not inventory.only_external_networks)
        ):
            names.find("external network" if use.external else "network", use.network, among, use.address)
    return names.findings


def new_volumes(workload: Workload) -> Iterator[Volume]:
    yield from workload.volumes
    for server in workload.scheduled:
        yield from (volume for volume in server.volumes if volume.made_by_nova and not server.resized)


def unknown_values(workload: Workload) -> Iterator[Finding]:
    """What could not be resolved, of all that decides where a server can go."""
    for server in workload.scheduled:
        values = {
            "availability zone": server.zone,
            "host": server.host,
            "flavor": server.flavor,
            "image": server.boot_image,
            "server group": server.group,
        }
        for what, value in values.items():
            if isinstance(value, Unknown):
                yield gap(server.address, f"the {what}", value.reason)
    for volume in new_volumes(workload):
        for what, given in {"zone": volume.zone, "size": volume.size_gb, "type": volume.type}.items():
            if isinstance(given, Unknown):
                yield gap(volume.address, f"the volume's {what}", given.reason)


def _essence(found: Flavor | Image | Group | Network) -> object:
    """What matters about one of several things that share a name."""
    if isinstance(found, Image):
        return found.min_ram, found.min_disk, frozenset(found.properties.items())
    return None if isinstance(found, Network) else found
