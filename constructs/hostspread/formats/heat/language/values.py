"""What expressions evaluate to, and the operations that several functions share."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import Any

from attrs import frozen

from hostspread.files import Node
from hostspread.files.limits import MAX_DEPTH
from hostspread.findings import suggest

from . import computed
from .computed import Deferred, deferred, hcl, is_computed, shape_of

Value = Any
"""JSON data. Text may hold tokens, and anything else that is known only at apply is a `Deferred`."""

MAX_SIZE = 16_000_000
"""Characters in one value, where each item of a list or map counts as `_ITEM`."""
_ITEM = 32


class Marker(Enum):
    BROKEN = "stands for a value whose fault is already reported, so that the rest can still be checked"
    ABSENT = "the result of a false `if` of two arguments, which removes the item that holds it"


BROKEN, ABSENT = Marker.BROKEN, Marker.ABSENT


class Fault(Exception):
    """Bad input, found where its place is not known. `located` makes it an `InputError`."""

    def __init__(self, summary: str, fix: str, rule: str = "bad-value") -> None:
        self.summary, self.fix, self.rule = summary, fix, rule


@contextmanager
def located(node: Node) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise node.error(fault.summary, fault.fix, rule=fault.rule) from None


def expected(wanted: str, value: Value) -> Fault:
    kinds = {str: "text", list: "a list", dict: "a map", bool: "a boolean", type(None): "nothing"}
    found = kinds.get(type(shape_of(value)), "a number")
    return Fault(f"expected {wanted}, found {found}", f"give {wanted}", "wrong-type")


def usage(form: str) -> Fault:
    return Fault("the function's arguments have the wrong form", f"write them as {form}", "wrong-type")


def unknown_name(what: str, name: str, known: Iterable[str]) -> Fault:
    return Fault(f"there is no {what} {shown(name)}", suggest(name[:200], known), "unknown-name")


def too_late(what: str) -> Fault:
    summary = f"{what} must be known when the template is converted, but is known only at apply"
    fix = "take it from a parameter that is not hidden; a condition or count can use a hidden one, with -p"
    return Fault(summary, fix, "known-too-late")


def shown(value: Value) -> str:
    """A value, cut short for a message."""
    text = "a value known only at apply" if is_computed(value) else repr(value)
    return text if len(text) <= 80 else f"{text[:80]}..."


def as_list(value: Value) -> list[Value] | Deferred:
    """Null counts as empty."""
    if value is None or isinstance(value, list):
        return value or []
    if isinstance(value, Deferred) and isinstance(value.like, list | None):
        return value
    raise expected("a list", value)


def as_map(value: Value) -> dict[str, Value] | Deferred:
    """Null counts as empty."""
    if value is None or isinstance(value, dict):
        return value or {}
    if isinstance(value, Deferred) and isinstance(value.like, dict | None):
        return value
    raise expected("a map", value)


def as_text(value: Value) -> str:
    if isinstance(value, str) or (isinstance(value, Deferred) and value.like is None):
        return computed.text_of(value)
    raise expected("text", value)


def not_deferred(value: Value, what: str) -> Value:
    """Pass a list or map on, unless it is computed as a whole. Its items may be."""
    if isinstance(value, Deferred):
        raise too_late(what)
    return value


def hold_size(size: int) -> None:
    if size > MAX_SIZE:
        summary = f"a value grows beyond the limit of {MAX_SIZE:,} characters"
        raise Fault(summary, "repeat or substitute less", "too-large")


def size_of(value: Value) -> int | None:
    """Measure a value, holding it to the limits. One with a broken part has no size."""
    size, level = 0, [value]
    for _ in range(MAX_DEPTH):
        below: list[Value] = []
        for item in level:
            if item is BROKEN:
                return None
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, list | dict):
                below += item.values() if isinstance(item, dict) else item
                hold_size(size := size + _ITEM * len(item))
        hold_size(size)
        if not (level := below):
            return size
    raise Fault(f"a value is nested deeper than the limit of {MAX_DEPTH}", "flatten it", "too-deep")


def is_broken(value: Value) -> bool:
    return size_of(value) is None


def texts_in(value: Value) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


@frozen
class View:
    """An attribute that can give one of its items more plainly, or more cheaply, than its whole."""

    whole: Callable[[], Value]
    item: Callable[[Value], Value]


def select(value: Value, path: Sequence[Value], missing: Value = None) -> Value:
    """Follow a path of keys and indexes. Functions on the way are called only if they are reached."""
    for position, key in enumerate(path):
        while callable(value):
            value = value()
        if value is BROKEN:
            return value
        index = as_index(key)
        if isinstance(value, View):
            value = value.item(key)
        elif isinstance(value, Deferred) or (is_computed(key) and isinstance(value, list | dict)):
            return computed.select(_forced(value), path[position:], missing)
        elif isinstance(value, dict) and isinstance(key, str | int) and str(key) in value:
            value = value[str(key)]
        elif isinstance(value, list) and index is not None and -len(value) <= index < len(value):
            value = value[index]
        else:
            return missing
    return value if missing is not None else _forced(value)


def _forced(value: Value) -> Value:
    if isinstance(value, dict):
        return {key: _forced(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_forced(item) for item in value]
    if isinstance(value, View):
        return _forced(value.whole())
    return _forced(value()) if callable(value) else value


def as_index(key: Value) -> int | None:
    try:
        return int(key) if isinstance(key, str | int) else None
    except ValueError:
        return None


def same(first: Value, second: Value) -> bool | None:
    """Whether two values are equal, or None if only the apply can tell."""
    if first == second or not is_computed([first, second]):
        return bool(first == second)
    if isinstance(first, Deferred) or isinstance(second, Deferred):
        return False if first is None or second is None else None
    if type(first) is not type(second):
        return False
    if isinstance(first, str):
        return False if computed.differ(first, second) else None
    if isinstance(first, dict) and first.keys() == second.keys():
        first, second = list(first.values()), [second[key] for key in first]
    elif isinstance(first, dict) or len(first) != len(second):
        return False
    return False if False in map(same, first, second) else None


def among(value: Value, items: Sequence[Value]) -> bool | None:
    answers = {same(value, item) for item in items}
    if True in answers:
        return True
    return None if None in answers else False


def substitute(value: Value, replacements: Mapping[str, str], *, keys: bool) -> Value:
    """Replace placeholders in all the text of a value, one after another."""
    if isinstance(value, list):
        return [substitute(item, replacements, keys=keys) for item in value]
    if isinstance(value, dict):
        names = substitute(list(value), replacements, keys=keys) if keys else value
        return dict(zip(names, substitute(list(value.values()), replacements, keys=keys), strict=True))
    for old, new in replacements.items():
        if isinstance(value, str):
            value = "".join(_replaced(piece, old, new) for piece in computed.pieces(value))
        elif isinstance(value, Deferred) and computed.mentions(value, old):
            text = _replaced(deferred(f"jsonencode({hcl(value)})", like=""), old, new)
            value = deferred(f"jsondecode({hcl(text)})", like=value.like)
    return value


def _replaced(piece: str, old: str, new: str) -> str:
    if not is_computed(piece):
        hold_size(piece.count(old) * len(new))
        return piece.replace(old, new)
    if computed.mentions(piece, old):  # the placeholder went into a function that runs at apply
        return computed.text(f"join({hcl(new)}, split({hcl(old)}, {hcl(piece)}))")
    return piece


def serialized(value: Value, dump: Callable[[Value], str], quote: str) -> str:
    """Write a value as JSON or YAML. Its computed parts are encoded at apply, whatever they hold."""
    holes: dict[str, str] = {}

    def with_holes(item: Value) -> Value:
        if isinstance(item, list):
            return [with_holes(inner) for inner in item]
        if isinstance(item, dict):
            return {with_holes(key): with_holes(inner) for key, inner in item.items()}
        if not is_computed(item):
            return item
        holes[hole := f"late{len(holes)}x7c1f0b9e"] = computed.json_text(item)
        return hole

    text = dump(with_holes(value))
    for hole, token in holes.items():
        text = text.replace(f"{quote}{hole}{quote}", token)
    return text


def json_text(value: Value, *, sort_keys: bool = True) -> str:
    return serialized(value, lambda data: json.dumps(data, sort_keys=sort_keys), '"')
