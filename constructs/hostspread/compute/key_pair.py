"""A Nova key pair, and the metadata from which `audit` and `roll` tell who holds an old key."""

import hashlib
import re
from functools import cached_property

from constructs import Construct

from hostspread.model.key_pairs import NOT_IN_KEY_NAMES, key_name_refusal, public_key_refusal
from hostspread.model.ssh_keys import BOOT_KEY, KEY, KEY_DATA
from hostspread.provider import (
    Component,
    Resource,
    UntypedResource,
    checks,
    expression,
    is_token,
    quote,
    typed,
)

_DIGITS = 16


class KeyPair(Component):
    """A public key for Nova to put on servers. It never generates one, which would leave a secret in state.

    Args:
        public_key: The text of an OpenSSH `.pub` file. After an edit, `roll` replaces the servers, and
            until then `audit` names those that hold the old key.
        name: Its name in the cloud; changing it replaces the servers that use it. Left out, the stack's
            name and the ids make one.
    """

    def __init__(self, scope: Construct, id: str, *, public_key: str, name: str | None = None) -> None:
        super().__init__(scope, id)
        site = self._site
        key = checks.instance(site, "public_key", public_key, str).removeprefix("\ufeff").strip()
        if not is_token(key) and (refused := public_key_refusal(key)):
            raise site.refusal(refused.summary.replace("this", "public_key", 1), refused.fix)
        if name is None:
            name = NOT_IN_KEY_NAMES.sub("_", site.cloud_name)
        elif not is_token(checks.name(site, name)) and (refused := key_name_refusal(name)):
            raise site.refusal(*refused)
        self._key_pair = Resource(self, "compute_keypair_v2", {"name": name, "public_key": key})
        self._public_key = key

    @cached_property
    def _marks(self) -> dict[str, str]:
        """The metadata for each of its servers. Terraform leaves out an item that is null."""
        digest = _digest(self._public_key)
        first = UntypedResource(self, "terraform_data", {"input": digest}, part="first-key")
        first.set("lifecycle.ignore_changes", ["input"])
        mark = expression(f"({quote(digest)} == {first.ref('input')} ? null : {quote(digest)})")
        return {KEY: mark, BOOT_KEY: mark}

    @property
    def name(self) -> str:
        return self._key_pair.ref("name")

    @property
    def resource(self) -> typed.ComputeKeypairV2:
        """The typed `ComputeKeypairV2` beneath."""
        return self._key_pair.as_typed(typed.ComputeKeypairV2)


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
