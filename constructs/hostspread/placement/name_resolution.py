"""Finds what a workload names in the inventory."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from attrs import evolve

from hostspread.model.catalog import Flavor, Image, Lookup, Volume
from hostspread.model.group import Group
from hostspread.model.inventory import Inventory, Network
from hostspread.model.server import Server, by_group
from hostspread.model.unknown import Unknown
from hostspread.placement.workload import GIGABYTES, Claim, Workload

Named = TypeVar("Named", Flavor, Image, Group, Network)


def resolve(workload: Workload, inventory: Inventory) -> Workload:
    """Replace the names of flavors, images and groups by what they stand for, where that is known."""
    snapshots: dict[str, Volume] = {}

    @cache
    def look_up(wanted: Lookup, section: str) -> object:
        return _only(wanted, getattr(inventory, section)) or wanted.seen or wanted

    def find(wanted: object, section: str) -> Any:
        return look_up(wanted, section) if isinstance(wanted, Lookup) else wanted

    def volume(old: Volume, server_zone: str | Unknown | None = None) -> Volume:
        must_follow = old.made_by_nova and not inventory.settings.cross_az_attach
        follows = must_follow or (old.follows_server and server_zone in (inventory.volume_zones or ()))
        return evolve(old, zone=server_zone if follows else old.zone, image=find(old.image, "images"))

    def server(old: Server) -> Server:
        group = find(undescribed_group(old), "groups")
        image, root = find(old.spec.image, "images"), old.spec.boot_volume
        if isinstance(image, Image) and (size := image.root_volume_gb) is not None and not root:
            root = Volume(address=old.address, size_gb=size, image=image, made_by_nova=True)
            snapshots[old.address], image = root, None
        spec = evolve(
            old.spec,
            flavor=find(old.spec.flavor, "flavors"),
            image=image,
            boot_volume=volume(root, old.spec.zone) if root else None,
            data_volumes=tuple(volume(each, old.spec.zone) for each in old.spec.data_volumes),
            zone=old.spec.zone or inventory.settings.schedule_zone,
        )
        return evolve(old, spec=spec, group=group if isinstance(group, Group) else old.group)

    servers, volumes = tuple(map(server, workload.servers)), tuple(map(volume, workload.volumes))
    claims = tuple(_with_volume(each, snapshots.get(each.address)) for each in workload.claims)
    return evolve(workload, servers=servers, volumes=volumes, claims=claims)


def with_names_of(stacks: Sequence[Workload], inventory: Inventory) -> Inventory:
    """The inventory as if the groups, networks and key pairs of other stacks were there."""
    existing, listed_groups = dict(inventory.existing), {each.name for each in inventory.groups or ()}
    claims = [claim for stack in stacks for claim in stack.claims if claim.name]
    for kind in existing.keys() & {"key_pairs", "security_groups"}:
        existing[kind] += tuple(claim.name for claim in claims if claim.kind == kind)
    networks = [Network(name=claim.name) for claim in claims if claim.kind == "networks"]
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


def undescribed_group(server: Server) -> Lookup | None:
    """A group of which the workload knows only the id or the name."""
    if (group := server.known_group) and group.policy is None:
        return Lookup(id=group.id, name=None if group.id else group.name)
    return None


def _with_volume(claim: Claim, volume: Volume | None) -> Claim:
    """Nova makes a volume for a server whose image is the snapshot of one."""
    if not volume or not isinstance(volume.size_gb, int) or claim.action in ("keep", "delete"):
        return claim
    added = Counter({"cinder.volumes": 1, GIGABYTES: volume.size_gb})
    return evolve(claim, after=Counter(claim.after) + added)


def _only(wanted: Lookup, among: Sequence[Named] | None) -> Named | None:
    """The one that matches. Of several images, the newest, or any if nothing that matters differs."""
    found = wanted.matches(among)
    if wanted.picks_one and found and all(isinstance(each, Image) and each.created_at for each in found):
        return max(found, key=attrgetter("created_at"))
    alike = wanted.picks_one and len({repr(evolve(each, id=None, name="")) for each in found}) == 1
    return found[0] if len(found) == 1 or alike else None
