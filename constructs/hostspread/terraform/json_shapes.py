"""Holds plain JSON to the shape that Terraform gives it, naming the place of any other."""

from typing import Any, TypeVar

from hostspread.findings import InputError, input_error

T = TypeVar("T")
Json = dict[str, Any]

_WORDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a number",
    type(None): "nothing",
}


def mistyped(place: str, wanted: str, found: object) -> InputError:
    """The value itself is never shown: it may be a secret."""
    summary = f"expected {wanted}, found {_WORDS.get(type(found), 'an object')}"
    fix = f"give {wanted} there, or have the file written again"
    return input_error(place, summary, fix, rule="wrong-type")


def expect(value: object, kind: type[T], place: str) -> T:
    if isinstance(value, kind):
        return value
    raise mistyped(place, _WORDS[kind], value)


def optional(parent: Json, key: str, kind: type[T], place: str) -> T:
    """The value of a key, or an empty one where it is missing or null."""
    value = parent.get(key)
    if isinstance(value, kind):
        return value
    return kind() if value is None else expect(value, kind, f"{place}.{key}")


def each(parent: Json, key: str, kind: type[T], place: str) -> list[T]:
    """The items of the list under a key."""
    items: list[Any] = optional(parent, key, list, place)
    for index, item in enumerate(items):
        if not isinstance(item, kind):
            raise mistyped(f"{place}.{key}[{index}]", _WORDS[kind], item)
    return items
