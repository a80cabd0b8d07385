"""Writes a dict as cloud-config: one line of ASCII, much like JSON, that cloud-init's YAML reads exactly.

No YAML library writes it, because a library's layout may change between versions.
"""

import base64
import math
import re
from collections.abc import Mapping

from hostspread.files.limits import MAX_DEPTH
from hostspread.provider import Site, checks, expression, is_token, literal_part, local, quote
from hostspread.provider.cdk import Fn, Tokenization
from hostspread.provider.text import NUMBER_TOKEN

HEADER = "#cloud-config"

_TOKEN = re.compile(rf"(\$\{{TfToken\[[\w:.\-]+\]\}}|{NUMBER_TOKEN})")
_COLLECTION_TOKEN = re.compile(r"[#&]\{TfToken\[")
_NOT_PLAIN = re.compile(r'["\\]|[^ -~]')
_SHORT_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n"}
# Terraform's `jsonencode` leaves these as they are, and YAML refuses or changes them.
_UNREADABLE = [*range(0x7F, 0xA0), 0xFFFE, 0xFFFF]
_UNREADABLE_CLASS = r"\x{7f}-\x{9f}\x{fffe}\x{ffff}"


def cloud_config(site: Site, config: Mapping[str, object]) -> str:
    return f"{HEADER}\n{_written(site, config, ())}\n"


def _written(site: Site, value: object, path: tuple[object, ...]) -> str:
    if len(path) > MAX_DEPTH:
        raise site.refusal(f"user_data is nested deeper than the limit of {MAX_DEPTH}", "flatten it")
    if _is_other_token(value):
        return _readable(site, Fn.jsonencode(value))
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case int():
            return str(int(value))
        case float() if math.isfinite(value):
            return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
        case bytes():
            checks.intact(site, "user_data", value)
            return f'!!binary "{base64.b64encode(value).decode()}"'
        case str() if not _COLLECTION_TOKEN.search(value):
            return _text(site, value)
        case list() | tuple():
            items = (_written(site, item, (*path, index)) for index, item in enumerate(value))
            return f"[{', '.join(items)}]"
        case Mapping() if all(isinstance(key, str | int) for key in value):
            keys = sorted(value, key=lambda key: literal_part(str(key)))  # so that their order is no edit
            pairs = (
                f"{_written(site, key, path)}: {_written(site, value[key], (*path, key))}" for key in keys
            )
            return f"{{{', '.join(pairs)}}}"
    place = "user_data" + "".join(f"[{step!r}]" for step in path)
    if isinstance(value, str):
        raise site.refusal(f"{place} is a piece of a list or map token", "give the whole token as one value")
    raise site.refusal(
        f"{place} is a {type(value).__name__} that cloud-config cannot hold",
        "give text, bytes, a finite number, True, False, None, a list, or a dict with text for keys",
    )


def _is_other_token(value: object) -> bool:
    """Whether it stands for a number, a list, a map or a value of any type."""
    if isinstance(value, list | dict):
        return len(value) == 1 and all(isinstance(one, str) and _COLLECTION_TOKEN.match(one) for one in value)
    if isinstance(value, float):
        return is_token(repr(value))
    return hasattr(value, "__jsii_ref__") and Tokenization.is_resolvable(value)


def _text(site: Site, text: str) -> str:
    if text.startswith("$") and _TOKEN.fullmatch(text):  # it may stand for a value of any type
        return _readable(site, f"jsonencode({text})")
    pieces = _TOKEN.split(text)
    pieces[::2] = [_NOT_PLAIN.sub(_escaped, piece) for piece in pieces[::2]]
    pieces[1::2] = [
        _readable(site, rf'trimsuffix(trimprefix(jsonencode(tostring({token})), "\""), "\"")')
        for token in pieces[1::2]
    ]
    return f'"{"".join(pieces)}"'


def _escaped(character: re.Match[str]) -> str:
    code = ord(character[0])
    return _SHORT_ESCAPES.get(character[0]) or (rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}")


def _readable(site: Site, json_code: str) -> str:
    """A token for the JSON that this Terraform code gives, with escapes where YAML needs them."""
    ledger = site.ledger

    def declare_escapes() -> str:
        escapes = ", ".join(rf'"\u{code:04x}" = "\\u{code:04x}"' for code in _UNREADABLE)
        return local(ledger.stack, "user_data_escapes", expression(f"tomap({{{escapes}}})"))

    def declare() -> str:
        escapes = ledger.shared(_UNREADABLE_CLASS, declare_escapes)
        pattern = quote(f"[{_UNREADABLE_CLASS}]|[^{_UNREADABLE_CLASS}]+")
        return expression(
            f'join("", [for run in regexall({pattern}, {json_code}) : lookup({escapes}, run, run)])'
        )

    return ledger.shared((_readable, json_code), declare)
