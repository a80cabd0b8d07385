"""The events of a run, and its report. The fields are the keys of `--format json`."""

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from hostspread.findings.report import Report


@frozen(kw_only=True)
class RunEvent:
    """Something that `roll` or `repair` has just begun, done or waits for."""

    event: Literal["stage", "note", "waiting"]
    """A `stage`, such as a step, holds the others."""
    message: str
    members: tuple[str, ...] = ()
    """The addresses of the servers that it concerns."""


@frozen(kw_only=True)
class RunStep:
    """Members that change together."""

    members: tuple[str, ...]
    description: str
    """With every cause."""


@frozen(kw_only=True)
class RunReport(Report):
    """The result of `roll` or `repair`."""

    resumed: tuple[str, ...] = ()
    """The members that an earlier run began, and that only need to be brought back."""
    first: tuple[str, ...] = ()
    """What is applied before the steps."""
    steps: tuple[RunStep, ...] = ()
    others: tuple[str, ...] = ()
    """What else is applied, with the first step that needs it or at the end."""
    acted: bool = False
    """Whether it went past the approval. If not, nothing was changed."""
    finished: tuple[str, ...] = ()
    unfinished: Mapping[str, str] = field(factory=dict)
    """The members that are begun, each with how it is now."""
    unchanged: tuple[str, ...] = ()
    """The members that still await their step."""

    @property
    def succeeded(self) -> bool:
        """Whether the command exits with 0: there is no error, and no member is left."""
        return not (self.errors or self.unfinished or self.unchanged)
