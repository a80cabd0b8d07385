"""Runs OTF, a server for Terraform Cloud's API, on a PostgreSQL of its own."""

import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from attrs import frozen

from tests.lab.layout import HOST
from tests.lab.processes import LabError
from tests.support.waiting import wait_for
from tools.otf import OTF_HOME, POSTGRES_HOME, install_postgres
from tools.steps import TOOLS

ORGANIZATION = "acme"
TERRAFORM_VERSION = "1.15.5"


@frozen(kw_only=True)
class Otf:
    folder: Path
    port: int
    token: str

    @property
    def hostname(self) -> str:
        return f"localhost:{self.port}"

    @property
    def certificate(self) -> Path:
        return self.folder / "cert.pem"

    @property
    def env(self) -> dict[str, str]:
        """What Terraform and `cdktf` need in order to log in. It holds nothing of OpenStack's."""
        trust = {"SSL_CERT_FILE": str(self.certificate), "NODE_EXTRA_CA_CERTS": str(self.certificate)}
        return trust | {"TF_CLI_CONFIG_FILE": str(self.folder / "terraformrc")}

    def add_workspace(self, name: str, variables: Mapping[str, str]) -> str:
        """Give its id. `variables` become its sensitive environment variables."""
        settings = {"name": name, "terraform-version": TERRAFORM_VERSION, "execution-mode": "remote"}
        key: str = self.create(f"organizations/{ORGANIZATION}/workspaces", settings)["id"]
        for variable, value in variables.items():
            secret = {"key": variable, "value": value, "category": "env", "sensitive": True}
            self.create(f"workspaces/{key}/vars", secret)
        return key

    def runs(self, workspace: str) -> list[dict[str, Any]]:
        """The newest first."""
        return list(json.loads(self.ask(f"workspaces/{workspace}/runs?page[size]=100"))["data"])

    def create(self, path: str, attributes: Mapping[str, object]) -> Any:
        body = {"data": {"type": path.rpartition("/")[2], "attributes": attributes}}
        return json.loads(self.ask(path, json.dumps(body).encode()))["data"]

    def ask(self, path: str, body: bytes | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/vnd.api+json"}
        request = urllib.request.Request(f"https://{self.hostname}/api/v2/{path}", body, headers)
        trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.certificate))
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting).open(request) as reply:
            return bytes(reply.read())


@contextmanager
def running_otf() -> Iterator[Otf]:
    """An empty server with one organization, for the length of a `with` block."""
    if not (OTF_HOME / "otfd").exists():
        raise LabError("OTF is not installed. Run `python3 -m tools otf`, as `make test-all` does.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hostspread-otf-")))
        with socket.create_server((HOST, 0)) as probe:
            otf = Otf(folder=folder, port=probe.getsockname()[1], token=secrets.token_hex(16))
        _write_files(otf)
        settings = {
            "address": f"{HOST}:{otf.port}",
            "hostname": otf.hostname,
            "cert-file": otf.certificate,
            "key-file": folder / "key.pem",
            "database": stack.enter_context(_postgres()),
            "secret": secrets.token_hex(16),
            "site-token": otf.token,
            "engine-bins-dir": folder / "engines",
        }
        command = [OTF_HOME / "otfd", "--ssl", *(f"--{name}={value}" for name, value in settings.items())]
        # Runs inherit this environment, so the cloud's credentials can reach them only through a workspace.
        env = otf.env | {"HOME": str(folder), "TMPDIR": str(folder)}
        log = folder / "otfd.log"
        server = stack.enter_context(_serving(command, log, env=env))
        wait_for(lambda: _has_logged(server, log, "started server"), "OTF to start")
        otf.create("organizations", {"name": ORGANIZATION, "email": "operator@example.org"})
        yield otf


def _write_files(otf: Otf) -> None:
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "cert.pem"]
    names = ["-subj", "/CN=localhost", "-addext", f"subjectAltName=DNS:localhost,IP:{HOST}"]
    openssl = POSTGRES_HOME / "bin/openssl"
    subprocess.run([openssl, *request, *names], cwd=otf.folder, check=True, capture_output=True)

    login = f'credentials "{otf.hostname}" {{ token = "{otf.token}" }}\n'
    (otf.folder / "terraformrc").write_text((TOOLS / "terraformrc").read_text("utf-8") + login, "utf-8")

    # OTF removes the `cloud` block from *.tf files only, so its Terraform overrides the one in *.tf.json.
    engine = otf.folder / "engines" / TERRAFORM_VERSION / "terraform"
    engine.parent.mkdir(parents=True)
    override = r"""printf 'terraform {\n  backend "local" {}\n}\n' > zz_state_override.tf"""
    engine.write_text(f'#!/bin/sh\n{override}\nexec {shlex.quote(str(TOOLS / "bin/terraform"))} "$@"\n')
    engine.chmod(0o755)


@contextmanager
def _postgres() -> Iterator[str]:
    """Give the address of an empty database, on a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="hostspread-postgres-") as name:
        folder, programs = Path(name), POSTGRES_HOME / "bin"
        options: dict[str, Any] = {"cwd": folder, "env": {}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root, and nobody else may read root's cache
            install_postgres(folder / "programs")  # a copy would still name the cache
            programs = folder / "programs/bin"
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        create: list[str | Path] = [
            programs / "initdb",
            "data",
            "--username=otf",
            "--auth=trust",
            "--no-sync",
            "--encoding=UTF8",
        ]
        subprocess.run(create, check=True, capture_output=True, **options)
        log = folder / "postgres.log"
        with _serving([programs / "postgres", "-D", "data", "-k", name, "-h", ""], log, **options) as server:
            wait_for(lambda: _has_logged(server, log, "ready to accept"), "PostgreSQL to start")
            yield f"postgres:///postgres?host={name}&user=otf"


@contextmanager
def _serving(command: list[Any], log: Path, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as server,
    ):
        try:
            yield server
        finally:
            server.send_signal(signal.SIGINT)


def _has_logged(server: "subprocess.Popen[bytes]", log: Path, words: str) -> bool:
    if server.poll() is not None:
        raise LabError(f"A server ended as it started. {log.name} says:\n{log.read_text()}")
    return words in log.read_text()
