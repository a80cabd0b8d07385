"""Python source that reads as if a person had written it."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

WIDTH = 110


class Code(str):
    """Source that is written as it is, such as a variable."""

    __slots__ = ()


class Call:
    """Keywords that are None are left out."""

    def __init__(self, function: str, /, *arguments: object, **keywords: object) -> None:
        self.function = function
        self.items = [("", value) for value in arguments]
        self.items += ((f"{key}=", value) for key, value in keywords.items() if value is not None)


class Joined:
    """A value with source before and after it, as in `lambda member: {…}.get(member.name)`."""

    def __init__(self, before: str, value: object, after: str = "") -> None:
        self.before, self.value, self.after = before, value, after


def flat(value: object) -> str:
    if isinstance(value, Code):
        return str(value)
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else ascii(value)
    if isinstance(value, Joined):
        return value.before + flat(value.value) + value.after
    if parts := _parts(value):
        opening, items, closing = parts
        return opening + ", ".join(lead + flat(item) for lead, item in items) + closing
    return repr(value)


def written(value: object, lead: str = "", end: str = "", indent: str = "") -> list[str]:
    """On one line if it fits. Or else a call has an argument on each line, and data fills its lines."""
    if isinstance(value, Joined):
        return written(value.value, lead + value.before, value.after + end, indent)
    if len(line := indent + lead + flat(value) + end) <= WIDTH or not (parts := _parts(value)):
        return [line]
    (opening, items, closing), inner = parts, indent + "    "
    texts = [f"{name}{flat(item)}," for name, item in items]
    if len(together := inner + " ".join(texts)[:-1]) <= WIDTH:
        body = [together]
    elif isinstance(value, Call) or any(_parts(item) for _, item in items):
        body = [each for name, item in items for each in written(item, name, ",", inner)]
    else:
        body = _filled(texts, inner)
    return [indent + lead + opening, *body, indent + closing + end]


def comment(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent="# ", subsequent_indent="# ")


def imports(module: str, names: Iterable[str]) -> list[str]:
    ordered = sorted(set(names))
    if len(line := f"from {module} import {', '.join(ordered)}") <= WIDTH:
        return [line]
    return [f"from {module} import (", *_filled([f"{name}," for name in ordered], "    "), ")"]


def _filled(texts: Sequence[str], indent: str) -> list[str]:
    lines = [indent + texts[0]]
    for text in texts[1:]:
        if len(lines[-1]) + 1 + len(text) <= WIDTH:
            lines[-1] += f" {text}"
        else:
            lines.append(indent + text)
    return lines


def _parts(value: object) -> tuple[str, list[tuple[str, Any]], str] | None:
    if isinstance(value, Call):
        return f"{value.function}(", value.items, ")"
    if isinstance(value, dict) and value:
        return "{", [(f"{flat(key)}: ", item) for key, item in value.items()], "}"
    if isinstance(value, list | tuple) and value:
        opening, closing = "[]" if isinstance(value, list) else "()"
        return opening, [("", item) for item in value], closing
    return None
