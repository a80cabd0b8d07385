"""The host name that Nova gives a guest."""

import re

HOST_NAME_LENGTH = 63


def host_name(server_name: str) -> str:
    """Empty if nothing of the name is left, and Nova then makes one from the server's id."""
    cut = server_name.encode("latin-1", "ignore").decode("latin-1")[:HOST_NAME_LENGTH]
    return re.sub(r"[^\w-]", "", re.sub(r"[ _.]", "-", cut)).lower().strip("-")
