"""Runs the user's shell commands for members."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from attrs import frozen

from hostspread.access.listing import Listing, list_servers
from hostspread.access.ssh import configuration_for_commands
from hostspread.cloud.connection import Place
from hostspread.model.command import Command
from hostspread.model.project import Project
from hostspread.model.server import Server

Failures = dict[str, list[str]]
"""By address, how a command ended and the last that it printed."""

_AT_ONCE = 16
_MOST_PEERS = 1000
"""Linux limits the length of a variable."""


@frozen
class Call:
    """One command, for one member."""

    command: Command
    server: Server
    pool: Sequence[Server] = ()
    """The members of its pool. It may be among them."""
    action: str = ""
    """What the run does to the member, if anything."""


def run_commands(calls: Sequence[Call], everyone: Iterable[Server], seconds: float) -> Failures:
    """Run each once, several at a time. `everyone` holds the project's servers, among them any bastion."""
    servers = (*everyone, *(call.server for call in calls))
    existing = {each.id: each for each in servers if each.live.existence == "exists"}
    listing = list_servers(Project.of(existing.values()), Place("", "", ""))
    failures: Failures = {}
    waiting = iter(calls)
    with TemporaryDirectory(prefix="hostspread-") as scratch:
        ssh_file = Path(scratch, "ssh_config").absolute()
        ssh_file.write_text(configuration_for_commands(listing), "utf-8")
        while some := list(islice(waiting, _AT_ONCE)):
            deadline = time.monotonic() + seconds
            with ExitStack() as running:
                started = (_started(each.command, _variables(each, listing, ssh_file)) for each in some)
                for call, wait in zip(some, list(map(running.enter_context, started)), strict=True):
                    if lines := wait(deadline):
                        failures[call.server.address] = lines
    return failures


def _variables(call: Call, listing: Listing, ssh_file: Path) -> dict[str, str]:
    """Names reach the command as variables, so none is ever read as code."""
    server, hosts = call.server, listing.all_hosts
    others = (each for each in call.pool if each.id != server.id and each.id in hosts and each.live.fixed_ips)
    peers = sorted(others, key=lambda each: not each.live.up)[:_MOST_PEERS]
    return {
        "HOSTSPREAD_NAME": server.name,
        "HOSTSPREAD_ID": server.id,
        "HOSTSPREAD_ADDRESS": server.address,
        "HOSTSPREAD_STACK": server.intent.stack if server.intent else server.stack or "",
        "HOSTSPREAD_POOL": server.intent.pool if server.intent else "",
        "HOSTSPREAD_ZONE": server.live.zone or "",
        "HOSTSPREAD_IP": next(iter(server.live.fixed_ips), ""),
        "HOSTSPREAD_FLOATING_IP": next(iter(server.live.floating_ips), ""),
        "HOSTSPREAD_ACTION": call.action,
        "HOSTSPREAD_PEERS": " ".join(hosts[each.id].alias for each in peers),
        "HOSTSPREAD_PEER_IPS": " ".join(each.live.fixed_ips[0] for each in peers),
        "HOSTSPREAD_SSH_HOST": hosts[server.id].alias if server.id in hosts else "",
        "HOSTSPREAD_SSH_CONFIG": str(ssh_file),
    }


@contextmanager
def _started(command: Command, variables: Mapping[str, str]) -> Iterator[Callable[[float], list[str]]]:
    """Give a function that waits until a deadline, and returns the lines of a failure."""
    with TemporaryFile() as output:
        process = subprocess.Popen(
            command.text,
            shell=True,
            cwd=command.folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

        def failure(deadline: float) -> list[str]:
            try:
                if process.wait(max(deadline - time.monotonic(), 0)) == 0:
                    return []
                outcome = f"its last run ended with status {process.returncode}"
            except subprocess.TimeoutExpired:
                outcome = "its last run was still going, and was stopped"
            output.seek(max(output.seek(0, os.SEEK_END) - 4000, 0))
            return [outcome, *output.read().decode("utf-8", "replace").splitlines()[-10:]]

        try:
            yield failure
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
