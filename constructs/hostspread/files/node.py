"""A value from a file, together with where it was written."""

import json
import re
from collections.abc import Iterator
from typing import Any, Self

from attrs import field, frozen

from hostspread.findings import Finding, InputError, Severity

Scalar = str | int | float | bool | None


@frozen(eq=False)
class Node:
    """A scalar, list or mapping. The `as_…` methods raise a located `InputError` for any other shape."""

    value: "Scalar | list[Node] | dict[str, Node]" = field(repr=False)
    """Scalars are read as YAML 1.1, but dates stay text. Keys are always text, as they were written."""
    file: str
    line: int | None = None
    """Where the value starts; within a mapping, where its key does."""
    path: tuple[str | int, ...] = ()
    spelling: str | None = field(default=None, repr=False)
    """A scalar as it was written: `1.10` where `value` is 1.1, and `no` where it is False."""
    contradicts: int | None = None
    """The line on which the same mapping gives this key another value."""

    @classmethod
    def of(cls, data: Any, file: str, line: int | None = None, path: tuple[str | int, ...] = ()) -> Self:
        """Wrap plain data, such as a command line's, so that it is checked like a file's."""
        if isinstance(data, dict):
            pairs = ((str(key), item) for key, item in data.items())
            return cls({key: cls.of(item, file, line, (*path, key)) for key, item in pairs}, file, line, path)
        if isinstance(data, list | tuple):
            return cls(
                [cls.of(item, file, line, (*path, n)) for n, item in enumerate(data)], file, line, path
            )
        return cls(data, file, line, path, data if isinstance(data, str) else json.dumps(data, default=str))

    @property
    def place(self) -> str:
        """Such as `web.yaml:12: spec.networks[0].uuid`."""
        where = self.file if self.line is None else f"{self.file}:{self.line}"
        steps = "".join(map(_step, self.path)).removeprefix(".")
        return f"{where}: {steps}" if steps else where

    def plain(self) -> Any:
        """The value as ordinary dicts, lists and scalars."""
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        return self.value

    def walk(self) -> "Iterator[Node]":
        """This value and every one within it."""
        waiting: list[Node] = [self]
        while waiting:
            yield (node := waiting.pop())
            if isinstance(node.value, dict | list):
                waiting += reversed(node.value.values() if isinstance(node.value, dict) else node.value)

    def get(self, *steps: str | int) -> "Node | None":
        """The value at a path below this one, unless it is missing or null."""
        node = self
        for step in steps:
            match node.value, step:
                case dict(entries), str(key) if key in entries:
                    node = entries[key]
                case list(items), int(index) if 0 <= index < len(items):
                    node = items[index]
                case _:
                    return None
        return None if node.value is None else node

    def at(self, *steps: str | int) -> "Node":
        """The value at a path, or the nearest above it that exists: the place for a message about it."""
        return (self.get(*steps) or self.at(*steps[:-1])) if steps else self

    def text_at(self, *steps: str | int) -> str | None:
        """The spelling of the scalar at a path, if there is one."""
        node = self.get(*steps)
        return node.spelling if node else None

    def as_mapping(self) -> "dict[str, Node]":
        """Null counts as empty, because a key with nothing under it is null."""
        if isinstance(self.value, dict) or self.value is None:
            return self.value or {}
        raise self._expected("a mapping", "write `key: value` lines, with a space after each colon")

    def as_list(self) -> "list[Node]":
        """Null counts as empty."""
        if isinstance(self.value, list) or self.value is None:
            return self.value or []
        raise self._expected("a list", "start each item with `- `, or write [a, b]")

    def as_text(self) -> str:
        """Any scalar but null, as it was written."""
        if self.spelling is None or self.value is None:
            raise self._expected("text", 'write it in quotes; empty text is ""')
        return self.spelling

    def as_int(self) -> int:
        """A whole number in decimal, in quotes or not. `010` is refused: parsers disagree on its value."""
        if whole := re.fullmatch(r"([-+]?(?:0|[1-9][0-9]{0,29}))(?:\.0+)?", self.spelling or ""):
            return int(whole[1])
        raise self._expected("a whole number", "write digits only, with no unit or leading zero", shown=True)

    def as_float(self) -> float:
        """A finite number in decimal, in quotes or not."""
        if re.fullmatch(
            r"[-+]?((0|[1-9][0-9]{0,29})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", self.spelling or ""
        ):
            return float(self.as_text())
        raise self._expected("a number", "write it in decimal, with no unit or leading zero", shown=True)

    def as_bool(self) -> bool:
        if isinstance(self.value, bool):
            return self.value
        if self.value in ("true", "false"):
            return self.value == "true"
        raise self._expected("true or false", "write one of the two", shown=True)

    def finding(self, severity: Severity, summary: str, fix: str, *, rule: str) -> Finding:
        return Finding(rule=rule, severity=severity, summary=summary, fix=fix, place=self.place)

    def error(self, summary: str, fix: str, *, rule: str = "bad-value") -> InputError:
        """An error located here, to raise."""
        return InputError(self.finding("error", summary, fix, rule=rule))

    @property
    def shown(self) -> str:
        """A short scalar in quotes, for a message. Do not use it where a secret may be."""
        text = self.spelling or ""
        return repr(text if len(text) <= 60 else f"{text[:60]}...")

    def _expected(self, wanted: str, fix: str, *, shown: bool = False) -> InputError:
        # Text that stands where a mapping belongs may be a whole mistyped line, password and all.
        shapes = {dict: "a mapping", list: "a list", type(None): "nothing"}
        found = shapes.get(type(self.value), self.shown if shown else "a single value")
        return self.error(f"expected {wanted}, found {found}", fix, rule="wrong-type")


def _step(step: str | int) -> str:
    return f".{step}" if isinstance(step, str) and re.fullmatch(r"[\w:/-]+", step) else f"[{step!r}]"
