"""Image pins: a server or volume gets another image only when the program names another.

A pin keeps the id that a name had when the name was last edited.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

from hostspread.model.addresses import label_for
from hostspread.model.gate import PINNED_IMAGES
from hostspread.provider.text import Raw, escape, is_token, quote
from hostspread.provider.tokens import expression, resolved

from .blocks import Blocks, evaluated
from .survey import SERVER, VOLUME, Declared, Survey, server_name_in

if TYPE_CHECKING:
    from hostspread.provider.resource import Resource


def add_image_pins(blocks: Blocks, survey: Survey) -> None:
    blocks.include("images.toml")
    _pin_local_disks(blocks, survey)
    for declared in (*survey.of(VOLUME), *survey.of(SERVER)):
        if ids := dict(_copied_images(declared)):
            _pin_copies(blocks, declared, ids, survey.ledger.image_names)


def _pin_local_disks(blocks: Blocks, survey: Survey) -> None:
    """Such a server gets its pin as `image_id`, so a new pin rebuilds it in place."""
    spelled = cache(partial(_spelled, survey))
    by_block: dict[Resource, list[Declared]] = defaultdict(list)
    for server in survey.of(SERVER):
        name = server.arguments.get("image_name")
        # An image that the stack makes itself cannot be looked up beforehand.
        is_in_cloud = bool(name) and "openstack_" not in spelled(name)
        if is_in_cloud and not server.arguments.get("block_device") and not server.arguments.get("region"):
            by_block[server.resource].append(server)

    labels: dict[str, str] = {}
    images, image_of = {}, {}
    for block, servers in by_block.items():
        if _user_ignores_image(block):
            continue
        for server in servers:
            name = server.arguments["image_name"]
            label = labels.setdefault(spelled(name) or name, f"image_{len(labels)}")
            image_of[server.name] = label
            if label not in images:
                # A token that holds an id gives a null name, which would list every image.
                text = expression(f'coalesce({quote(name)}, "-")') if is_token(name) else escape(name)
                query = {"name": text, "sort": "created_at:desc"}
                source = blocks.data("openstack_images_image_ids_v2", label, query)
                images[label] = {"name": text, "ids": evaluated(f"{source}.ids")}
        _give_pin(blocks, block, servers[0])
    blocks.local("images", images)
    blocks.local("image_of", image_of)


def _spelled(survey: Survey, name: str) -> str:
    """The expression in a name. Plain text has none."""
    if is_token(name):
        return resolved(survey.ledger.stack, name)
    return name if isinstance(name, Raw) else ""


def _user_ignores_image(block: "Resource") -> bool:
    ignored = block.written().get("lifecycle", {}).get("ignore_changes", []) if block.is_exposed else []
    return ignored == "all" or "image_name" in ignored


def _give_pin(blocks: Blocks, block: "Resource", server: Declared) -> None:
    name = quote(server.name) if server.each_key is None else server_name_in(block, "each.key")
    pin = f"local.{PINNED_IMAGES}[{name}]"
    blocks.add_lifecycle(block, "ignore_changes", ["image_name"])
    if given := block.arguments.get("image_id"):  # for other members, or if a token turns out to be an id
        own = given[2:-1] if isinstance(given, Raw) else quote(given)
        block.set("image_id", expression(f"({own} != null ? {own} : {pin})"))
    else:
        blocks.additions(block)["image_id"] = evaluated(pin)


def _copied_images(declared: Declared) -> Iterator[tuple[str, str]]:
    """Each argument that gives the id of an image, and cannot change in place."""
    if declared.resource.kind == VOLUME and (id := declared.arguments.get("image_id")):
        yield "image_id", id
    for number, device in enumerate(declared.blocks("block_device")):
        if device.get("source_type") == "image" and (id := device.get("uuid")):
            yield f"block_device[{number}].uuid", id


def _pin_copies(blocks: Blocks, declared: Declared, ids: dict[str, str], names: dict[str, str]) -> None:
    """These are made from the newest image of their name, and replaced when their pin gets another id.

    One that is given by id has a pin too, so that an edit from an id to a name is seen.
    """
    block, is_server = declared.resource, declared.resource.kind == SERVER
    pin = blocks.memory(
        label_for(f"image_of_{'server' if is_server else 'volume'}_{declared.name}"),
        {
            "input": escape(list(ids.values())),
            "triggers_replace": [escape(names.get(id, id)) for id in ids.values()],
            "lifecycle": {"ignore_changes": ["input"]},
        },
    )
    if by_name := [argument for argument, id in ids.items() if id in names]:
        blocks.add_lifecycle(block, "ignore_changes", by_name)
        blocks.add_lifecycle(block, "replace_triggered_by", [f"{pin}.input"])
        if is_server:
            blocks.add_lifecycle(block, "ignore_changes", ["image_id", "image_name"])
