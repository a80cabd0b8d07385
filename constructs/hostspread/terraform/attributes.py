"""The values of a resource or of a block in it, with their types checked."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeVar

from attrs import define, field, frozen

from hostspread.findings import input_error
from hostspread.model.unknown import Unknown
from hostspread.terraform.json_shapes import mistyped
from hostspread.terraform.language.values import Failure, NotYet, as_bool, as_int, as_list, as_map, as_text

T = TypeVar("T")
Text = str | Unknown | None
Step = str | int
"""An attribute's name or a list's index, as part of a path."""


@frozen
class Reference(Unknown):
    """An id that is known after apply. `among` gives the addresses, of one type, that it may belong to."""

    among: Callable[[str], Sequence[str]] = field(eq=False)
    traced: bool = field(default=True, kw_only=True)
    """False if the plan hides the reference, so that `among` gives everything within reach."""
    id_of: str = field(default="", kw_only=True)
    """A type of resource, if the value is sure to be the `id` of one."""

    @classmethod
    def to(cls, address: str, kind: str, reason: str, **more: Any) -> "Reference":
        """One that is sure to belong to this resource, which is of the type `kind`."""
        return cls(reason, lambda wanted: [address] if wanted == kind else [], **more)


@define
class Attributes:
    """A value that is not set, or is empty, reads as None. The `known_` methods read an unknown as empty."""

    values: Mapping[str, Any]
    place: str
    marks: Mapping[str, Any] = MappingProxyType({})
    """A plan leaves unknown values out, and has `true` in their place here."""
    origin: Callable[[tuple[Step, ...]], Unknown | None] = lambda _: None
    """Says why the marked value at a path is unknown. None means that it is simply not set."""
    path: tuple[Step, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.values or self.marks)

    def __contains__(self, key: str) -> bool:
        """Whether it is written or marked at all. Asking evaluates nothing."""
        return key in self.keys

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset((*self.values, *self.marks))

    def get(self, key: str) -> Any:
        """The value as it stands, of any type."""
        return self.values.get(key)

    def is_set(self, key: str) -> bool:
        """Whether it has a value that is not empty, now or after the apply."""
        return bool(self._read(key, lambda value: value, "a value"))

    def text(self, key: str) -> Text:
        return self._read(key, as_text, "text")

    def known_text(self, key: str) -> str:
        if isinstance(value := self.values.get(key), str | None):
            return value or ""
        return text if isinstance(text := self.text(key), str) else ""

    def number(self, key: str) -> int | Unknown | None:
        return self._read(key, as_int, "a whole number")

    def size(self, key: str) -> int | Unknown:
        """0 where it is not set."""
        size = self.number(key) or 0
        if isinstance(size, int) and not 0 <= size < 2**31:
            summary, fix = "expected a size from 0 to 2147483647", "give a size in that range"
            raise input_error(f"{self.place}.{key}", summary, fix, rule="bad-value")
        return size

    def flag(self, key: str) -> bool | Unknown | None:
        return self._read(key, as_bool, "true or false")

    def texts(self, key: str) -> list[str] | Unknown | None:
        return self._read(key, lambda items: list(map(as_text, as_list(items))), "a list of text")

    def known_texts(self, key: str) -> list[str]:
        return texts if self.get(key) is not None and isinstance(texts := self.texts(key), list) else []

    def mapping(self, key: str) -> dict[str, str | Unknown] | Unknown | None:
        def convert(value: Any) -> dict[str, str | Unknown]:
            items = ((name, item) for name, item in as_map(value).items() if item is not None)
            return {name: item if isinstance(item, Unknown | str) else as_text(item) for name, item in items}

        return self._read(key, convert, "a map of text")

    def known_mapping(self, key: str) -> dict[str, str | Unknown]:
        return mapping if self.get(key) is not None and isinstance(mapping := self.mapping(key), dict) else {}

    def whole_mapping(self, key: str) -> dict[str, str] | Unknown:
        """Unknown if any of its values is."""
        if isinstance(mapping := self.mapping(key) or {}, Unknown):
            return mapping
        texts = {name: value for name, value in mapping.items() if isinstance(value, str)}
        return next((value for value in mapping.values() if isinstance(value, Unknown)), texts)

    def blocks(self, key: str) -> "list[Attributes] | Unknown":
        """What is unknown within a block is looked into only when it is read."""
        if (marks := self.marks.get(key)) is True:
            return self.origin((*self.path, key)) or []
        if (value := self.values.get(key)) in (None, "", []):
            return []
        marked = dict(enumerate(marks)) if isinstance(marks, list) else {}
        blocks = []
        for n, item in enumerate(value if isinstance(value, list) else [value]):
            path = (*self.path, key, n)
            if marked.get(n) is True:
                item = self.origin(path) or {}
            if isinstance(item, Unknown):
                return item
            if not isinstance(item, Mapping):
                raise mistyped(f"{self.place}.{key}", "a block", value)
            inner = marked[n] if isinstance(marked.get(n), dict) else {}
            blocks.append(Attributes(item, f"{self.place}.{key}[{n}]", inner, self.origin, path))
        return blocks

    def known_blocks(self, key: str) -> "list[Attributes]":
        return blocks if self.get(key) is not None and isinstance(blocks := self.blocks(key), list) else []

    def of_blocks(self, key: str, inner: str) -> list[str]:
        """One argument of each nested block, where it is set and known."""
        return [text for block in self.known_blocks(key) if (text := block.known_text(inner))]

    def _read(self, key: str, convert: Callable[[Any], T], wanted: str) -> T | Unknown | None:
        value = self.values.get(key)
        if marks := self.marks.get(key):
            value = self._with_unknowns(value, marks, (*self.path, key))
        try:
            return None if value is None or value == "" else convert(value)
        except NotYet as error:
            return error.unknown
        except Failure:
            raise mistyped(f"{self.place}.{key}", wanted, value) from None

    def _with_unknowns(self, value: Any, marks: Any, path: tuple[Step, ...]) -> Any:
        if marks is True:
            return self.origin(path)
        if isinstance(marks, dict) and isinstance(value, dict):
            marked = {key: self._with_unknowns(value.get(key), marks[key], (*path, key)) for key in marks}
            return value | marked
        if isinstance(marks, list) and isinstance(value, list) and len(marks) == len(value):
            return [self._with_unknowns(item, marks[n], (*path, n)) for n, item in enumerate(value)]
        return value
