"""Which root disks a plan wipes, and which data volumes it destroys."""

from collections.abc import Iterator

from hostspread.placement.disruption import LostVolume
from hostspread.terraform.disruption.causes import what_befalls, why_destroyed
from hostspread.terraform.disruption.resources import (
    SERVER,
    VOLUME_ATTACHMENT,
    VOLUMES,
    Resources,
    Values,
    after,
    before,
    is_destroyed,
)
from hostspread.terraform.plan import Change


def root_disk(server: Change, rebuilt: bool, resources: Resources) -> str | None:
    """Say what becomes of a server's root disk, unless the server will boot from it again."""
    if rebuilt:
        return "erased by the rebuild, though Terraform calls that an update in place"
    boot = _boot_volume(before(server))
    volume = resources.by_id.get(boot.text("uuid")) if boot else None
    if volume and is_destroyed(volume):
        return what_befalls(volume)
    if not is_destroyed(server):
        return None
    if not boot:
        return "its local disk goes with the server"
    if boot.raw.get("delete_on_termination"):
        return "its boot volume is deleted with the server"
    again = _boot_volume(after(server))
    same = again and again.text("source_type") == "volume" and again.text("uuid") == boot.text("uuid")
    return (
        None if same or not server.after else "it starts from a new boot volume; the old one is left behind"
    )


def lost_volumes(resources: Resources) -> Iterator[LostVolume]:
    servers = list(resources.of(SERVER))
    roots = {boot.text("uuid") for server in servers if (boot := _boot_volume(before(server)))}
    attached = {before(attachment).text("volume_id") for attachment in resources.of(VOLUME_ATTACHMENT)}
    awaits_root = any(each.action == "create" and each.is_unknown("block_device") for each in servers)
    for volume in filter(is_destroyed, resources.of(*VOLUMES)):
        old = before(volume)
        idle = old.text("id") not in attached and not old.blocks("attachment")
        # An apply that stopped after it deleted a server leaves that server's root volume behind.
        left_behind = awaits_root and idle and old.text("image_id") and volume.action != "delete"
        if old.text("id") not in roots and not left_behind:
            yield LostVolume(address=volume.address, name=old.text("name"), cause=why_destroyed(volume))
    for server in filter(is_destroyed, servers):
        for number, device in enumerate(before(server).blocks("block_device")):
            own = resources.by_id.get(device.text("uuid"))
            if _is_volume(device) and not _boots(device) and device.raw.get("delete_on_termination"):
                if own and is_destroyed(own):
                    continue
                cause = f"block_device[{number}] has delete_on_termination, and its server goes: "
                name = before(server).text("name")
                yield LostVolume(address=server.address, name=name, cause=cause + why_destroyed(server))


def _boot_volume(server: Values) -> Values | None:
    return next((each for each in server.blocks("block_device") if _boots(each) and _is_volume(each)), None)


def _boots(device: Values) -> bool:
    return not device.raw.get("boot_index")  # the provider sends 0 where none is given


def _is_volume(device: Values) -> bool:
    return device.text("destination_type") == "volume" or device.text("source_type") in ("volume", "snapshot")
