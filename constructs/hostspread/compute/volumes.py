"""Servers' root and data volumes, as Cinder holds them."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from hostspread.model.addresses import ROOT, Shape
from hostspread.model.gate import VOLUME_ZONES
from hostspread.model.intent import PROTECTED
from hostspread.model.limits import volume_metadata_refusal
from hostspread.provider import Resource, Site, checks, expression, is_id, literal_part, local, quote

from .batch import Batch, SharedBatch
from .member import Member, Parts, PerMember, value_for
from .volume_sources import SOURCES, ignored_sources, require_sources, source_arguments

ByZone = str | Mapping[str, str | None] | None

KIND = "blockstorage_volume_v3"


@frozen(kw_only=True)
class Volume:
    """A Cinder volume for each server, as its `root_volume` or one of its `data_volumes`.

    `size_gb`, `type`, `storage_zone`, `from_snapshot`, `from_backup` and `name` may each be a function that
    takes a `Member`.

    Args:
        size_gb: It can grow in place, and never shrink.
        type: The name or id of a volume type, or a dict that gives one for each compute zone. Left out, the
            cloud's default. Changing it may move the data. An id counts only when the volume
            is created.
        storage_zone: A Cinder zone, or a dict that gives one for each compute zone; their names need not
            match. Changing it replaces the volume. Left out, a new volume goes to its server's zone if Cinder
            has a zone of that name, or else to Cinder's default zone, and stays there.
        mount: Where a guest with cloud-init and systemd mounts it, before any of `user_data` runs. Only a
            blank disk is formatted. Setting or changing this replaces the server. Left out, the guest gets
            a bare disk.
        from_snapshot: The id of a snapshot whose data it starts with. For a member that runs, `roll` swaps
            the volume, and asks for consent to let the old one go. Taking this out again changes nothing.
        from_backup: The same, for the id of a backup. With neither, a new volume is empty.
        attach_at_boot: Have it there from the server's first boot to its last moment. The server is shut
            down before it is deleted. Adding or removing such a volume replaces the server. Left out, it
            is plugged in once the server runs, and unplugged before the server is deleted.
        multiattach: Say that its `type` is a multiattach one, which Nova otherwise refuses to attach.
        shared: Make one volume that every member of the pool has attached. It needs a multiattach `type`.
        protected: Have Terraform refuse to delete it for as long as it is declared, and mark it so that
            `guard` and `roll` refuse even when it no longer is.
        name: Its name in the cloud, before a pool member's number; a function gives the whole name. Left
            out, the server's name and the volume's key make one.
        metadata: Left out, it has none.
    """

    size_gb: PerMember[int]
    type: PerMember[ByZone] = None
    storage_zone: PerMember[ByZone] = None
    mount: str | None = None
    from_snapshot: PerMember[str | None] = None
    from_backup: PerMember[str | None] = None
    attach_at_boot: bool = False
    multiattach: bool = False
    shared: bool = False
    protected: bool = False
    name: PerMember[str | None] = None
    metadata: Mapping[str, str] | None = None


def declare_root_volumes(
    parts: Parts, image_ids: Mapping[Member, str], volume: Volume, shape: Shape
) -> Batch:
    """Nova would give a boot volume of its own making no zone, so these are made in Cinder."""
    site = parts.site
    rows = _rows(parts, list(image_ids), ROOT, volume)
    if volume.shared:
        raise site.refusal("root_volume is shared", "drop shared=True: each server boots from its own")
    if volume.mount is not None:
        raise site.refusal("root_volume has a mount", "leave it out, or put this volume in data_volumes")
    if volume.from_snapshot is not None or volume.from_backup is not None:
        fix = "keep data in data_volumes, or make an image of the disk and give that as image"
        raise site.refusal("root_volume is made from the image, and from no snapshot or backup", fix)
    with_images = {member: row | {"image_id": image_ids[member]} for member, row in rows.items()}
    parts.root_volumes = Batch(site, KIND, with_images, shape=shape, part=ROOT)
    _set_lifecycle(site, ROOT, volume, parts.root_volumes, list(rows.values()))
    return parts.root_volumes


def declare_data_volumes(
    parts: Parts, members: Sequence[Member], volumes: Mapping[str, Volume], shape: Shape, *, owner: str
) -> None:
    """`owner` is the name in the cloud of the instance or pool."""
    site = parts.site
    for key, volume in volumes.items():
        if key == ROOT:
            raise site.refusal(
                f"a data volume is called {ROOT!r}", "use root_volume to boot from it, or rename it"
            )
        if volume.shared:
            rows = [_shared_row(site, key, volume, owner)]
            batch: Batch = SharedBatch(Resource(site.scope, KIND, rows[0], part=key), members)
        else:
            by_member = _rows(parts, members, key, volume)
            rows, batch = list(by_member.values()), Batch(site, KIND, by_member, shape=shape, part=key)
        parts.data_volumes[key] = batch
        _set_lifecycle(site, key, volume, batch, rows)
        for resource in batch.resources:
            require_sources(resource)
        if volume.protected and not rows:
            # `prevent_destroy` lasts only while the resource is declared, so an emptied pool keeps one.
            empty = Resource(
                site.scope, KIND, {"size": 1 if callable(volume.size_gb) else volume.size_gb}, part=key
            )
            empty.rows = {}  # or else the gate would watch a volume that does not exist
            empty.set("for_each", {})
            empty.set("lifecycle.prevent_destroy", True)


def _common(site: Site, what: str, volume: Volume) -> dict[str, Any]:
    for flag in ("attach_at_boot", "multiattach", "shared", "protected"):
        checks.flag(site, f"{flag} of {what}", getattr(volume, flag))
    if not callable(volume.size_gb):
        checks.whole(site, f"size_gb of {what}", volume.size_gb, least=1)
    metadata = checks.mapping(
        site, f"metadata of {what}", volume.metadata, str, or_token=not volume.protected
    )
    for key, value in metadata.items() if isinstance(metadata, dict) else ():
        if refused := volume_metadata_refusal(literal_part(key) or "token", literal_part(value)):
            raise site.refusal(*refused)
    if volume.protected and metadata.setdefault(PROTECTED, "true") != "true":
        raise site.refusal(
            f"{what} is protected, but its metadata says that it is not", "drop one of the two"
        )
    # Without leave to migrate, a retype to another back end fails, and the provider reports success.
    retype_policy = None if volume.type is None else "on-demand"
    return {"metadata": metadata or None, "enable_online_resize": True, "volume_retype_policy": retype_policy}


def _rows(parts: Parts, members: Sequence[Member], key: str, volume: Volume) -> dict[Member, dict[str, Any]]:
    site, what = parts.site, f"volume {key!r}"
    common = _common(site, what, volume)

    def name(member: Member) -> str:
        given = value_for(member, volume.name)
        if given is None:
            return f"{member.server_name}-{key}"
        checks.text(site, f"name of {what}", given)
        return given if parts.single or callable(volume.name) else f"{given}-{member.number}"

    return {
        member: common
        | source_arguments(site, what, {one: value_for(member, getattr(volume, one)) for one in SOURCES})
        | {
            "name": checks.name(site, name(member)),
            "size": checks.whole(site, f"size_gb of {what}", value_for(member, volume.size_gb), least=1),
            "volume_type": _in_zone(site, member, f"type for {what}", volume.type),
            "availability_zone": _beside(site, member.zone)
            if volume.storage_zone is None
            else _in_zone(site, member, f"storage_zone for {what}", volume.storage_zone),
        }
        for member in members
    }


def _shared_row(site: Site, key: str, volume: Volume, owner: str) -> dict[str, Any]:
    what = f"shared volume {key!r}"
    common = _common(site, what, volume)
    for argument in ("size_gb", "type", "storage_zone", "name", *SOURCES):
        if callable(value := getattr(volume, argument)) or isinstance(value, Mapping):
            raise site.refusal(f"{argument} of {what} varies, but there is one volume", "give one value")
    if volume.type is None:
        raise site.refusal(f"{what} has no type", "give type=, a volume type that allows multiattach")
    name, zone = volume.name, volume.storage_zone
    common |= source_arguments(site, what, {one: getattr(volume, one) for one in SOURCES})
    return common | {
        "name": checks.name(site, f"{owner}-{key}" if name is None else checks.text(site, "name", name)),
        "size": volume.size_gb,
        "volume_type": checks.text(site, f"type for {what}", volume.type),
        "availability_zone": None if zone is None else checks.text(site, f"storage_zone for {what}", zone),
    }


def _beside(site: Site, zone: str | None) -> str | None:
    """The Cinder zone that has the name of this compute zone, if there is one."""

    def list_zones() -> str:
        stack = site.ledger.stack
        source = Resource(stack, "blockstorage_availability_zones_v3", {}, part="storage", data=True)
        return local(stack, VOLUME_ZONES, source.raw("names"))

    def choose() -> str:
        names = site.ledger.shared(VOLUME_ZONES, list_zones)
        return expression(f"(contains({names}, {quote(zone)}) ? {quote(zone)} : null)")

    return site.ledger.shared((VOLUME_ZONES, zone), choose) if zone else None


def _in_zone(site: Site, member: Member, what: str, given: PerMember[ByZone]) -> str | None:
    choice = given(member) if callable(given) else given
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


def _set_lifecycle(
    site: Site, key: str, volume: Volume, batch: Batch, rows: Sequence[Mapping[str, Any]]
) -> None:
    # Cinder reports a type by name, so an id would differ in every plan. No data source gives that name.
    by_id = any(one and is_id(site.scope, one) for one in {row["volume_type"] for row in rows})
    if by_id:
        site.warn(
            "volume-type-by-id",
            f"the type of volume {key!r} is an id, so changing it later will not retype a volume that exists",
            "give the type's name, if it may ever change",
        )
    ignored = ["volume_type"] if by_id else []
    if volume.storage_zone is None and any(row["availability_zone"] for row in rows):
        ignored.append("availability_zone")  # another zone would replace the volume
    if rows and key != ROOT:
        ignored += ignored_sources(rows[0])
    for resource in batch.resources:
        if ignored:
            resource.set("lifecycle.ignore_changes", ignored)
        if volume.protected:
            resource.set("lifecycle.prevent_destroy", True)
