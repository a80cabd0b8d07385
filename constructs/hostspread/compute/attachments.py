"""How volumes reach servers: as block devices at boot, or plugged in afterwards."""

from collections.abc import Mapping, Sequence
from typing import Any

from hostspread.model.addresses import Shape

from .batch import Batch
from .member import Member, Parts
from .ordering import CreationOrder
from .volumes import Volume

DATA_DISK = -1
"""The boot index of a disk that is not booted from."""


def volume_device(volume_id: str, volume: Volume, boot_index: int) -> dict[str, Any]:
    return {
        "uuid": volume_id,
        "source_type": "volume",
        "destination_type": "volume",
        "boot_index": boot_index,
        "delete_on_termination": False,  # Terraform owns the volume
        "multiattach": _multiattach(volume),
    }


def image_device(image_id: str) -> dict[str, Any]:
    """The flavor's own disk. Beside other block devices, the provider sends no image without it."""
    return {
        "uuid": image_id,
        "source_type": "image",
        "destination_type": "local",
        "boot_index": 0,
        "delete_on_termination": True,
    }


def attach_data_volumes(
    parts: Parts, members: Sequence[Member], volumes: Mapping[str, Volume], servers: Batch, shape: Shape
) -> None:
    """Attach a server's volumes one by one, so that their devices come in the same order every time."""
    previous: Batch | None = None
    for key, volume in volumes.items():
        if volume.attach_at_boot:
            continue
        rows = {
            member: {
                "instance_id": servers.id_for(member, shape),
                "volume_id": parts.data_volumes[key].id_for(member, shape),
                "multiattach": _multiattach(volume),
            }
            for member in members
        }
        attachments = Batch(parts.site, "compute_volume_attach_v2", rows, shape=shape, part=key)
        if previous:
            for member in members:
                attachments.resource(member).depend_on(previous.resource(member))
        previous = parts.attachments[key] = attachments
    if any(volume.shared and volume.attach_at_boot for volume in volumes.values()):
        # Cinder refuses a volume that another server is still attaching, and only an attachment is retried.
        order = CreationOrder(policy=None)
        for server in servers.resources:
            order.join(server, zone=None)


def _multiattach(volume: Volume) -> bool | None:
    return volume.multiattach or volume.shared or None
