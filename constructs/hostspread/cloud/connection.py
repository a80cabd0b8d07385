"""Logs in to a cloud, and words what can go wrong with that as bad input."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hostspread.findings import InputError, input_error

if TYPE_CHECKING:
    from openstack.connection import Connection

TIMEOUT_SECONDS = 60
"""For each request, unless the cloud's entry sets `api_timeout`."""

_CREDENTIALS = "name an entry of clouds.yaml with --os-cloud, or set the OS_* variables"


def has_credentials(cloud: str | None) -> bool:
    return bool(cloud or os.environ.get("OS_CLOUD") or os.environ.get("OS_AUTH_URL"))


@contextmanager
def connect(cloud: str | None = None) -> Iterator["Connection"]:
    """Log in. A failure of the cloud, then or anywhere within the block, becomes an `InputError`."""
    try:
        import openstack
        from keystoneauth1 import exceptions as keystone
        from yaml import YAMLError
    except ImportError:
        summary, fix = "reading a cloud needs openstacksdk", "pip install 'hostspread[cloud]'"
        raise input_error(None, summary, fix, rule="missing-extra") from None

    def fault(rule: str, summary: str, fix: str) -> InputError:
        return input_error(cloud and f"cloud {cloud}", " ".join(summary.split()), fix, rule=rule)

    logging.getLogger("keystoneauth").addHandler(logging.NullHandler())  # it logs what it then raises
    warnings.filterwarnings("ignore", module="openstack")
    try:
        region = openstack.config.get_cloud_region(cloud=cloud)
        region.config["api_timeout"] = region.config.get("api_timeout") or TIMEOUT_SECONDS
        with openstack.connection.Connection(config=region) as connection:
            connection.session.get_token()
            yield connection
    except YAMLError:  # its message would quote the line, which may hold a password
        raise fault("no-credentials", "clouds.yaml is not valid YAML", "correct the file") from None
    except (openstack.exceptions.ConfigException, keystone.AuthPluginException) as error:
        raise fault("no-credentials", f"no usable credentials: {error}", _CREDENTIALS) from None
    except keystone.Unauthorized:
        fix = "check the user, password, project and domains, or the application credential"
        raise fault("wrong-credentials", "the cloud refused the credentials", fix) from None
    except (keystone.ConnectionError, keystone.DiscoveryFailure) as error:
        fix = "check auth_url, the network and the CA certificate; for a slow cloud, raise api_timeout"
        raise fault("cloud-unreachable", f"the cloud cannot be reached: {error}", fix) from None
    except (keystone.ClientException, openstack.exceptions.SDKException) as error:
        fix = "check the region, the account's roles and the service's health, then try again"
        raise fault("cloud-error", f"a request to the cloud failed: {error}", fix) from None
