"""Refuses cloud-config that cloud-init could not read. It would boot without it, and say so only in a log."""

import re
from functools import lru_cache
from typing import Any

import yaml
from yaml.constructor import ConstructorError

from hostspread.files.syntax import syntax_error, too_deep
from hostspread.findings import input_error
from hostspread.provider import literal_part
from hostspread.provider.text import is_token, tokens_in

_HEADER = re.compile(r"[\s\ufeff]*#cloud-config(?!-)", re.IGNORECASE)


class _Loader(yaml.SafeLoader):
    """Written in Python, as cloud-init's is. The one in C accepts tabs that cloud-init refuses."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, KeyError, AttributeError):  # such as a date in month 13
            problem = f"this is no valid {node.tag.rpartition(':')[2]}"
            raise ConstructorError(None, None, problem, node.start_mark) from None


_Loader.add_constructor("tag:yaml.org,2002:python/unicode", lambda loader, node: node.value)


def check_cloud_config(place: str, text: str) -> None:
    """Text with no `#cloud-config` header passes, as not every image runs cloud-init."""
    if not (header := _HEADER.match(text)):
        return
    if "\ufeff" in header[0]:
        summary = "a byte order mark hides the #cloud-config header from cloud-init"
        raise input_error(f"{place}:1", summary, 'read the file with encoding="utf-8-sig"', rule="bad-syntax")
    _check_yaml(place, "\n".join(map(_without_tokens, text.split("\n"))))


def _without_tokens(line: str) -> str:
    if is_token(line) and not literal_part(line).strip():
        return ""  # it may bring whole lines of YAML
    for token in tokens_in(line):
        line = line.replace(token, "x")
    return line


@lru_cache(maxsize=16)  # a pool's members mostly have the same text
def _check_yaml(place: str, text: str) -> None:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return
        _check_keys(place, root)
        loader.construct_document(root)
    except yaml.YAMLError as error:
        raise syntax_error(error, text, place) from None
    except RecursionError:
        raise too_deep(place) from None


def _check_keys(place: str, root: yaml.Node) -> None:
    if not isinstance(root, yaml.MappingNode):
        raise input_error(
            f"{place}:{root.start_mark.line + 1}",
            "cloud-config must be keys with values, and this is not",
            "start with a key, a colon and a space, as in `packages: [nginx]`, or give a dict",
            rule="bad-syntax",
        )
    lines: dict[str, int] = {}
    for key, _ in root.value:
        line = key.start_mark.line + 1
        if str(key.value) in lines and key.value not in ("x", "<<"):
            summary = f"the key on line {lines[key.value]} is repeated, so cloud-init would drop the first"
            raise input_error(f"{place}:{line}", summary, "join the two", rule="duplicate-key")
        lines[str(key.value)] = line
