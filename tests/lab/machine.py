"""A real guest in QEMU, with cloud-init and no network. It is emulated, so it needs no KVM."""

import base64
import json
import re
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from tests.support.waiting import wait_for
from tools.guests import IMAGE

PATIENCE = 900  # seconds, for an emulated guest on a busy machine


@frozen
class Disk:
    """A volume. Nova gives its id as the serial number, which virtio cuts short."""

    id: str
    file: Path
    bus: Literal["virtio", "scsi"] = "virtio"

    @property
    def node(self) -> str:
        return f"v{self.id[:8]}"

    @property
    def backend(self) -> dict[str, Any]:
        return {
            "driver": "raw",
            "node-name": self.node,
            "file": {"driver": "file", "filename": str(self.file)},
        }

    @property
    def device(self) -> dict[str, Any]:
        driver = "virtio-blk-pci" if self.bus == "virtio" else "scsi-hd"
        return {"driver": driver, "drive": self.node, "serial": self.id}


class Machine:
    """One server. Its root disk lasts from boot to boot, so a replacement is another `Machine`."""

    def __init__(self, folder: Path, server_id: str, user_data: bytes) -> None:
        self._folder = folder
        latest = folder / "drive/openstack/latest"
        latest.mkdir(parents=True)
        (latest / "user_data").write_bytes(user_data)
        (latest / "meta_data.json").write_text(json.dumps({"uuid": server_id, "hostname": "guest"}))
        for command in (
            ["genisoimage", "-quiet", "-R", "-J", "-V", "config-2", "-o", "config.iso", "drive"],
            ["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", f"{IMAGE}/root.raw", "root.qcow2"],
        ):
            subprocess.run(command, cwd=folder, check=True)

    @contextmanager
    def booted(self, disks: Sequence[Disk], *, mount_seconds: int) -> Iterator["RunningMachine"]:
        """It is shut down in order when the block ends. `mount_seconds` is how long it waits for disks."""
        kernel = "root=/dev/vda rw console=ttyS0 panic=-1 systemd.debug_shell=ttyS1"
        kernel += f" systemd.setenv=HOSTSPREAD_MOUNT_SECONDS={mount_seconds}"
        monitor, its_monitor = socket.socketpair()
        shell, its_shell = socket.socketpair()
        console = self._folder / "console.log"
        console.write_text("")
        options = [
            ("-accel", "tcg"),
            ("-m", "512"),
            ("-nic", "none"),
            ("-display", "none"),
            ("-kernel", f"{IMAGE}/vmlinuz"),
            ("-initrd", f"{IMAGE}/initrd.img"),
            ("-append", kernel),
            ("-chardev", f"socket,id=monitor,fd={its_monitor.fileno()}"),
            ("-chardev", f"socket,id=shell,fd={its_shell.fileno()}"),
            ("-mon", "monitor,mode=control"),
            ("-serial", f"file:{console}"),
            ("-serial", "chardev:shell"),
            ("-drive", "file=root.qcow2,if=none,id=root"),
            ("-device", "virtio-blk-pci,drive=root"),
            ("-drive", "file=config.iso,format=raw,readonly=on,if=none,id=config"),
            ("-device", "virtio-blk-pci,drive=config"),
            ("-device", "virtio-scsi-pci"),
            *(("-blockdev", json.dumps(disk.backend)) for disk in disks),
            *(("-device", json.dumps(disk.device)) for disk in disks),
        ]
        command = ["qemu-system-x86_64", "-no-reboot", *(word for option in options for word in option)]
        with its_monitor, its_shell:
            qemu = subprocess.Popen(
                command, cwd=self._folder, pass_fds=[its_monitor.fileno(), its_shell.fileno()]
            )
        with qemu, monitor, shell:
            try:
                running = RunningMachine(qemu, monitor, shell, console)
                yield running
                running.ask("system_powerdown")
                qemu.wait(PATIENCE)
            finally:
                qemu.kill()


class RunningMachine:
    def __init__(
        self, qemu: "subprocess.Popen[bytes]", monitor: socket.socket, shell: socket.socket, console: Path
    ) -> None:
        self._qemu, self._console = qemu, console
        monitor.settimeout(PATIENCE)
        shell.settimeout(PATIENCE)
        self._monitor, self._shell = monitor, shell
        self._replies, self._output = monitor.makefile(), shell.makefile(errors="replace")
        self.ask("qmp_capabilities")

    def ask(self, command: str, arguments: dict[str, Any] | None = None) -> None:
        self._monitor.sendall(json.dumps({"execute": command, "arguments": arguments or {}}).encode())
        reply = next(one for one in map(json.loads, self._replies) if {"return", "error"} & one.keys())
        assert "return" in reply, reply

    def plug(self, disk: Disk) -> None:
        self.ask("blockdev-add", disk.backend)
        self.ask("device_add", disk.device)

    def grow(self, disk: Disk, size: int) -> None:
        self.ask("block_resize", {"node-name": disk.node, "size": size})

    def await_console(self, pattern: str) -> None:
        def seen() -> bool:
            text = self._console.read_text(errors="replace")
            assert self._qemu.poll() is None, f"QEMU has ended:\n{text[-3000:]}"
            return re.search(pattern, text) is not None

        wait_for(seen, f"{pattern!r} in {self._console}", PATIENCE)

    def await_cloud_init(self) -> None:
        self.await_console("Cloud-init v.* finished")

    def run(self, command: str) -> str:
        """What a command of root's prints, with its errors."""
        self._shell.sendall(f'echo "<$( ({command}) 2>&1 | base64 -w0)>"\n'.encode())
        found = (re.search(r"<([A-Za-z0-9+/=]*)>$", line) for line in self._output)
        return base64.b64decode(next(filter(None, found))[1]).decode().strip()
