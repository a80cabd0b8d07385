"""The ways in which a request to a cloud fails. No other package sees the exceptions of its libraries."""

from collections.abc import Iterator
from contextlib import contextmanager


class CloudError(Exception):
    """Its text is the cloud's own reason. `rule`, `summary` and `fix` make a finding of it."""

    may_pass = False

    def __init__(self, reason: str, *, summary: str, fix: str, rule: str = "cloud-error") -> None:
        super().__init__(reason)
        self.rule, self.summary, self.fix = rule, summary, fix


class Unavailable(CloudError):
    """No usable answer came, so the request may or may not have been carried out."""

    may_pass = True


class Conflict(CloudError):
    """The resource is busy, locked, or in another state than the request needs."""

    may_pass = True


class Refused(CloudError):
    """The service calls the request invalid."""


class NoValidHost(Refused):
    """Nova's scheduler found no host."""


class Forbidden(CloudError):
    """These credentials may not do that."""


class NotFound(CloudError):
    """There is no such resource, or the service lacks that extension."""


class NoService(CloudError):
    """The cloud has no such service in this region."""


_CHECK_ADDRESS = "check the region, the project's domain and the service's address in the catalog"
_BY_STATUS: dict[int, tuple[type[CloudError], str]] = {
    400: (Refused, "remove the cause that the service gives, and try again"),
    403: (Forbidden, "these credentials may not do that: check the account's roles and the project"),
    404: (NotFound, _CHECK_ADDRESS),
    409: (Conflict, "the resource is busy or locked: wait for its operation to end, and try again"),
    429: (Unavailable, "the cloud limits how often you may ask: wait, and try again"),
}


@contextmanager
def as_cloud_errors() -> Iterator[None]:
    from keystoneauth1.exceptions import ClientException
    from openstack.exceptions import SDKException

    try:
        yield
    except (ClientException, SDKException) as error:
        raise _translated(error) from None


def _translated(error: Exception) -> CloudError:
    from keystoneauth1 import exceptions as keystone
    from openstack import exceptions as sdk

    reason = str(error)
    match error:
        case sdk.ServiceDisabledException():  # a `ConfigException` too, for a service that the cloud lacks
            pass
        case sdk.ConfigException() | keystone.AuthPluginException():
            summary = f"no usable credentials: {error}"
            fix = "name an entry of clouds.yaml with --os-cloud, or set the OS_* variables"
            return CloudError(reason, summary=summary, fix=fix, rule="no-credentials")
        case keystone.Unauthorized():
            summary = "the cloud refused the credentials"
            fix = "check the user, password, project and domains, or the application credential"
            return CloudError(reason, summary=summary, fix=fix, rule="wrong-credentials")
        case keystone.ConnectionError() | keystone.DiscoveryFailure():
            kind = CloudError if "CERTIFICATE_VERIFY_FAILED" in reason else Unavailable  # waiting is no cure
            summary = f"the cloud cannot be reached: {error}"
            return kind(reason, summary=summary, fix=_way_to_reach(error), rule="cloud-unreachable")
    kind, fix = _kind_and_fix(error)
    url = (getattr(error, "url", None) or "the cloud").partition("?")[0]
    return kind(reason, summary=f"a request to {url} failed: {error}", fix=fix)


def _way_to_reach(error: Exception) -> str:
    from keystoneauth1 import exceptions as keystone

    if isinstance(error, keystone.SSLError):
        return "set cacert (or OS_CACERT) to the cloud's CA certificate, and check the host's name"
    if isinstance(error, keystone.ConnectTimeout):
        return "try again later; for a slow cloud, raise api_timeout in clouds.yaml"
    return "check auth_url and the network; if they are right, the service is down: try again later"


def _kind_and_fix(error: Exception) -> tuple[type[CloudError], str]:
    from keystoneauth1 import exceptions as keystone
    from openstack import exceptions as sdk

    from hostspread.cloud.session import UnexpectedReply

    status = getattr(error, "http_status", None) or getattr(error, "status_code", None) or 0
    match error:
        case keystone.EndpointNotFound() | sdk.ServiceDisabledException() | sdk.ServiceDiscoveryException():
            return NoService, _CHECK_ADDRESS
        case UnexpectedReply() | keystone.InvalidResponse():
            fix = "a proxy or a maintenance page may be answering: try again later, or check the address"
            return Unavailable, fix
        case _ if status >= 500:
            fix = "the service is in trouble: try again later, and tell the operator if it lasts"
            return Unavailable, fix
        case _ if status == 400 and "No valid host" in str(error):
            return NoValidHost, "have the operator add or free a host that the server may use"
    return _BY_STATUS.get(status, (CloudError, _CHECK_ADDRESS))
