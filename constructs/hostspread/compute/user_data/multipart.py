"""Joins several parts of user data in one MIME message, which is how cloud-init takes them."""

import base64
import re
from collections.abc import Sequence

from attrs import frozen

from hostspread.provider import expression, is_token, literal_part, quote

GZIP = b"\x1f\x8b"
_BOUNDARY = "hostspread-part"
_MESSAGE = r"(?i)^(content-type|mime-version|from nobody)"
_PLAIN = re.compile(r"[\t\n -~]*")
# Without this, one part's `runcmd` or `write_files` would replace another's.
_MERGE = "list(append)+dict(no_replace,recurse_list)+str()"
_UNKNOWN = "text/plain"
"""cloud-init takes such a part for what its first line says."""


@frozen
class Part:
    text: str
    """With its headers."""
    hidden_size: int = 0
    """How many bytes are known to lie within its tokens."""


def is_message(text: str) -> bool:
    """Whether it is MIME already."""
    return re.match(_MESSAGE, text) is not None


def joined(parts: Sequence[Part]) -> str:
    head = f'Content-Type: multipart/mixed; boundary="{_BOUNDARY}"\nMIME-Version: 1.0\n'
    return head + "".join(f"\n--{_BOUNDARY}\n{part.text}" for part in parts) + f"\n--{_BOUNDARY}--\n"


def boot_hook(script: str) -> Part:
    """cloud-init runs it at each boot, before any module. It must be ASCII, with its tokens' values."""
    return Part(_headers("text/cloud-boothook", "7bit") + script)


def part_of(data: str | bytes) -> Part:
    """cloud-init garbles all but ASCII in a part that is not base64."""
    if isinstance(data, bytes):
        kind = "application/x-gzip" if data.startswith(GZIP) else _UNKNOWN
        return Part(_headers(kind, "base64") + base64.b64encode(data).decode())
    if is_message(data):
        return Part(data)
    if not literal_part(data):
        return _part_known_at_apply(quote(data))
    if is_token(data):
        body = expression(f"base64encode({quote(data)})")
        return Part(_headers(_type_of(data), "base64") + body, len(literal_part(data).encode()) * 4 // 3)
    if _PLAIN.fullmatch(data) and _BOUNDARY not in data:
        return Part(_headers(_type_of(data), "7bit") + data)
    return Part(_headers(_type_of(data), "base64") + base64.b64encode(data.encode()).decode())


def _part_known_at_apply(code: str) -> Part:
    """It may be base64, which the provider would have decoded, and it may be MIME."""
    text = f"try(base64decode({code}), {code})"
    plain = f'join("", [{quote(_headers(_UNKNOWN, "base64"))}, base64encode({text})])'
    # cloud-init skips a gzipped message within another. Terraform quotes this text in its error.
    refusal = 'tobool("Gzipped user data cannot be joined with other parts or a mount. Set gzip to false.")'
    either = f"(can(regex({quote(_MESSAGE)}, {text})) ? {text} : {plain})"
    return Part(expression(f'(startswith({code}, "H4sI") ? {refusal} : {either})'))


def _type_of(text: str) -> str:
    if re.match(r"\s*#cloud-config\s", text):
        return "text/cloud-config"
    return "text/x-shellscript" if text.startswith("#!") else _UNKNOWN


def _headers(kind: str, encoding: str) -> str:
    return f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\nMerge-Type: {_MERGE}\n\n"
