"""Tells a null argument from an unknown one. A plan shows both alike, if the provider fills it in."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hostspread.terraform.hcl.names import NULLS
from hostspread.terraform.json_shapes import Json

SURELY_UNKNOWN = "surely_unknown"
_MAY_BE_NULL = re.compile(r"\b(local\.|var\.|module\.|each\.value|null\b)")
_NOT_ARGUMENTS = re.compile("count|for_each|provider|depends_on|lifecycle|dynamic|.*_wo")


def null_tests(resources: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """From each block's arguments, a template that gives the start of their JSON for each instance."""
    templates = {}
    for address, given in resources.items():
        tests = [
            f'"{name}" = substr(jsonencode({source}\n), 0, 4)'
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
    """Take the answers out of a plan. What is null loses its mark, and each change lists what is not."""
    changes = plan.get("resource_changes", [])
    answers = {each.get("module_address"): each["change"] for each in changes if each["name"] == NULLS}
    for change in (each for each in changes if each["mode"] == "managed"):
        answer = answers.get(change.get("module_address"), {})
        path = "input", f"{change['type']}.{change['name']}", str(change.get("index"))
        for name, start in _at(answer.get("after"), path).items():
            if start == "null":
                change["change"].get("after_unknown", {}).pop(name, None)
        unknown = _at(answer.get("after_unknown"), path)
        change["change"][SURELY_UNKNOWN] = [name for name, mark in unknown.items() if mark is True]
    return plan | {"resource_changes": [each for each in changes if each["name"] != NULLS]}


def _at(value: Any, path: Iterable[str]) -> Json:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
