"""Runs the user's shell commands for members."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from tempfile import TemporaryFile

from hostspread.model.server import Server
from hostspread.operations.roll.engine import waiting

Failures = dict[str, list[str]]
"""By address, how a command ended and the last that it printed."""

_AT_ONCE = 16


def run_for(command: str | None, servers: Sequence[Server], seconds: float) -> Failures:
    """Run it once for each server, several at a time."""
    failures: Failures = {}
    for start in range(0, len(servers), _AT_ONCE) if command else ():
        deadline = time.monotonic() + max(seconds, waiting.PAUSE_SECONDS)
        with ExitStack() as running:
            some = servers[start : start + _AT_ONCE]
            outcomes = {each.address: running.enter_context(_started(command or "", each)) for each in some}
            failures |= {address: lines for address, wait in outcomes.items() if (lines := wait(deadline))}
    return failures


def run_until_passed(
    command: str | None, servers: Sequence[Server], seconds: float, tries: int | None = None
) -> Failures:
    failures: Failures = {}
    for left in islice(waiting.ticks(seconds), tries):
        if failures and left < waiting.PAUSE_SECONDS:  # a run that is cut short would hide the real failure
            break
        failures = run_for(command, servers, left)
        if not (servers := [server for server in servers if server.address in failures]):
            break
    return failures


@contextmanager
def _started(command: str, server: Server) -> Iterator[Callable[[float], list[str]]]:
    """Names reach the command as variables, so none is ever read as code."""
    variables = {
        "HOSTSPREAD_NAME": server.name,
        "HOSTSPREAD_ID": server.id,
        "HOSTSPREAD_ADDRESS": server.address,
        "HOSTSPREAD_POOL": server.intent.pool if server.intent else "",
        "HOSTSPREAD_IP": next(iter(server.live.fixed_ips), ""),
        "HOSTSPREAD_FLOATING_IP": next(iter(server.live.floating_ips), ""),
    }
    with TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            env=os.environ | variables,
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
