"""Checks on the arguments of a construct, each refusing with the value seen and the fix.

Text may hold tokens. Numbers, flags, choices and the length of a list decide which resources there are, so
they are needed now.
"""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TypeVar

from hostspread.findings import suggest
from hostspread.model.limits import NAME_LENGTH, nova_name_refusal

from .mistakes import mistake_in
from .site import Site
from .text import is_token, literal_part
from .tokens import is_collection_token, is_other_token

T = TypeVar("T")


def intact(site: Site, what: str, value: object) -> None:
    """Refuse a token where text is taken, unless it is text and Terraform can still fill it in."""
    if is_other_token(value):
        raise site.refusal(
            f"{what} is a token that is not text",
            "write a variable's .string_value, or Token.as_string(…) around any other token",
        )
    if isinstance(value, str | bytes) and (mistake := mistake_in(value)):
        raise site.refusal(f"{what} holds {mistake[0]}", mistake[1])


def known(site: Site, what: str, value: object, wanted: str) -> None:
    """Refuse a token for what is needed now."""
    if is_token(value) or is_other_token(value):
        raise site.refusal(
            f"{what} is a token, but is needed before Terraform runs",
            f"give {wanted} in Python: it may come from os.environ or from CDKTF's context",
        )


def text(site: Site, what: str, value: object, *, longest: int = NAME_LENGTH) -> str:
    intact(site, what, value)
    if not isinstance(value, str) or not value:
        raise site.refusal(f"{what} is {value!r}", "give it as text that is not empty")
    if len(value) > longest and (length := len(literal_part(value))) > longest:
        raise site.refusal(
            f"{what} {value[:30]!r}… has {length} characters, and OpenStack allows {longest}", "shorten it"
        )
    return value


def name(site: Site, given: str | None) -> str:
    """A construct's name in the cloud: the one given, or else the default."""
    chosen = text(site, "name", site.cloud_name if given is None else given)
    if refused := nova_name_refusal(chosen):
        raise site.refusal(*refused)
    return chosen


def whole(site: Site, what: str, value: object, *, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least or value > (most or value):
        known(site, what, value, "a whole number")
        allowed = f"from {least} to {most:,}" if most else f"of {least} or more"
        raise site.refusal(f"{what} is {value!r}", f"give a whole number {allowed}")
    return value


def flag(site: Site, what: str, value: object) -> bool:
    if not isinstance(value, bool):
        known(site, what, value, "True or False")
        raise site.refusal(f"{what} is {value!r}", "give True or False")
    return value


def choice(site: Site, what: str, value: T, allowed: Sequence[str]) -> T:
    if value not in allowed:
        known(site, what, value, f"one of {', '.join(allowed)}")
        raise site.refusal(f"unknown {what} {value!r}", suggest(value, allowed))
    return value


def listed(site: Site, what: str, values: Iterable[T]) -> list[T]:
    """Refuse a bare string, which would be taken letter by letter."""
    if is_other_token(values):
        raise site.refusal(
            f"{what} is a token, but its length is needed before Terraform runs",
            "give a Python list, such as [Fn.element(token, 0), Fn.element(token, 1)]",
        )
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise site.refusal(f"{what} is {values!r}, not a list", f"write {what}=[{values!r}]")
    # A set's order differs from run to run, and synthesis must give the same bytes.
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def texts(
    site: Site, what: str, values: Iterable[str], *, longest: int = NAME_LENGTH, or_token: bool = False
) -> list[str]:
    """A list of text, without repeats. `or_token` lets one token stand for a list that is only passed on."""
    if or_token and isinstance(values, list) and is_collection_token(values) and isinstance(values[0], str):
        return values
    checked = (text(site, f"an entry of {what}", one, longest=longest) for one in listed(site, what, values))
    return list(dict.fromkeys(checked))


def mapping(
    site: Site, what: str, values: Mapping[str, T] | None, of: type[T], *, or_token: bool = False
) -> dict[str, T]:
    """`or_token` lets one token stand for a map that is only passed on."""
    if or_token and isinstance(values, dict) and is_collection_token(values):
        return values
    if is_other_token(values):
        raise site.refusal(
            f"{what} is a token, but its keys are needed before Terraform runs",
            'give a Python dict, such as {"key": Token.as_string(Fn.lookup(token, "key"))}',
        )
    if not isinstance(values, Mapping | None):
        raise site.refusal(f"{what} is a {type(values).__name__}", f"give a dict of names to {of.__name__}")
    for key, value in (values or {}).items():
        text(site, f"a key of {what}", key)
        if of is not str:  # such a key ends an address
            known(site, f"a key of {what}", key, "plain text")
        instance(site, f"{what}[{key!r}]", value, of)
    return dict(values or {})


def instance(site: Site, what: str, value: object, of: type[T]) -> T:
    if of is str:
        intact(site, what, value)
    if not isinstance(value, of):
        known(site, what, value, f"a {of.__name__}")
        raise site.refusal(f"{what} is of type {type(value).__name__}", f"give a value of type {of.__name__}")
    return value


def paths(site: Site, what: str, given: object) -> None:
    """One path or several. Files are read now."""
    for one in (given, *(given if isinstance(given, list | tuple) else ())):
        known(site, what, one, "a path")


def path(site: Site, what: str, given: object) -> None:
    known(site, what, given, "a path")
    if not isinstance(given, str | PathLike):
        raise site.refusal(f"{what} is of type {type(given).__name__}", "give a path")


def parameters(site: Site, given: Mapping[str, object] | None) -> dict[str, object]:
    """A file's parameters. Each may be plain data, a token of any type, or a construct."""

    def check(what: str, value: object) -> None:
        if isinstance(value, bytes):
            raise site.refusal(f"{what} is bytes", "give text")
        if isinstance(value, str):
            intact(site, what, value)
        elif isinstance(value, Mapping | list | tuple) and not is_collection_token(value):
            for item in value.values() if isinstance(value, Mapping) else value:
                check(what, item)

    checked = mapping(site, "parameters", given, object)
    for key, value in checked.items():
        check(f"parameters[{key!r}]", value)
    return checked
