"""A Nova key pair."""

from functools import cached_property

from constructs import Construct

from hostspread.model.key_pairs import NOT_IN_KEY_NAMES, key_name_refusal, public_key_refusal
from hostspread.provider import Component, Resource, checks, is_token, typed

from .key_marks import key_marks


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
        return key_marks(self._site, self._public_key)

    @property
    def name(self) -> str:
        return self._key_pair.ref("name")

    @property
    def resource(self) -> typed.ComputeKeypairV2:
        """The typed `ComputeKeypairV2` beneath."""
        return self._key_pair.as_typed(typed.ComputeKeypairV2)
