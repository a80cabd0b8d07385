"""Catches the slips that would make a configuration look harmless: a server or its group going unseen.

Only near misses are refused, so that what a later provider adds is still accepted.
"""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any

from hostspread.findings import input_error
from hostspread.terraform.json_shapes import each
from hostspread.terraform.resource_types import GROUP, OLD_SECURITY_GROUP, SERVER

_META = "count", "for_each", "depends_on", "dynamic"
_ARGUMENTS = {
    SERVER: (
        *("availability_zone", "availability_zone_hints", "block_device", "scheduler_hints", "metadata"),
        *("flavor_id", "flavor_name", "image_id", "image_name", "network", "network_mode", *_META),
    ),
    GROUP: ("policies", "rules", *_META),
}
_TYPES = *_ARGUMENTS, OLD_SECURITY_GROUP
_ALIKE = 0.9


def check_spelling(block: str, body: Mapping[str, Any], place: str) -> None:
    kind = block.partition(".")[0]
    each(dict(body), "depends_on", str, place)
    words = [(kind, _TYPES), *((key, _ARGUMENTS[kind]) for key in body if kind in _ARGUMENTS)]
    for word, known in words:
        if meant := _near_miss(word, known):
            summary = f"the provider has no {word!r}"
            raise input_error(place, summary, f"did you mean {meant!r}?", rule="unknown-key")


@cache
def _near_miss(word: str, known: Collection[str]) -> str | None:
    return None if word in known else next(iter(get_close_matches(word, known, 1, _ALIKE)), None)
