"""What Nova refuses of a key pair."""

import re
from base64 import b64decode

from hostspread.model.limits import Refusal, nova_name_refusal

NOT_IN_KEY_NAMES = re.compile(r"[^A-Za-z0-9 _-]")

_LINE = re.compile(r"(\S+) +([A-Za-z0-9+/]+=*)(\s.*)?", re.DOTALL)
# How many fields each type of key has, with the type itself. A certificate has more.
_FIELDS = {
    "ssh-rsa": 3,
    "ssh-dss": 5,
    "ssh-ed25519": 2,
    "sk-ssh-ed25519@openssh.com": 3,
    "sk-ecdsa-sha2-nistp256@openssh.com": 4,
    **{f"ecdsa-sha2-nistp{bits}": 3 for bits in (256, 384, 521)},
}
_ED25519_BYTES = 32


def key_name_refusal(name: str) -> Refusal | None:
    if NOT_IN_KEY_NAMES.search(name):
        return Refusal(f"Nova refuses the key pair name {name!r}", "use only A-Z, a-z, 0-9, space, - and _")
    return nova_name_refusal(name)


def public_key_refusal(text: str) -> Refusal | None:
    """It never repeats the text, which may be a secret."""
    fix = "give the whole text of the .pub file: 'ssh-ed25519 AAAA…'"
    if "PRIVATE KEY" in text:
        return Refusal("this is a private key", fix)
    line = _LINE.fullmatch(text)
    if not line or not (line[1] in _FIELDS or line[1].endswith("-cert-v01@openssh.com")):
        return Refusal("this is not an OpenSSH public key", fix)
    kind, fields = line[1], _fields(line[2])
    is_whole = fields[:1] == [kind.encode()] and len(fields) == _FIELDS.get(kind, len(fields))
    if not is_whole or (kind == "ssh-ed25519" and len(fields[1]) != _ED25519_BYTES):
        return Refusal("this is not an OpenSSH public key: it is cut short or damaged", fix)
    return None


def _fields(encoded: str) -> list[bytes]:
    """Each starts with its length in four bytes. There are none if the data is damaged."""
    try:
        data = b64decode(encoded)
    except ValueError:
        return []
    fields, start = [], 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        fields.append(data[start + 4 : end])
        start = end
    return fields if start == len(data) else []
