"""Which SSH key a server holds. Nova puts a key on a server only when it creates that server.

Two items of metadata tell. Each is a digest of a key, and is absent for the first key that the key pair had.
So they appear only after an edit, and servers of earlier releases need none. They are a stored format.
"""

from collections.abc import Mapping

from hostspread.model.intent import PREFIX

KEY = PREFIX + "key"
"""The key that the program gives now."""
BOOT_KEY = PREFIX + "boot_key"
"""The key that the server was created with. Terraform never updates it."""
KEY_DATA = "AAAA[A-Za-z0-9+/=]+"
"""The pattern of the key itself, without its type and comment."""


def holds_old_key(metadata: Mapping[str, object]) -> bool:
    return (metadata.get(KEY) or None) != (metadata.get(BOOT_KEY) or None)
