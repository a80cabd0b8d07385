"""Waiting for a cloud: with a limit, through its passing failures, and never in silence."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from attrs import define, field

from hostspread.cloud.errors import CloudError

T = TypeVar("T")

PAUSE_SECONDS = 2.0
REMINDER_SECONDS = 10.0
BRIEF_SECONDS = 60
"""The longest wait for something that should be well already."""
CLOUD_SECONDS = 90
"""The least that the cloud gets for an action. Nova gives a guest a minute to shut down."""


def ticks(seconds: float) -> Iterator[float]:
    """Yield the time left: at once, and then after ever longer pauses."""
    deadline, pause = time.monotonic() + seconds, PAUSE_SECONDS / 8
    yield seconds
    while time.monotonic() + pause < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, PAUSE_SECONDS)
        yield deadline - time.monotonic()


@define
class Waiter:
    progress: Callable[[str], None]
    seconds: float
    """The user's time limit."""
    _awaited: list[str] = field(factory=list, init=False)

    @property
    def briefly(self) -> float:
        return min(self.seconds, BRIEF_SECONDS)

    @property
    def for_cloud(self) -> float:
        return max(self.seconds, CLOUD_SECONDS)

    def note(self, line: str) -> None:
        """Say something within a step."""
        self.progress(f"    {line}")

    @contextmanager
    def awaiting(self, what: str) -> Iterator[None]:
        """Say now and then what is awaited, unless a block within this one does."""
        done, began, depth = threading.Event(), time.monotonic(), len(self._awaited) + 1

        def remind() -> None:
            while not done.wait(REMINDER_SECONDS):
                if len(self._awaited) == depth:
                    with suppress(OSError):  # the terminal may be gone
                        self.note(f"still waiting for {what} ({time.monotonic() - began:.0f} s)")

        self._awaited.append(what)
        threading.Thread(target=remind, daemon=True).start()
        try:
            yield
        finally:
            done.set()
            self._awaited.pop()

    def until(self, what: str, seconds: float, check: Callable[[], bool]) -> bool:
        """Say whether the check came to pass. It is tried again if the cloud fails, so it may also act."""
        with self.awaiting(what):
            return any(self.retried(check) for _ in ticks(seconds))

    def retried(self, ask: Callable[[], T]) -> T:
        for left in ticks(self.briefly):
            try:
                return ask()
            except CloudError as error:
                if not error.may_pass:
                    raise
                if left == self.briefly:
                    self.note(f"trying again: {' '.join(str(error).split())}")
        return ask()
