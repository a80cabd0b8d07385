"""Runs MinIO on loopback, as the S3 server that holds a team's state."""

import secrets
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from attrs import frozen

from tests.lab.layout import HOST
from tests.lab.processes import LabError
from tests.support.waiting import wait_for
from tools.minio import MINIO


@frozen(kw_only=True)
class Bucket:
    folder: Path
    url: str
    access_key: str
    secret_key: str

    @property
    def env(self) -> dict[str, str]:
        """The keys, and what keeps the AWS SDK from looking for any others."""
        return {
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        }

    def objects(self) -> list[str]:
        """MinIO keeps each in a folder with its key for a name."""
        return sorted(str(file.parent.relative_to(self.folder)) for file in self.folder.rglob("xl.meta"))


@contextmanager
def empty_bucket(home: Path) -> Iterator[Bucket]:
    if not MINIO.exists():
        raise LabError("MinIO is not installed. Run `python3 -m tools minio`, as `make test-all` does.")
    with socket.create_server((HOST, 0)) as probe:
        address = f"{HOST}:{probe.getsockname()[1]}"
    url, folder = f"http://{address}/state", home / "data/state"
    bucket = Bucket(folder=folder, url=url, access_key=secrets.token_hex(8), secret_key=secrets.token_hex(16))
    folder.mkdir(parents=True)
    env = {
        "HOME": str(home),
        "MINIO_ROOT_USER": bucket.access_key,
        "MINIO_ROOT_PASSWORD": bucket.secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",  # it would ask the internet for its latest version
    }
    command: list[str | Path] = [MINIO, "server", "--quiet", "--address", address, folder.parent]
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: _is_ready(server, address), "MinIO to start")
            yield bucket
        finally:
            server.terminate()


def _is_ready(server: "subprocess.Popen[bytes]", address: str) -> bool:
    if server.poll() is not None:
        raise LabError("MinIO ended as it started.")
    try:
        return requests.get(f"http://{address}/minio/health/cluster", timeout=10).ok
    except requests.ConnectionError:
        return False
