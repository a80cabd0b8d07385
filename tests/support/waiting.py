"""Waiting for a cloud to get somewhere."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], what: str = "a condition", seconds: float = 300) -> T:
    """Return the first true value of `condition`. The limit is generous, as it only ends a hang."""
    deadline = time.monotonic() + seconds
    pause = 0.2
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {seconds} s for {what}.")
        time.sleep(pause)
        pause = min(pause * 1.5, 2)  # each question costs the lab CPU that the answer needs
    return value
