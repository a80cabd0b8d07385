"""Tells a null argument from an unknown one. A plan shows both alike, if the provider fills it in."""

import re
from collections.abc import Mapping
from typing import Any

from hostspread.terraform.blocks import Json
from hostspread.terraform.hcl.names import NULLS

_MAY_BE_NULL = re.compile(r"\b(local\.|var\.|module\.|each\.value|null\b)")
_NOT_ARGUMENTS = re.compile("count|for_each|provider|depends_on|lifecycle|dynamic|.*_wo")


def null_tests(resources: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """From each block's arguments, a template that says for each instance which of them are null."""
    templates = {}
    for address, given in resources.items():
        tests = [
            f'"{name}" = ({source}\n) == null'
            for name, source in given.items()
            if _MAY_BE_NULL.search(source) and not _NOT_ARGUMENTS.fullmatch(name)
        ]
        if tests and address.startswith("openstack_"):
            templates[address] = f"${{{_for_instances(address, given, '{' + ', '.join(tests) + '}')}}}"
    return templates


def _for_instances(address: str, given: Mapping[str, str], value: str) -> str:
    """A map with the value for each instance, by its key."""
    if "for_each" in given:
        instances = f"[for key, value in ({given['for_each']}\n) : {{key = key, value = value}}]"
        return f"{{for each in {instances} : each.key => {value}}}"
    if "count" in given:
        return f"{{for count in [for n, _ in {address} : {{index = n}}] : count.index => {value}}}"
    return f'{{"None" = try({value}, null)}}'  # OpenTofu evaluates no block that is not `enabled`


def with_nulls(plan: Json) -> Json:
    """Take the answers out of a plan, and mark as unknown only what is not null."""
    answers: dict[str, Any] = {}
    changes = []
    for change in plan.get("resource_changes", ()):
        if change["name"] == NULLS:
            answers[change.get("module_address", "")] = change["change"]["after"].get("input") or {}
        else:
            changes.append(change)
    for change in (each for each in changes if each["mode"] == "managed"):
        block = answers.get(change.get("module_address", ""), {}).get(f"{change['type']}.{change['name']}")
        for name, is_null in ((block or {}).get(str(change.get("index"))) or {}).items():
            if is_null:
                change["change"].get("after_unknown", {}).pop(name, None)
    return plan | {"resource_changes": changes}
