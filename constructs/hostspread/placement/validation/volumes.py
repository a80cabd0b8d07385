"""What Cinder and Nova refuse of a volume and of its attachments."""

from collections.abc import Iterator
from typing import NamedTuple

from hostspread.findings import Finding
from hostspread.model.inventory import VolumeType
from hostspread.model.limits import UUID, tags_refusal, volume_metadata_refusal
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import NAMED, Rules, between, matching, of_metadata, of_text
from hostspread.placement.validation.faults import MAY_BE_REFUSED, fault, repeats
from hostspread.terraform.attributes import Text
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    CINDER_ATTACHMENT,
    SERVER,
    VOLUME,
    VOLUME_ATTACHMENT,
    VOLUME_TYPE,
)

RULES: dict[str, Rules] = {
    VOLUME: {**NAMED, "size": between(1), "metadata": of_metadata(volume_metadata_refusal)},
    VOLUME_ATTACHMENT: {
        "device": matching(r"/dev/[a-z]+[0-9]*", "give one such as /dev/vdb, or leave it out"),
        "tag": of_text(lambda text: tags_refusal([text])),
    },
}
REWRITTEN: dict[str, Rules] = {VOLUME: {"name": matching(r"(?s)\S(.*\S)?", "remove the spaces around it")}}


class _Use(NamedTuple):
    """A server or an attachment that takes a volume."""

    user: Resource
    volume_id: Text
    multiattach: bool
    """Whether the provider may use a version of Nova's API that can share a volume."""


class _Types:
    """The volume types that the configuration or the inventory describes."""

    def __init__(self, apply: Apply) -> None:
        self._apply, described = apply, []
        for values in (each.after for each in apply.index.made(VOLUME_TYPE)):
            if isinstance(specs := values.whole_mapping("extra_specs"), dict):
                specs["id"] = values.known_text("id")
                described.append(VolumeType.of(values.known_text("name"), specs))
        described += apply.inventory.volume_types or ()
        self._by_word = {word: each for each in described for word in (each.name, each.id) if word}

    def called(self, name_or_id: Text) -> VolumeType | None:
        return self._by_word.get(name_or_id) if isinstance(name_or_id, str) else None

    def of(self, volume: Resource) -> VolumeType | None:
        given = volume.after.text("volume_type")
        if source := self._apply.index.owner(given, VOLUME_TYPE):
            given = source.after.text("name")
        if given is None and not any(map(volume.after.text, ("snapshot_id", "source_vol_id"))):
            given = self._apply.inventory.default_volume_type
        return self.called(given)


def faults(apply: Apply) -> Iterator[Finding]:
    types = _Types(apply)
    yield from _edits_while_attached(apply, types)
    yield from _copies(apply)
    for attachment in apply.pending(CINDER_ATTACHMENT):
        summary = "this only marks the volume as in use in Cinder: no server of Nova's gets a disk"
        yield fault(attachment, summary, f"use {VOLUME_ATTACHMENT}", rule=MAY_BE_REFUSED)
    yield from _sharing(apply, types)
    for volume in apply.pending(VOLUME):
        yield from _type_by_id(apply, volume, types)


def _edits_while_attached(apply: Apply, types: _Types) -> Iterator[Finding]:
    index = apply.index
    detached = {each.before.known_text("volume_id") for each in index.of(VOLUME_ATTACHMENT) if each.destroyed}
    destroyed = {each.before.known_text("id") for each in index.of(SERVER) if each.destroyed}
    for volume in apply.pending(VOLUME):
        holders = set(volume.before.of_blocks("attachment", "instance_id")) - destroyed
        if not holders or volume.before.known_text("id") in detached:
            continue
        if volume.is_edited("size") and not volume.after.flag("enable_online_resize"):
            summary = "the provider does not resize a volume that is attached to a server"
            yield fault(volume, summary, "set enable_online_resize = true on the volume", "size")
        old, new = types.called(volume.before.known_text("volume_type")), types.of(volume)
        if (
            volume.is_edited("volume_type")
            and old
            and new
            and {old.multiattach, new.multiattach} == {True, False}
        ):
            summary = "Cinder changes a volume to or from a multiattach type only while it is detached"
            yield fault(volume, summary, "detach it first, or add a new volume")


