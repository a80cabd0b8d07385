"""Values that are known only at apply, as Terraform expressions.

Computed text is a token: an opaque marker that carries its expression, and can sit inside other text. Any
other computed value is a `Deferred`. These are not CDKTF's tokens: a template is checked before Node starts.
"""

import re
import secrets
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from attrs import frozen

from hostspread.provider.text import quote

# Random, so that no template can forge a token and run an expression of its own. It is never written out.
_SEAL = secrets.token_hex(8)
_TOKEN = re.compile(rf"(<{_SEAL}:[0-9a-f]*>)")
SYMBOL = re.compile(rf"@{_SEAL}:(\d+)(!?)@")
"""Within an expression: something that gets its address when the stack is built. `!` marks a secret."""

_ID = re.compile(rf"{SYMBOL.pattern}\.(\w+_)?id")
_ADDRESS = re.compile(rf"(coalesce\()?{SYMBOL.pattern}\.[^()]*(address|fixed_ips\[\d+\]|ip_v[46])\)?")
_HEX = set("0123456789abcdef")


@frozen
class Deferred:
    expression: str
    like: Any = None
    """A value of the same shape, such as `[""]`, or None if even that is unknown."""


def symbol(number: int, *, secret: bool = False) -> str:
    return f"@{_SEAL}:{number}{'!' if secret else ''}@"


def text(expression: str) -> str:
    return f"<{_SEAL}:{expression.encode().hex()}>"


def deferred(expression: str, like: Any = None) -> Any:
    return text(expression) if isinstance(like, str) else Deferred(expression, like)


def is_computed(value: Any) -> bool:
    """Whether any part of a value is known only at apply."""
    if isinstance(value, str):
        return _SEAL in value
    if isinstance(value, dict):
        return any(map(is_computed, value)) or any(map(is_computed, value.values()))
    return any(map(is_computed, value)) if isinstance(value, list) else isinstance(value, Deferred)


def shape_of(value: Any) -> Any:
    """The value itself, or for one that is known only at apply, another of its shape."""
    return value.like if isinstance(value, Deferred) else value


def pieces(value: str) -> list[str]:
    """Text, cut into tokens and the literal text between them."""
    return [piece for piece in _TOKEN.split(value) if piece]


def hcl(value: Any) -> str:
    """A value in Terraform's expression syntax."""
    return quote(value, _TOKEN, _code_of)


def _code_of(value: Deferred | str) -> str:
    return value.expression if isinstance(value, Deferred) else _decoded(value)


@lru_cache(maxsize=4096)
def _decoded(token: str) -> str:
    return bytes.fromhex(token[len(_SEAL) + 2 : -1]).decode()


def symbols(value: Any) -> list[int]:
    """The numbers of everything that a value refers to."""
    return [int(found[1]) for code in _expressions(value) for found in SYMBOL.finditer(code)]


def _expressions(value: Any) -> list[str]:
    if isinstance(value, str):
        return list(map(_decoded, _TOKEN.findall(value))) if _SEAL in value else []
    if isinstance(value, dict | list):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return [code for item in items for code in _expressions(item)]
    return [value.expression] if isinstance(value, Deferred) else []


def is_secret(value: Any) -> bool:
    return any(found[2] for code in _expressions(value) for found in SYMBOL.finditer(code))


def is_id(value: Any) -> bool:
    return isinstance(value, str) and is_computed(value) and _ID.fullmatch(hcl(value)) is not None


def differ(first: str, second: str) -> bool:
    """Whether two texts that are spelled differently, one of them computed, are sure to be different.

    A new resource's id equals nothing else, and only a secret can turn out to be empty.
    """
    blank = "" in (first, second) and not is_secret([first, second])
    return blank or is_id(first) or is_id(second)


def may_hold(token: str, part: str) -> bool:
    """False if this text cannot be in the token's value, as ids and addresses have few letters."""
    if is_id(token) or _ADDRESS.fullmatch(hcl(token)):
        return set(part) <= _HEX | set("-.:")
    return True


def mentions(value: Any, part: str) -> bool:
    """Whether some literal text went into a computed value's expression."""
    return any(hcl(part)[1:-1] in literal for literal in re.findall(r'"([^"]*)"', hcl(value)))


def text_of(value: Any) -> str:
    """A scalar as Heat prints it."""
    if not isinstance(value, Deferred):
        return str(value)
    return text(f"{'title' if isinstance(value.like, bool) else 'tostring'}({value.expression})")


def json_text(value: Any) -> str:
    """A token for a computed value as JSON. A list keeps Python's space after each comma, as Heat's does."""
    if isinstance(value, Deferred) and isinstance(value.like, list):
        return "[" + text(f'join(", ", [for item in {value.expression} : jsonencode(item)])') + "]"
    return text(f"jsonencode({hcl(value)})")


def item_like(*collections: Any) -> Any:
    """The shape of the items of some lists or maps, if they have one."""
    for collection in collections:
        shape = shape_of(collection)
        for item in shape.values() if isinstance(shape, dict) else shape or ():
            return shape_of(item)
    return None


def select(value: Any, path: Sequence[Any], missing: Any) -> Any:
    """Follow a path at apply."""
    like = value
    for key in path:
        shape = shape_of(like)
        if isinstance(shape, dict) and isinstance(key, str) and key in shape:
            like = shape[key]
        else:
            like = item_like(shape) if isinstance(shape, list | dict) else None
    steps = "".join(f"[{hcl(key)}]" for key in path)
    return deferred(f"try({hcl(value)}{steps}, {hcl('' if isinstance(like, str) else missing)})", like)
