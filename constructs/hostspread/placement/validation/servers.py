"""What Nova refuses of a server, a key pair or a flavor."""

import re
from collections.abc import Iterator

from hostspread.model import limits
from hostspread.model.limits import Refusal
from hostspread.placement.validation.arguments import (
    NAMED,
    Fault,
    Rules,
    an_address,
    between,
    broken_rules,
    in_blocks,
    matching,
    one_of,
    repeats,
    short_text,
)
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import FLAVOR, GROUP, KEY_PAIR, PORT, PORT_ATTACHMENT, SERVER

_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]*={0,2}\s*")
_DEVICE: Rules = {
    "source_type": one_of("blank", "image", "volume", "snapshot"),
    "destination_type": one_of("local", "volume"),
    "volume_size": between(0),
}


def _user_data(values: Attributes, key: str) -> Refusal | None:
    """The provider sends text that is base64 already as it is. A plan shows only a hash."""
    text = values.known_text(key)
    size = len(text.encode(errors="replace"))
    return limits.user_data_refusal(size // 4 * 3 if size % 4 == 0 and _BASE64.fullmatch(text) else size)


def _metadata(values: Attributes, key: str) -> Refusal | None:
    for name, value in values.known_mapping(key).items():
        if refusal := limits.metadata_refusal(name, value if isinstance(value, str) else ""):
            return refusal
    return None


def _block_devices(values: Attributes, key: str) -> Refusal | None:
    for device in values.known_blocks(key):
        for _, refusal in broken_rules(device, _DEVICE):
            return refusal
        source, destination = device.text("source_type"), device.text("destination_type")
        if source is None:
            return Refusal("a block_device has no `source_type`", "set it")
        if source in ("image", "volume", "snapshot") and not device.text("uuid"):
            return Refusal(f"a block_device with source_type {source!r} has no `uuid`", "set it")
        sized = source == "blank" or (source, destination) == ("image", "volume")
        if sized and destination and not device.number("volume_size"):
            return Refusal(f"a new block_device ({source}) has no `volume_size`", "set it, in GiB")
        if (source, destination) == ("image", "local") and device.number("boot_index") == -1:
            fix = 'set destination_type = "volume"'
            return Refusal("Nova puts an image on a local disk only if the server boots from it", fix)
    return None


RULES: dict[str, Rules] = {
    SERVER: {
        "name": short_text,
        "user_data": _user_data,
        "metadata": _metadata,
        "tags": lambda values, key: limits.tags_refusal(sorted(set(values.known_texts(key)))),
        "block_device": _block_devices,
        "network": in_blocks(fixed_ip_v4=an_address),
    },
    GROUP: NAMED,
    KEY_PAIR: {"name": matching(r"[A-Za-z0-9_ -]{1,255}", "use up to 255 of A-Z, a-z, 0-9, space, - and _")},
    FLAVOR: {"name": short_text, "ram": between(1), "vcpus": between(1)},
}


def faults(index: Index) -> Iterator[Fault]:
    for server in index.made(SERVER, only_new=True):
        if not _names_networks(server) and (key := _newer_api(server.after)):
            summary = f"with `{key}`, the provider uses a version of Nova's API that requires a network"
            yield Fault(server, key, Refusal(summary, 'add a `network` block, or network_mode = "auto"'))
    for user, other in repeats(_port_users(index)):
        refusal = Refusal(f"its port is also given to {other.address}", "give each server a port of its own")
        yield Fault(user, "network", refusal)


def _names_networks(server: Resource) -> bool:
    values = server.after
    if values.marks.get("network") is True:  # unset, or from a `dynamic` block
        return True
    return bool(values.get("network") or values.text("network_mode"))


def _newer_api(values: Attributes) -> str | None:
    if values.known_texts("tags"):
        return "tags"
    return "volume_type" if values.of_blocks("block_device", "volume_type") else None


def _port_users(index: Index) -> Iterator[tuple[str | None, Resource]]:
    for server in index.made(SERVER):
        for network in server.after.known_blocks("network") if "network" in server.after else ():
            yield index.identity(network.text("port"), PORT), server
    for attachment in index.made(PORT_ATTACHMENT):
        if attachment.action != "keep":  # once it is attached, the server's state may list the port too
            yield index.identity(attachment.after.text("port_id"), PORT), attachment
