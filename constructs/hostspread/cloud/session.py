"""A session that tries again whatever is safe to send twice. Importing this needs the `cloud` extra."""

import re
from typing import Any

from keystoneauth1 import access
from keystoneauth1.exceptions import ClientException, HttpError, RetriableConnectionFailure
from keystoneauth1.identity.base import BaseIdentityPlugin
from keystoneauth1.session import Session
from requests import RequestException, Response

# The pauses start at half a second and double. clouds.yaml can set either number.
CONNECT_RETRIES, STATUS_RETRIES = 3, 4
LONGEST_PAUSE_SECONDS = 60

_TOO_MANY_REQUESTS = 429
_PASSING_FAILURES = [_TOO_MANY_REQUESTS, 500, 502, 503, 504]
_JSON_WITH_A_KEY = re.compile(rb'\s*\{\s*"')


class UnexpectedReply(ClientException, RetriableConnectionFailure):
    """A reply that claims success and is not the API's, such as a proxy's maintenance page."""

    def __init__(self, response: Response, fault: str) -> None:
        super().__init__(f"the reply from {response.url.partition('?')[0]} {fault}")


class RetryingSession(Session):
    """keystoneauth can retry, but it does not ask which requests are safe, nor retry login and discovery."""

    def request(self, url: str, method: str, *args: Any, **options: Any) -> Response:
        safe = method.upper() in ("GET", "HEAD", "PUT", "DELETE") or "/auth/tokens" in url
        options |= {
            "connect_retries": (options.get("connect_retries") or CONNECT_RETRIES) if safe else 0,
            "status_code_retries": options.get("status_code_retries") or STATUS_RETRIES,
            "retriable_status_codes": _PASSING_FAILURES if safe else [_TOO_MANY_REQUESTS],
            "hooks": {"response": [_limit_pause, _require_json]},
        }
        try:
            return super().request(url, method, *args, **options)
        except HttpError as error:
            if reason := _reason(error):
                error.args = (str(error).replace(error.message, reason, 1),)
            raise


class GivenToken(BaseIdentityPlugin):
    """Uses a token as it is. keystoneauth would swap it for one that has lost its project."""

    def __init__(self, auth_url: str, token: str) -> None:
        super().__init__(auth_url.rstrip("/").removesuffix("/v3") + "/v3")
        self._token = token

    def get_auth_ref(self, session: Session) -> access.AccessInfo:
        headers = {"Accept": "application/json", "X-Auth-Token": self._token, "X-Subject-Token": self._token}
        reply = session.get(f"{self.auth_url}/auth/tokens", headers=headers, authenticated=False, log=False)
        return access.create(reply, auth_token=self._token)


def _reason(error: HttpError) -> str | None:
    """keystoneauth reads only Keystone's form of an error, and drops the words of every other service."""
    try:
        body = error.response.json() if error.response is not None else None
    except ValueError:
        return None
    match body:
        case {"faultstring": str(reason)} | {"message": str(reason)}:  # Octavia; Designate
            return reason
        case dict():  # Nova, Neutron and Cinder put it under the error's name
            named = (each for each in body.values() if isinstance(each, dict))
            return next((str(each["message"]) for each in named if "message" in each), None)
    return None


def _limit_pause(response: Response, **_: object) -> None:
    asked = response.headers.get("Retry-After", "")
    if asked.isdecimal():
        response.headers["Retry-After"] = str(min(int(asked), LONGEST_PAUSE_SECONDS))


def _require_json(response: Response, **_: object) -> None:
    """Also for discovery, which would pass over such a reply and go on with the oldest version of the API."""
    request = response.request
    if response.status_code != 200 or request.headers.get("Accept") != "application/json":
        return
    try:
        content = response.content
    except RequestException:
        raise UnexpectedReply(response, "broke off") from None
    if (content or request.method == "GET") and not _JSON_WITH_A_KEY.match(content):
        raise UnexpectedReply(response, "is not JSON" if content.strip(b"{} \r\n") else "is empty")
