"""Logs in to a cloud, and words what can go wrong with that as bad input."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hostspread.findings import InputError, input_error

if TYPE_CHECKING:
    from openstack.config.cloud_region import CloudRegion
    from openstack.connection import Connection

TIMEOUT_SECONDS = 60
"""For each request, unless the cloud's entry sets `api_timeout`."""


def has_credentials(cloud: str | None) -> bool:
    return bool(cloud or os.environ.get("OS_CLOUD") or os.environ.get("OS_AUTH_URL"))


def provider_variables(cloud: str | None) -> dict[str, str]:
    """Give Terraform's provider, which runs in another folder, the cloud that `connect` takes."""
    file = Path(os.environ.get("OS_CLIENT_CONFIG_FILE") or "clouds.yaml")
    variables = {"OS_CLOUD": cloud, "OS_CLIENT_CONFIG_FILE": str(file.absolute()) if file.is_file() else None}
    return {name: value for name, value in variables.items() if value}


@contextmanager
def connect(cloud: str | None = None) -> Iterator["Connection"]:
    """Log in. A failure of the cloud, then or anywhere within the block, becomes an `InputError`."""
    try:
        from openstack.connection import Connection
    except ImportError:
        summary, fix = "reading a cloud needs openstacksdk", "pip install 'hostspread[cloud]'"
        raise input_error(None, summary, fix, rule="missing-extra") from None
    logging.getLogger("keystoneauth").addHandler(logging.NullHandler())  # it logs what it then raises
    warnings.filterwarnings("ignore", module="openstack")
    with failures_explained(cloud), Connection(config=_settings(cloud)) as connection:
        connection.session.get_token()
        yield connection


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


def _settings(cloud: str | None) -> "CloudRegion":
    """openstacksdk does not validate clouds.yaml, and its errors may quote a password: none is passed on."""
    from openstack.config import OpenStackConfig
    from yaml import YAMLError

    from hostspread.cloud.session import RetryingSession

    try:
        config = OpenStackConfig(session_constructor=RetryingSession)
        _refuse_skipped_file(cloud, config.config_filename)
        region = config.get_one(cloud=cloud)
        region.config["api_timeout"] = float(region.config.get("api_timeout") or TIMEOUT_SECONDS)
        return region
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, YAMLError):
        summary = "clouds.yaml or an OS_* variable is not in the form that openstacksdk reads"
        fix = "check the indentation: `clouds:` holds the names, each name `auth:`, and that `auth_url:`"
        raise _fault(cloud, "no-credentials", summary, fix) from None


def _refuse_skipped_file(cloud: str | None, read: str | None) -> None:
    """openstacksdk passes over a file that it cannot parse, and the next may name another cloud alike."""
    from openstack.config.loader import CONFIG_FILES

    files = [os.environ.get("OS_CLIENT_CONFIG_FILE", ""), *CONFIG_FILES]
    first = next((file for file in files if os.access(file, os.R_OK)), read)
    if first != read and (cloud or os.environ.get("OS_CLOUD")):
        summary = f"{first} is not valid YAML in this locale's encoding"
        raise _fault(
            cloud, "no-credentials", summary, "check its indentation and quotes, and save it as UTF-8"
        )


def _fault(cloud: str | None, rule: str, summary: str, fix: str) -> InputError:
    return input_error(cloud and f"cloud {cloud}", " ".join(summary.split()), fix, rule=rule)
