"""The servers that an apply leaves with an SSH key which the program no longer gives."""

import re
from collections.abc import Iterator

from hostspread.findings import Finding, counted, new_finding
from hostspread.model.intent import STACK
from hostspread.model.ssh_keys import BOOT_KEY, KEY, KEY_DATA, holds_old_key
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import KEY_PAIR, SERVER


def holders(plan: Index) -> list[str]:
    """Only a replacement gives them the new one."""
    return [server.address for server in _with_old_key(plan) if server.action == "keep"]


def on_kept_disks(plan: Index) -> Iterator[Finding]:
    """cloud-init adds the new key to those that a disk has, and removes none."""
    servers = _with_old_key(plan)
    if kept := [each.address for each in servers if _root_volumes(each.before) & _root_volumes(each.after)]:
        summary = f"the old SSH key stays on the root volume of {counted(len(kept), 'server')}"
        fix = "after the roll, remove it from ~/.ssh/authorized_keys there: no later audit can see it"
        yield new_finding("old-key", summary, fix, details=kept)


def plain_apply(plan: Index) -> Iterator[Finding]:
    if addresses := holders(plan):
        summary = f"after an apply, the old SSH key would still open {counted(len(addresses), 'server')}"
        yield new_finding("old-key", summary, "run `hostspread roll`, which replaces them", details=addresses)


def _with_old_key(plan: Index) -> list[Resource]:
    key_pairs = (each for each in plan.of(KEY_PAIR) if each.before and each.after)
    edited = {each.before.known_text("name") for each in key_pairs if _key(each.before) != _key(each.after)}
    return [each for each in plan.of(SERVER) if each.before and each.after and _is_left_behind(each, edited)]


def _root_volumes(server: Attributes) -> set[str]:
    disks = (each for each in server.known_blocks("block_device") if each.get("boot_index") == 0)
    return {each.known_text("uuid") for each in disks if each.known_text("source_type") == "volume"} - {""}


def _is_left_behind(server: Resource, edited: set[str]) -> bool:
    before, after = server.before.known_mapping("metadata"), server.after.mapping("metadata")
    wanted = after.get(KEY) if isinstance(after, dict) else after
    if isinstance(wanted, str | None) and (wanted or before.get(KEY) or before.get(BOOT_KEY)):
        return holds_old_key(before | {KEY: wanted})
    # The new key is not known yet, or this plan is also the first to record a key.
    return STACK in before and server.before.known_text("key_pair") in edited


def _key(key_pair: Attributes) -> list[str]:
    return re.findall(KEY_DATA, key_pair.known_text("public_key"))[:1]
