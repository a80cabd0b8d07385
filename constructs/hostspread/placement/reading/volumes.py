"""Volumes, and what a server boots from."""

from collections import defaultdict

from attrs import evolve

from hostspread.model.catalog import Lookup, Volume
from hostspread.model.intent import STACK
from hostspread.model.server import ServerSpec
from hostspread.model.unknown import Unknown
from hostspread.placement.reading.catalog import Catalog
from hostspread.terraform.attributes import Attributes, Text
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER, VOLUME, VOLUME_ATTACHMENT
from hostspread.terraform.ungated import SERVERS_ZONE

_WAIVE = "waive this if the image sets no minimum, trait or property that narrows the hosts"
_COPIED = Unknown("the volume is a copy of another", fix=_WAIVE)
_FROM_SNAPSHOT = Unknown("the volume is made from a snapshot", fix=_WAIVE)


class Volumes:
    def __init__(self, index: Index, catalog: Catalog) -> None:
        self._index, self._catalog = index, catalog
        self._attached: dict[Resource, list[Volume]] = defaultdict(list)
        for attachment in index.made(VOLUME_ATTACHMENT):
            if server := index.owner(attachment.after.text("instance_id"), SERVER):
                volume = self._by_id(attachment.after.text("volume_id"), attachment.address)
                self._attached[server].append(volume)

    def declared(self, source: Resource) -> Volume:
        values, zone = source.after, source.after.text("availability_zone")
        copied = any(values.text(key) for key in ("snapshot_id", "source_vol_id", "backup_id"))
        return Volume(
            address=source.address,
            zone=None if zone == SERVERS_ZONE else zone,
            follows_server=zone == SERVERS_ZONE,
            size_gb=volume_size(values, "size"),
            type=values.text("volume_type"),
            image=_COPIED if copied else self._catalog.image(values.text("image_id")),
        )

    def with_disks(self, spec: ServerSpec, server: Resource) -> ServerSpec:
        values, attached = server.latest, tuple(self._attached[server])
        devices = block_devices(values)
        if isinstance(devices, Unknown):  # taken for a volume, so that no disk counts against a host
            unknown = Volume(address=server.address, zone=devices, image=devices)
            return evolve(spec, boot_volume=unknown, data_volumes=attached)
        image = self._catalog.image(values.text("image_id"), values.text("image_name"))
        is_pinned = self._index.deployment.gate.is_there and STACK in values.known_mapping("metadata")
        if is_pinned and isinstance(image, Lookup):  # the gate gives it the newest of that name
            image = evolve(image, picks_one=True)
        if not devices:
            missing = Unknown("none is given", fix="set image_name or image_id, or boot from a block_device")
            return evolve(spec, image=image or missing, data_volumes=attached)
        volumes = [self._device(one, f"{server.address}.block_device[{n}]") for n, one in enumerate(devices)]
        indexes = tuple(n if isinstance(n := each.number("boot_index"), int) else 0 for each in devices)
        if 0 in indexes:
            boot_volume = volumes.pop(root := indexes.index(0))
            local_image = self._catalog.image(devices[root].text("uuid")) or image
            spec = evolve(spec, boot_volume=boot_volume) if boot_volume else evolve(spec, image=local_image)
        return evolve(spec, data_volumes=(*filter(None, volumes), *attached), boot_indexes=indexes)

    def _device(self, device: Attributes, address: str) -> Volume | None:
        """The volume behind a `block_device`; None for a local disk."""
        source, uuid = device.text("source_type"), device.text("uuid")
        if source == "volume":
            return self._by_id(uuid, address)
        if device.text("destination_type") != "volume":
            return None
        image = self._catalog.image(uuid) if source == "image" else None
        return Volume(
            address=address,
            size_gb=volume_size(device, "volume_size"),
            type=device.text("volume_type"),
            image=_FROM_SNAPSHOT if source == "snapshot" else image,
            made_by_nova=True,
        )

    def _by_id(self, volume_id: Text, address: str) -> Volume:
        if (source := self._index.owner(volume_id, VOLUME)) and source.managed:
            return self.declared(source)
        elsewhere = Unknown("the volume is not managed here", fix=_WAIVE)
        unknown = volume_id if isinstance(volume_id, Unknown) and not source else elsewhere
        return Volume(address=address, zone=unknown, image=unknown)


def block_devices(server: Attributes) -> list[Attributes] | Unknown:
    """Unknown unless it is clear of each what kind of disk it is, and whether the server boots from it."""
    devices = server.blocks("block_device")
    for device in devices if isinstance(devices, list) else ():
        for value in device.text("source_type"), device.text("destination_type"), device.number("boot_index"):
            if isinstance(value, Unknown):
                return value
    return devices


def volume_size(values: Attributes, key: str) -> int | Unknown:
    """A volume that is made from a snapshot or another volume may leave its size to that."""
    return values.size(key) or Unknown(f"`{key}` is not set", fix=f"set `{key}`")
