"""What Nova refuses of a server, a key pair or a flavor."""

import re
from collections.abc import Iterator, Sequence

from hostspread.model import limits
from hostspread.model.catalog import Flavor, Image
from hostspread.model.image_properties import DISK_BUSES, properties_refusal
from hostspread.model.key_pairs import key_name_refusal, public_key_refusal
from hostspread.model.limits import Refusal
from hostspread.model.server import Server
from hostspread.placement.validation.arguments import (
    Fault,
    Rules,
    a_name,
    an_address,
    between,
    broken_rules,
    in_blocks,
    is_given,
    of_metadata,
    of_text,
    one_of,
    repeats,
)
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import FLAVOR, GROUP, KEY_PAIR, PORT_ATTACHMENT, SERVER

_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]*={0,2}\s*")
_DEVICE: Rules = {
    "source_type": one_of("blank", "image", "volume", "snapshot"),
    "destination_type": one_of("local", "volume"),
    "volume_size": between(0),
    "disk_bus": one_of(*DISK_BUSES),
}


def _user_data(values: Attributes, key: str) -> Refusal | None:
    """The provider sends text that is base64 already as it is. A plan shows only a hash."""
    text = values.known_text(key)
    size = len(text.encode(errors="replace"))
    return limits.user_data_refusal(size // 4 * 3 if size % 4 == 0 and _BASE64.fullmatch(text) else size)


def _block_devices(values: Attributes, key: str) -> Refusal | None:
    for device in values.known_blocks(key):
        for _, refusal in broken_rules(device, _DEVICE):
            return refusal
        source, destination = device.text("source_type"), device.text("destination_type")
        if source is None:
            return Refusal("a block_device has no `source_type`", "set it")
        if source in ("image", "volume", "snapshot") and not device.text("uuid"):
            return Refusal(f"a block_device with source_type {source!r} has no `uuid`", "set it")
        if source == "blank" and is_given(device, "uuid"):
            return Refusal("a blank block_device takes no `uuid`", "remove it")
        if device.known_text("volume_type") and (source == "volume" or destination == "local"):
            return Refusal("only a block_device that makes a volume takes a `volume_type`", "remove it")
        sized = source == "blank" or (source, destination) == ("image", "volume")
        if sized and destination and not device.number("volume_size"):
            return Refusal(f"a new block_device ({source}) has no `volume_size`", "set it, in GiB")
        if (source, destination) == ("image", "local") and device.number("boot_index") == -1:
            fix = 'set destination_type = "volume"'
            return Refusal("Nova puts an image on a local disk only if the server boots from it", fix)
    return None


def _group_rules(values: Attributes, key: str) -> Refusal | None:
    if values.known_blocks(key) and values.known_texts("policies") not in ([], ["anti-affinity"]):
        return Refusal("the provider sends `rules` only with anti-affinity", "remove them")
    return None


RULES: dict[str, Rules] = {
    SERVER: {
        "name": a_name(limits.nova_name_refusal),
        "user_data": _user_data,
        "metadata": of_metadata(limits.metadata_refusal),
        "tags": lambda values, key: limits.tags_refusal(sorted(set(values.known_texts(key)))),
        "block_device": _block_devices,
        "network": in_blocks(fixed_ip_v4=an_address),
    },
    GROUP: {"name": a_name(limits.nova_name_refusal)},
    KEY_PAIR: {"name": a_name(key_name_refusal), "public_key": of_text(public_key_refusal)},
    PORT_ATTACHMENT: {"fixed_ip": an_address},
    FLAVOR: {"name": a_name(limits.nova_name_refusal), "ram": between(1), "vcpus": between(1)},
}
REWRITTEN: dict[str, Rules] = {GROUP: {"rules": _group_rules}}


def faults(index: Index, scheduled: Sequence[Server]) -> Iterator[Fault]:
    """`scheduled` have their flavors and images looked up."""
    for server in (each for each in scheduled if not each.change.resized):
        resource, flavor, image = index.at(server.address), server.spec.flavor, server.spec.boot_image
        if isinstance(image, Image) and (refusal := properties_refusal(image.properties)):
            yield Fault(resource, "", refusal)
        if isinstance(flavor, Flavor) and (refusal := _local_disks(resource.after, flavor)):
            yield Fault(resource, "block_device", refusal)
    names = (
        (
            (
                each.after.known_text("name") or None,
                each.provider,
                *map(each.after.known_text, ("region", "user_id")),
            ),
            each,
        )
        for each in index.made(KEY_PAIR)
    )
    for key_pair, other in repeats(names):
        yield Fault(key_pair, "name", Refusal(f"{other.address} has the same name", "rename one"))


def _local_disks(server: Attributes, flavor: Flavor) -> Refusal | None:
    """Blank local disks come out of what the flavor gives."""
    swap = ephemeral = 0
    for device in server.known_blocks("block_device"):
        is_local = (device.text("source_type"), device.text("destination_type")) == ("blank", "local")
        if is_local and isinstance(size := device.number("volume_size"), int):
            if device.text("guest_format") == "swap":
                swap += size
            else:
                ephemeral += size
    fix = 'choose a flavor that has them, or set destination_type = "volume"'
    if swap > flavor.swap_mb:
        return Refusal(f"it asks for {swap} MiB of swap, and flavor {flavor.name} has {flavor.swap_mb}", fix)
    if ephemeral > flavor.ephemeral_gb:
        summary = (
            f"its local disks need {ephemeral} GiB, and {flavor.name} has {flavor.ephemeral_gb} for them"
        )
        return Refusal(summary, fix)
    return None
