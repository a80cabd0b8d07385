"""Rules for one argument of a resource. A value that is not known breaks none."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from ipaddress import ip_address, ip_network

from hostspread.findings import suggest
from hostspread.model.limits import Address, Cidr, length_refusal, neutron_name_refusal
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Attributes, Reference

Refusals = Iterable[tuple[str, str] | None]
"""Each is a summary and a fix, or None for a test that passed. Only the first refusal is reported."""
Rule = Callable[[Attributes, str], Refusals]
"""Takes the values of a resource or block, and the name of the argument to judge."""
Rules = Mapping[str, Rule]
TextRule = Callable[[str], tuple[str, str] | None]


def broken_rules(values: Attributes, rules: Rules) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each argument that breaks its rule, with the refusal."""
    for key in sorted(values.keys & rules.keys()):
        if refusal := next(filter(None, rules[key](values, key)), None):
            yield key, refusal


def is_given(values: Attributes, key: str) -> bool:
    """Whether it is sure to have a value. Any unknown value but an id may turn out to be null."""
    value = values.get(key)
    return isinstance(value, Reference) or (bool(value) and not isinstance(value, Unknown))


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
    def rule(values: Attributes, key: str) -> Refusals:
        if (text := values.known_text(key)) and (text.lower() if any_case else text) not in choices:
            yield f"`{key}` cannot be {text!r}", suggest(text, choices)

    return rule


def each_one_of(*choices: str) -> Rule:
    def rule(values: Attributes, key: str) -> Refusals:
        for text in values.known_texts(key):
            if text not in choices:
                yield f"`{key}` cannot hold {text!r}", suggest(text, choices)

    return rule


def between(least: int, most: int = 2**31 - 1) -> Rule:
    def rule(values: Attributes, key: str) -> Refusals:
        if isinstance(number := values.number(key), int) and not least <= number <= most:
            yield f"`{key}` cannot be {number}", f"give a number from {least} to {most}"

    return rule


def matching(pattern: str, fix: str) -> Rule:
    def rule(values: Attributes, key: str) -> Refusals:
        if (text := values.known_text(key)) and not re.fullmatch(pattern, text):
            yield f"`{key}` cannot be {text!r}", fix

    return rule


def in_blocks(**rules: Rule) -> Rule:
    def rule(values: Attributes, key: str) -> Refusals:
        for block in values.known_blocks(key):
            yield from (refusal for _, refusal in broken_rules(block, rules))

    return rule


def of_text(refusal: TextRule) -> Rule:
    return lambda values, key: [refusal(text)] if (text := values.known_text(key)) else []


def of_each(refusal: TextRule) -> Rule:
    return lambda values, key: map(refusal, values.known_texts(key))


def a_name(refusal: TextRule) -> Rule:
    return of_text(lambda name: length_refusal("`name`", name) or refusal(name))


def of_metadata(refusal: Callable[[str, str], tuple[str, str] | None]) -> Rule:
    def rule(values: Attributes, key: str) -> Refusals:
        for name, value in values.known_mapping(key).items():
            yield refusal(name, value if isinstance(value, str) else "")

    return rule


def short_text(values: Attributes, key: str) -> Refusals:
    yield length_refusal(f"`{key}`", values.known_text(key))


def an_address(values: Attributes, key: str) -> Refusals:
    if (text := values.known_text(key)) and not as_address(text):
        fix = 'write one address with no prefix, such as "10.0.0.10"'
        yield f"`{key}` {text!r} is not an IP address", fix


def a_cidr(values: Attributes, key: str) -> Refusals:
    if (text := values.known_text(key)) and not as_cidr(text):
        yield f"`{key}` {text!r} is not a CIDR", 'write an address and a prefix length, such as "10.0.0.0/24"'


NAMED: Rules = {"name": short_text, "description": short_text}
TAGGED: Rules = {**NAMED, "tags": of_each(partial(length_refusal, "a tag"))}
IN_NEUTRON: Rules = {**TAGGED, "name": a_name(neutron_name_refusal)}
