"""What Nova refuses of a server, a key pair or a flavor."""

import re
from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.model import limits
from hostspread.model.catalog import Flavor, Image
from hostspread.model.image_properties import DISK_BUSES, properties_refusal
from hostspread.model.key_pairs import key_name_refusal, public_key_refusal
from hostspread.placement.validation import arguments
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import Refusals, Rules, a_name, an_address, between, one_of
from hostspread.placement.validation.faults import fault, repeats
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import FLAVOR, GROUP, KEY_PAIR, PORT_ATTACHMENT, SERVER

_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]*={0,2}\s*")
_DEVICE: Rules = {
    "source_type": one_of("blank", "image", "volume", "snapshot"),
    "destination_type": one_of("local", "volume"),
    "volume_size": between(0),
    "disk_bus": one_of(*DISK_BUSES),
}


def _user_data(values: Attributes, key: str) -> Refusals:
    """The provider sends text that is base64 already as it is. A plan shows only a hash."""
    text = values.known_text(key)
    size = len(text.encode(errors="replace"))
    yield limits.user_data_refusal(size // 4 * 3 if size % 4 == 0 and _BASE64.fullmatch(text) else size)


def _block_devices(values: Attributes, key: str) -> Refusals:
    for device in values.known_blocks(key):
        yield from (refusal for _, refusal in arguments.broken_rules(device, _DEVICE))
        source, destination = device.text("source_type"), device.text("destination_type")
        if source is None:
            yield "a block_device has no `source_type`", "set it"
        if source in ("image", "volume", "snapshot") and not device.text("uuid"):
            yield f"a block_device with source_type {source!r} has no `uuid`", "set it"
        if source == "blank" and arguments.is_given(device, "uuid"):
            yield "a blank block_device takes no `uuid`", "remove it"
        if device.known_text("volume_type") and (source == "volume" or destination == "local"):
            yield "only a block_device that makes a volume takes a `volume_type`", "remove it"
        sized = source == "blank" or (source, destination) == ("image", "volume")
        if sized and destination and not device.number("volume_size"):
            yield f"a new block_device ({source}) has no `volume_size`", "set it, in GiB"
        if (source, destination) == ("image", "local") and device.number("boot_index") == -1:
            fix = 'set destination_type = "volume"'
            yield "Nova puts an image on a local disk only if the server boots from it", fix


def _group_rules(values: Attributes, key: str) -> Refusals:
    if values.known_blocks(key) and values.known_texts("policies") not in ([], ["anti-affinity"]):
        yield "the provider sends `rules` only with anti-affinity", "remove them"


RULES: dict[str, Rules] = {
    SERVER: {
        "name": a_name(limits.nova_name_refusal),
        "user_data": _user_data,
        "metadata": arguments.of_metadata(limits.metadata_refusal),
        "tags": lambda values, key: [limits.tags_refusal(sorted(set(values.known_texts(key))))],
        "block_device": _block_devices,
        "network": arguments.in_blocks(fixed_ip_v4=an_address),
    },
    GROUP: {"name": a_name(limits.nova_name_refusal)},
    KEY_PAIR: {"name": a_name(key_name_refusal), "public_key": arguments.of_text(public_key_refusal)},
    PORT_ATTACHMENT: {"fixed_ip": an_address},
    FLAVOR: {"name": a_name(limits.nova_name_refusal), "ram": between(1), "vcpus": between(1)},
}
REWRITTEN: dict[str, Rules] = {GROUP: {"rules": _group_rules}}


def faults(apply: Apply) -> Iterator[Finding]:
    for server in (each for each in apply.workload.scheduled if not each.change.resized):
        resource, flavor, image = apply.index.at(server.address), server.spec.flavor, server.spec.boot_image
        if isinstance(image, Image) and (refusal := properties_refusal(image.properties)):
            yield fault(resource, *refusal)
        if isinstance(flavor, Flavor):
            yield from _local_disks(resource, flavor)
    names = (
        ((name, each.provider, each.after.known_text("region"), each.after.known_text("user_id")), each)
        for (name,), each in apply.keyed(KEY_PAIR, "name")
    )
    yield from repeats(names, "{other} has the same name", "rename one", "name")


def _local_disks(server: Resource, flavor: Flavor) -> Iterator[Finding]:
    """Blank local disks come out of what the flavor gives."""
    swap = ephemeral = 0
    for device in server.after.known_blocks("block_device"):
        is_local = (device.text("source_type"), device.text("destination_type")) == ("blank", "local")
        if is_local and isinstance(size := device.number("volume_size"), int):
            if device.text("guest_format") == "swap":
                swap += size
            else:
                ephemeral += size
    fix = 'choose a flavor that has them, or set destination_type = "volume"'
    if swap > flavor.swap_mb:
        summary = f"it asks for {swap} MiB of swap, and flavor {flavor.name} has {flavor.swap_mb}"
        yield fault(server, summary, fix, "block_device")
    elif ephemeral > (room := flavor.ephemeral_gb):
        summary = f"its local disks need {ephemeral} GiB, and {flavor.name} has {room} for them"
        yield fault(server, summary, fix, "block_device")
