"""Keystone's kinds."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from attrs import field

from hostspread.files import Check
from hostspread.findings import Finding

from ..fields import Block, ProjectId, Spec, Text

_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d))?")


class Project(Spec):
    TYPE = "identity_project_v3"
    OUTPUTS = "project_id=id name domain_id enabled"

    description: str = ""
    domain_id: str = ""
    enabled: bool = True
    parent_id: str = ""
    tags: tuple[str, ...] = ()


class RoleAssignment(Spec):
    TYPE = "identity_role_assignment_v3"
    OUTPUTS = "id role_id project_id domain_id user_id group_id"
    NAMED = False

    role_id: Text
    project_id: ProjectId | None = None
    domain_id: str = ""
    user_id: str = ""
    group_id: str = ""

    def findings(self) -> Iterator[Finding]:
        yield from self.one_of("project_id", "domain_id")
        yield from self.one_of("user_id", "group_id")


class AccessRule(Block):
    path: Text
    method: Literal["POST", "GET", "HEAD", "PATCH", "PUT", "DELETE"]
    service: Text


class ApplicationCredential(Spec):
    TYPE = "identity_application_credential_v3"
    OUTPUTS = "id name secret project_id"
    RENAMED: ClassVar = {"secret": None}

    description: str = ""
    unrestricted: bool = False
    secret: str = field(default="", repr=False)
    roles: tuple[str, ...] = ()
    access_rules: tuple[AccessRule, ...] = ()
    expires_at: Annotated[str, Check(_TIME.fullmatch, "a time such as 2030-01-31T00:00:00Z")] = ""
