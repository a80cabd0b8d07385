"""One apply's resources in one form, whether they were read from a configuration or from a plan."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from typing import Any, TypeVar

from attrs import field, frozen

from hostspread.findings import Finding, input_error
from hostspread.placement.topology import Action, Unknown
from hostspread.terraform.language.values import Failure, NotYet, as_bool, as_int, as_list, as_map, as_text
from hostspread.terraform.shapes import mistyped

T = TypeVar("T")
Text = str | Unknown | None

PLAN_IT = "run `terraform plan -out plan.bin`, then `terraform show -json plan.bin > plan.json`; check that"


@frozen
class Reference(Unknown):
    """An id that is known after apply. `among` gives the addresses, of one type, that it may belong to."""

    among: Callable[[str], Sequence[str]] = field(eq=False)


@frozen
class Attributes:
    """The arguments of a resource or nested block. Those that are not set, or are empty, read as None."""

    values: Mapping[str, Any]
    place: str

    def text(self, key: str) -> Text:
        return self._read(key, as_text, "text")

    def known_text(self, key: str) -> str | None:
        return text if isinstance(text := self.text(key), str) else None

    def number(self, key: str) -> int | Unknown | None:
        return self._read(key, as_int, "a whole number")

    def size(self, key: str) -> int | Unknown:
        """0 where it is not set."""
        size = self.number(key) or 0
        if isinstance(size, int) and not 0 <= size < 2**31:
            summary = "expected a size from 0 to 2147483647"
            raise input_error(f"{self.place}.{key}", summary, "correct it", rule="bad-value")
        return size

    def flag(self, key: str) -> bool | Unknown | None:
        return self._read(key, as_bool, "true or false")

    def texts(self, key: str) -> list[str] | Unknown | None:
        return self._read(key, lambda items: list(map(as_text, as_list(items))), "a list of text")

    def mapping(self, key: str) -> dict[str, str | Unknown] | Unknown | None:
        def convert(value: Any) -> dict[str, str | Unknown]:
            items = ((name, item) for name, item in as_map(value).items() if item is not None)
            return {name: item if isinstance(item, Unknown) else as_text(item) for name, item in items}

        return self._read(key, convert, "a map of text")

    def whole_mapping(self, key: str) -> dict[str, str] | Unknown:
        """Unknown if any of its values is."""
        if isinstance(mapping := self.mapping(key) or {}, Unknown):
            return mapping
        texts = {name: value for name, value in mapping.items() if isinstance(value, str)}
        return next((value for value in mapping.values() if isinstance(value, Unknown)), texts)

    def known_blocks(self, key: str) -> "list[Attributes]":
        return blocks if isinstance(blocks := self.blocks(key), list) else []

    def blocks(self, key: str) -> "list[Attributes] | Unknown":
        def convert(value: Any) -> list[Attributes]:
            items = value if isinstance(value, list) else [value]
            return [Attributes(as_map(item), f"{self.place}.{key}[{n}]") for n, item in enumerate(items)]

        return self._read(key, convert, "a block") or []

    def _read(self, key: str, convert: Callable[[Any], T], wanted: str) -> T | Unknown | None:
        value = self.values.get(key)
        try:
            return None if value is None or value == "" else convert(value)
        except NotYet as error:
            return error.unknown
        except Failure:
            raise mistyped(f"{self.place}.{key}", wanted, value) from None


@frozen(kw_only=True, eq=False)
class Resource:
    address: str
    block: str
    type: str
    managed: bool
    action: Action
    after: Attributes
    before: Attributes
    provider: str = ""
    """The provider's alias, if it has one."""
    uses: Collection[str] = ()
    """The blocks that it refers to. Only a configuration fills this in."""
    written: Set[str] | None = None
    """The arguments that the configuration sets. Only a plan, which shows the others too, fills this in."""

    @property
    def latest(self) -> Attributes:
        """Its values after the apply, or its last if it is deleted."""
        return self.before if self.action == "delete" else self.after


@frozen(kw_only=True, eq=False)
class Deployment:
    name: str
    planned: bool
    """Whether the actions are Terraform's. A configuration does not know what exists, and says `create`."""
    resources: Sequence[Resource]
    dependencies: Mapping[str, Collection[str]]
    gaps: Sequence[Finding] = ()
    """Parts that could not be read."""
