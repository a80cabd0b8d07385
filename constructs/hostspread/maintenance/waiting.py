"""Waiting for a cloud: with a limit, through its passing failures, and never in silence."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from attrs import frozen

from hostspread.cloud.errors import CloudError
from hostspread.maintenance.core.goal import Limits
from hostspread.maintenance.reports import RunEvent

T = TypeVar("T")

PAUSE_SECONDS = 2.0


def pause_after(waited: float) -> float:
    """Short at first, as most waits are."""
    return min(PAUSE_SECONDS / 10 + waited / 3, PAUSE_SECONDS)


def ticks(seconds: float) -> Iterator[float]:
    """Yield the time that has passed: at once, and then after ever longer pauses."""
    began, waited = time.monotonic(), 0.0
    while waited < seconds:
        yield waited
        time.sleep(pause_after(waited))
        waited = time.monotonic() - began


@frozen
class Waiter:
    limits: Limits
    on_event: Callable[[RunEvent], None] | None = None

    def stage(self, message: str, members: Iterable[str] = ()) -> None:
        self._tell(RunEvent(event="stage", message=message, members=tuple(members)))

    def note(self, message: str, member: str | None = None) -> None:
        members = (member,) if member else ()
        self._tell(RunEvent(event="note", message=": ".join([*members, message]), members=members))

    def awaits(self, what: str, members: Iterable[str] = ()) -> None:
        """That holds until the next event."""
        self._tell(RunEvent(event="waiting", message=f"waiting for {what}", members=tuple(members)))

    def pause(self, waited: float) -> None:
        time.sleep(pause_after(waited))

    def until(self, what: str, seconds: float, check: Callable[[], bool]) -> bool:
        """Say whether the check came to pass. It is tried again if the cloud fails, so it may also act."""
        self.awaits(what)
        return any(self.retried(check) for _ in ticks(seconds))

    def retried(self, ask: Callable[[], T]) -> T:
        for waited in ticks(self.limits.brief):
            try:
                return ask()
            except CloudError as error:
                if not error.may_pass:
                    raise
                if not waited:
                    self.awaits(f"the cloud, after: {' '.join(str(error).split())}")
        return ask()

    def _tell(self, event: RunEvent) -> None:
        if self.on_event:
            self.on_event(event)
