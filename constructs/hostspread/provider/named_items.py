"""What a construct offers by name: members, pools, resources and outputs."""

from collections.abc import Mapping
from typing import NoReturn, TypeVar

from hostspread.findings import InputError, suggest

from .site import Site

T = TypeVar("T")


class _UnknownNameError(InputError, KeyError):
    pass


class Named(dict[str, T]):
    """A mapping whose `KeyError` names the construct and the nearest key."""

    def __init__(self, site: Site, what: str, items: Mapping[str, T]) -> None:
        super().__init__(items)
        self._site, self._what = site, what

    def __missing__(self, name: str) -> NoReturn:
        fix = suggest(name, self) if self else "remove the look-up: it has none"
        raise _UnknownNameError(*self._site.refusal(f"it has no {self._what} {name!r}", fix).findings)
