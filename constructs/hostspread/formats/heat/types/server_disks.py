"""A server's block devices."""

from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.request import Request
from hostspread.formats.heat.types.neutron import found_id

Device = dict[str, Value]

_LOCAL = {
    "source_type": "blank",
    "destination_type": "local",
    "boot_index": -1,
    "delete_on_termination": True,
}


def block_devices(heat: Request, image: str | None) -> list[Device]:
    p = heat.properties
    old, new = p.blocks("block_device_mapping"), p.blocks("block_device_mapping_v2")
    if old and new:
        p.error(
            "block_device_mapping", "the two kinds of block device mapping cannot be combined", "use only v2"
        )
    devices = [_old_device(heat, entry, str(n)) for n, entry in enumerate(old)]
    devices += [_device(heat, entry, str(n)) for n, entry in enumerate(new, len(old))]
    booting = sum(device["boot_index"] == 0 for device in devices)
    if not image and not booting:
        p.error(
            "image", "the server has neither an image nor a volume to boot from", "give one", "missing-key"
        )
    elif new and booting + bool(image) > 1:
        summary = "the server has several things to boot from"
        p.error("block_device_mapping_v2", summary, "set `boot_index: -1` on all but one, counting the image")
    elif image and devices and not booting:  # beside other devices, the provider wants the image as one too
        devices.insert(
            0, {**_LOCAL, "source_type": "image", "uuid": heat.id_of("image", image), "boot_index": 0}
        )
    return devices


def _volume(heat: Request, entry: Properties, part: str) -> list[Device]:
    ids = {
        "volume": found_id(heat, "blockstorage_volume_v3", f"disk-{part}", entry.text("volume_id")),
        "snapshot": found_id(heat, "blockstorage_snapshot_v3", f"disk-{part}", entry.text("snapshot_id")),
    }
    return [{"source_type": kind, "destination_type": "volume", "uuid": id} for kind, id in ids.items() if id]


def _only(entry: Properties, sources: list[Device], allowed: str) -> Device:
    if len(sources) != 1:
        entry.error("volume_id", "a block device needs exactly one source", f"give one of {allowed}")
    settings = {
        "volume_size": entry.integer("volume_size"),
        "delete_on_termination": entry.flag("delete_on_termination"),
    }
    return {"boot_index": 0, **next(iter(sources), {})} | {
        key: one for key, one in settings.items() if one is not None
    }


def _old_device(heat: Request, entry: Properties, part: str) -> Device:
    is_root = entry.required("device_name").removeprefix("/dev/") == "vda"
    entry.no_effect("device_name", "Nova names the devices", "vda", "/dev/vda")
    return _only(entry, _volume(heat, entry, part), "volume_id and snapshot_id") | {
        "boot_index": 0 if is_root else -1
    }


def _device(heat: Request, entry: Properties, part: str) -> Device:
    sources = _volume(heat, entry, part)
    if image := entry.text("image", "image_id"):
        sources.append(
            {"source_type": "image", "destination_type": "volume", "uuid": heat.id_of("image", image)}
        )
        entry.integer("volume_size", 1, required=True)
    if swap := entry.integer("swap_size"):
        sources.append({**_LOCAL, "guest_format": "swap", "volume_size": swap})
    file_system = entry.choice("ephemeral_format", ("ext2", "ext3", "ext4", "xfs", "ntfs"), "")
    if size := entry.integer("ephemeral_size", 1, required=bool(file_system)):
        sources.append({**_LOCAL, "guest_format": file_system or None, "volume_size": size})
    device = _only(entry, sources, "volume_id, snapshot_id, image, swap_size and ephemeral_size")
    if (index := entry.known("boot_index", entry.integer("boot_index", -(2**31)))) is not None:
        device["boot_index"] = index
    entry.no_effect(
        "device_name", "Nova names the devices", *(["vda", "/dev/vda"] if device["boot_index"] == 0 else [])
    )
    return device | {key: entry.text(key) for key in ("device_type", "disk_bus", "volume_type")}
