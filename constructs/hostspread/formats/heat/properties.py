"""Reads a resource's properties as Heat's schemas would. Whatever is never asked for is reported."""

from collections.abc import Callable, Collection
from typing import Self

from hostspread.files import Node, Problems
from hostspread.findings import suggest
from hostspread.formats.heat.language.collection_functions import as_list, as_map
from hostspread.formats.heat.language.computed import Deferred, is_computed, text_of
from hostspread.formats.heat.language.parameters import number
from hostspread.formats.heat.language.text_functions import as_text
from hostspread.formats.heat.language.values import BROKEN, Fault, Value, expected, shown, too_late


class Properties:
    """Null and empty text count as missing. After a fault is recorded, a stand-in lets the reading go on."""

    def __init__(self, values: dict[str, Value], node: Node, problems: Problems) -> None:
        self.values, self.node, self._problems = values, node, problems
        self._asked: dict[str, None] = {}
        self._blocks: list[Properties] = []

    def error(self, key: str, summary: str, fix: str, rule: str = "bad-value") -> None:
        self._problems.error(self.place(key), summary, fix, rule=rule)

    def warn(self, key: str, summary: str, fix: str, rule: str = "not-converted") -> None:
        self._problems.warn(self.place(key), summary, fix, rule=rule)

    def place(self, key: str) -> Node:
        return self.node.value.get(key, self.node) if isinstance(self.node.value, dict) else self.node

    def read(
        self, keys: Collection[str], reader: Callable[[Value], Value], *, required: bool = False
    ) -> Value:
        """The property with any of these spellings."""
        self._asked |= dict.fromkeys(keys)
        given = [key for key in keys if self.values.get(key) not in (None, "")]
        if given[1:]:
            self.error(given[1], f"{given[1]!r} is another spelling of {given[0]!r}", "keep one of the two")
        if not given and required:
            key = next(iter(keys))
            fix = "give it a value"
            if any(self.values.get(one, "") is None for one in keys):
                fix += "; if it reads a resource that is mapped to OS::Heat::None, map this one too"
            self.error(key, f"the property {key!r} is missing or empty", fix, "missing-key")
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

        def each(value: Value) -> Value:
            items = as_list(value)
            return (
                items if isinstance(items, Deferred) else [text(item) for item in items if item is not None]
            )

        return self.read([key], each, required=required)

    def mapping(self, key: str) -> dict[str, Value]:
        return self.read([key], lambda value: _settled(as_map(value), "the set of keys")) or {}

    def block(self, key: str, *, required: bool = False) -> Self | None:
        found = self.read([key], lambda value: _settled(as_map(value), "the set of keys"), required=required)
        return None if found is None else self.within(found, self.place(key))

    def blocks(self, key: str) -> list[Self]:
        def each(value: Value) -> Value:
            items = _settled(as_list(value), "the number of items")
            return [_settled(as_map(item), "the set of keys") for item in items]

        found, node = self.read([key], each) or [], self.place(key)
        return [self.within(values, node.at(index)) for index, values in enumerate(found)]

    def within(self, values: dict[str, Value], node: Node) -> Self:
        self._blocks.append(block := type(self)(values, node, self._problems))
        return block

    def no_effect(self, key: str, why: str, *harmless: Value) -> None:
        """Warn of a property that changes nothing that is built."""
        if self.read([key], lambda value: value) not in (None, [], {}, *harmless):
            self.warn(key, f"{key} has no effect: {why}", "remove it")

    def unsupported(self, key: str, why: str, *harmless: Value) -> None:
        """Refuse a property that would change what is built."""
        if self.read([key], lambda value: value) not in (None, [], {}, *harmless):
            fix = "remove it, and make the change by other means after the apply"
            self.error(key, f"{key} cannot be converted: {why}", fix, "unsupported-property")

    def finish(self) -> None:
        for key in self.values:
            if key not in self._asked:
                self.error(
                    key, f"unknown property {shown(key)}", suggest(key[:200], self._asked), "unknown-key"
                )
        for block in self._blocks:
            block.finish()


def text(value: Value) -> str:
    scalar = isinstance(value.like if isinstance(value, Deferred) else value, int | float)
    return text_of(value) if scalar else as_text(value)


def _flag(value: Value) -> Value:
    if isinstance(value, bool) or is_computed(value):
        return value
    if not isinstance(value, str) or value.lower() not in ("true", "false"):
        raise expected("true or false", value)
    return value.lower() == "true"


def _settled(value: Value, what: str) -> Value:
    if isinstance(value, Deferred):
        raise too_late(what)
    return value
