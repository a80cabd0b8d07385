"""Real OVN and Open vSwitch, and a network namespace for each port that is plugged into them.

All of it lives within namespaces of its own that have no route out, and ends with them.
"""

import ctypes
import os
import socket
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import frozen

from tests.lab.layout import Topology, default_topology

_SCHEMAS = {
    "ovnnb_db": "/usr/share/ovn/ovn-nb.ovsschema",
    "ovnsb_db": "/usr/share/ovn/ovn-sb.ovsschema",
    "db": "/usr/share/openvswitch/vswitch.ovsschema",
}
_CLONE_NEWNET = 0x40000000


@frozen
class Switch:
    folder: Path
    """Holds its databases, sockets and logs."""
    keeper: int
    """The process that holds its namespaces."""

    def topology(self) -> Topology:
        """For a lab whose Neutron writes to this OVN."""
        topology = default_topology()
        topology["config"]["neutron"] = {
            "DEFAULT": {"service_plugins": "ovn-router,trunk"},
            "ml2": {
                "mechanism_drivers": "always_bind,ovn",  # the fake hosts are no chassis
                "type_drivers": "flat,geneve",
                "tenant_network_types": "geneve",
                "project_network_types": "geneve",
            },
            "ml2_type_geneve": {"vni_ranges": "1:500", "max_header_size": 38},
            "ovn": {f"ovn_{db}_connection": f"unix:{self.folder}/ovn{db}_db.sock" for db in ("nb", "sb")},
        }
        return topology

    def run(self, *command: str | Path) -> str:
        own = f"/proc/{self.keeper}/ns"
        enter = ["nsenter", f"--net={own}/net", f"--mount={own}/mnt", f"--pid={own}/pid_for_children"]
        folders = {f"{a}_{b}DIR": str(self.folder) for a in ("OVS", "OVN") for b in ("RUN", "LOG", "DB")}
        done = subprocess.run([*enter, *command], env=os.environ | folders, capture_output=True, text=True)
        assert done.returncode == 0, f"{command} failed: {done.stderr}"
        return done.stdout

    def plug(self, port_id: str, mac: str, cidrs: Sequence[str]) -> "Wire":
        wire, outer = Wire(self, port_id), f"v{port_id[:8]}"
        self.run("ip", "netns", "add", port_id)
        wire.run("sysctl", "-q", "net.ipv6.conf.default.accept_dad=0")
        self.run("ip", "link", "add", outer, "up", "type", "veth", "peer", "eth0", "netns", port_id)
        wire.run("ethtool", "-K", "eth0", "tx", "off")  # nothing on the way would fill in checksums
        wire.run("ip", "link", "set", "eth0", "address", mac, "up")
        for cidr in cidrs:
            wire.run("ip", "address", "add", cidr, "dev", "eth0")
        naming = ["set", "interface", outer, f"external_ids:iface-id={port_id}"]
        self.run("ovs-vsctl", "add-port", "br-int", outer, "--", *naming)
        return wire

    def settle(self, wires: Sequence["Wire"]) -> None:
        """Wait until the switch has the flows for these."""
        for wire in wires:
            self.run("ovn-nbctl", "--timeout=120", "wait-until", "logical_switch_port", wire.id, "up=true")
        self.run("ovn-nbctl", "--timeout=120", "--wait=hv", "sync")


@frozen
class Wire:
    """A guest's end of a port: `eth0`, in a namespace of its own."""

    switch: Switch
    id: str

    def run(self, *command: str | Path) -> str:
        return self.switch.run("ip", "netns", "exec", self.id, *command)

    def socket(self, family: int, kind: int, protocol: int = 0) -> socket.socket:
        """A socket stays in the namespace of the thread that made it."""

        def make() -> socket.socket:
            with Path(f"/proc/{self.switch.keeper}/root/run/netns/{self.id}").open() as namespace:
                if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
                    raise OSError(ctypes.get_errno(), f"cannot enter the namespace of port {self.id}")
            return socket.socket(family, kind, protocol)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(make).result()

    def unplug(self) -> None:
        self.switch.run("ovs-vsctl", "del-port", f"v{self.id[:8]}")
        self.switch.run("ip", "netns", "delete", self.id)


@contextmanager
def running_switch() -> Iterator[Switch]:
    # The first process there waits for its input to close, so all ends even if this process is killed.
    first = "mount -t tmpfs none /run && echo ready && read -r _"
    apart = [
        "unshare",
        "--net",
        "--mount",
        "--pid",
        "--fork",
        "--mount-proc",
        "--kill-child",
        "sh",
        "-c",
        first,
    ]
    with (
        TemporaryDirectory(prefix="hostspread-ovn-") as folder,
        subprocess.Popen(apart, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper,
    ):
        assert keeper.stdout and keeper.stdout.readline() == b"ready\n", "cannot make namespaces"
        switch = Switch(Path(folder), keeper.pid)
        _start(switch)
        yield switch


def _start(switch: Switch) -> None:
    def start(*command: str) -> None:
        switch.run(*command, "--detach", "--no-chdir", "--log-file", "-vconsole:off", "-vsyslog:off")

    folder = switch.folder
    for name, schema in _SCHEMAS.items():
        switch.run("ovsdb-tool", "create", f"{folder}/{name}.db", schema)
        start("ovsdb-server", f"{folder}/{name}.db", f"--remote=punix:{folder}/{name}.sock")
    chassis = {
        "system-id": "host",
        "ovn-remote": f"unix:{folder}/ovnsb_db.sock",
        "ovn-bridge-datapath-type": "netdev",
        "ovn-encap-type": "geneve",
        "ovn-encap-ip": "127.0.0.1",
    }
    settings = [f"external_ids:{key}={value}" for key, value in chassis.items()]
    switch.run("ovs-vsctl", "--no-wait", "init", "--", "set", "open", ".", *settings)
    start("ovn-northd")
    start("ovs-vswitchd", "--disable-system", "--pidfile")
    bridge = ["set", "bridge", "br-int", "datapath_type=netdev", "fail_mode=secure"]
    switch.run("ovs-vsctl", "add-br", "br-int", "--", *bridge)
    start("ovn-controller", f"unix:{folder}/db.sock")
