"""Finds what a workload names in the inventory, and reports what is not there or not known."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from attrs import evolve

from hostspread.findings import Finding, new_finding, not_known, suggest
from hostspread.model.catalog import Flavor, Image, Lookup, Volume
from hostspread.model.group import Group
from hostspread.model.inventory import Inventory, Network
from hostspread.model.server import Server, by_group
from hostspread.model.unknown import Unknown
from hostspread.placement.workload import GIGABYTES, Claim, Workload

Named = TypeVar("Named", Flavor, Image, Group, Network)

_LIST_IT = "add it to the inventory, or write one with `hostspread inventory`"
_OWN_ZONES = "; or list Cinder's zones under volume_zones, if they differ from Nova's"


def resolve(workload: Workload, inventory: Inventory | None) -> Workload:
    """Replace the names of flavors, images and groups by what they stand for, where that is known."""
    cloud, found = inventory or Inventory(), dict[tuple[str, Lookup], Any]()
    snapshots: dict[str, Volume] = {}

    def find(kind: str, wanted: object, among: Sequence[Named] | None) -> Any:
        if not isinstance(wanted, Lookup):
            return wanted
        if (kind, wanted) not in found:
            found[kind, wanted] = _only(wanted, among) or wanted.seen or wanted
        return found[kind, wanted]

    def volume(old: Volume, beside: str | Unknown | None = None) -> Volume:
        zone = beside if old.made_by_nova and not cloud.settings.cross_az_attach else old.zone
        if old.follows_server and beside in (cloud.volume_zones or ()):
            zone = beside
        return evolve(old, zone=zone, image=find("image", old.image, cloud.images))

    def server(old: Server) -> Server:
        group = find("server group", _undescribed_group(old), cloud.groups)
        image, root = find("image", old.spec.image, cloud.images), old.spec.boot_volume
        if isinstance(image, Image) and (size := image.root_volume_gb) is not None and not root:
            root = snapshots[old.address] = Volume(
                address=old.address, size_gb=size, image=image, made_by_nova=True
            )
            image = None
        spec = evolve(
            old.spec,
            flavor=find("flavor", old.spec.flavor, cloud.flavors),
            image=image,
            boot_volume=root and volume(root, old.spec.zone),
            data_volumes=tuple(volume(each, old.spec.zone) for each in old.spec.data_volumes),
            zone=old.spec.zone or cloud.settings.schedule_zone,
        )
        return evolve(old, spec=spec, group=group if isinstance(group, Group) else old.group)

    servers, volumes = tuple(map(server, workload.servers)), tuple(map(volume, workload.volumes))
    claims = tuple(_with_volume(each, snapshots.get(each.address)) for each in workload.claims)
    return evolve(workload, servers=servers, volumes=volumes, claims=claims)


def with_names_of(stacks: Sequence[Workload], inventory: Inventory) -> Inventory:
    """The inventory as if the groups, networks and key pairs of other stacks were there."""
    if not stacks:
        return inventory
    existing, listed_groups = dict(inventory.existing), {each.name for each in inventory.groups or ()}
    claims = [claim for stack in stacks for claim in stack.claims if claim.name]
    for kind in existing.keys() & {"key_pairs", "security_groups"}:
        existing[kind] += tuple(claim.name or "" for claim in claims if claim.kind == kind)
    networks = [Network(name=claim.name or "") for claim in claims if claim.kind == "networks"]
    groups = [
        evolve(group, key=stack.place(group.key))
        for stack in stacks
        for group in by_group(stack.servers)
        if group.policy and group.name not in listed_groups
    ]
    return evolve(
        inventory,
        existing=existing,
        networks=None if inventory.networks is None else (*inventory.networks, *networks),
        groups=(*(inventory.groups or ()), *groups) if groups else inventory.groups,
    )


def _with_volume(claim: Claim, volume: Volume | None) -> Claim:
    """Nova makes a volume for a server whose image is the snapshot of one."""
    if not volume or not isinstance(volume.size_gb, int) or claim.action in ("keep", "delete"):
        return claim
    return evolve(
        claim, after=Counter(claim.after) + Counter({"cinder.volumes": 1, GIGABYTES: volume.size_gb})
    )


def missing_names(workload: Workload, inventory: Inventory) -> list[Finding]:
    """Whatever a resolved workload names that the inventory does not have, each at its first mention."""
    names, scheduled = _Names(inventory.private), {server.address for server in workload.scheduled}
    hosts = None if inventory.hosts is None else [host.name for host in inventory.hosts]
    for server in workload.remaining:
        place, new = server.address, server.address in scheduled and not server.change.resized
        for kind, wanted, among, needed in (
            ("flavor", server.spec.flavor, inventory.flavors, server.address in scheduled),
            ("image", server.spec.image, inventory.images, new),
            ("server group", _undescribed_group(server), inventory.groups, server.address in scheduled),
        ):
            # A running server is none the worse for a retired id, but a name is looked up at every plan.
            if isinstance(wanted, Lookup) and (needed or (wanted.name and not workload.planned)):
                names.explain(kind, wanted, among, place)
    for server in workload.scheduled:
        if not server.spec.forced:
            names.require("availability zone", server.spec.zone, inventory.zones, server.address)
        names.require("host", server.spec.wanted_host, hosts, server.address)
    for aggregate in workload.aggregates:
        for host in aggregate.hosts if aggregate.action != "delete" else ():
            names.require("host", host, hosts, aggregate.address or "")
    or_list = _OWN_ZONES if inventory.volume_zones == inventory.zones else ""
    types = None
    if inventory.volume_types is not None:
        types = [word for each in inventory.volume_types for word in (each.name, each.id) if word]
        types += workload.volume_types
    for volume in new_volumes(workload):
        if isinstance(volume.image, Lookup):
            names.explain("image", volume.image, inventory.images, volume.address)
        names.require("volume zone", volume.zone, inventory.volume_zones, volume.address, or_list)
        names.require("volume type", volume.type, types, volume.address)
    for name, address in workload.key_pairs.items():
        names.require("key pair", name, inventory.existing.get("key_pairs"), address)
    for name, address in workload.security_groups.items():
        names.require("security group", name, inventory.existing.get("security_groups"), address)
    for use in workload.networks if inventory.networks is not None else ():
        networks = [each for each in inventory.networks or () if each.external or not use.external]
        checkable = use.network.name or all(each.id for each in networks)
        if checkable and (use.external or not inventory.only_external_networks):
            kind = "external network" if use.external else "network"
            if not use.network.matches(networks):
                names.explain(kind, use.network, networks, use.address)
    return [*names.findings.values(), *_retired_images(workload)]


def new_volumes(workload: Workload) -> Iterator[Volume]:
    yield from workload.volumes
    for server in workload.scheduled:
        yield from (
            volume for volume in server.spec.volumes if volume.made_by_nova and not server.change.resized
        )


def unknown_values(workload: Workload) -> Iterator[Finding]:
    """What could not be resolved, of all that decides where a server can go."""
    for server in workload.scheduled:
        values = {
            "availability zone": server.spec.zone,
            "host": server.spec.wanted_host,
            "flavor": server.spec.flavor,
            "image": server.spec.boot_image,
            "server group": server.group,
        }
        for what, value in values.items():
            if isinstance(value, Unknown):
                yield value.finding(server.address, f"the {what}")
    for volume in new_volumes(workload):
        for what, given in {"zone": volume.zone, "size": volume.size_gb, "type": volume.type}.items():
            if isinstance(given, Unknown):
                yield given.finding(volume.address, f"the volume's {what}")


class _Names:
    """Keeps one finding for each name that is not there."""

    def __init__(self, private: frozenset[str]) -> None:
        self._private = private
        self.findings: dict[tuple[str, str], Finding] = {}

    def require(
        self, kind: str, name: object, among: Sequence[str] | None, place: str, more: str = ""
    ) -> None:
        if (
            isinstance(name, str)
            and among is not None
            and (kind, name) not in self.findings
            and name not in among
        ):
            summary, fix = f"the cloud has no {kind} {name!r}", suggest(name, among) if among else "create it"
            self.findings[kind, name] = new_finding("unknown-name", summary, fix + more, place)

    def explain(self, kind: str, wanted: Lookup, among: Sequence[Any] | None, place: str) -> None:
        """Say why a lookup found nothing."""
        if (kind, str(wanted)) in self.findings:
            return
        if among is None:
            reason, fix = f"the inventory lists no {kind}s", _LIST_IT
        elif (found := wanted.matches(among)) or wanted.like:
            reason, fix = f"the inventory has {len(found)} that match", "give its id"
        elif {wanted.name, wanted.id} & self._private:
            reason = "it is private to another project, so only an administrator can use it"
            fix = "have it shared with this project, or choose another"
        elif not wanted.name and not all(each.id for each in among):
            reason, fix = f"the inventory does not give every {kind}'s id", _LIST_IT
        elif wanted.name:
            self.require(kind, wanted.name, [each.name for each in among], place)
            return
        else:
            self.require(f"{kind} with the id", wanted.id, [each.id for each in among], place)
            return
        what = f"{kind} {str(wanted)!r}"
        self.findings[kind, str(wanted)] = not_known(place, what, reason, fix, rule="missing-fact")


def _retired_images(workload: Workload) -> Iterator[Finding]:
    """A volume that exists keeps the properties of its image, whatever has become of that."""
    new = {volume.address for volume in new_volumes(workload)}
    for server in workload.scheduled:
        if (root := server.spec.boot_volume) and root.address not in new and isinstance(root.image, Lookup):
            what, fix = f"image {str(root.image)!r}", "add it there, with the properties that it had"
            reason = "the volume that was made from it exists, but the inventory does not list it"
            yield not_known(root.address, what, reason, fix, rule="missing-fact")


def _undescribed_group(server: Server) -> Lookup | None:
    """A group of which the workload knows only the id or the name."""
    if (group := server.known_group) and group.policy is None:
        return Lookup(id=group.id, name=None if group.id else group.name)
    return None


def _only(wanted: Lookup, among: Sequence[Named] | None) -> Named | None:
    """The one that matches. Of several images, the newest, or any if nothing that matters differs."""
    found = wanted.matches(among)
    if wanted.picks_one and found and all(isinstance(each, Image) and each.created_at for each in found):
        return max(found, key=attrgetter("created_at"))
    alike = wanted.picks_one and len({repr(evolve(each, id=None, name="")) for each in found}) == 1
    return found[0] if found and (len(found) == 1 or alike) else None
