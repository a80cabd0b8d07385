"""Waits until a member is active and the user's health command accepts it."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile

from attrs import frozen

from hostspread.cloud.census import Nova
from hostspread.placement.census import LiveServer
from hostspread.rolling.stops import Stopped, not_active
from hostspread.terraform.binary import Progress

PAUSE_SECONDS = 2


@frozen(kw_only=True)
class Health:
    command: str | None
    seconds: float
    """For one member, from the end of its apply."""
    progress: Progress = print

    def wait(self, nova: Nova, server_id: str, address: str) -> None:
        deadline = time.monotonic() + self.seconds
        while (server := nova.server(server_id)).status != "ACTIVE":
            if server.status == "ERROR" or time.monotonic() > deadline:
                raise Stopped(not_active(server, address))
            time.sleep(PAUSE_SECONDS)
        self.progress(f"{address}: ACTIVE")
        if not self.command:
            return
        failure = _attempt(self.command, server, address, deadline)
        if failure:
            self.progress(f"{address}: waiting up to {self.seconds:g} s for the health command to pass")
        while failure and time.monotonic() + 2 * PAUSE_SECONDS < deadline:
            time.sleep(PAUSE_SECONDS)
            failure = _attempt(self.command, server, address, deadline)
        if failure:
            summary = f"the health command did not pass within {self.seconds:g} s"
            fix = "repair the member, undo the change or raise --time-limit, and run roll again"
            raise Stopped.by("health-failed", summary, fix, *failure, place=address)
        self.progress(f"{address}: healthy")


def _attempt(command: str, server: LiveServer, address: str, deadline: float) -> list[str]:
    """Say how the command failed, if it did. Names reach it as variables, so none is ever read as code."""
    variables = {
        "HOSTSPREAD_NAME": server.name,
        "HOSTSPREAD_ID": server.id,
        "HOSTSPREAD_ADDRESS": address,
        "HOSTSPREAD_POOL": server.intent.pool if server.intent else "",
        "HOSTSPREAD_IP": next(iter(server.fixed_ips), ""),
        "HOSTSPREAD_FLOATING_IP": next(iter(server.floating_ips), ""),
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
        try:
            if process.wait(max(deadline - time.monotonic(), PAUSE_SECONDS)) == 0:
                return []
            outcome = f"its last run ended with status {process.returncode}"
        except subprocess.TimeoutExpired:
            outcome = "its last run was still going, and was stopped"
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - 4000, 0))
        return [outcome, *output.read().decode("utf-8", "replace").splitlines()[-10:]]
