"""Writes the metadata of `model.ssh_keys`, from which `audit` and `roll` tell who holds an old key."""

import hashlib
import re

from hostspread.model.ssh_keys import BOOT_KEY, KEY, KEY_DATA
from hostspread.provider import Resource, Site, UntypedResource, expression, is_token, quote

_DIGITS = 16


def key_marks(site: Site, public_key: str) -> dict[str, str]:
    """The metadata for each server of this key pair. Terraform leaves out an item that is null."""
    digest = _digest(public_key)
    first = UntypedResource(site.scope, "terraform_data", {"input": digest}, part="first-key")
    first.set("lifecycle.ignore_changes", ["input"])
    mark = expression(f"({quote(digest)} == {first.ref('input')} ? null : {quote(digest)})")
    return {KEY: mark, BOOT_KEY: mark}


def keep_boot_key(server: Resource) -> None:
    server.add_lifecycle("ignore_changes", [f"metadata[{quote(BOOT_KEY)}]"])


def _digest(public_key: str) -> str:
    """The same for a key that is written out and for one that a token gives."""
    if is_token(public_key):
        data = f"regex({quote(KEY_DATA)}, {quote(public_key)})"
        whole = f"sha256(try({data}, {quote(public_key)}))"
        return expression(f"substr(nonsensitive(sensitive({whole})), 0, {_DIGITS})")
    data = next(iter(re.findall(KEY_DATA, public_key)), public_key)
    return hashlib.sha256(data.encode()).hexdigest()[:_DIGITS]
