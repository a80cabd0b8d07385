"""Rules for one argument of a resource. A value that is not known breaks none."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from ipaddress import ip_address, ip_network
from typing import NamedTuple

from hostspread.findings import suggest
from hostspread.model.limits import Address, Cidr, Refusal, length_refusal
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource

Rule = Callable[[Attributes, str], Refusal | None]
"""Takes the values of a resource or block, and the name of the argument to judge."""
Rules = Mapping[str, Rule]


REFUSED, MAY_BE_REFUSED, NEVER_SETTLES = "refused-request", "may-be-refused", "never-settles"


class Fault(NamedTuple):
    resource: Resource
    key: str
    refusal: Refusal
    rule: str = REFUSED


def pending(index: Index, kind: str) -> list[Resource]:
    """The resources that the apply creates or updates."""
    return [resource for resource in index.made(kind) if resource.pending]


def broken_rules(values: Attributes, rules: Rules) -> Iterator[tuple[str, Refusal]]:
    for key in sorted(values.keys & rules.keys()):
        if refusal := rules[key](values, key):
            yield key, refusal


def is_given(values: Attributes, key: str) -> bool:
    """Whether it is sure to have a value. Any unknown value but an id may turn out to be null."""
    value = values.get(key)
    return isinstance(value, Reference) or (bool(value) and not isinstance(value, Unknown))


def repeats(keyed: Iterable[tuple[Hashable, Resource]]) -> Iterator[tuple[Resource, Resource]]:
    """Each resource that the apply changes, and another with the same key. None is like no other key."""
    first: dict[Hashable, Resource] = {}
    for key, resource in keyed:
        if key is None or (isinstance(key, tuple) and None in key):
            continue
        if key not in first:
            first[key] = resource
        elif resource.pending or first[key].pending:
            yield (resource, first[key]) if resource.pending else (first[key], resource)


def as_address(text: object) -> Address | None:
    try:
        return ip_address(text) if isinstance(text, str) else None
    except ValueError:
        return None


@lru_cache(maxsize=256)
def as_cidr(text: str) -> Cidr | None:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        return None


def one_of(*choices: str, any_case: bool = False) -> Rule:
    def rule(values: Attributes, key: str) -> Refusal | None:
        text = values.known_text(key)
        if text and (text.lower() if any_case else text) not in choices:
            return Refusal(f"`{key}` cannot be {text!r}", suggest(text, choices))
        return None

    return rule


def between(least: int, most: int = 2**31 - 1) -> Rule:
    def rule(values: Attributes, key: str) -> Refusal | None:
        if isinstance(number := values.number(key), int) and not least <= number <= most:
            return Refusal(f"`{key}` cannot be {number}", f"give a number from {least} to {most}")
        return None

    return rule


def matching(pattern: str, fix: str) -> Rule:
    def rule(values: Attributes, key: str) -> Refusal | None:
        text = values.known_text(key)
        return (
            Refusal(f"`{key}` cannot be {text!r}", fix) if text and not re.fullmatch(pattern, text) else None
        )

    return rule


def in_blocks(**rules: Rule) -> Rule:
    def rule(values: Attributes, key: str) -> Refusal | None:
        return next(
            (each for block in values.known_blocks(key) for _, each in broken_rules(block, rules)), None
        )

    return rule


def of_text(refusal: Callable[[str], Refusal | None]) -> Rule:
    return lambda values, key: refusal(text) if (text := values.known_text(key)) else None


def a_name(refusal: Callable[[str], Refusal | None]) -> Rule:
    return lambda values, key: short_text(values, key) or of_text(refusal)(values, key)


def of_each(refusal: Callable[[str], Refusal | None]) -> Rule:
    return lambda values, key: next(filter(None, map(refusal, values.known_texts(key))), None)


def of_metadata(refusal: Callable[[str, str], Refusal | None]) -> Rule:
    def rule(values: Attributes, key: str) -> Refusal | None:
        items = values.known_mapping(key).items()
        found = (refusal(name, value if isinstance(value, str) else "") for name, value in items)
        return next(filter(None, found), None)

    return rule


def each_one_of(*choices: str) -> Rule:
    def rule(values: Attributes, key: str) -> Refusal | None:
        for text in (text for text in values.known_texts(key) if text not in choices):
            return Refusal(f"`{key}` cannot hold {text!r}", suggest(text, choices))
        return None

    return rule


def short_text(values: Attributes, key: str) -> Refusal | None:
    return length_refusal(f"`{key}`", values.known_text(key))


def an_address(values: Attributes, key: str) -> Refusal | None:
    if (text := values.known_text(key)) and not as_address(text):
        fix = 'write one address with no prefix, such as "10.0.0.10"'
        return Refusal(f"`{key}` {text!r} is not an IP address", fix)
    return None


def a_cidr(values: Attributes, key: str) -> Refusal | None:
    if (text := values.known_text(key)) and not as_cidr(text):
        fix = 'write an address and a prefix length, such as "10.0.0.0/24"'
        return Refusal(f"`{key}` {text!r} is not a CIDR", fix)
    return None


NAMED: Rules = {"name": short_text, "description": short_text}
TAGGED: Rules = {**NAMED, "tags": of_each(partial(length_refusal, "a tag"))}
