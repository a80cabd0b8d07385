"""Servers' root and data volumes."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from hostspread.provider import Resource, Site, checks

from .batch import Batch, Shape
from .member import Member, Parts

ByZone = str | Mapping[str, str | None] | None


@frozen(kw_only=True)
class Volume:
    """A Cinder volume for each server, as its `root_volume` or one of its `data_volumes`.

    Args:
        size_gb: It can grow in place, and never shrink.
        type: A volume type, or a dict that gives one for each compute zone. Left out, the cloud's default.
        storage_zone: A Cinder zone, or a dict that gives one for each compute zone; their names need not
            match. Left out, Cinder puts every volume in its default zone. Changing it replaces the volume.
        protected: Have Terraform refuse any plan that deletes it, `destroy` included.
        name: Its name in the cloud, before a pool member's number. Left out, the server's name and the
            volume's key make one.
        metadata: Left out, it has none.
    """

    size_gb: int
    type: ByZone = None
    storage_zone: ByZone = None
    protected: bool = False
    name: str | None = None
    metadata: Mapping[str, str] | None = None


ROOT = "root"


def declare_root_volumes(site: Site, image_ids: Mapping[Member, str], volume: Volume, shape: Shape) -> Batch:
    """Nova would give a boot volume of its own making no zone, so these are made in Cinder."""
    rows = _rows(site, list(image_ids), ROOT, volume, shape)
    with_images = {member: row | {"image_id": image_ids[member]} for member, row in rows.items()}
    return _protected(Batch(site, "blockstorage_volume_v3", with_images, shape=shape, part=ROOT), volume)


def declare_data_volumes(
    parts: Parts, members: Sequence[Member], volumes: Mapping[str, Volume], shape: Shape
) -> None:
    site = parts.site
    for key, volume in volumes.items():
        if key == ROOT:
            raise site.refusal(
                f"a data volume is called {ROOT!r}", "use root_volume to boot from it, or rename it"
            )
        rows = _rows(site, members, key, volume, shape)
        parts.data_volumes[key] = _protected(
            Batch(site, "blockstorage_volume_v3", rows, shape=shape, part=key), volume
        )
        if volume.protected and not members:
            # Protection lasts only while the resource is declared, so an emptied pool keeps an empty one.
            empty = Resource(site.scope, "blockstorage_volume_v3", {"size": volume.size_gb}, part=key)
            empty.set("for_each", {})
            empty.set("lifecycle.prevent_destroy", True)


def attach_data_volumes(parts: Parts, members: Sequence[Member], servers: Batch, shape: Shape) -> None:
    """Attach a server's volumes one by one, so that their devices come in the same order every time."""
    previous: Batch | None = None
    for key, volumes in parts.data_volumes.items():
        rows = {
            member: {"instance_id": servers.id_for(member, shape), "volume_id": volumes.id_for(member, shape)}
            for member in members
        }
        attachments = Batch(parts.site, "compute_volume_attach_v2", rows, shape=shape, part=key)
        if previous:
            for member in members:
                attachments.resource(member).depend_on(previous.resource(member))
        previous = attachments


def _rows(
    site: Site, members: Sequence[Member], key: str, volume: Volume, shape: Shape
) -> dict[Member, dict[str, Any]]:
    what = f"volume {key!r}"
    checks.flag(site, f"protected of {what}", volume.protected)
    common = {
        "size": checks.whole(site, f"size_gb of {what}", volume.size_gb, least=1),
        "metadata": checks.mapping(site, f"metadata of {what}", volume.metadata, str) or None,
        "enable_online_resize": True,
    }

    def name(member: Member) -> str:
        if volume.name is None:
            return f"{member.server_name}-{key}"
        return volume.name if shape == "single" else f"{volume.name}-{member.number}"

    return {
        member: common
        | {
            "name": checks.name(site, name(member)),
            "volume_type": _in_zone(site, member, f"type for {what}", volume.type),
            "availability_zone": _in_zone(site, member, f"storage_zone for {what}", volume.storage_zone),
        }
        for member in members
    }


def _in_zone(site: Site, member: Member, what: str, choice: ByZone) -> str | None:
    if isinstance(choice, Mapping):
        if member.zone is None:
            raise site.refusal(
                f"the {what} depends on the zone, but {member.name} has none",
                "give it a zone, or give one value",
            )
        if member.zone not in choice:
            raise site.refusal(
                f"there is no {what} in zone {member.zone}, where {member.name} runs",
                f"add {member.zone!r} to the dict, which has: {', '.join(choice) or 'nothing'}",
            )
        choice = choice[member.zone]
    return None if choice is None else checks.text(site, what, choice)


def _protected(batch: Batch, volume: Volume) -> Batch:
    for resource in batch.resources if volume.protected else ():
        resource.set("lifecycle.prevent_destroy", True)
    return batch
