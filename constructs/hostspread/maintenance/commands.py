"""Runs the user's shell commands for members."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from tempfile import TemporaryFile

from hostspread.model.server import Server

Failures = dict[str, list[str]]
"""By address, how a command ended and the last that it printed."""

_AT_ONCE = 16


def run_commands(commands: Iterable[tuple[Server, str]], seconds: float) -> Failures:
    """Run each once, several at a time."""
    failures: Failures = {}
    waiting = iter(commands)
    while some := list(islice(waiting, _AT_ONCE)):
        deadline = time.monotonic() + seconds
        with ExitStack() as running:
            outcomes = {each.address: running.enter_context(_started(line, each)) for each, line in some}
            failures |= {address: lines for address, wait in outcomes.items() if (lines := wait(deadline))}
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
