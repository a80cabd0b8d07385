"""The functions that configurations commonly use to lay out servers. Any other gives an unknown value."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from typing import Any

from hostspread.model.limits import UUID, UUID_IN_TERRAFORM
from hostspread.model.unknown import Unknown
from hostspread.terraform.language.values import (
    Failure,
    NotYet,
    as_bool,
    as_int,
    as_list,
    as_map,
    as_number,
    as_set,
    as_text,
    known,
    wholly_known,
)

MAX_LENGTH = 1_000_000
"""Of any text or collection that an expression makes."""

_MAX_RANGE = 1024  # Terraform's own limit


def _format(pattern: Any, *values: Any) -> str:
    remaining = iter(values)

    def fill(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        if not verb[2]:
            raise NotYet(Unknown("`format` is evaluated only with %s, %d and %v"))
        value = next(remaining, None)
        return f"%{verb[1]}d" % as_int(value) if verb[2] == "d" else f"%{verb[1]}s" % as_text(value)

    return re.sub(r"%(?:%|([-0]?\d{0,3})([sdv]))?", fill, as_text(pattern))


def _formatlist(pattern: Any, *values: Any) -> list[str]:
    size = max((len(value) for value in values if isinstance(value, list)), default=1)
    columns = [value if isinstance(value, list) else [value] * size for value in values]
    return [_format(pattern, *row) for row in zip(*columns, strict=True)]


def _range(*bounds: Any) -> list[int]:
    limits = [as_int(bound) for bound in bounds]
    if len(limits) < 3:
        start, stop = [0, *limits][-2:]
        limits = [start, stop, 1 if start <= stop else -1]
    if len(numbers := range(*limits)) > _MAX_RANGE:
        raise Failure
    return list(numbers)


def _leaves(value: Any) -> Iterator[Any]:
    for item in as_list(value):
        yield from _leaves(item) if isinstance(known(item), list) else [item]


def _lookup(mapping: Any, key: Any, *default: Any) -> Any:
    if not isinstance(known(mapping), Mapping):
        raise Failure
    return mapping[as_text(key)] if as_text(key) in mapping else default[0]


def _regex(pattern: Any, text: Any) -> list[str]:
    """Only the test by which the constructs tell a name from an id: another pattern could run for hours."""
    if pattern != UUID_IN_TERRAFORM:
        raise NotYet(Unknown("the function `regex` is not evaluated"))
    if not (match := UUID.fullmatch(as_text(text))):
        raise Failure
    return [match[1]]


def _replace(text: Any, old: Any, new: Any) -> str:
    if re.fullmatch("/.*/", as_text(old)):
        raise NotYet(Unknown("`replace` is not evaluated with a regular expression"))
    if len(as_text(text)) + as_text(text).count(as_text(old)) * len(as_text(new)) > MAX_LENGTH:
        raise NotYet(Unknown("`replace` would make too long a text"))
    return as_text(text).replace(as_text(old), as_text(new))


def _join(glue: Any, *lists: Any) -> str:
    texts = [as_text(item) for items in lists for item in as_list(items)]
    if sum(map(len, texts)) + len(texts) * len(as_text(glue)) > MAX_LENGTH:
        raise NotYet(Unknown("`join` would make too long a text"))
    return as_text(glue).join(texts)


def _substr(text: Any, offset: Any, length: Any) -> str:
    return as_text(text)[as_int(offset) :][: None if as_int(length) < 0 else as_int(length)]


def _slice(items: Any, start: Any, stop: Any) -> list[Any]:
    if not 0 <= as_int(start) <= as_int(stop) <= len(as_list(items)):
        raise Failure
    return as_list(items)[as_int(start) : as_int(stop)]


def _one(items: Any) -> Any:
    (only,) = as_list(items) or [None]
    return only


def _or_null(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else convert(value)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda number: abs(as_number(number)),
    "alltrue": lambda items: all(map(as_bool, as_list(items))),
    "anytrue": lambda items: any(map(as_bool, as_list(items))),
    "ceil": lambda number: math.ceil(as_number(number)),
    "coalesce": lambda *values: next(v for v in values if known(v) not in (None, "")),
    "coalescelist": lambda *lists: next(items for items in lists if as_list(items)),
    "compact": lambda items: [item for item in as_list(items) if known(item) not in (None, "")],
    "concat": lambda *lists: [item for items in lists for item in as_list(items)],
    "contains": lambda items, item: wholly_known(item) in as_list(wholly_known(items)),
    "distinct": lambda items: list({repr(item): item for item in as_list(wholly_known(items))}.values()),
    "element": lambda items, index: known(items)[as_int(index) % len(items)],
    "endswith": lambda text, end: as_text(text).endswith(as_text(end)),
    "flatten": lambda items: list(islice(_leaves(items), MAX_LENGTH + 1)),
    "floor": lambda number: math.floor(as_number(number)),
    "format": _format,
    "formatlist": _formatlist,
    "index": lambda items, item: as_list(wholly_known(items)).index(known(item)),
    "join": _join,
    "jsondecode": lambda text: json.loads(as_text(text)),
    "keys": lambda mapping: list(as_map(mapping)),
    "length": lambda value: len(known(value)),
    "lookup": _lookup,
    "lower": lambda text: as_text(text).lower(),
    "max": lambda *numbers: max(map(as_number, numbers)),
    "merge": lambda *maps: {k: v for each in maps if each is not None for k, v in as_map(each).items()},
    "min": lambda *numbers: min(map(as_number, numbers)),
    "nonsensitive": lambda value: value,
    "one": _one,
    "range": _range,
    "regex": _regex,
    "replace": _replace,
    "reverse": lambda items: as_list(items)[::-1],
    "setproduct": lambda *lists: list(map(list, islice(product(*map(as_list, lists)), MAX_LENGTH + 1))),
    "setunion": lambda *sets: as_set([item for items in sets for item in as_list(items)]),
    "slice": _slice,
    "sort": lambda items: sorted(map(as_text, as_list(items))),
    "split": lambda cut, text: as_text(text).split(as_text(cut)) if as_text(cut) else list(as_text(text)),
    "startswith": lambda text, start: as_text(text).startswith(as_text(start)),
    "substr": _substr,
    "sum": lambda numbers: sum(map(as_number, as_list(numbers))),
    "tobool": _or_null(as_bool),
    "tolist": _or_null(as_list),
    "tomap": _or_null(as_map),
    "tonumber": _or_null(as_number),
    "toset": _or_null(as_set),
    "tostring": _or_null(as_text),
    "trimprefix": lambda text, start: as_text(text).removeprefix(as_text(start)),
    "trimspace": lambda text: as_text(text).strip(),
    "trimsuffix": lambda text, end: as_text(text).removesuffix(as_text(end)),
    "upper": lambda text: as_text(text).upper(),
    "values": lambda mapping: list(as_map(mapping).values()),
    "zipmap": lambda keys, values: dict(zip(map(as_text, as_list(keys)), as_list(values), strict=True)),
}
