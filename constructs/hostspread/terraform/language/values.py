"""Terraform's values as Python's, and the conversions that it makes by itself.

A conversion raises `Failure` where Terraform would, and `NotYet` for a value that is unknown.
"""

import math
from collections.abc import Mapping
from typing import Any

from hostspread.model.unknown import Unknown


class Set(list[Any]):
    """A set, in the order that Terraform walks it."""


class Failure(Exception):
    """An error of evaluation, which `try` catches."""


class NotYet(Exception):
    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


def known(value: Any) -> Any:
    if isinstance(value, Unknown):
        raise NotYet(value)
    return value


def wholly_known(value: Any) -> Any:
    if isinstance(value, list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            wholly_known(item)
    return known(value)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return str(as_number(value))


def as_number(value: Any) -> int | float:
    if isinstance(known(value), int | float | str) and not isinstance(value, bool):
        try:
            number = float(value)
        except (ValueError, OverflowError):
            raise Failure from None
        if isinstance(value, int):
            return value
        if math.isfinite(number):
            return int(number) if number.is_integer() else number
    raise Failure


def as_int(value: Any) -> int:
    if isinstance(number := as_number(value), int):
        return number
    raise Failure


def as_bool(value: Any) -> bool:
    if isinstance(known(value), bool) or value in ("true", "false"):
        return value in (True, "true")
    raise Failure


def as_list(value: Any) -> list[Any]:
    if isinstance(known(value), list):
        return list(value)
    raise Failure


def as_map(value: Any) -> dict[str, Any]:
    """In the order of its keys."""
    if isinstance(known(value), Mapping):
        return {key: value[key] for key in sorted(value)}
    raise Failure


def as_set(value: Any) -> Set:
    items = [known(item) for item in as_list(value)]
    if all(isinstance(item, int | float) for item in items):
        return Set(sorted(set(items)))
    if any(isinstance(item, list | Mapping) for item in items):
        raise NotYet(Unknown("the order of a set of collections is not evaluated"))
    return Set(sorted(set(map(as_text, items))))


def listed(value: Any) -> list[Any]:
    """One value stands for a list of one, and null for an empty list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def entries(value: Any) -> list[tuple[Any, Any]]:
    """The keys and values that `for` walks."""
    if isinstance(value, Set):
        return [(item, item) for item in value]
    return list(enumerate(value) if isinstance(value, list) else as_map(value).items())
