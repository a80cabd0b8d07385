"""A client that writes to an etcd cluster without pause, and remembers what was acknowledged."""

import itertools
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress

from tests.support import etcd_client
from tests.support.etcd_client import NoAnswer
from tests.support.waiting import wait_for

PAUSE_SECONDS = 0.2


class Writer:
    """Writes a new key five times a second, to each member in turn."""

    def __init__(self, ports: Sequence[int]) -> None:
        self.acknowledged: list[str] = []
        self.longest_gap_seconds = 0.0  # between acknowledgements; it depends on load, so do not assert on it
        self._ports, self._prefix = ports, f"{uuid.uuid4().hex}/"
        self._done, self._thread = threading.Event(), threading.Thread(target=self._write)

    def start(self) -> None:
        self._thread.start()
        wait_for(lambda: self.acknowledged, "etcd to acknowledge a write")

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def lost(self) -> list[str]:
        """The acknowledged keys that a serving member lacks. It waits for the cluster to have a quorum."""
        expected = list(self.acknowledged)
        held = wait_for(self._read_members, "etcd to have a quorum, so that its keys can be read", 120)
        return [key for key in expected if any(key not in keys for keys in held)]

    def _read_members(self) -> list[set[str]]:
        held = []
        for port in self._ports:
            with suppress(NoAnswer):
                held.append(etcd_client.keys(port, self._prefix))
        return held

    def _write(self) -> None:
        last = time.monotonic()
        for number, port in enumerate(itertools.cycle(self._ports)):
            self.longest_gap_seconds = max(self.longest_gap_seconds, time.monotonic() - last)
            with suppress(NoAnswer):
                etcd_client.put(port, key := f"{self._prefix}{number}")
                self.acknowledged.append(key)
                last = time.monotonic()
            if self._done.wait(PAUSE_SECONDS):
                return
