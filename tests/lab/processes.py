"""A lab's processes: starting them, finding them again and ending them."""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.lab.layout import Lab
from tools import lab as environment
from tools.steps import CACHE, ROOT

START_SECONDS = 600
Child = subprocess.Popen[bytes]


class LabError(Exception):
    """The lab could not start."""


def spawn(lab: Lab, service: str, listener: socket.socket | None = None) -> Child:
    """Serve on `listener`. Without one, create the service's databases and exit."""
    home = str(lab.home(service))
    # Nothing is inherited, which keeps the caller's OS_* and proxy settings out.
    env = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, "LANG": "C.UTF-8"}
    env["XDG_CACHE_HOME"] = str(CACHE.parent)  # where etcd is
    env["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "tests/lab/services/plugins")])
    action = "serve" if listener else "schema"
    with lab.log(service).open("a") as log:
        child = subprocess.Popen(
            [environment.python(), "-m", "tests.lab.services", lab.state, service, action],
            env=env,
            cwd=home,
            stdin=listener.fileno() if listener else subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C must leave the cloud up while its user cleans up
        )
    with (lab.run / "pids").open("a") as pids:
        print(json.dumps([service, child.pid, psutil.Process(child.pid).create_time()]), file=pids)
    return child


def running(state: Path) -> dict[str, psutil.Process]:
    """The live processes of a lab. The start time tells them from others that reuse an id."""
    pids = state / "run/pids"
    found = {}
    for service, pid, started in map(json.loads, pids.read_text().splitlines() if pids.exists() else []):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            if abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                found[service] = process
    return found


def stop(state: Path) -> None:
    while processes := running(state):
        for process in processes.values():
            with suppress(psutil.NoSuchProcess):
                process.kill()  # no data outlives a lab, so there is nothing to flush
        time.sleep(0.05)


def wait_until_ready(lab: Lab, children: dict[str, Child], *services: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while late := [service for service in services if not lab.ready(service).exists()]:
        for service, child in children.items():
            if child.poll() is not None:
                raise failure(lab, service, "exited")
        if time.monotonic() > deadline:
            raise failure(lab, late[0], f"did not start in {START_SECONDS} s")
        time.sleep(0.1)


def failure(lab: Lab, service: str, what: str) -> LabError:
    tail = "\n".join(lab.log(service).read_text().splitlines()[-25:])
    return LabError(f"{service} {what}. {lab.log(service)} ends:\n{tail}")
