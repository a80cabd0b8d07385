"""What a plan does to a running server. No text here holds a sensitive value."""

from typing import Literal

from attrs import frozen

Harm = Literal["deleted", "replaced", "rebuilt", "resized", "stopped", "cut off", "moved"]


@frozen(kw_only=True)
class Outage:
    """A running server that a plan takes down."""

    address: str
    """The server's Terraform address."""
    harm: Harm
    cause: str
    """Completes "because …"."""

    def __str__(self) -> str:
        return f"{self.harm}, because {self.cause}"


@frozen(kw_only=True)
class CloudChange:
    """Something that happened in the cloud, and that Terraform answers with an outage."""

    what: str
    fix: str
    certain: bool = True
    """Whether the plan shows that the code did not change as well."""
