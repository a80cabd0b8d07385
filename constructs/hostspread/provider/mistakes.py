"""Finds what Python has made of a token or an object that was treated as text. It never starts Node.

None of this is the value that was meant, and most of it differs from run to run, which replaces servers.
"""

import base64
import re
import zlib
from contextlib import suppress
from functools import lru_cache

from .text import HINT, NUMBER_TOKEN

Mistake = tuple[str, str]
"""What the text holds, and the fix."""

_OBJECT = re.compile(r"<[^<>\n]{1,200}?(?:<\w+>[\w.]*)* at 0x[0-9a-fA-F]{6,}>|<Member [^<>\n]+>")
_WHOLE = re.compile(rf"\$\{{TfToken\[(?:{re.escape(HINT)}|(?!{HINT[:4]})[\w:.\-]+)\.\d+\]\}}|{NUMBER_TOKEN}")
_COLLECTION = re.compile(r"([#&])\{TfToken\[[\w:.\-]+\.\d+\]\}")
_REMAINS = re.compile(
    r"(?i:tftoken(?:\[|%5b))|\$\{Tf(?:T(?:o(?:k(?:en?)?)?)?)?(?![\w-]*[}:\[.#%/-])(?!\w)"
    r"|(?:OKEN|pply)\.\d+\]|only:at\.apply|810956221\d{200}|-\d\.\d{9,}e\+(?:289|29\d|30[0-5])"
)
_END = re.compile(r"\d\]\}")
_STARTS = [f"${{TfToken[{letter}".encode() for letter in ("T", HINT[0])]
# A marker's start as base64 spells it at each of its three offsets, and as hexadecimal.
_ENCODED = re.compile(
    "|".join(re.escape(base64.b64encode(one[at : at + 9]).decode()) for one in _STARTS for at in range(3))
    + f"|(?i:{_STARTS[0][:-1].hex()})"
)
_GZIP_IN_BASE64 = re.compile(r"H4sI[A-Za-z0-9+/]+")
_MOST_UNPACKED = 16 * 2**20

_IN_TEXT = (
    "write a variable's .string_value, a member's .address or .server_name, "
    "or Token.as_string(…) around any other token"
)
_CUT: Mistake = (
    "a token that Python has cut or changed",
    "only Terraform knows a token's value, so use Fn.substr(token, 0, 20), Fn.replace, Fn.split or Fn.upper",
)
_PACKED: Mistake = (
    "a token that Python has encoded or compressed",
    "pass the plain text, or have Terraform encode it with Fn.base64encode or Fn.base64gzip",
)


@lru_cache(maxsize=1024)  # members share most of their text
def mistake_in(value: str | bytes) -> Mistake | None:
    if isinstance(value, bytes):
        return _in_packed(value)
    if found := _OBJECT.search(value):
        return f"the description of a Python object, {found[0][1:-1].partition(' at 0x')[0]}", _IN_TEXT
    if found := _COLLECTION.search(value):
        if found[1] == "#":
            return (
                "a token for a list",
                'write Fn.join(",", …) for all of it, or Fn.element(…, 0) for one entry',
            )
        return (
            "a token for a map",
            'write Fn.jsonencode(…) for all of it, or Fn.lookup(…, "key") for one entry',
        )
    rest = _WHOLE.sub(" ", value)
    has_loose_end = rest.isascii() and _END.search(rest) and rest.count("]") > rest.count("[")
    if _REMAINS.search(rest) or has_loose_end:
        return _CUT
    unwrapped = "".join(value.replace("\\n", "").split())
    if _ENCODED.search(unwrapped):
        return _PACKED
    for run in _GZIP_IN_BASE64.findall(unwrapped):
        if mistake := _in_packed(base64.b64decode(run + "A" * (-len(run) % 4))):
            return mistake
    return None


def _in_packed(data: bytes) -> Mistake | None:
    with suppress(zlib.error):  # it is not compressed
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _MOST_UNPACKED)
    text = data.decode("latin-1")
    if _WHOLE.search(text):
        return _PACKED
    return mistake_in(text.replace("H4sI", ""))  # one layer is unpacked, however many there are


_SHOWN = re.compile(
    r"\[?'?[$#&]\{TfToken\[[\w:.\-]+\]\}(?:': [^{}]+\})?'?\]?|-?\d\.\d+e\+(?:28|29)\d|<jsii\.[^<>]+>"
)


def without_tokens(message: str) -> str:
    """A message in which CDKTF's markers, which tell a reader nothing, are called what they are."""
    return _SHOWN.sub("<token>", message)
