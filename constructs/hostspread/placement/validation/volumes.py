"""What Cinder and Nova refuse of a volume and of its attachments."""

from collections.abc import Iterator
from typing import NamedTuple

from hostspread.findings import Finding, new_finding
from hostspread.model.inventory import Inventory, VolumeType
from hostspread.model.limits import UUID, Refusal, tags_refusal, volume_metadata_refusal
from hostspread.placement.validation.arguments import (
    MAY_BE_REFUSED,
    NAMED,
    Fault,
    Rules,
    between,
    matching,
    of_metadata,
    of_text,
    pending,
    repeats,
)
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    CINDER_ATTACHMENT,
    SERVER,
    VOLUME,
    VOLUME_ATTACHMENT,
    VOLUME_TYPE,
)


class _Use(NamedTuple):
    """A server or an attachment that takes a volume."""

    user: Resource
    identity: str | None
    volume: Resource | None
    multiattach: bool
    """Whether the provider may use a version of Nova's API that can share a volume."""


RULES: dict[str, Rules] = {
    VOLUME: {**NAMED, "size": between(1), "metadata": of_metadata(volume_metadata_refusal)},
    VOLUME_ATTACHMENT: {
        "device": matching(r"/dev/[a-z]+[0-9]*", "give one such as /dev/vdb, or leave it out"),
        "tag": of_text(lambda text: tags_refusal([text])),
    },
}
REWRITTEN: dict[str, Rules] = {VOLUME: {"name": matching(r"(?s)\S(.*\S)?", "remove the spaces around it")}}


def faults(index: Index) -> Iterator[Fault]:
    for volume in _staying_attached(index):
        if volume.is_edited("size") and not volume.after.flag("enable_online_resize"):
            summary = "the provider does not resize a volume that is attached to a server"
            yield Fault(volume, "size", Refusal(summary, "set enable_online_resize = true on the volume"))
    yield from _copies(index)
    for attachment in pending(index, CINDER_ATTACHMENT):
        summary = "this only marks the volume as in use in Cinder: no server of Nova's gets a disk"
        yield Fault(attachment, "", Refusal(summary, f"use {VOLUME_ATTACHMENT}"), MAY_BE_REFUSED)
    uses = list(_uses(index))
    shared = {(use.user, use.identity) for use in uses if use.multiattach}
    for user, other in repeats(
        (use.identity, use.user) for use in uses if (use.user, use.identity) not in shared
    ):
        fix = "use a multiattach volume type and set multiattach = true, or give each server its own volume"
        yield Fault(user, "volume_id", Refusal(f"its volume is also attached by {other.address}", fix))


def _staying_attached(index: Index) -> Iterator[Resource]:
    """The volumes that a plan changes while a server has them."""
    detached = {each.before.known_text("volume_id") for each in index.of(VOLUME_ATTACHMENT) if each.destroyed}
    destroyed = {each.before.known_text("id") for each in index.of(SERVER) if each.destroyed}
    for volume in pending(index, VOLUME):
        holders = set(volume.before.of_blocks("attachment", "instance_id")) - destroyed
        if holders and volume.before.known_text("id") not in detached:
            yield volume


def _copies(index: Index) -> Iterator[Fault]:
    for copy in index.made(VOLUME, only_new=True):
        if not (source := index.owner(copy.after.text("source_vol_id"), VOLUME)):
            continue
        size, least = copy.after.number("size"), source.after.number("size")
        if isinstance(size, int) and isinstance(least, int) and size < least:
            yield Fault(
                copy,
                "size",
                Refusal(f"it is smaller than its source, {source.address}", f"give it {least} GiB"),
            )
        zone, wanted = (each.after.known_text("availability_zone") for each in (source, copy))
        if zone and wanted not in ("", zone):
            refusal = Refusal(
                "Cinder makes a copy only in the zone of its source", "restore a backup there instead"
            )
            yield Fault(copy, "availability_zone", refusal, MAY_BE_REFUSED)


