"""Cinder's volumes, and their attachment to servers."""

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import json_text
from hostspread.formats.heat.plan import SERVER
from hostspread.formats.heat.properties import text
from hostspread.formats.heat.request import Outcome, Request
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.neutron import NO_ARGUMENT, found_id
from hostspread.formats.heat.types.server import scheduler_hints

_VOLUME = "blockstorage_volume_v3"


def volume(heat: Request) -> Outcome:
    p = heat.properties
    p.unsupported("read_only", NO_ARGUMENT, False)
    p.no_effect("multiattach", "the volume type decides", False)
    size = p.integer("size", required=True)  # Terraform cannot take it from a snapshot or a backup
    if size == 0:
        p.warn("size", "Cinder will refuse a volume of 0 GiB", "give a size of 1 or more", "empty-volume")
    metadata = {key: text(value) for key, value in p.mapping("metadata").items()}
    made = heat.make(
        _VOLUME,
        name=heat.name(),
        description=p.text("description") or heat.node.text_at("description"),
        size=size,
        availability_zone=p.text("availability_zone"),
        volume_type=p.text("volume_type"),
        image_id=heat.id_of("image", p.text("image", "imageRef")),
        snapshot_id=found_id(heat, "blockstorage_snapshot_v3", "source", p.text("snapshot_id")),
        source_vol_id=found_id(heat, _VOLUME, "source", p.text("source_volid")),
        backup_id=p.text("backup_id"),
        metadata=metadata,
        scheduler_hints=scheduler_hints(
            p, lists=("same_host", "different_host"), texts=("query", "local_to_instance")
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
    return heat.outcome(
        made.id, fields, name=made.text("name"), size=made.value("size", 0), metadata=metadata
    )


def volume_attachment(heat: Request) -> Outcome:
    p = heat.properties
    server_id, volume_id = p.required("instance_uuid"), p.required("volume_id")
    server = heat.plan.made(SERVER, server_id)
    made = heat.make(
        "compute_volume_attach_v2",
        instance_id=server.id if server else server_id,
        volume_id=found_id(heat, _VOLUME, "volume", volume_id),
        device=p.text("mountpoint"),
    )
    if "device" in made.arguments:  # Nova may choose another name, which would differ in every plan
        made.lifecycle["ignore_changes"] = ["device"]
    return Outcome(made.arguments.get("volume_id"))
