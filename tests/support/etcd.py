"""A real etcd cluster on the lab, built from the public constructs."""

import shlex
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import hostspread
from tests.lab.etcd_request import EtcdRequest
from tests.lab.layout import HOST
from tests.support import etcd_client
from tests.support.etcd_record import Record
from tests.support.project import Project
from tests.support.stacks import synthesize
from tests.support.terraform import Terraform
from tests.support.waiting import wait_for


class Cluster:
    """The stack `test`, with a pool `db` whose servers are `test-db-0`, `test-db-1` and so on."""

    terraform: Terraform

    def __init__(self, project: Project, folder: Path, requests: list[EtcdRequest]) -> None:
        self.project, self._app_folder, self._requests = project, folder, requests
        self.ports = {f"test-db-{number}": one.client_port for number, one in enumerate(requests)}
        self._arguments: dict[str, Any] = {"flavor": "m1.small", "image": "linux", "user_data": "one"}
        if requests[0].on_volume:
            self._arguments["data_volumes"] = {"data": hostspread.Volume(size_gb=1)}

    @property
    def folder(self) -> Path:
        """The stack's folder, for `roll` and `repair`."""
        return self.terraform.folder

    @property
    def ready_command(self) -> str:
        """For `--ready` or `--health`: it passes if the member can read through the cluster."""
        members = [f"{name}={port}" for name, port in self.ports.items()]
        return shlex.join([sys.executable, "-I", "-S", etcd_client.__file__, *members])

    def declare(self, **changes: Any) -> None:
        """Synthesize the stack. What is not changed stays as it was last declared.

        It takes `ServerPool`'s arguments, the group's `policy` (None for no group), `balancer=True`, and
        `extend(stack, pool)` to add anything else.
        """
        self._arguments |= changes
        self.terraform = self.project.terraform(synthesize(self._app_folder, self._build).folder)

    def server_id(self, number: int) -> str:
        return str(self.project.servers()[f"test-db-{number}"].id)

    def host(self, number: int) -> str:
        return self.project.guests.host_of(self.server_id(number))

    def serving(self) -> list[str]:
        return [name for name, port in self.ports.items() if etcd_client.serves(port)]

    def wait_until_whole(self) -> None:
        wait_for(lambda: self.serving() == list(self.ports), "every etcd member to serve")

    def recover(self) -> None:
        """Revive hosts, heal guests and start stopped servers, to use the cluster for another case."""
        self.project.guests.revive_hosts()

        def mend() -> bool:
            servers = [server for name, server in self.project.servers().items() if name in self.ports]
            for server in servers:
                self.project.guests.heal(server.id)
                if server.status == "SHUTOFF" and not server.task_state:
                    self.project.cloud.compute.start_server(server)
            healthy = self.project.guests.healthy()
            return all(one.status == "ACTIVE" and not one.task_state and one.id in healthy for one in servers)

        wait_for(mend, "every server to run")
        self.wait_until_whole()

    @contextmanager
    def writing(self) -> Iterator[Record]:
        """Write to the cluster for the length of a `with` block."""
        record = Record(self.project.guests, self.ports)
        try:
            record.writer.start()
            yield record
        finally:
            record.close()

    @contextmanager
    def unharmed(self) -> Iterator[Record]:
        """Like `writing`, and fail at the end if a write or the quorum was lost."""
        with self.writing() as record:
            yield record
        record.assert_unharmed()

    def _build(self, stack: Any) -> None:
        arguments: dict[str, Any] = {"quorum": True} | self._arguments
        policy, balancer = arguments.pop("policy", "anti-affinity"), arguments.pop("balancer", False)
        extend: Callable[[Any, Any], object] | None = arguments.pop("extend", None)
        metadata = arguments.pop("metadata", {})
        network = hostspread.Network(stack, "net")
        pool = hostspread.ServerPool(
            stack,
            "db",
            subnet=hostspread.Subnet(stack, "private", network=network, cidr="10.0.0.0/24"),
            count=len(self._requests),
            server_group=hostspread.ServerGroup(stack, "apart", policy=policy) if policy else None,
            metadata=lambda member: metadata | self._requests[member.number].to_metadata(),
            **arguments,
        )
        if balancer:
            hostspread.LoadBalancer(stack, "front", pool=pool, port=2379, protocol="TCP")
        if extend:
            extend(stack, pool)


@contextmanager
def etcd_cluster(
    project: Project, folder: Path, size: int = 3, *, on_volume: bool = True, **arguments: Any
) -> Iterator[Cluster]:
    """Deploy a cluster, and wait until every member serves. It takes the arguments of `Cluster.declare`."""
    with ExitStack() as sockets:
        ports = [sockets.enter_context(reserved_port()) for _ in range(2 * size)]
        clients, peers = ports[:size], ports[size:]
        requests = [
            EtcdRequest(client_port=client, peer_port=peer, cluster=peers, on_volume=on_volume)
            for client, peer in zip(clients, peers, strict=True)
        ]
        cluster = Cluster(project, folder, requests)
        cluster.declare(**arguments)
        sockets.callback(project.clean_up)  # the members must be gone before their ports are free again
        cluster.terraform.apply()
        cluster.wait_until_whole()
        yield cluster


@contextmanager
def reserved_port() -> Iterator[int]:
    """A port that etcd can listen on, and that Linux gives to nobody else while the member is down."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]
