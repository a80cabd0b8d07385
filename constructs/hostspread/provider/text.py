"""Keeps users' text apart from Terraform's expressions. It never starts Node."""

import base64
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

# CDKTF's markers for a string, a list and a map that are known only at apply.
_MARK = "{TfToken["
NUMBER_TOKEN = r"-8\.10956221\d{0,9}e\+298"
"""How Python spells the numbers that CDKTF uses as tokens."""
_TOKEN = re.compile(rf"([$#&]{re.escape(_MARK)}[\w:.\-]+\]\}}|{NUMBER_TOKEN})")
HINT = "hostspread-value_known-only:at.apply"
"""The text within our own tokens. It is longer than any id or address and has the signs that they have, so
that cutting or editing one leaves a trace."""
_INTERPOLATION = re.compile(r'(\$\{(?:"(?:[^"\\]|\\.)*"|\{[^{}]*\}|[^{}"])*\})')

_NOT_PLAIN = re.compile(r"[$%\r+]")
_SIGNS = re.compile(r"[$%\r]+")
_UNSAFE_IN_QUOTES = re.compile(rf'["\\$%\x00-\x1f\x7f]|(?={re.escape(_MARK)}).')
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


class Raw(str):
    """Terraform template syntax, to be emitted as it is. Joined to other text, it is plain text again."""

    __slots__ = ()


NULL = Raw("${null}")
"""Terraform's null. A `None` would be dropped on the way to Node."""


def is_token(value: object) -> bool:
    """Whether this is text with a part that only Terraform will know."""
    return isinstance(value, str) and _TOKEN.search(value) is not None


def tokens_in(text: str) -> list[str]:
    return _TOKEN.findall(text)


def resembles_token(text: str) -> bool:
    """Whether CDKTF could take some of this text for a token, alone or joined to other text."""
    return _MARK in text


def literal_part(text: str) -> str:
    """The text without its tokens: what is known of it now."""
    return _TOKEN.sub("", text)


def escape(value: Any) -> Any:
    """Make every string in a value, keys included, evaluate to itself. Tokens stay live."""
    if value is None:
        return None
    if isinstance(value, Raw):
        return str(value)
    if isinstance(value, str):
        if not _NOT_PLAIN.search(value):
            return value
        pieces = _TOKEN.split(value)
        pieces[::2] = [_SIGNS.sub(_defused, piece) for piece in pieces[::2]]
        # CDKTF would take digits, dots and dashes beside a number token for a part of it.
        pieces[1::2] = [f'${{""}}{one}${{""}}' if one[0] == "-" else one for one in pieces[1::2]]
        return "".join(pieces)
    if isinstance(value, Mapping):
        return {escape(key): escape(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [escape(item) for item in value]
    return value


def _defused(signs: re.Match[str]) -> str:
    """Interpolate a run of signs that a template would evaluate, or a carriage return that it would lose.

    Terraform's own `$${` will not do: it breaks where `$` ends a piece before a token.
    """
    run, following = signs[0], signs.string[signs.end() : signs.end() + 1]
    bare_return = "\r" in (run.removesuffix("\r") if following == "\n" else run)
    return "${" + json.dumps(run) + "}" if bare_return or following in ("{", "") else run


def quote(value: object, tokens: re.Pattern[str] = _TOKEN, code_of: Callable[[Any], str] = str) -> str:
    """Write a value in Terraform's expression syntax, for use inside `expression`.

    A caller with tokens of its own gives their pattern. `code_of` then gives the expression for each of
    them, and for each value that is not plain data.
    """

    def code(value: object) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"({code(key)}) = {code(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(code, value)) + "]"
        if not isinstance(value, str):
            return json.dumps(value) if isinstance(value, int | float | None) else code_of(value)
        pieces = enumerate(tokens.split(value))
        parts = [code_of(piece) if index % 2 else _string_literal(piece) for index, piece in pieces if piece]
        return f'join("", [{", ".join(parts)}])' if len(parts) > 1 else "".join(parts) or '""'

    return code(value)


def template_code(template: str) -> str:
    """The expression for a string of Terraform JSON."""
    pieces = _INTERPOLATION.split(template)
    if len(pieces) == 3 and not pieces[0] and not pieces[2]:
        return template[2:-1]
    pieces[::2] = [_string_literal(piece)[1:-1] for piece in pieces[::2]]
    return f'"{"".join(pieces)}"'


def _string_literal(text: str) -> str:
    return '"' + _UNSAFE_IN_QUOTES.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + '"'


def verbatim_user_data(data: str | bytes) -> str:
    """The provider argument that delivers exactly this user data.

    The provider decodes whatever happens to be valid base64, such as `true`, and Terraform recomposes
    accented letters. Encoding such data beforehand gets it past both.
    """
    if isinstance(data, str):
        looks_encoded = _BASE64.fullmatch(data.replace("\r", "").replace("\n", ""))
        if is_token(data) or (unicodedata.is_normalized("NFC", data) and not looks_encoded):
            return data
        data = data.encode()
    return base64.b64encode(data).decode()
