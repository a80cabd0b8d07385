"""What one listener of a load balancer is asked to do, checked against Octavia and its provider."""

import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from attrs import frozen

from hostspread.model.balancer_drivers import AMPHORA, LONGEST_TIMEOUT_MS, Driver, Feature, health_checks_for
from hostspread.model.limits import LAST_PORT
from hostspread.network.traffic import Traffic, protocol, tcp, udp
from hostspread.provider import Site, checks, is_token

ListenerProtocol = Literal["HTTP", "HTTPS", "TERMINATED_HTTPS", "TCP", "UDP"]
BalancingMethod = Literal["ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"]
Persistence = Literal["SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"]
HealthProtocol = Literal["HTTP", "HTTPS", "TCP", "TLS-HELLO", "PING", "UDP-CONNECT", "NONE"]
HealthCodes = int | str | range | Sequence[int]

# A member is out after about fifteen seconds of silence, and back after about ten.
_PROBES = {"delay": 5, "timeout": 3, "max_retries": 2, "max_retries_down": 3}
_HEALTHY = "200-399"  # Octavia's own default is 200, and many applications redirect `/`
_CODES = re.compile(r"[1-5]\d\d(-[1-5]\d\d|(,[1-5]\d\d)*)")
_HOST_NAME = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?")
# Once TLS has ended, these alone tell a member who the client was and that it used HTTPS.
_FORWARDED = {"X-Forwarded-For": "true", "X-Forwarded-Proto": "true"}


@frozen(kw_only=True)
class Options:
    """The arguments that `LoadBalancer.listen` documents. `None` is one that was left out."""

    port: int
    protocol: ListenerProtocol | None
    member_port: int | None
    method: BalancingMethod | None
    certificate: str | Sequence[str] | None
    persistence: Persistence | None
    cookie_name: str | None
    proxy_protocol: Literal[1, 2] | None
    health_protocol: HealthProtocol | None
    health_port: int | None
    health_path: str | None
    health_codes: HealthCodes | None
    health_host: str | None
    idle_timeout_seconds: int | None
    connect_timeout_seconds: int | None


