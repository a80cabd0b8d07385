"""What a server says about its pool, in `hostspread:` metadata.

These keys and values are stored in users' clouds: later releases must keep reading them. None depends on
the pool's size, so growing a pool edits no member.
"""

from collections.abc import Mapping
from typing import Literal, Self

from attrs import frozen

from hostspread.model.limits import NAME_LENGTH

PREFIX = "hostspread:"
STACK, POOL, QUORUM_KEY = (PREFIX + key for key in ("stack", "pool", "min_up"))
GROUPED = PREFIX + "grouped"
"""Marks a server that was put in a group. Nova keeps no trace of that once the group is deleted."""
POWER_STATE = PREFIX + "power_state"
"""What a program declares, where it does. `repair` starts no server that is meant to be off."""
POWERED_OFF = "shutoff", "paused", "shelved_offloaded"
PROTECTED = PREFIX + "protected"
"""Marks a volume that no plan may destroy. Unlike `prevent_destroy`, it outlasts the volume's code."""
RETIRED = PREFIX + "retired"
"""The description of a port that is kept for a member that has left on purpose."""
BOOT = PREFIX + "boot="
"""Starts a tag on an adopted server. A digest of its `BOOT_ARGUMENTS` follows, so that an edit shows."""
BOOT_ARGUMENTS = "scheduler_hints", "user_data", "block_device", "config_drive", "network"
"""Terraform cannot read these back from a server, and would replace it to set them."""

Quorum = int | Literal["majority"]


@frozen(kw_only=True)
class Intent:
    """The pool that a server belongs to, and how much of that pool must stay up."""

    stack: str
    pool: str
    quorum: Quorum = 1

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, object]) -> Self | None:
        """Read a server's intent; a server in no pool has none.

        Anyone can edit metadata, so a quorum that cannot be read counts as the cautious one, a majority.
        """
        stack, pool, quorum = metadata.get(STACK, ""), metadata.get(POOL), str(metadata.get(QUORUM_KEY, 1))
        if not isinstance(stack, str) or not isinstance(pool, str):
            return None
        return cls(stack=stack, pool=pool, quorum=int(quorum) if quorum.isdecimal() else "majority")

    def to_metadata(self) -> dict[str, str]:
        return {STACK: self.stack, POOL: self.pool, QUORUM_KEY: str(self.quorum)}


def port_description(stack: str) -> str:
    """The description of a server's port, by which the gate finds a stack that runs already."""
    return f"{STACK}={stack}"[:NAME_LENGTH]


def members_needed(quorum: Quorum, size: int) -> int:
    """How many members of a pool this size must be up."""
    return size // 2 + 1 if quorum == "majority" else quorum
