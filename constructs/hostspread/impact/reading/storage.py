"""Which disks a plan wipes, and which data volumes it destroys."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from hostspread.impact.disruption import Change
from hostspread.impact.reading.attachments import attached_volumes
from hostspread.impact.reading.causes import forcing, names_of, what_befalls, why_destroyed
from hostspread.model.intent import PROTECTED
from hostspread.model.server import Server
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import FLAVOR, SERVER, VOLUME_ATTACHMENT, VOLUMES

ROOT_GOES = "its boot volume is deleted with the server"
_NO_IMAGE = "Attempt to boot from volume - no image supplied"
"""The `image_id` that the provider records for a server that it takes to boot from a volume."""


def root_disk(server: Resource, rebuilt: bool, index: Index) -> str | None:
    """Say what becomes of a server's root disk, unless the server will boot from it again."""
    if rebuilt:
        return "erased by the rebuild, though Terraform calls that an update in place"
    boot = _old_root(server)
    volume = index.by_id.get(boot.known_text("uuid")) if boot else None
    if volume and volume.destroyed:
        return what_befalls(volume)
    if not server.destroyed:
        return None
    if not boot:
        return "its local disk goes with the server"
    if boot.get("delete_on_termination"):
        return ROOT_GOES
    again = _boot_volume(server.after)
    is_given = again and again.known_text("source_type") == "volume"
    if not server.after or (again and is_given and again.known_text("uuid") == boot.known_text("uuid")):
        return None
    return "it starts from a new boot volume; the old one is left behind"


def wiped_local_disks(index: Index, servers: Sequence[Server]) -> Iterator[tuple[str, str]]:
    """Those beside the root disk. Nova's rebuild makes them anew too. Swap holds nothing to keep."""
    flavors = {each.before.known_text("id"): each.before.number("ephemeral") for each in index.of(FLAVOR)}
    for server in servers:
        if not any(outage.harm in ("deleted", "replaced", "rebuilt") for outage in server.change.outages):
            continue
        change = index.at(server.address)
        disks = [
            f"block_device[{number}], {_local_disk(device.number('volume_size'), change)}"
            for number, device in enumerate(change.before.known_blocks("block_device"))
            if device.known_text("source_type") == "blank"
            and not _is_volume(device)
            and device.known_text("guest_format") != "swap"
        ]
        if not disks and (size := flavors.get(change.before.known_text("flavor_id"))):
            disks = [f"{_local_disk(size, change)} that its flavor gives it"]
        yield from ((server.address, disk) for disk in disks)


def _local_disk(size: object, server: Resource) -> str:
    shown = isinstance(size, int) and size and not server.is_sensitive("block_device")
    return f"a local disk of {size} GB" if shown else "a local disk"


def lost_volumes(index: Index) -> Iterator[Change]:
    servers = list(index.of(SERVER))
    roots = {boot.known_text("uuid") for server in servers if (boot := _old_root(server))}
    attached = {attachment.before.known_text("volume_id") for attachment in index.of(VOLUME_ATTACHMENT)}
    awaited = _AwaitedRoots(each for each in servers if each.action == "create")
    for volume in (each for each in index.of(*VOLUMES) if each.destroyed):
        key = volume.before.known_text("id")
        idle = key not in attached and not volume.before.known_blocks("attachment")
        root = key in roots or (idle and volume in awaited)
        if _is_protected(volume) or not root:
            yield _lost(volume, names_of(volume), why_destroyed(volume), protected=_is_protected(volume))
    for server in (each for each in servers if each.destroyed):
        for number, device in enumerate(server.before.known_blocks("block_device")):
            if _is_volume(device) and device.get("delete_on_termination"):
                cause = f"block_device[{number}] has delete_on_termination"
                root = _boots(device, server.before) and not _root_is_guessed(server)
                yield from _lost_with(server, _volume_id(device), cause, index, root=root)


def unrecorded_losses(server: Resource, attached: Mapping[str, bool], index: Index) -> Iterator[Change]:
    """The volumes that Nova will delete with a server, though the state does not say so.

    `attached` is Nova's list. The state lacks the ids of volumes that Nova made, which come first in it.
    """
    devices = list(filter(_is_volume, server.before.known_blocks("block_device")))
    by_id = {_volume_id(device): device for device in devices}
    known = {*by_id, *attached_volumes(server, index)}
    unnamed = [device for device in devices if not _volume_id(device)]
    by_id |= dict(zip((key for key in attached if key not in known), unnamed, strict=False))
    for key in (key for key, goes in attached.items() if goes):
        device = by_id.get(key)
        if not (device and device.get("delete_on_termination")):
            cause = f"Nova has delete_on_termination on volume {key}, which the state does not show"
            root = bool(device and _boots(device, server.before)) and not _root_is_guessed(server)
            yield from _lost_with(server, key, cause, index, root=root)


