"""Ends a match that would never finish. Python's `re`, which Heat and yaql use, has no limit of its own."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .values import Fault

MAX_SECONDS = 10.0
"""Of processor time, so that a busy machine changes nothing."""


@contextmanager
def time_limit(what: str) -> Iterator[None]:
    """Only a signal can interrupt `re`, so this holds in the main thread, and not on Windows."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(*_: object) -> None:
        fix = "simplify it; a repeat within a repeat, as in (a+)+, can take years to fail"
        raise Fault(f"{what} took more than the limit of {MAX_SECONDS:g} s", fix, "too-large")

    usual = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)
