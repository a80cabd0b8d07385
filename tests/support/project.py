"""A fresh project on a lab: its credentials, what it holds, and emptying it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from openstack.connection import Connection

from tests.lab import accounts
from tests.lab.guests import Guests
from tests.lab.layout import REGION, Lab
from tests.support import leftovers
from tests.support.terraform import Terraform
from tests.support.waiting import wait_for


class Project:
    """`env` and `cloud` act as a tenant. `admin_env` and `admin` act as an administrator, in this project."""

    def __init__(self, lab: Lab, folder: Path) -> None:
        self._account = accounts.create(lab, f"test-{uuid.uuid4().hex[:8]}")
        self._account.write_files(folder)
        self.lab = lab
        self.name, self.id = self._account.name, self._account.project_id
        self.env, self.admin_env = self._account.variables(), self._account.variables(admin=True)
        self.clouds_file = folder / "clouds.yaml"  # names the two `lab` and `lab-admin`
        self.guests = Guests(lab, self.id)

    @cached_property
    def cloud(self) -> Any:
        return Connection(auth=self._account.auth(), region_name=REGION)

    @cached_property
    def admin(self) -> Any:
        return Connection(auth=self._account.auth(admin=True), region_name=REGION)

    def terraform(self, folder: Path, binary: str = "terraform", *, admin: bool = False) -> Terraform:
        return Terraform(folder, self.admin_env if admin else self.env, binary)

    def set_quotas(self, service: str, **limits: int) -> None:
        """For example `set_quotas("nova", server_group_members=20)`; also `neutron` and `cinder`."""
        self._account.set_quotas(service, limits)

    def servers(self) -> dict[str, Any]:
        """The servers by name as a tenant sees them, with `host_id`, `status`, `availability_zone`…"""
        return {server.name: server for server in self.cloud.compute.servers()}

    def act(self, server_id: str, action: dict[str, object], status: str = "ACTIVE") -> None:
        """Ask Nova for an action as the administrator, and wait until it is done."""
        compute = self.admin.compute
        compute.post(f"/servers/{server_id}/action", json=action, microversion="2.67", raise_exc=True)
        wait_for(
            lambda: (one := compute.get_server(server_id)).status == status and not one.task_state, status
        )

    def crowd(self, server_id: str, *, beside: str) -> None:
        """Move a server onto the host of another, past the scheduler."""
        host = self.guests.host_of(beside)
        self.act(server_id, {"os-migrateLive": {"host": host, "block_migration": "auto", "force": True}})
        assert self.guests.host_of(server_id) == host

    def leftovers(self) -> list[str]:
        """Everything in the project, such as `port db-0`. It is empty after a clean `destroy`."""
        return leftovers.describe(self.admin, self.lab) + leftovers.describe_key_pairs(self.cloud)

    def clean_up(self) -> None:
        leftovers.delete(self.admin, self.lab)
        self.guests.revive_hosts()
        for key_pair in self.cloud.compute.keypairs():
            self.cloud.compute.delete_keypair(key_pair)


@contextmanager
def new_project(lab: Lab) -> Iterator[Project]:
    """A project that is emptied afterwards, so that the lab's hosts and addresses are free again."""
    with TemporaryDirectory(prefix="hostspread-project-") as folder:
        project = Project(lab, Path(folder))
        try:
            yield project
        finally:
            project.clean_up()
            project.cloud.close()
            project.admin.close()
