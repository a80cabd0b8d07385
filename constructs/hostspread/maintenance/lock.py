"""Keeps two runs from working on one pool at once.

OpenStack has no safe compare-and-swap. So a run first tags a port of the pool, and then reads all of the
pool's ports. Of two that try together, at least one sees the other, and steps back.
"""

import fcntl
import getpass
import re
import secrets
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from hostspread.cloud.errors import CloudError
from hostspread.cloud.neutron import Neutron, Port
from hostspread.maintenance.core.decide import LOCK_SECONDS
from hostspread.maintenance.core.view import Rival
from hostspread.maintenance.port_tags import LOCK, add_tag
from hostspread.maintenance.stops import Stopped

_TAG = re.compile(rf"{LOCK}(?P<holder>.*):(?P<run>[0-9a-f]{{8}}):(?P<until>\d+)")

Places = Callable[[], Sequence[tuple[Neutron, Port]]]
"""Gives the ports that are to carry the lock. They change as members come and go."""


class RunLock:
    def __init__(self) -> None:
        self._run = secrets.token_hex(4)
        self._until = 0.0
        self._places: Places = list
        self._written: dict[tuple[str, str], Neutron] = {}
        """By port id and tag."""
        self._first_seen: dict[str, tuple[str, float]] = {}
        """By run, its tag and when that was."""
        self._renewing, self._holding = threading.RLock(), ExitStack()

    @property
    def held(self) -> bool:
        return time.time() < self._until

    def rival(self, ports: Iterable[Port]) -> Rival | None:
        found = (_TAG.fullmatch(tag) for port in ports for tag in sorted(port.tags, reverse=True))
        rivals = (self._as_rival(tag) for tag in found if tag and tag["run"] != self._run)
        return next(filter(None, rivals), None)

    def take(self, places: Places, read_ports: Callable[[], Sequence[tuple[Neutron, Port]]]) -> None:
        """`held` then says whether it worked."""
        self.release()
        self._places = places
        self._show_life()
        try:
            self._write()
            ports = read_ports()
        except BaseException:
            self.release()
            raise
        if self.rival(port for _, port in ports):
            self.release()
            time.sleep(secrets.randbelow(2000) / 1000)
            return
        for neutron, port in ports:
            for tag in filter(None, map(_TAG.fullmatch, port.tags)):
                if tag["run"] != self._run:  # its run is dead
                    neutron.untag(port.id, tag[0])
                    with suppress(OSError):
                        _sign_of_life(tag["run"]).unlink()
        ended = threading.Event()
        self._holding.callback(ended.set)
        threading.Thread(target=self._keep_renewing, args=[ended], daemon=True).start()

    def renew(self) -> None:
        """One that has run out is lost, as another run may have taken it."""
        with self._renewing:
            if self.held:
                self._write(may_fail=(CloudError, Stopped))  # Neutron answers 500 for a deleted port

    def mend(self, ports: Iterable[tuple[Neutron, Port]], deleted: Collection[str]) -> None:
        """After an apply. One that edits a port's tags writes back those that its plan saw, old locks too."""
        with self._renewing:
            self._written = {key: each for key, each in self._written.items() if key[0] not in deleted}
            for neutron, port in ports:
                own = (tag for tag in map(_TAG.fullmatch, port.tags) if tag and tag["run"] == self._run)
                self._written |= {(port.id, tag[0]): neutron for tag in own}
            self.renew()

    def release(self) -> None:
        with self._renewing, self._holding:
            self._until = 0
            self._remove(list(self._written))

    def _write(self, may_fail: tuple[type[Exception], ...] = ()) -> None:
        until = int(time.time()) + LOCK_SECONDS
        tag, places = f"{LOCK}{_holder()}:{self._run}:{until}", self._places()
        for neutron, port in places:
            self._written[port.id, tag] = neutron  # first, as the reply may be lost
            with suppress(*may_fail):
                add_tag(neutron, port, tag)
                self._until = until
        if not places:
            self._until = until
        if self._until == until:
            self._remove([written for written in self._written if written[1] != tag])

    def _remove(self, tags: Iterable[tuple[str, str]]) -> None:
        for port_id, tag in tags:
            with suppress(CloudError):  # it expires by itself
                self._written.pop((port_id, tag)).untag(port_id, tag)

    def _keep_renewing(self, ended: threading.Event) -> None:
        while not ended.wait(LOCK_SECONDS / 4):
            self.renew()

    def _show_life(self) -> None:
        """The system frees this file when the process ends, so a rerun on this machine need not wait."""
        path = _sign_of_life(self._run)
        with suppress(OSError):
            fcntl.flock(self._holding.enter_context(path.open("x")), fcntl.LOCK_EX)
            self._holding.callback(path.unlink, missing_ok=True)

    def _as_rival(self, tag: re.Match[str]) -> Rival | None:
        alive = _is_alive_here(tag["run"])
        if alive is None:
            first, seen_at = self._first_seen.setdefault(tag["run"], (tag["until"], time.monotonic()))
            renewed = int(tag["until"]) > int(first)
            stale = not renewed and time.monotonic() > seen_at + LOCK_SECONDS  # its clock may be ahead
            if stale or int(tag["until"]) < time.time():
                return None
            return Rival(holder=tag["holder"], alive=renewed)
        return Rival(holder=tag["holder"], alive=True) if alive else None


def _holder() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container may run as a user with no name
        user = "unknown"
    return re.sub(r"[^\w@.-]", "-", f"{user}@{socket.gethostname()}", flags=re.ASCII)[:24]


def _sign_of_life(run: str) -> Path:
    return Path(tempfile.gettempdir(), f"hostspread-run-{run}")


def _is_alive_here(run: str) -> bool | None:
    """None if it is not a run of this machine."""
    try:
        with _sign_of_life(run).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False
