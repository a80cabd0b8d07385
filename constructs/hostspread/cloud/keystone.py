"""Who the credentials belong to, and the projects that they see."""

from typing import TYPE_CHECKING, Any, cast

from hostspread.cloud.api import Api
from hostspread.cloud.errors import Forbidden, as_cloud_errors

if TYPE_CHECKING:
    from openstack.connection import Connection


def roles(connection: "Connection") -> set[str]:
    with as_cloud_errors():
        access = cast(Any, connection.session.auth).get_access(connection.session)
    return {name.lower() for name in access.role_names}


def project_names(connection: "Connection") -> dict[str, str]:
    """By id. Empty for credentials that may not list projects."""
    try:
        return {each["id"]: each["name"] for each in Api(connection).get("identity", "/projects")["projects"]}
    except Forbidden:
        return {}
