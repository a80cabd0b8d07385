"""Reads a resource's properties as Heat's schemas would. Whatever is never asked for is reported."""

from collections.abc import Callable, Collection, Sequence

from hostspread.files import Node, Problems
from hostspread.findings import suggest

from .language.computed import Deferred, is_computed, shape_of, text_of
from .language.parameters import number
from .language.values import (
    BROKEN,
    Fault,
    Value,
    as_list,
    as_map,
    as_text,
    expected,
    not_deferred,
    shown,
    too_late,
)


class Properties:
    """Null and empty text count as missing. After a fault is recorded, a stand-in lets the reading go on."""

    def __init__(self, values: dict[str, Value], origin: Node, problems: Problems) -> None:
        self.values, self.origin, self.problems = values, origin, problems
        self._asked: dict[str, None] = {}
        self._blocks: list[Properties] = []

    def error(self, key: str, summary: str, fix: str, rule: str = "bad-value") -> None:
        self.problems.error(self.place(key), summary, fix, rule=rule)

    def warn(self, key: str, summary: str, fix: str, rule: str = "not-converted") -> None:
        self.problems.warn(self.place(key), summary, fix, rule=rule)

    def place(self, key: str) -> Node:
        written = self.origin.value
        return written.get(key, self.origin) if isinstance(written, dict) else self.origin

    def read(self, keys: Sequence[str], reader: Callable[[Value], Value], *, required: bool = False) -> Value:
        """The property with any of these spellings."""
        self._asked |= dict.fromkeys(keys)
        given = [key for key in keys if self.values.get(key) not in (None, "")]
        if given[1:]:
            self.error(given[1], f"{given[1]!r} is another spelling of {given[0]!r}", "keep one of the two")
        if not given and required:
            fix = "give it a value"
            if any(self.values.get(one, "") is None for one in keys):
                fix += "; if it reads a resource that is mapped to OS::Heat::None, map this one too"
            self.error(keys[0], f"the property {keys[0]!r} is missing or empty", fix, "missing-key")
        if not given or self.values[given[0]] is BROKEN:
            return None
        try:
            return reader(self.values[given[0]])
        except Fault as fault:
            self.error(given[0], fault.summary, fault.fix, fault.rule)
            return None

    def text(self, *keys: str) -> str | None:
        found: str | None = self.read(keys, text)
        return found

    def required(self, *keys: str) -> str:
        return self.read(keys, text, required=True) or ""

    def choice(self, key: str, allowed: Collection[str], default: str | None = None) -> str:
        """With no default, the property is required."""
        chosen = self.read([key], text, required=default is None)
        if chosen and chosen not in allowed and not is_computed(chosen):
            self.error(key, f"{shown(chosen)} is not allowed here", suggest(chosen[:200], allowed))
        return chosen or default or ""

    def integer(self, key: str, low: int = 0, high: int = 2**31 - 1, *, required: bool = False) -> Value:
        def whole(value: Value) -> Value:
            if is_computed(value := number(value)):
                return value
            if not low <= int(value) <= high:
                raise Fault(f"{shown(value)} is out of range", f"give a number from {low:,} to {high:,}")
            if value != int(value):
                self.warn(key, f"as in Heat, {value} is cut to {int(value)}", "give a whole number")
            return int(value)

        return self.read([key], whole, required=required)

    def flag(self, key: str, default: bool | None = None) -> Value:
        found = self.read([key], _flag)
        return default if found is None else found

    def known(self, key: str, value: Value) -> Value:
        """Hold a value that decides which resources there are."""
        if not is_computed(value):
            return value
        fault = too_late(key)
        self.error(key, fault.summary, fault.fix, fault.rule)
        return None

    def texts(self, key: str, *, required: bool = False) -> Value:
        """A list of text, which may be computed as a whole, or None."""
        return self.read([key], _texts, required=required)

    def mapping(self, key: str) -> dict[str, Value]:
        return self.read([key], _map) or {}

    def block(self, key: str, *, required: bool = False) -> "Properties | None":
        found = self.read([key], _map, required=required)
        return None if found is None else self.within(found, self.place(key))

    def blocks(self, key: str) -> "list[Properties]":
        found, node = self.read([key], _maps) or [], self.place(key)
        return [self.within(values, node.at(index)) for index, values in enumerate(found)]

    def within(self, values: dict[str, Value], node: Node) -> "Properties":
        self._blocks.append(block := Properties(values, node, self.problems))
        return block

    def no_effect(self, key: str, why: str, *harmless: Value) -> None:
        """Warn of a property that changes nothing that is built."""
        if self.read([key], lambda value: value) not in (None, [], {}, *harmless):
            self.warn(key, f"{key} has no effect: {why}", "remove it")

    def unsupported(self, key: str, *harmless: Value) -> None:
        """Refuse a property that would change what is built."""
        if self.read([key], lambda value: value) not in (None, [], {}, *harmless):
            fix = "remove it, and make the change by other means after the apply"
            summary = f"{key} cannot be converted: the Terraform provider has no such argument"
            self.error(key, summary, fix, "unsupported-property")

    def finish(self) -> None:
        for key in self.values:
            if key not in self._asked:
                fix = suggest(key[:200], self._asked)
                self.error(key, f"unknown property {shown(key)}", fix, "unknown-key")
        for block in self._blocks:
            block.finish()


def text(value: Value) -> str:
    return text_of(value) if isinstance(shape_of(value), int | float) else as_text(value)


def _texts(value: Value) -> Value:
    items = as_list(value)
    return items if isinstance(items, Deferred) else [text(item) for item in items if item is not None]


def _flag(value: Value) -> Value:
    if isinstance(value, bool) or is_computed(value):
        return value
    if not isinstance(value, str) or value.lower() not in ("true", "false"):
        raise expected("true or false", value)
    return value.lower() == "true"


def _map(value: Value) -> Value:
    return not_deferred(as_map(value), "the set of keys")


def _maps(value: Value) -> Value:
    return [_map(item) for item in not_deferred(as_list(value), "the number of items")]
