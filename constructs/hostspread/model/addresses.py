"""The parts of a Terraform address."""

import re
import unicodedata
from functools import lru_cache

KEY = re.compile(r'\[(?:\d{1,9}|"(?:[^"\\]|\\.)*")\]')
"""What `count` or `for_each` adds to the name of a resource or module."""

_DEPOSED = re.compile(r" \(deposed \w+\)$")


@lru_cache(maxsize=4096)
def without_keys(address: str) -> str:
    """`module.db[0].server.a["x"]` is an instance of the block `module.db.server.a`."""
    return KEY.sub("", address)


def without_last_key(address: str) -> str | None:
    """None if it has no key."""
    keys = list(KEY.finditer(address := _DEPOSED.sub("", address)))
    return address[: keys[-1].start()] + address[keys[-1].end() :] if keys else None


def with_parents(name: str) -> list[str]:
    """An address with each module and block that it lies in. Any other name stands alone."""
    is_address = name.startswith(("module.", "openstack_"))
    return [name, *(name[: end.start()] for end in re.finditer(r"[.[]", name) if is_address)]


def label_for(text: str) -> str:
    """The nearest Terraform identifier. Letters of any script are kept."""
    letters = unicodedata.normalize("NFC", text)
    kept = re.sub(r"[^A-Za-z0-9_-]", lambda sign: sign[0] if sign[0].isidentifier() else "_", letters)
    return kept if kept[:1].isidentifier() else f"_{kept}"
