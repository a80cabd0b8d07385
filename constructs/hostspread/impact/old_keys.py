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
    replaced = (each for each in plan.of(KEY_PAIR) if each.before and each.after)
    edited = {each.before.known_text("name") for each in replaced if _key(each.before) != _key(each.after)}
    kept = (each for each in plan.of(SERVER) if each.action == "keep" and each.before)
    return [server.address for server in kept if _is_left_behind(server, edited)]


def plain_apply(plan: Index) -> Iterator[Finding]:
    if addresses := holders(plan):
        summary = f"after an apply, the old SSH key would still open {counted(len(addresses), 'server')}"
        yield new_finding("old-key", summary, "run `hostspread roll`, which replaces them", details=addresses)


def _is_left_behind(server: Resource, edited: set[str]) -> bool:
    before, after = server.before.known_mapping("metadata"), server.after.mapping("metadata")
    wanted = after.get(KEY) if isinstance(after, dict) else after
    if isinstance(wanted, str | None) and (wanted or before.get(KEY) or before.get(BOOT_KEY)):
        return holds_old_key(before | {KEY: wanted})
    # The new key is not known yet, or this plan is also the first to record a key.
    return STACK in before and server.before.known_text("key_pair") in edited


def _key(key_pair: Attributes) -> list[str]:
    return re.findall(KEY_DATA, key_pair.known_text("public_key"))[:1]
