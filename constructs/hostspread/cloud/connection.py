"""Logs in to a cloud, and explains what can go wrong with that."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any, cast

from attrs import frozen

from hostspread.cloud.credentials import Credentials, is_pem, settle
from hostspread.cloud.errors import CloudError, as_cloud_errors
from hostspread.findings import CloudUnavailable, InputError, input_error

if TYPE_CHECKING:
    from openstack.config.cloud_region import CloudRegion
    from openstack.connection import Connection

TIMEOUT_SECONDS = 60
"""For each request, unless the cloud's entry sets `api_timeout`."""


@frozen
class Place:
    """Where a connection leads."""

    project: str
    project_id: str
    region: str

    def __str__(self) -> str:
        return f"project {self.project}, region {self.region}" if self.region else f"project {self.project}"


@contextmanager
def connect(cloud: str | None = None, region: str | None = None) -> Iterator["Connection"]:
    """Log in. A failure of the cloud, then or anywhere within the block, is explained."""
    logging.getLogger("keystoneauth").addHandler(logging.NullHandler())  # it logs what it then raises
    warnings.filterwarnings("ignore", module="openstack")
    credentials = settle(cloud, region)
    from openstack.connection import Connection

    with failures_explained(cloud), ExitStack() as stack:
        files = {key: _tls_file(key, value, stack) for key, value in credentials.tls_files.items()}
        connection = stack.enter_context(Connection(config=_settings(credentials, files)))
        _log_in(connection, credentials)
        yield connection


def place_of(connection: "Connection") -> Place:
    """As the token has it, since credentials may give only an id, or no project or region at all."""
    access = cast(Any, connection.session.auth).get_access(connection.session)
    endpoints = access.service_catalog.get_endpoints_data(
        service_type="compute", interface=connection.config.get_interface("compute")
    )
    first = next((each.region_name for found in endpoints.values() for each in found), None)
    return Place(
        project=access.project_name or access.project_id or "(none)",
        project_id=access.project_id or "",
        region=connection.config.get_region_name("compute") or first or "",
    )


def _log_in(connection: "Connection", credentials: Credentials) -> None:
    from keystoneauth1.exceptions import Unauthorized

    from hostspread.cloud.session import GivenToken

    if credentials.auth.keys() == {"auth_url", "token"}:
        connection.session.auth = GivenToken(credentials.auth["auth_url"], credentials.auth["token"])
    try:
        connection.session.get_token()
    except Unauthorized:
        if not credentials.filled_from:
            raise
        names = ", ".join(credentials.filled_from)
        fix = f"check the entry, and {names}: as in Terraform, these variables fill its gaps"
        raise _fault(
            credentials.cloud, "wrong-credentials", "the cloud refused the credentials", fix
        ) from None


def _tls_file(key: str, file_or_text: str, stack: ExitStack) -> str:
    if is_pem(file_or_text):
        file = stack.enter_context(NamedTemporaryFile(buffering=0))  # noqa: SIM115
        file.write(file_or_text.encode())
        return file.name
    if not os.access(file_or_text, os.R_OK):  # not quoted, as it may be a key that lacks its first line
        summary = f"the file that OS_{key.upper()} or `{key}:` names cannot be read"
        raise _fault(None, "no-credentials", summary, "give its whole path")
    return file_or_text


@contextmanager
def failures_explained(cloud: str | None = None) -> Iterator[None]:
    """Raises `CloudUnavailable` for a failure that may pass, and `InputError` for a refusal."""
    try:
        with as_cloud_errors():
            yield
    except CloudError as error:
        fault = _fault(cloud, error.rule, error.summary, error.fix)
        raise (CloudUnavailable(*fault.findings) if error.may_pass else fault) from None


def _settings(credentials: Credentials, tls_files: dict[str, str]) -> "CloudRegion":
    """openstacksdk does not validate its settings, and its errors may quote a password: none is passed on."""
    from openstack.config import OpenStackConfig

    from hostspread.cloud.session import RetryingSession

    config = OpenStackConfig(load_yaml_config=False, load_envvars=False, session_constructor=RetryingSession)
    settings = {
        **credentials.other_settings,
        **tls_files,
        "auth_type": credentials.auth_type,
        "auth": dict(credentials.auth),
        "region_name": credentials.region,
        "interface": credentials.interface,
        "verify": not credentials.insecure,
    }
    try:
        region = config.get_one(**settings)
        region.config["api_timeout"] = float(region.config.get("api_timeout") or TIMEOUT_SECONDS)
        return region
    except (AttributeError, LookupError, TypeError, ValueError):
        summary = "a setting in clouds.yaml or an OS_* variable is not in the form that openstacksdk reads"
        fix = "check auth_type and its settings, and that numbers such as api_timeout have no unit"
        raise _fault(credentials.cloud, "no-credentials", summary, fix) from None


def _fault(cloud: str | None, rule: str, summary: str, fix: str) -> InputError:
    return input_error(cloud and f"cloud {cloud}", " ".join(summary.split()), fix, rule=rule)