def root_goes_too(server: Resource, attached: Mapping[str, bool]) -> bool:
    """Whether Nova will delete a boot volume that the state gives by id."""
    boot = _old_root(server)
    return bool(boot and attached.get(_volume_id(boot)))


def _lost_with(server: Resource, key: str, cause: str, index: Index, *, root: bool) -> Iterator[Change]:
    own = index.by_id.get(key)
    protected = bool(own and _is_protected(own))
    if not (own and own.destroyed) and (protected or not root):
        cause += f", and its server goes: {why_destroyed(server)}"
        names = (*names_of(server), key, *(names_of(own) if own else ()))
        yield _lost(server, names, cause, protected=protected)


def _lost(owner: Resource, names: tuple[str, ...], cause: str, *, protected: bool) -> Change:
    what = f"a {'protected' if protected else 'data'} volume is destroyed"
    return Change(address=owner.address, names=names, what=what, cause=cause, protected=protected)


def _is_protected(volume: Resource) -> bool:
    """`prevent_destroy` goes when its resource leaves the configuration. Metadata stays in the state."""
    return volume.before.known_mapping("metadata").get(PROTECTED, "false") != "false"


class _AwaitedRoots:
    """The volumes that new servers boot from.

    An apply that stopped after it deleted a server leaves that server's root volume behind.
    """

    def __init__(self, new_servers: Iterable[Resource]) -> None:
        self._addresses, hidden = set[str](), list[Resource]()
        for server in (each for each in new_servers if each.is_unknown("block_device")):
            boot = _boot_volume(server.after)
            source = boot.text("uuid") if boot else None
            if isinstance(source, Reference) and source.traced:
                self._addresses.update(*map(source.among, VOLUMES))
            elif not boot or isinstance(source, Reference):
                hidden.append(server)
        self._keys = {key for server in hidden for key in (server.index, server.name)} - {None}
        self._names = {server.after.known_text("name") for server in hidden} - {""}
        self._lengths = set(map(len, self._names))

    def __contains__(self, volume: Resource) -> bool:
        if volume.action == "delete" or not volume.before.known_text("image_id"):
            return False
        if volume.address in self._addresses:
            return True
        # Where the plan hides which volume a server boots from, go by what they have in common.
        name = volume.before.known_text("name")
        parts = (name[start : start + length] for length in self._lengths for start in range(len(name)))
        is_alike = not name or volume.index in self._keys or not self._names.isdisjoint(parts)
        return bool(self._keys) and is_alike and "image_id" in forcing(volume)


def _volume_id(device: Attributes) -> str:
    """Empty for a volume that Nova makes."""
    return device.known_text("uuid") if device.known_text("source_type") == "volume" else ""


def _old_root(server: Resource) -> Attributes | None:
    return None if _root_is_guessed(server) else _boot_volume(server.before)


def _root_is_guessed(server: Resource) -> bool:
    """On import, the provider takes a volume that was made from an image for the boot volume.

    It also records the name of the server's own image, which only one with a local root disk has.
    """
    has_no_devices = server.after.get("block_device") == [] and not server.is_unknown("block_device")
    has_no_image = has_no_devices and server.before.text("image_id") == _NO_IMAGE
    is_imported = "importing" in server.raw or has_no_image
    return is_imported and bool(server.before.known_text("image_name"))


def _boot_volume(server: Attributes) -> Attributes | None:
    volumes = filter(_is_volume, server.known_blocks("block_device"))
    return next((each for each in volumes if _boots(each, server)), None)


def _boots(device: Attributes, server: Attributes) -> bool:
    if not device.get("boot_index"):  # the provider sends 0 where none is given
        return True
    # On import, it records a volume's place in Nova's list of attachments, where the root need not be first.
    return server.get("image_id") == _NO_IMAGE and len(server.known_blocks("block_device")) == 1


def _is_volume(device: Attributes) -> bool:
    source, destination = device.known_text("source_type"), device.known_text("destination_type")
    return destination == "volume" or source in ("volume", "snapshot")