def _copies(apply: Apply) -> Iterator[Finding]:
    for copy in apply.new(VOLUME):
        if not (source := apply.owner(copy.after, "source_vol_id")):
            continue
        size, least = copy.after.number("size"), source.after.number("size")
        if isinstance(size, int) and isinstance(least, int) and size < least:
            summary = f"it is smaller than its source, {source.address}"
            yield fault(copy, summary, f"give it {least} GiB", "size")
        zone, wanted = (each.after.known_text("availability_zone") for each in (source, copy))
        if zone and wanted not in ("", zone):
            summary = "Cinder makes a copy only in the zone of its source"
            fix = "restore a backup there instead"
            yield fault(copy, summary, fix, "availability_zone", rule=MAY_BE_REFUSED)


def _sharing(apply: Apply, types: _Types) -> Iterator[Finding]:
    """Servers can share a volume only if its type and each attachment are multiattach."""
    ordinary, of_single_type = [], []
    for user, volume_id, multiattach in _uses(apply):
        identity, volume = apply.index.identity(volume_id, VOLUME), apply.index.owner(volume_id, VOLUME)
        kind = types.of(volume) if volume and volume.managed else None
        if not multiattach:
            ordinary.append((identity, user))
        elif kind and kind.multiattach is False:
            of_single_type.append((identity, user))
        if kind and kind.multiattach and not multiattach and user.action != "keep":
            summary = (
                f"volume type {kind.name} is multiattach, and Nova refuses to attach it as an ordinary one"
            )
            fix = "set multiattach = true on the attachment or block_device, or use Volume(multiattach=True)"
            yield fault(user, summary, fix)
    fix = "use a multiattach volume type and set multiattach = true, or give each server its own volume"
    yield from repeats(ordinary, "its volume is also attached by {other}", fix, "volume_id")
    summary = "its volume is also attached by {other}, but its type is not multiattach"
    yield from repeats(of_single_type, summary, "choose a multiattach volume type")


def _uses(apply: Apply) -> Iterator[_Use]:
    for each in apply.index.made(VOLUME_ATTACHMENT):
        yield _Use(each, each.after.text("volume_id"), bool(each.after.flag("multiattach")))
    for server in apply.index.made(SERVER):
        devices = server.after.known_blocks("block_device")
        for device in (each for each in devices if each.text("source_type") == "volume"):
            newer = any(each.flag("multiattach") or each.text("volume_type") for each in devices)
            yield _Use(server, device.text("uuid"), newer or bool(server.after.text("hypervisor_hostname")))


def _type_by_id(apply: Apply, volume: Resource, types: _Types) -> Iterator[Finding]:
    """Cinder reports a type by its name, so every later plan would change an id back."""
    given = volume.after.text("volume_type")
    if not given or (volume.action == "keep" and not volume.is_edited("volume_type")):
        return
    if kind := types.called(given):
        by_id, fix = given != kind.name, f"give the type's name, {kind.name}"
    else:
        is_uuid = isinstance(given, str) and UUID.fullmatch(given)
        by_id, fix = bool(is_uuid or apply.index.owner(given, VOLUME_TYPE)), "give the type's name"
    ignored = [str(each.get("ignore_changes")) for each in volume.after.known_blocks("lifecycle")]
    if by_id and kind and volume.action == "keep" and volume.before.known_text("volume_type") == kind.name:
        summary = "this gives the volume the type that it has already, by its id, which Cinder refuses"
        yield fault(volume, summary, fix)
    elif by_id and not any("volume_type" in each for each in ignored):
        summary = "the volume's type is given by its id, so every later apply will try to change it, and fail"
        yield fault(volume, summary, fix, rule="volume-type-by-id")
