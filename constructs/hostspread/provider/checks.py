"""Checks on the arguments of a construct, each refusing with the value seen and the fix."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from hostspread.findings import suggest
from hostspread.model.limits import NAME_LENGTH

from .naming import Site
from .text import literal_part

T = TypeVar("T")


def text(site: Site, what: str, value: object, *, longest: int = NAME_LENGTH) -> str:
    if not isinstance(value, str) or not value:
        raise site.refusal(f"{what} is {value!r}", "give it as text that is not empty")
    if (length := len(literal_part(value))) > longest:
        raise site.refusal(
            f"{what} {value[:30]!r}… has {length} characters, and OpenStack allows {longest}", "shorten it"
        )
    return value


def name(site: Site, given: str | None) -> str:
    """A construct's name in the cloud: the one given, or else the default."""
    chosen = text(site, "name", site.cloud_name if given is None else given)
    if chosen != chosen.strip() or not literal_part(chosen).isprintable():
        raise site.refusal(
            f"name {chosen!r} has a space at one end or a control character, which OpenStack refuses",
            "remove it",
        )
    return chosen


def whole(site: Site, what: str, value: object, *, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least or value > (most or value):
        allowed = f"from {least} to {most:,}" if most else f"of {least} or more"
        raise site.refusal(f"{what} is {value!r}", f"give a whole number {allowed}")
    return value


def flag(site: Site, what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise site.refusal(f"{what} is {value!r}", "give True or False")
    return value


def choice(site: Site, what: str, value: T, allowed: Sequence[str]) -> T:
    if value not in allowed:
        raise site.refusal(f"unknown {what} {value!r}", suggest(value, allowed))
    return value


def listed(site: Site, what: str, values: Iterable[T]) -> list[T]:
    """Refuse a bare string, which would be taken letter by letter."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise site.refusal(f"{what} is {values!r}, not a list", f"write {what}=[{values!r}]")
    # A set's order differs from run to run, and synthesis must give the same bytes.
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def texts(site: Site, what: str, values: Iterable[str], *, longest: int = NAME_LENGTH) -> list[str]:
    """A list of text, without repeats."""
    checked = (text(site, f"an entry of {what}", one, longest=longest) for one in listed(site, what, values))
    return list(dict.fromkeys(checked))


def mapping(site: Site, what: str, values: Mapping[str, T] | None, of: type[T]) -> dict[str, T]:
    if not isinstance(values, Mapping | None):
        raise site.refusal(f"{what} is a {type(values).__name__}", f"give a dict of names to {of.__name__}")
    for key, value in (values or {}).items():
        text(site, f"a key of {what}", key)
        instance(site, f"{what}[{key!r}]", value, of)
    return dict(values or {})


def instance(site: Site, what: str, value: object, of: type[T]) -> T:
    if not isinstance(value, of):
        raise site.refusal(f"{what} is of type {type(value).__name__}", f"give a value of type {of.__name__}")
    return value
