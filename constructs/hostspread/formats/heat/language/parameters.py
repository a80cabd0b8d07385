"""A parameter's value: read as its declared type, and held to its constraints."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress

from hostspread.files import Node
from hostspread.findings import suggest

from .computed import Deferred, deferred, hcl, is_computed, may_hold, pieces, text_of
from .template import check_keys
from .time_limit import time_limit
from .values import Fault, Value, expected, located, shown

_TRUE, _FALSE = ("t", "true", "on", "y", "yes", "1"), ("f", "false", "off", "n", "no", "0")
_CONSTRAINTS = ("length", "range", "modulo", "allowed_values", "allowed_pattern", "custom_constraint")

EMPTY: dict[str, Value] = {
    "string": "",
    "number": 0,
    "comma_delimited_list": [],
    "json": {},
    "boolean": False,
}
"""What a nested template gets for a null property, when the parameter has no default."""


def type_of(declared: Node) -> str:
    node = declared.at("type")
    if (name := node.as_text()) not in EMPTY:
        raise node.error(f"{node.shown} is not a type of parameter", suggest(name[:200], EMPTY))
    return name


def is_hidden(declared: Node) -> bool:
    return (declared.text_at("hidden") or "false").lower() not in _FALSE


def typed(type_name: str, value: Value) -> Value:
    """Read a value as a parameter's type. A `Fault` never quotes it, as it may be hidden."""
    readers = {"number": number, "comma_delimited_list": _list, "json": _json, "boolean": _boolean}
    return readers.get(type_name, _string)(value)


def number(value: Value) -> Value:
    if isinstance(value, Deferred) and type(value.like) is int:
        return value
    if isinstance(value, Deferred) or (isinstance(value, str) and is_computed(value)):
        return deferred(f"tonumber({hcl(value)})", like=0)
    if isinstance(value, str):
        for parse in (int, float):
            with suppress(ValueError):
                value = parse(value)
                break
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise expected("a number", value)


def _string(value: Value) -> Value:
    if isinstance(value, list | dict) and is_computed(value):
        raise expected("text", value)
    return text_of(value)


def _list(value: Value) -> Value:
    if isinstance(value, list):
        return [_string(item) for item in value]
    if isinstance(value, Deferred):
        return value
    if not isinstance(value, str):
        raise expected("a list, or text with commas", value)
    if any(is_computed(piece) and may_hold(piece, ",") for piece in pieces(value)):
        return deferred(f'({hcl(value)} == "" ? [] : split(",", {hcl(value)}))', like=[""])
    return value.split(",") if value else []


def _json(value: Value) -> Value:
    if not isinstance(value, str) or not value:
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        if is_computed(value):
            return deferred(f"jsondecode({hcl(value)})")
        raise Fault("the text is not valid JSON", 'write JSON, such as {"key": ["value"]}') from None


def _boolean(value: Value) -> Value:
    if isinstance(value, Deferred) and isinstance(value.like, bool):
        return value
    if is_computed(value):
        return deferred(f"contains({hcl(list(_TRUE))}, lower({hcl(value)}))", like=False)
    if (word := str(value).strip().lower()) not in _TRUE + _FALSE:
        raise expected("true or false", value)
    return word in _TRUE


def _constraints(declared: Node) -> list[Node]:
    return found.as_list() if (found := declared.get("constraints")) else []


def check_constraints(name: str, declared: Node, value: Value, origin: Node) -> None:
    """`custom_constraint` asks the cloud, and a computed value is not there to test, so both pass."""
    for constraint in _constraints(declared):
        check_keys(constraint, ("description", *_CONSTRAINTS))
        kinds = [kind for kind in _CHECKS if constraint.get(kind)]
        if not kinds or is_computed(value):
            continue
        with located(constraint):
            wanted = _CHECKS[kinds[0]](constraint.at(kinds[0]), value, type_of(declared))
        if wanted:
            hidden = is_hidden(declared)
            given = "its hidden value" if hidden else shown(value)
            summary = f"the parameter {name!r} fails its {kinds[0]} constraint with {given}"
            fix = f"see line {constraint.line} of {constraint.file}" if hidden else wanted
            note = " ".join((constraint.text_at("description") or "").split())
            raise origin.error(summary, f"{fix} ({note})" if note else fix, rule="failed-constraint")


def _bounds(rule: Node, measured: float, noun: str) -> str | None:
    check_keys(rule, ("min", "max"))
    low, high = (number(node.value) if (node := rule.get(key)) else None for key in ("min", "max"))
    if (low is None or measured >= low) and (high is None or measured <= high):
        return None
    limits = [f"at {word} {limit}" for word, limit in (("least", low), ("most", high)) if limit is not None]
    return f"give a {noun} of {' and '.join(limits)}"


def _length(rule: Node, value: Value, _: str) -> str | None:
    if not isinstance(value, str | list | dict):
        raise Fault("length is for text, lists and maps", "use range for a number")
    return _bounds(rule, len(value), "length")


def _range(rule: Node, value: Value, _: str) -> str | None:
    return _bounds(rule, number(value), "number")


def _modulo(rule: Node, value: Value, _: str) -> str | None:
    step, offset = (number(rule.at(key).plain()) for key in ("step", "offset"))
    if not step:
        raise Fault("the step of a modulo constraint is 0", "give a whole number above 0")
    return None if number(value) % step == offset else f"give {offset} more than a multiple of {step}"


def _allowed_values(rule: Node, value: Value, type_name: str) -> str | None:
    listed = type_name == "comma_delimited_list"
    allowed = [typed("string" if listed else type_name, item.plain()) for item in rule.as_list()]
    wrong = [item for item in (value if listed else [value]) if item not in allowed]
    return suggest(str(wrong[0])[:200], map(str, allowed)) if wrong else None


def _allowed_pattern(rule: Node, value: Value, _: str) -> str | None:
    try:
        # Not fullmatch: Heat takes the first match, and wants that one to reach the end.
        with time_limit("matching the pattern"):
            found = re.match(rule.as_text(), text := str(value))
    except (re.error, OverflowError, RecursionError) as error:
        raise Fault(f"not a valid regular expression: {error}", "correct the pattern") from None
    return None if found and found.end() == len(text) else f"give text that wholly matches {rule.as_text()}"


_CHECKS: dict[str, Callable[[Node, Value, str], str | None]] = {
    "range": _range,
    "length": _length,
    "modulo": _modulo,
    "allowed_values": _allowed_values,
    "allowed_pattern": _allowed_pattern,
}


def checks_at_apply(declared: Node, value: Value) -> list[tuple[str, str]]:
    """Terraform's conditions, with their messages, for a hidden parameter's value.

    Its allowed values would be secrets in the JSON, and Terraform's patterns cannot look around.
    """
    checks = []
    for constraint in _constraints(declared):
        for kind, measured in (("length", f"length({hcl(value)})"), ("range", hcl(value))):
            for key, sign, word in (("min", ">=", "least"), ("max", "<=", "most")):
                if limit := constraint.get(kind, key):
                    bound = number(limit.value)
                    checks.append((f"{measured} {sign} {bound}", f"Its {kind} must be at {word} {bound}."))
        pattern = constraint.text_at("allowed_pattern")
        if pattern and not re.search(r"\(\?[^:]|\\[1-9uUZ]", pattern):
            whole = hcl(f"^(?:{pattern})$")
            checks.append((f"can(regex({whole}, {hcl(value)}))", f"It must wholly match {pattern}."))
    return checks
