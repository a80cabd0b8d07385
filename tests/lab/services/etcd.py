"""One etcd member's process, on loopback."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.lab.etcd_request import JOINED, EtcdRequest
from tests.lab.layout import HOST
from tools.lab import ETCD

# Asks Linux to kill the process when its parent ends, however that ends, and then becomes etcd.
TIE_TO_PARENT = """
import ctypes, os, sys
PR_SET_PDEATHSIG, SIGKILL = 1, 9
if ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 and os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""
# To Linux that parent is a thread, so every member is started by one that never ends.
_parent = ThreadPoolExecutor(1)

Process = subprocess.Popen[bytes]


def start(request: EtcdRequest, disk: Path, log: Path) -> Process:
    client, peer = f"http://{HOST}:{request.client_port}", f"http://{HOST}:{request.peer_port}"
    has_joined = (disk / JOINED).exists()
    cluster = json.loads((disk / JOINED).read_text()) if has_joined else request.cluster
    options = {
        "name": request.peer_port,
        "data-dir": disk / "etcd",
        "listen-client-urls": client,
        "advertise-client-urls": client,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": ",".join(f"{port}=http://{HOST}:{port}" for port in cluster),
        "initial-cluster-state": "existing" if has_joined else "new",
        # A busy machine, or a member that returns, should not cause an election.
        "heartbeat-interval": 250,
        "election-timeout": 2500,
        "pre-vote": "true",
        "logger": "zap",
    }
    command = [sys.executable, "-I", "-S", "-c", TIE_TO_PARENT, str(os.getpid()), str(ETCD)]
    command += [f"--{name}={value}" for name, value in options.items()]
    log.parent.mkdir(exist_ok=True)
    with log.open("a") as output:
        return _parent.submit(
            lambda: subprocess.Popen(command, env={}, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        ).result()


def stop(process: Process, seconds: float) -> None:
    """Give it that long to hand over its leadership and close its files, and then kill it."""
    if seconds:
        process.send_signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
    process.kill()
    process.wait()
