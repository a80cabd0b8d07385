"""Calls to a lab's APIs as its first administrator. They need no catalog, so they can make it."""

from typing import Any

from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from tests.lab.layout import PASSWORD, Lab


class Admin:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        auth = v3.Password(
            auth_url=lab.url("keystone") + "/v3",
            username="admin",
            password=PASSWORD,
            project_name="admin",
            user_domain_id="default",
            project_domain_id="default",
        )
        self.session = Session(auth=auth, timeout=300)
        self.session.session.trust_env = False  # no proxy

    def call(self, service: str, method: str, path: str, body: object = None, **options: Any) -> Any:
        reply = self.session.request(self.lab.url(service) + path, method, json=body, **options)
        return reply.json() if reply.content else None

    def create(self, service: str, path: str, kind: str, /, **fields: object) -> str:
        """Create a resource, and return its id."""
        return str(self.call(service, "POST", path, {kind: fields})[kind]["id"])

    def create_identity(self, kind: str, /, **fields: object) -> str:
        return self.create("keystone", f"/v3/{kind}s", kind, **fields)

    def create_user(self, name: str, scope: str, *roles: str, domain: str = "default") -> None:
        """`scope` is `projects/ID` or `domains/ID`."""
        user = self.create_identity("user", name=name, password=PASSWORD, domain_id=domain)
        for role in self.call("keystone", "GET", "/v3/roles")["roles"]:
            if role["name"] in roles:
                self.call("keystone", "PUT", f"/v3/{scope}/users/{user}/roles/{role['id']}")
