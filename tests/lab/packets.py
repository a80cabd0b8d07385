"""Sends real packets between plugged ports."""

import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from attrs import frozen

from hostspread.model.limits import PROTOCOLS
from tests.lab.ovn import Switch, Wire


@frozen
class Host:
    name: str
    address: str
    wire: Wire

    @property
    def family(self) -> int:
        return socket.AF_INET6 if ":" in self.address else socket.AF_INET


@contextmanager
def plugged(switch: Switch, cloud: Any, ports: list[Any]) -> Iterator[dict[str, Host]]:
    """A host for each of these ports of Neutron's, by the port's name."""
    hosts = {}
    with ExitStack() as stack:
        for port in ports:
            (fixed,) = port.fixed_ips
            length = cloud.network.get_subnet(fixed["subnet_id"]).cidr.partition("/")[2]
            wire = switch.plug(port.id, port.mac_address, [f"{fixed['ip_address']}/{length}"])
            stack.callback(wire.unplug)
            hosts[port.name] = Host(port.name, fixed["ip_address"], wire)
        switch.settle([host.wire for host in hosts.values()])
        yield hosts


def arrives(source: Host, target: Host, protocol: str, port: int | None, *, seconds: float) -> bool:
    """Whether what the source sends reaches the target. For TCP, the answer must come back too."""
    kind = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}.get(protocol, socket.SOCK_RAW)
    opening = target.family, kind, PROTOCOLS.get(protocol) or int(protocol)
    destination = target.address, port or 0
    with target.wire.socket(*opening) as receiver, source.wire.socket(*opening) as sender:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        receiver.bind(("", port or 0))
        sender.bind((source.address, 0))
        if protocol == "tcp":
            return _connects(sender, receiver, destination, seconds)
        message = _echo_request() if protocol == "icmp" else secrets.token_bytes(16)
        receiver.settimeout(0.2)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            sender.sendto(message, destination)
            with suppress(TimeoutError):
                if receiver.recv(2048).endswith(message):
                    return True
    return False


def _connects(sender: socket.socket, receiver: socket.socket, to: tuple[str, int], seconds: float) -> bool:
    receiver.listen()
    for end in sender, receiver:
        end.settimeout(seconds)
    try:
        sender.connect(to)
        receiver.accept()[0].close()
    except OSError:
        return False
    return True


def _echo_request() -> bytes:
    """Its random words and their complements add up to nothing, so the checksum is always the same."""
    words = secrets.token_bytes(6)
    return b"\x08\x00\xf7\xff" + words + bytes(byte ^ 0xFF for byte in words)