def of_volume_types(index: Index, inventory: Inventory | None) -> Iterator[Finding]:
    """What depends on a volume's type, which the inventory or the configuration describes."""
    types = [*_declared_types(index), *((inventory and inventory.volume_types) or ())]
    known = {word: each for each in types for word in (each.name, each.id) if word}
    for volume in pending(index, VOLUME):
        yield from _type_by_id(volume, known, index)
    if not known:
        return

    def type_of(volume: Resource) -> VolumeType | None:
        given = volume.after.text("volume_type")
        if source := index.owner(given, VOLUME_TYPE):
            given = source.after.text("name")
        copied = any(volume.after.text(key) for key in ("snapshot_id", "source_vol_id"))
        if given is None and inventory and not copied:
            given = inventory.default_volume_type
        return known.get(given) if isinstance(given, str) else None

    for volume in (each for each in _staying_attached(index) if each.is_edited("volume_type")):
        old, new = known.get(volume.before.known_text("volume_type")), type_of(volume)
        if old and new and {old.multiattach, new.multiattach} == {True, False}:
            summary = "Cinder changes a volume to or from a multiattach type only while it is detached"
            yield new_finding(
                "refused-request", summary, "detach it first, or add a new volume", volume.address
            )
    typed = [(use, kind) for use in _uses(index) if use.volume and (kind := type_of(use.volume))]
    for use, kind in typed:
        if kind.multiattach and not use.multiattach and use.user.action != "keep":
            summary = (
                f"volume type {kind.name} is multiattach, and Nova refuses to attach it as an ordinary one"
            )
            fix = "set multiattach = true on the attachment or block_device, or use Volume(multiattach=True)"
            yield new_finding("refused-request", summary, fix, use.user.address)
    single = (
        (use.identity, use.user) for use, kind in typed if use.multiattach and kind.multiattach is False
    )
    for user, other in repeats(single):
        summary = f"its volume is also attached by {other.address}, but its type is not multiattach"
        yield new_finding("refused-request", summary, "choose a multiattach volume type", user.address)


def _type_by_id(volume: Resource, known: dict[str, VolumeType], index: Index) -> Iterator[Finding]:
    """Cinder reports a type by its name, so every later plan would change an id back."""
    given = volume.after.text("volume_type")
    if not given or (volume.action == "keep" and not volume.is_edited("volume_type")):
        return
    kind = known.get(given) if isinstance(given, str) else None
    by_id = given != kind.name if kind else isinstance(given, str) and UUID.fullmatch(given)
    fix = f"give the type's name{f', {kind.name}' if kind else ''}"
    if by_id and kind and volume.action == "keep" and volume.before.known_text("volume_type") == kind.name:
        summary = "this gives the volume the type that it has already, by its id, which Cinder refuses"
        yield new_finding("refused-request", summary, fix, volume.address)
    elif (by_id or (not kind and index.owner(given, VOLUME_TYPE))) and not _ignores_type(volume):
        summary = "the volume's type is given by its id, so every later apply will try to change it, and fail"
        yield new_finding("volume-type-by-id", summary, fix, volume.address)


def _ignores_type(volume: Resource) -> bool:
    return any(
        "volume_type" in str(each.get("ignore_changes")) for each in volume.after.known_blocks("lifecycle")
    )


def _declared_types(index: Index) -> Iterator[VolumeType]:
    for values in (each.after for each in index.made(VOLUME_TYPE)):
        if isinstance(specs := values.whole_mapping("extra_specs"), dict):
            yield VolumeType.of(values.known_text("name"), {**specs, "id": values.known_text("id")})


def _uses(index: Index) -> Iterator[_Use]:
    def use(user: Resource, values: Attributes, key: str, *, multiattach: bool) -> _Use:
        volume_id = values.text(key)
        source = index.owner(volume_id, VOLUME)
        return _Use(
            user,
            index.identity(volume_id, VOLUME),
            source if source and source.managed else None,
            multiattach,
        )

    for each in index.made(VOLUME_ATTACHMENT):
        yield use(each, each.after, "volume_id", multiattach=bool(each.after.flag("multiattach")))
    for server in index.made(SERVER):
        devices = server.after.known_blocks("block_device") if "block_device" in server.after else []
        for device in (each for each in devices if each.text("source_type") == "volume"):
            newer = any(each.flag("multiattach") or each.text("volume_type") for each in devices)
            yield use(
                server, device, "uuid", multiattach=newer or bool(server.after.text("hypervisor_hostname"))
            )
