"""Whether an etcd cluster kept its quorum and its writes."""

import sys
from collections.abc import Iterator, Mapping

from tests.lab.guests import Guests
from tests.lab.journal import Cause, Event, Kind
from tests.support.etcd_writer import Writer

INJECTED = (Cause.HOST_DIED, Cause.MADE_SICK)


class Record:
    """How a cluster fared while it was written to.

    The quorum is judged from the hypervisors' journal of which members ran, so no verdict depends on timing.
    """

    def __init__(self, guests: Guests, ports: Mapping[str, int]) -> None:
        self.writer = Writer(list(ports.values()))
        self._names, self._guests = set(ports), guests
        self._first, self._end = len(self._guests.events()), sys.maxsize

    def close(self) -> None:
        self.writer.stop()
        self._end = len(self._guests.events())

    def events(self) -> list[Event]:
        return self._guests.events()[self._first : self._end]

    def damage(self) -> list[Event]:
        return [event for event in self.events() if event.kind == Kind.DAMAGE]

    def lost_writes(self) -> list[str]:
        return self.writer.lost()

    def fewest_up(self) -> int:
        at_first = self._running(self._guests.events()[: self._first])
        return min([at_first, *(after for _, _, after in self._changes())])

    def quorum_losses(self) -> list[Event]:
        """Each member's going down that left fewer than a majority. Its `cause` says whose doing that was."""
        majority = len(self._names) // 2 + 1
        return [event for event, before, after in self._changes() if after < before and after < majority]

    def assert_unharmed(self, *, allow_injected_loss: bool = False) -> None:
        """No damage, no loss of the quorum and no lost write.

        `allow_injected_loss` excuses a quorum that went when the test killed a host or made a guest sick.
        """
        __tracebackhide__ = True
        excused = INJECTED if allow_injected_loss else ()
        losses = [event for event in self.quorum_losses() if event.cause not in excused]
        assert not losses, f"The quorum was lost at {losses}. All events: {self.events()}"
        assert not self.damage(), f"Guests were damaged: {self.damage()}"
        lost = self.lost_writes()
        assert not lost, f"{len(lost)} of {len(self.writer.acknowledged)} acknowledged writes were lost"

    def _changes(self) -> Iterator[tuple[Event, int, int]]:
        """Each event, with how many members ran before and after it."""
        events = self._guests.events()[: self._end]
        for position in range(self._first, len(events)):
            yield events[position], self._running(events[:position]), self._running(events[: position + 1])

    def _running(self, events: list[Event]) -> int:
        last = {event.server: event.kind for event in events if event.kind != Kind.DAMAGE}
        return sum(last.get(name) == Kind.ETCD_UP for name in self._names)
