"""What the user asks of every step."""

from collections.abc import Sequence

from attrs import field, frozen

from hostspread.findings.waivers import Waiver
from hostspread.impact.options import GuardOptions


@frozen(kw_only=True)
class Settings:
    ready: str | None = None
    """A shell command that passes for a member that serves, whatever its version."""
    health: str | None = None
    """One that must pass for a member once it has changed. It may fail for the old version."""
    before: str | None = None
    after: str | None = None
    seconds: float = 300
    """For each command, and for each member to serve again."""
    batch: int = 1
    last: Sequence[str] = ()
    replace: Sequence[str] = ()
    fenced: Sequence[str] = ()
    """The hosts that the user knows to be powered off, as the map labels them."""
    options: GuardOptions = field(factory=GuardOptions)
    waivers: Sequence[Waiver] = ()
