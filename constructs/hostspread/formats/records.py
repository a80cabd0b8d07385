"""The base of the classes that describe a format's schema, and that `structure` fills from a file."""

from collections.abc import Mapping
from typing import dataclass_transform

from attrs import field, frozen

from hostspread.files import Node


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen attrs class. Two records are never equal, as they are at different places."""

    def __init_subclass__(cls) -> None:
        frozen(kw_only=True, eq=False, slots=False)(cls)


class LocatedRecord(Record):
    origin: Node
    """The mapping that it was read from, to locate later messages."""


class OpenRecord(LocatedRecord):
    others: Mapping[str, Node]
    """The unknown keys, which other records refuse."""
