"""A guest on one host: its power, its disks, and the etcd member that it may run."""

import base64
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.lab import journal
from tests.lab.etcd_request import JOINED, EtcdRequest
from tests.lab.journal import Cause, Event, Kind
from tests.lab.layout import SICK_USER_DATA, Lab
from tests.lab.services import disks, etcd


class Guest:
    def __init__(self, lab: Lab, instance: Any) -> None:
        self.lab = lab
        self.id, self.name, self.project_id = instance.uuid, instance.display_name, instance.project_id
        self.request = EtcdRequest.from_metadata(instance.metadata)
        self.boots_sick = SICK_USER_DATA.encode() in base64.b64decode(instance.user_data or "")
        self.root_device = instance.root_device_name
        self.local_disk = lab.disk(str(uuid.uuid4()))  # a server has two while it moves
        self.volumes: dict[str, Any] = {}  # Cinder's connection info, by device
        self.addresses: dict[str, list[str]] = {}  # by port
        self.running = self.paused = self.sick = False
        self._etcd: etcd.Process | None = None
        self._lock = threading.RLock()

    @property
    def healthy(self) -> bool:
        return self.running and not self.paused and not self.sick and (not self.request or bool(self._etcd))

    @property
    def exclusive_volumes(self) -> set[str]:
        return {volume["serial"] for volume in list(self.volumes.values()) if not volume.get("multiattach")}

    def boot(self) -> None:
        with self._changing(Cause.STARTED):
            if not self.running:
                self.running, self.sick = True, self.boots_sick

    def shut_down(self, seconds: float) -> None:
        if self.paused or not seconds:  # a paused guest cannot answer the power button
            self.cut_power(Cause.POWER_CUT, damage=True)
        with self._changing(Cause.SHUT_DOWN, seconds):
            self.running = False

    def cut_power(self, cause: Cause, *, damage: bool = False) -> None:
        with self._changing(cause):
            if damage and self.running:
                self.record(Kind.DAMAGE, cause)
            self.running = False
        self.paused = False

    def destroy(self, *, with_disk: bool) -> None:
        self.cut_power(Cause.DESTROYED, damage=True)
        if with_disk:
            disks.erase(self.local_disk)

    def set_paused(self, paused: bool) -> None:
        with self._lock:
            if self._etcd and paused != self.paused:
                self._etcd.send_signal(signal.SIGSTOP if paused else signal.SIGCONT)
                self.record(*((Kind.ETCD_DOWN, Cause.PAUSED) if paused else (Kind.ETCD_UP, Cause.STARTED)))
            self.paused = paused and self.running

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """Keep etcd from writing, for too short a time to count as an outage."""
        with self._lock:
            process = None if self.paused else self._etcd
            if process:
                process.send_signal(signal.SIGSTOP)
            try:
                yield
            finally:
                if process:
                    process.send_signal(signal.SIGCONT)

    def set_sick(self, sick: bool) -> None:
        with self._changing(Cause.MADE_SICK):
            self.sick = sick

    def attach(self, device: str, connection_info: Any) -> None:
        with self._changing(Cause.STARTED):
            self.volumes[device] = connection_info

    def detach(self, device: str) -> None:
        with self._changing(Cause.DETACHED):
            if self.volumes.pop(device, None) and self.running:
                self.record(Kind.DAMAGE, Cause.DETACHED)

    def record(self, kind: Kind, cause: Cause) -> None:
        event = Event(kind=kind, cause=cause, server=self.name, server_id=self.id, project_id=self.project_id)
        journal.write(self.lab, event)

    def _etcd_disk(self) -> Path | None:
        """The disk that etcd should now be running on, if any."""
        if not self.request or not self.running or self.sick:
            return None
        folders = {device: self.lab.disk(volume["serial"]) for device, volume in sorted(self.volumes.items())}
        root = folders.pop(self.root_device, self.local_disk)
        disk = next(iter(folders.values()), None) if self.request.on_volume else root
        is_founder = self.request.peer_port in self.request.cluster
        return disk if disk and (is_founder or (disk / JOINED).exists()) else None

    @contextmanager
    def _changing(self, cause: Cause, seconds_to_stop: float = 0) -> Iterator[None]:
        """Stop or start etcd afterwards, as the change calls for."""
        with self._lock:
            before = self._etcd_disk()
            yield
            disk = self._etcd_disk()
            if disk == before:
                return
            if process := self._etcd:
                self._etcd = None
                self.record(Kind.ETCD_DOWN, cause)
                etcd.stop(process, seconds_to_stop)
            if disk and self.request:
                self._etcd = etcd.start(self.request, disk, self.lab.run / "etcd" / f"{self.id}.log")
                self.record(Kind.ETCD_UP, Cause.STARTED)
                threading.Thread(target=self._notice_exit, args=[self._etcd], daemon=True).start()

    def _notice_exit(self, process: etcd.Process) -> None:
        """etcd exits by itself when, for one, its cluster remembers it but its disk is empty."""
        process.wait()
        with self._lock:
            if self._etcd is process:
                self._etcd = None
                self.record(Kind.ETCD_DOWN, Cause.EXITED)
