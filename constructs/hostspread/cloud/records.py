"""Turns the APIs' JSON into frozen records.

A field is read from the key of its own name, unless `sent_as` names another. One that the reply lacks, or
gives as null, has its default. Other keys are passed over.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import attrs
from cattrs import BaseValidationError, Converter
from cattrs.gen import make_dict_structure_fn

from hostspread.cloud.errors import Unavailable
from hostspread.findings import in_order

R = TypeVar("R", bound="Record")


def sent_as(*path: str, default: Any = attrs.NOTHING) -> Any:
    """A field that is read from the end of this path of keys. With no path, from the whole record."""
    return attrs.field(default=default, metadata={"path": path})


@attrs.frozen(kw_only=True)
class Record:
    id: str
    name: str = ""
    description: str = ""
    project_id: str = ""

    def unusual(self, *names: str) -> dict[str, Any]:
        """Those of these fields that do not have their default, by the API's key."""
        fields = attrs.fields_dict(type(self))
        changed = (name for name in names if getattr(self, name) != fields[name].default)
        return {_path(fields[name])[-1]: getattr(self, name) for name in changed}


class Records(dict[str, R]):
    """By id, in the order of their names."""

    def __init__(self, found: Iterable[R] = ()) -> None:
        ordered = sorted(found, key=lambda each: (in_order(each.name), each.id))
        super().__init__((each.id, each) for each in ordered)
        self.names = Counter(each.name for each in ordered)

    def name_of(self, id: str) -> str:
        """Empty if it has none, or is not among these."""
        return self[id].name if id in self else ""


def read_record(kind: type[R], sent: object) -> R:
    try:
        return converter.structure(sent, kind)
    except BaseValidationError:  # which would quote the values
        reason = f"the cloud sent a record ({kind.__name__}) that is not in the form of its API"
        raise Unavailable(reason, summary=reason, fix="try again; if it lasts, tell the operator") from None


def _reader(kind: Any) -> Callable[[object, Any], Any]:
    paths = {field.name: _path(field) for field in attrs.fields(kind)}
    from_fields = make_dict_structure_fn(kind, converter)

    def read(sent: object, _: Any) -> Any:
        values = {name: value for name, path in paths.items() if (value := _at(sent, path)) is not None}
        return from_fields(values, kind)

    return read


def _path(field: "attrs.Attribute[Any]") -> tuple[str, ...]:
    return tuple(field.metadata.get("path", [field.name]))


def _at(value: object, path: tuple[str, ...]) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


converter = Converter()
converter.register_structure_hook_factory(attrs.has, _reader)
