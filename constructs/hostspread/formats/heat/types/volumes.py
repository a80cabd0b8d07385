"""Cinder's volumes, their attachment to servers, and a server's own block devices."""

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value, json_text
from hostspread.formats.heat.plan import SERVER, VOLUME
from hostspread.formats.heat.properties import Properties, text
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.free_form import scheduler_hints

Device = dict[str, Value]

_LOCAL = {
    "source_type": "blank",
    "destination_type": "local",
    "boot_index": -1,
    "delete_on_termination": True,
}


def volume(heat: HeatResource) -> Outcome:
    heat.unsupported("read_only", False)
    heat.no_effect("multiattach", "the volume type decides", False)
    size = heat.integer("size", required=True)  # Terraform cannot take it from a snapshot or a backup
    if size == 0:
        heat.warn("size", "Cinder will refuse a volume of 0 GiB", "give a size of 1 or more", "empty-volume")
    metadata = {key: text(value) for key, value in heat.mapping("metadata").items()}
    made = heat.make(
        VOLUME,
        name=heat.name(),
        description=heat.text("description") or heat.node.text_at("description"),
        size=size,
        availability_zone=heat.text("availability_zone"),
        volume_type=heat.text("volume_type"),
        image_id=heat.id_of("image", heat.text("image", "imageRef")),
        snapshot_id=heat.found_id("blockstorage_snapshot_v3", "source", heat.text("snapshot_id")),
        source_vol_id=heat.found_id(VOLUME, "source", heat.text("source_volid")),
        backup_id=heat.text("backup_id"),
        metadata=metadata,
        scheduler_hints=scheduler_hints(
            heat, ("same_host", "different_host"), ("query", "local_to_instance")
        ),
        enable_online_resize=True,
    )
    fields = {
        **attributes.texts(made, "availability_zone", "volume_type"),
        "size": computed.text_of(made.value("size", 0)),  # Heat gives a volume's attributes as text
        "display_name": made.text("name"),
        "display_description": made.arguments.get("description"),
        "metadata": json_text(metadata, sort_keys=False),
        "metadata_values": metadata,
    }
    name, size = made.text("name"), made.value("size", 0)
    return heat.outcome(made.id, fields, name=name, size=size, metadata=metadata)


def volume_attachment(heat: HeatResource) -> Outcome:
    server_id, volume_id = heat.required("instance_uuid"), heat.required("volume_id")
    server = heat.plan.made(SERVER, server_id)
    made = heat.make(
        "compute_volume_attach_v2",
        instance_id=server.id if server else server_id,
        volume_id=heat.found_id(VOLUME, "volume", volume_id),
        device=heat.text("mountpoint"),
    )
    if "device" in made.arguments:  # Nova may choose another name, which would differ in every plan
        made.lifecycle["ignore_changes"] = ["device"]
    return Outcome(made.arguments.get("volume_id"))


def block_devices(heat: HeatResource, image: str | None) -> list[Device]:
    old, new = heat.blocks("block_device_mapping"), heat.blocks("block_device_mapping_v2")
    if old and new:
        summary = "the two kinds of block device mapping cannot be combined"
        heat.error("block_device_mapping", summary, "use only v2")
    devices = [_old_device(heat, entry, str(n)) for n, entry in enumerate(old)]
    devices += [_device(heat, entry, str(n)) for n, entry in enumerate(new, len(old))]
    booting = sum(device["boot_index"] == 0 for device in devices)
    if not image and not booting:
        summary = "the server has neither an image nor a volume to boot from"
        heat.error("image", summary, "give one", "missing-key")
    elif new and booting + bool(image) > 1:
        summary = "the server has several things to boot from"
        heat.error(
            "block_device_mapping_v2", summary, "set `boot_index: -1` on all but one, counting the image"
        )
    elif image and devices and not booting:  # beside other devices, the provider wants the image as one too
        image_id = heat.id_of("image", image)
        devices.insert(0, _LOCAL | {"source_type": "image", "uuid": image_id, "boot_index": 0})
    return devices


def _volume_sources(heat: HeatResource, entry: Properties, part: str) -> list[Device]:
    ids = {
        "volume": heat.found_id(VOLUME, f"disk-{part}", entry.text("volume_id")),
        "snapshot": heat.found_id("blockstorage_snapshot_v3", f"disk-{part}", entry.text("snapshot_id")),
    }
    return [_as_volume(kind, id) for kind, id in ids.items() if id]


def _as_volume(source_type: str, id: str) -> Device:
    return {"source_type": source_type, "destination_type": "volume", "uuid": id}


def _from_one_source(entry: Properties, sources: list[Device], allowed: str) -> Device:
    if len(sources) != 1:
        entry.error("volume_id", "a block device needs exactly one source", f"give one of {allowed}")
    device = {"boot_index": 0} | next(iter(sources), {})
    if (size := entry.integer("volume_size")) is not None:
        device["volume_size"] = size
    if (is_deleted := entry.flag("delete_on_termination")) is not None:
        device["delete_on_termination"] = is_deleted
    return device


def _old_device(heat: HeatResource, entry: Properties, part: str) -> Device:
    is_root = entry.required("device_name").removeprefix("/dev/") == "vda"
    entry.no_effect("device_name", "Nova names the devices", "vda", "/dev/vda")
    device = _from_one_source(entry, _volume_sources(heat, entry, part), "volume_id and snapshot_id")
    return device | {"boot_index": 0 if is_root else -1}


def _device(heat: HeatResource, entry: Properties, part: str) -> Device:
    sources = _volume_sources(heat, entry, part)
    if image := entry.text("image", "image_id"):
        sources.append(_as_volume("image", heat.plan.id_of("image", image)))
        entry.integer("volume_size", 1, required=True)
    if swap := entry.integer("swap_size"):
        sources.append({**_LOCAL, "guest_format": "swap", "volume_size": swap})
    file_system = entry.choice("ephemeral_format", ("ext2", "ext3", "ext4", "xfs", "ntfs"), "")
    if size := entry.integer("ephemeral_size", 1, required=bool(file_system)):
        sources.append({**_LOCAL, "guest_format": file_system or None, "volume_size": size})
    device = _from_one_source(entry, sources, "volume_id, snapshot_id, image, swap_size and ephemeral_size")
    if (index := entry.known("boot_index", entry.integer("boot_index", -(2**31)))) is not None:
        device["boot_index"] = index
    harmless = ("vda", "/dev/vda") if device["boot_index"] == 0 else ()
    entry.no_effect("device_name", "Nova names the devices", *harmless)
    return device | {key: entry.text(key) for key in ("device_type", "disk_bus", "volume_type")}
