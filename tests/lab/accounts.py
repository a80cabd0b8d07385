"""A Keystone project with two users, a tenant and an administrator, and their credentials."""

import json
from pathlib import Path

from attrs import frozen

from tests.lab.admin import Admin
from tests.lab.layout import PASSWORD, REGION, Lab

QUOTAS = {
    "nova": ("/v2.1/os-quota-sets", "quota_set"),
    "neutron": ("/v2.0/quotas", "quota"),
    "cinder": ("/v3/os-quota-sets", "quota_set"),
}


@frozen(kw_only=True)
class Account:
    lab: Lab
    name: str
    project_id: str

    def auth(self, *, admin: bool = False) -> dict[str, str]:
        return {
            "auth_url": self.lab.url("keystone") + "/v3",
            "username": f"{self.name}-admin" if admin else self.name,
            "password": PASSWORD,
            "project_name": self.name,
            "user_domain_name": "Default",
            "project_domain_name": "Default",
        }

    def variables(self, *, admin: bool = False) -> dict[str, str]:
        """The `OS_*` variables that Terraform and openstacksdk both read."""
        settings = self.auth(admin=admin) | {"region_name": REGION, "identity_api_version": "3"}
        return {f"OS_{key.upper()}": value for key, value in settings.items()}

    def write_files(self, folder: Path) -> None:
        """Write `clouds.yaml`, with the clouds `lab` and `lab-admin`, and `openrc` and `openrc-admin`."""
        clouds = {}
        for suffix, admin in ("", False), ("-admin", True):
            clouds[f"lab{suffix}"] = {"auth": self.auth(admin=admin), "region_name": REGION}
            exports = [f"export {name}={value}\n" for name, value in self.variables(admin=admin).items()]
            (folder / f"openrc{suffix}").write_text("".join(exports))
        (folder / "clouds.yaml").write_text(json.dumps({"clouds": clouds}, indent=2) + "\n")

    def set_quotas(self, service: str, limits: dict[str, int]) -> None:
        path, kind = QUOTAS[service]
        Admin(self.lab).call(service, "PUT", f"{path}/{self.project_id}", {kind: limits})


def create(lab: Lab, name: str) -> Account:
    """A new project with the topology's quotas."""
    admin = Admin(lab)
    project_id = admin.create_identity("project", name=name, domain_id="default")
    admin.create_user(name, f"projects/{project_id}", "member")
    admin.create_user(f"{name}-admin", f"projects/{project_id}", "admin")
    account = Account(lab=lab, name=name, project_id=project_id)
    for service, limits in lab.topology.get("quotas", {}).items():
        if service in lab.ports:
            account.set_quotas(service, limits)
    return account
