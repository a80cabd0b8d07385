"""Image pins: a server or volume gets another image only when the program names another.

A pin keeps the id that a name had when the name was last edited.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from hostspread.model.addresses import label_for
from hostspread.model.gate import OWN, PINNED_IMAGES
from hostspread.provider.block import Block
from hostspread.provider.text import Raw, escape, is_token, quote
from hostspread.provider.tokens import expression

from .blocks import NOW, Blocks, digest_of, evaluated
from .survey import SERVER, VOLUME, Declared, Survey, server_name_in


def add_image_pins(blocks: Blocks, survey: Survey) -> None:
    blocks.include("images.toml")
    _pin_local_disks(blocks, survey)
    for declared in (*survey.of(VOLUME), *survey.of(SERVER)):
        if ids := dict(_copied_images(declared)):
            _pin_copies(blocks, declared, ids, survey.ledger.image_names)


def _pin_local_disks(blocks: Blocks, survey: Survey) -> None:
    """Such a server gets its pin as `image_id`, so a new pin rebuilds it in place."""
    by_block: dict[Block, list[Declared]] = defaultdict(list)
    for server in survey.of(SERVER):
        if _boots_image_by_name(server, survey):
            by_block[server.resource].append(server)
    by_image: dict[str, list[Declared]] = defaultdict(list)
    for block, servers in by_block.items():
        if not _user_ignores_image(block):
            _give_pin(blocks, block, servers[0])
            for server in servers:
                by_image[survey.spelled(server.arguments["image_name"])].append(server)
    images = [_pin_image(blocks, f"image_{digest_of(name)}", servers) for name, servers in by_image.items()]
    blocks.local("images", images)


def _boots_image_by_name(server: Declared, survey: Survey) -> bool:
    name = server.arguments.get("image_name")
    if not name or server.arguments.get("block_device") or server.arguments.get("region"):
        return False
    # An image that the stack makes itself cannot be looked up beforehand.
    return not re.search(r"\$\{.*openstack_", survey.spelled(name))


def _pin_image(blocks: Blocks, label: str, servers: list[Declared]) -> dict[str, object]:
    name = servers[0].arguments["image_name"]
    # A token that holds an id gives a null name, which would list every image.
    text = expression(f'coalesce({quote(name)}, "-")') if is_token(name) else escape(name)
    source = blocks.data("openstack_images_image_ids_v2", label, {"name": text, "sort": "created_at:desc"})
    ids = f"{source}.ids"
    newest = f'local.{OWN}can_pin ? try({ids}[0], "") : ""'
    pin = evaluated(blocks.local(label, {"id": evaluated(newest), "since": evaluated(NOW)}))
    pins = blocks.first_values(label, text, dict.fromkeys((server.name for server in servers), pin))
    is_name = expression(f"nonsensitive(sensitive({quote(name)} != null))") if is_token(name) else True
    return {"ids": evaluated(ids), "pins": evaluated(f"{pins}.input"), "is_name": is_name}


def _user_ignores_image(block: Block) -> bool:
    ignored = block.written().get("lifecycle", {}).get("ignore_changes", []) if block.is_exposed else []
    return ignored == "all" or "image_name" in ignored


def _give_pin(blocks: Blocks, block: Block, server: Declared) -> None:
    name = quote(server.name) if server.each_key is None else server_name_in(block, "each.key")
    pin = f"local.{PINNED_IMAGES}[{name}]"
    block.add_lifecycle("ignore_changes", ["image_name"])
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
        label_for(f"copy_{'server' if is_server else 'volume'}_{declared.name}"),
        {
            "input": escape(list(ids.values())),
            "triggers_replace": [escape(names.get(id, id)) for id in ids.values()],
            "lifecycle": {"ignore_changes": ["input"]},
        },
    )
    if by_name := [argument for argument, id in ids.items() if id in names]:
        block.add_lifecycle("ignore_changes", by_name)
        block.add_lifecycle("replace_triggered_by", [f"{pin}.input"])
        if is_server:
            block.add_lifecycle("ignore_changes", ["image_id", "image_name"])
