"""A server group."""

from typing import Literal

from attrs import field, frozen

Policy = Literal["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"]


@frozen(kw_only=True)
class Group:
    key: str
    """Its Terraform address, or else its id: names need not be unique."""
    name: str
    """Safe to print. Where a plan marks the real one as sensitive, that is among the aliases."""
    id: str | None = None
    policy: Policy | None = None
    """None where only its id or name is known."""
    max_per_host: int = 1
    max_is_assumed: bool = False
    """Before microversion 2.64, Nova does not show the limit."""
    members: tuple[str, ...] = field(default=(), eq=False)
    """The ids of the servers that were in it when it was read."""
    aliases: tuple[str, ...] = field(default=(), eq=False)

    @property
    def hard(self) -> bool:
        return self.policy in ("affinity", "anti-affinity")

    @property
    def apart(self) -> bool:
        return self.policy in ("anti-affinity", "soft-anti-affinity")

    @property
    def names(self) -> tuple[str, ...]:
        """The names and id that a flag may use."""
        return self.name, self.key, *filter(None, [self.id]), *self.aliases
