"""Logs in to a cloud, and words what can go wrong with that as bad input."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any, cast

from attrs import frozen

from hostspread.cloud.credentials import Credentials, is_pem, settle
from hostspread.findings import InputError, input_error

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
    """Log in. A failure of the cloud, then or anywhere within the block, becomes an `InputError`."""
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
    from keystoneauth1 import exceptions as keystone
    from openstack import exceptions as sdk

    try:
        yield
    except (sdk.ConfigException, keystone.AuthPluginException) as error:
        fix = "name an entry of clouds.yaml with --os-cloud, or set the OS_* variables"
        raise _fault(cloud, "no-credentials", f"no usable credentials: {error}", fix) from None
    except keystone.Unauthorized:
        fix = "check the user, password, project and domains, or the application credential"
        raise _fault(cloud, "wrong-credentials", "the cloud refused the credentials", fix) from None
    except (keystone.ConnectionError, keystone.DiscoveryFailure) as error:
        summary = f"the cloud cannot be reached: {error}"
        raise _fault(cloud, "cloud-unreachable", summary, _advice(error)) from None
    except (keystone.ClientException, sdk.SDKException) as error:
        url = (getattr(error, "url", None) or "the cloud").partition("?")[0]
        raise _fault(cloud, "cloud-error", f"a request to {url} failed: {error}", _advice(error)) from None


def _advice(error: Exception) -> str:
    from keystoneauth1 import exceptions as keystone

    from hostspread.cloud.session import UnexpectedReply

    status = getattr(error, "http_status", None) or getattr(error, "status_code", None) or 0
    match error:
        case keystone.SSLError():
            return "set cacert (or OS_CACERT) to the cloud's CA certificate, and check the host's name"
        case keystone.ConnectTimeout():
            return "try again later; for a slow cloud, raise api_timeout in clouds.yaml"
        case keystone.ConnectionError() | keystone.DiscoveryFailure():
            return "check auth_url and the network; if they are right, the service is down: try again later"
        case UnexpectedReply() | keystone.InvalidResponse():
            return "a proxy or a maintenance page may be answering: try again later, or check the address"
        case _ if status == 429:
            return "the cloud limits how often you may ask: wait, and try again"
        case _ if status >= 500:
            return "the service is in trouble: try again later, and tell the operator if it lasts"
        case _ if status == 403:
            return "these credentials may not do that: check the account's roles and the project"
        case _ if status == 409:
            return "the resource is busy or locked: wait for its operation to end, and try again"
    return "check the region, the project's domain and the service's address in the catalog"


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