class Listener:
    """The provider's arguments for a listener and for what lies behind it.

    Attributes:
        traffic: What members must let in from clients.
        probes: What they must let in from the health monitor.
    """

    def __init__(self, site: Site, options: Options, driver: Driver | None) -> None:
        self._site, self._options, self._driver = site, options, driver
        usual = (driver or AMPHORA).choices
        default = usual["listener protocol"][0] if options.certificate is None else "TERMINATED_HTTPS"
        self.protocol = self._choice("protocol", options.protocol, ListenerProtocol) or default
        self.port = checks.whole(site, "port", options.port, least=1, most=LAST_PORT)
        terminated = self.protocol == "TERMINATED_HTTPS"
        self._carried = "HTTP" if terminated else self.protocol
        member_port = self._port("member_port", options.member_port) or (80 if terminated else self.port)
        health_port = self._port("health_port", options.health_port)
        if health_port == member_port:
            health_port = None

        self.listener: dict[str, Any] = {"protocol": self.protocol, "protocol_port": self.port}
        self.listener |= self._tls() | self._timeouts()
        self.pool: dict[str, Any] = {
            "protocol": self._pool_protocol(),
            "lb_method": self._choice("method", options.method, BalancingMethod) or usual["method"][0],
            "persistence": self._persistence(),
        }
        self.monitor = self._monitor()
        self.member: dict[str, Any] = {"protocol_port": member_port, "monitor_port": health_port}
        self.traffic = (udp if self.protocol == "UDP" else tcp)(member_port)
        self.probes = (
            _probe_traffic(self.monitor["type"], health_port or member_port) if self.monitor else None
        )
        if driver:
            self._check_against(driver)

    def _choice(self, what: str, value: str | None, allowed: object) -> str | None:
        return None if value is None else checks.choice(self._site, what, value, get_args(allowed))

    def _port(self, what: str, value: int | None) -> int | None:
        return None if value is None else checks.whole(self._site, what, value, least=1, most=LAST_PORT)

    def _tls(self) -> dict[str, Any]:
        site, given = self._site, self._options.certificate
        if self.protocol != "TERMINATED_HTTPS":
            if given is not None:
                raise site.refusal(
                    f"a certificate is given, but the protocol {self.protocol} does not end TLS",
                    'use protocol="TERMINATED_HTTPS", or leave the certificate out',
                )
            return {}
        references = checks.listed(site, "certificate", given) if isinstance(given, list | tuple) else [given]
        for reference in references:
            checks.intact(site, "certificate", reference)
        if not references or not all(map(_is_reference, references)):
            # The value is not repeated, because it may be the private key itself.
            raise site.refusal(
                "TERMINATED_HTTPS needs certificate, as the URL of a secret or container in Barbican",
                "store a PKCS#12 bundle with `openstack secret store`, and give its Secret href",
            )
        return {
            "default_tls_container_ref": references[0],
            "sni_container_refs": references[1:] or None,
            "insert_headers": _FORWARDED,
        }

    def _timeouts(self) -> dict[str, Any]:
        def milliseconds(what: str, seconds: int | None) -> int | None:
            if seconds is None:
                return None
            if self.protocol == "UDP":
                raise self._site.refusal(f"{what} is set, but UDP has no connections", "leave it out")
            self._require("time-outs", what)
            return 1000 * checks.whole(self._site, what, seconds, least=1, most=LONGEST_TIMEOUT_MS // 1000)

        idle = milliseconds("idle_timeout_seconds", self._options.idle_timeout_seconds)
        connect = milliseconds("connect_timeout_seconds", self._options.connect_timeout_seconds)
        return {"timeout_client_data": idle, "timeout_member_data": idle, "timeout_member_connect": connect}

    def _pool_protocol(self) -> str:
        if (version := self._options.proxy_protocol) is None:
            return self._carried
        checks.whole(self._site, "proxy_protocol", version, least=1, most=2)
        if self.protocol == "UDP":
            raise self._site.refusal("proxy_protocol is set, but Octavia has none for UDP", "leave it out")
        return "PROXY" if version == 1 else "PROXYV2"

    def _persistence(self) -> dict[str, Any] | None:
        site, cookie = self._site, self._options.cookie_name
        kind = self._choice("persistence", self._options.persistence, Persistence)
        if (kind == "APP_COOKIE") != (cookie is not None):
            raise site.refusal(
                f"persistence is {kind!r} and cookie_name is {cookie!r}",
                'give persistence="APP_COOKIE" and the name of the application\'s cookie together',
            )
        if kind in ("HTTP_COOKIE", "APP_COOKIE") and self._carried != "HTTP":
            raise site.refusal(
                f"persistence is {kind}, but a listener for {self.protocol} sees no cookies",
                'use persistence="SOURCE_IP", or the protocol HTTP or TERMINATED_HTTPS',
            )
        name = None if cookie is None else checks.text(site, "cookie_name", cookie)
        return {"type": kind, "cookie_name": name} if kind else None

    def _monitor(self) -> dict[str, Any] | None:
        site, path = self._site, self._options.health_path
        if self._options.health_protocol == "NONE":
            if path is not None or self._options.health_port is not None:
                raise site.refusal("there is no health check, but it has a path or a port", "leave those out")
            self._request(None)
            return None
        if path is not None and not checks.text(site, "health_path", path).startswith(("/", "${")):
            raise site.refusal(f"health_path {path!r} is not a path", f'write "/{path}"')
        usual = self._carried.replace("UDP", "UDP-CONNECT")
        asks_http = (path, self._options.health_codes, self._options.health_host) != (None, None, None)
        if asks_http and usual != "HTTPS":
            usual = "HTTP"
        kind = self._choice("health_protocol", self._options.health_protocol, HealthProtocol) or usual
        if kind not in (allowed := health_checks_for(self._carried)):
            raise site.refusal(
                f"Octavia cannot check members of a {self.protocol} listener by {kind}",
                f"use {' or '.join(one for one in get_args(HealthProtocol) if one in allowed)}",
            )
        requests = kind in ("HTTP", "HTTPS")
        if path is not None and not requests:
            raise site.refusal(
                f"health_path is set, but a {kind} check requests no path",
                'use health_protocol="HTTP" or "HTTPS", or leave the path out',
            )
        if kind == "PING" and self._options.health_port is not None:
            raise site.refusal("health_port is set, but a PING check uses no port", "leave one of them out")
        return {"type": kind, **self._request((path or "/") if requests else None), **_PROBES}

    def _request(self, path: str | None) -> dict[str, Any]:
        """What the health check asks for, and expects. With no path it makes no request."""
        site, codes, host = self._site, self._options.health_codes, self._options.health_host
        if path is None:
            if (codes, host) != (None, None):
                raise site.refusal(
                    "health_codes or health_host is set, but the health check makes no HTTP request",
                    'use health_protocol="HTTP" or "HTTPS", or leave them out',
                )
            return {}
        request: dict[str, Any] = {"url_path": path, "expected_codes": _codes(site, codes)}
        if host is None:
            return request
        if not (is_token(checks.text(site, "health_host", host)) or _HOST_NAME.fullmatch(host)):
            raise site.refusal(f"health_host is {host!r}", 'give a bare name, such as "www.example.com"')
        return request | {"domain_name": host, "http_version": "1.1"}

    def _check_against(self, driver: Driver) -> None:
        for refused in driver.refusals(
            {
                "listener protocol": self.protocol,
                "pool protocol": self._pool_protocol(),
                "method": self._options.method,
                "persistence": self._options.persistence,
                "health check": self.monitor["type"] if self.monitor else None,
            }
        ):
            raise self._site.refusal(*refused)
        if self.member["monitor_port"]:
            self._require("monitor_port", "health_port")

    def _require(self, feature: Feature, argument: str) -> None:
        require(self._site, self._driver, feature, argument)


def require(site: Site, driver: Driver | None, feature: Feature, what: str) -> None:
    if driver and feature in (*driver.refuses, *driver.ignores):
        raise site.refusal(
            f"the {driver.name} provider cannot do {what}", 'leave it out, or use provider="amphora"'
        )


def _codes(site: Site, given: HealthCodes | None) -> str:
    """As Octavia takes them: one, a list with commas, or one range."""
    checks.intact(site, "health_codes", given)
    if given is None or is_token(given):
        return str(given or _HEALTHY)
    if isinstance(given, range) and given.step == 1:
        text = f"{given.start}-{given.stop - 1}"
    else:
        text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given).replace(" ", "")
    first, _, last = text.partition("-")
    if not _CODES.fullmatch(text) or (last and last < first):
        fix = 'give one HTTP status, a list such as [200, 401], or one range such as "200-299"'
        raise site.refusal(f"health_codes is {given!r}", fix)
    return text


def _is_reference(text: object) -> bool:
    return is_token(text) or (isinstance(text, str) and text.startswith(("https://", "http://")))


def _probe_traffic(kind: str, port: int) -> Traffic:
    return protocol("icmp") if kind == "PING" else (udp if kind == "UDP-CONNECT" else tcp)(port)
