"""What Octavia refuses of a load balancer and its parts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from hostspread.findings import Finding
from hostspread.model import balancer_drivers as drivers
from hostspread.model.limits import LAST_PORT
from hostspread.placement.validation import arguments
from hostspread.placement.validation.apply import ID_OF, Apply
from hostspread.placement.validation.arguments import TAGGED, Refusals, Rules, as_cidr, between, is_given
from hostspread.placement.validation.faults import MAY_BE_REFUSED, REFUSED, fault, repeats
from hostspread.placement.validation.subnets import ip_version
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource import Resource

_PROXIED = "PROXY", "PROXYV2"
_POOL_PROTOCOLS = {
    "TCP": ("TCP", "HTTP", "HTTPS", *_PROXIED),
    "HTTP": ("HTTP", *_PROXIED),
    "HTTPS": ("HTTPS", "TCP", *_PROXIED),
    "TERMINATED_HTTPS": ("HTTP", *_PROXIED),
    "UDP": ("UDP",),
    "SCTP": ("SCTP",),
    "PROMETHEUS": (),
}
"""By the listener's protocol."""
_PARTS: Mapping[str, Mapping[drivers.Setting, str]] = {
    types.LISTENER: {"listener protocol": "protocol"},
    types.BALANCER_POOL: {"pool protocol": "protocol", "method": "lb_method"},
    types.BALANCER_MEMBER: {},
    types.BALANCER_MEMBERS: {},
    types.MONITOR: {"health check": "type"},
    types.L7_POLICY: {},
}
"""What a load balancer is made of, with the argument for each setting that depends on the provider."""
_HTTP_ONLY = "url_path", "http_method", "expected_codes", "domain_name"
_TLS_ONLY = "default_tls_container_ref", "sni_container_refs", "client_ca_tls_container_ref", "hsts_max_age"
_TIMEOUTS = "timeout_client_data", "timeout_member_connect", "timeout_member_data", "timeout_tcp_inspect"
_HEADERS = "X-Forwarded-For", "X-Forwarded-Port", "X-Forwarded-Proto", "X-Real-IP"


def _certificate(values: Attributes, key: str) -> Refusals:
    certified = values.is_set("default_tls_container_ref") or values.is_set("sni_container_refs")
    if values.text(key) == "TERMINATED_HTTPS" and not certified:
        yield "a TERMINATED_HTTPS listener needs a certificate", "set `default_tls_container_ref`"
    for other in _TLS_ONLY:
        if is_given(values, other) and values.known_text(key) not in ("", "TERMINATED_HTTPS", "PROMETHEUS"):
            yield f"only a TERMINATED_HTTPS listener takes `{other}`", "remove it"


def _headers(values: Attributes, key: str) -> Refusals:
    protocol = values.known_text("protocol")
    if is_given(values, key) and protocol not in ("", "HTTP", "TERMINATED_HTTPS"):
        yield "only a listener that reads HTTP can insert headers", f"remove `{key}`, or use HTTP"
    for name in values.known_mapping(key):
        if name not in _HEADERS and (protocol == "HTTP" or not name.startswith("X-SSL-")):
            yield f"this listener cannot insert {name}", f"use {' or '.join(_HEADERS)}"


def _client_authentication(values: Attributes, key: str) -> Refusals:
    if values.known_text(key) not in ("", "NONE") and not values.is_set("client_ca_tls_container_ref"):
        yield f"`{key}` needs `client_ca_tls_container_ref`", "set it"


def _domain_name(values: Attributes, key: str) -> Refusals:
    if values.known_text(key) and values.text("http_version") in (None, "1", "1.0"):
        yield f"`{key}` needs HTTP 1.1", 'set http_version = "1.1"'


def _allowed_cidrs(values: Attributes, key: str) -> Refusals:
    for text in values.known_texts(key):
        if not as_cidr(text):
            yield f"allowed CIDR {text!r} is not a CIDR", 'write one such as "10.0.0.0/24"'


def _unusual_cidrs(values: Attributes, key: str) -> Refusals:
    for text in values.known_texts(key):
        if (cidr := as_cidr(text)) and text != str(cidr):
            yield f"Octavia stores the allowed CIDR {text!r} as {cidr}", f'write "{cidr}"'


def _persistence(values: Attributes, key: str) -> Refusals:
    for block in values.known_blocks(key):
        kind = block.known_text("type")
        if kind.endswith("COOKIE") and values.text("protocol") in ("UDP", "SCTP"):
            yield f"a pool for UDP or SCTP cannot use {kind}", "use SOURCE_IP"
        if kind == "APP_COOKIE" and not block.text("cookie_name"):
            yield "APP_COOKIE needs a `cookie_name`", "set it"
        if re.search(r"[\s,;\\]", block.known_text("cookie_name")):
            yield "a `cookie_name` cannot hold a space, comma, semicolon or backslash", "remove it"
        if kind not in ("", "APP_COOKIE") and block.known_text("cookie_name"):
            yield f"{kind} takes no `cookie_name`", "remove it, or use APP_COOKIE"


def _monitor_type(values: Attributes, key: str) -> Refusals:
    if (kind := values.known_text(key)) not in ("", "HTTP", "HTTPS"):
        for other in filter(values.known_text, _HTTP_ONLY):
            yield f"a {kind} monitor takes no `{other}`", "remove it, or use an HTTP monitor"


def _members(values: Attributes, key: str) -> Refusals:
    blocks = values.known_blocks(key)
    if not all(each.is_set("address") and each.number("protocol_port") is not None for each in blocks):
        yield "each member needs an `address` and a `protocol_port`", "set them"
    # The provider sends blocks that are the same in every argument only once.
    different = {repr(sorted(each.values.items())): each for each in blocks}.values()
    ends = Counter((each.known_text("address"), each.known_text("protocol_port")) for each in different)
    for (address, port), count in ends.items():
        if address and port and count > 1:
            yield f"two members have the address {address} and the port {port}", "remove one"
    yield from arguments.in_blocks(**arguments.NAMED, **_MEMBER)(values, key)


_TLS: Rules = {
    "tls_versions": arguments.each_one_of("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"),
    "alpn_protocols": arguments.each_one_of("http/1.0", "http/1.1", "h2"),
}
_MEMBER: Rules = {
    "address": arguments.an_address,
    "protocol_port": between(1, LAST_PORT),
    "weight": between(0, 256),
    "monitor_address": arguments.an_address,
    "monitor_port": between(0, LAST_PORT),
}
_STATUS_CODES = r"\d{3}(\s*,\s*\d{3})*|\d{3}-\d{3}"
RULES: dict[str, Rules] = {
    types.BALANCER: {**TAGGED, "vip_address": arguments.an_address},
    types.LISTENER: {
        **TAGGED,
        "protocol": _certificate,
        "protocol_port": between(1, LAST_PORT),
        "connection_limit": between(-1),
        "insert_headers": _headers,
        "allowed_cidrs": _allowed_cidrs,
        "client_authentication": _client_authentication,
        **dict.fromkeys(_TIMEOUTS, between(0, drivers.LONGEST_TIMEOUT_MS)),
        **_TLS,
    },
    types.BALANCER_POOL: {**TAGGED, **_TLS, "persistence": _persistence},
    types.BALANCER_MEMBER: {**TAGGED, **_MEMBER},
    types.BALANCER_MEMBERS: {"member": _members},
    types.MONITOR: {
        **TAGGED,
        "type": _monitor_type,
        "delay": between(1),
        "timeout": between(1),
        "url_path": arguments.matching(r"/\S*", "start it with /, and write a space as %20"),
        "domain_name": _domain_name,
        "expected_codes": arguments.matching(_STATUS_CODES, "write 200, 200,202 or 200-204"),
    },
}
REWRITTEN: dict[str, Rules] = {types.LISTENER: {"allowed_cidrs": _unusual_cidrs}}


def faults(apply: Apply) -> Iterator[Finding]:
    yield from _repeats(apply)
    yield from _mismatches(apply)
    for kind in _PARTS:
        for part in apply.pending(kind):
            balancer = _balancer_of(apply, part)
            provider = balancer.after.text("loadbalancer_provider") if balancer else ""
            if provider is None:  # the cloud chooses, and Octavia's own default is this one
                yield from _refused_by(drivers.AMPHORA, part, MAY_BE_REFUSED)
            elif driver := drivers.DRIVERS.get(str(provider)):
                yield from _refused_by(driver, part, REFUSED)


def _repeats(apply: Apply) -> Iterator[Finding]:
    listeners = apply.keyed(types.LISTENER, "loadbalancer_id", "protocol_port", "protocol")
    sockets = (
        ((balancer, port, protocol if protocol in (None, "UDP", "SCTP") else "TCP"), listener)
        for (balancer, port, protocol), listener in listeners
    )
    members = apply.keyed(types.BALANCER_MEMBER, "pool_id", "address", "protocol_port")
    for clash, keyed in {
        "listens on the same port": sockets,
        "is already the listener's pool": apply.keyed(types.BALANCER_POOL, "listener_id"),
        "is already the pool's monitor": apply.keyed(types.MONITOR, "pool_id"),
        "has the same address and port": members,
    }.items():
        yield from repeats(keyed, "{other} " + clash, "remove or change one of the two")


def _mismatches(apply: Apply) -> Iterator[Finding]:
    """Parts that do not suit what they belong to."""
    for listener in apply.pending(types.LISTENER):
        balancer = apply.managed(listener.after, "loadbalancer_id")
        versions = set(map(ip_version, apply.subnets_of(balancer) or ())) if balancer else set()
        for cidr in filter(None, map(as_cidr, listener.after.known_texts("allowed_cidrs"))):
            if versions and versions.isdisjoint((None, cidr.version)):
                summary = f"{cidr} is allowed, but the load balancer has no IPv{cidr.version} address"
                yield fault(listener, summary, "remove it", "allowed_cidrs")
    for pool in apply.pending(types.BALANCER_POOL):
        if owner := apply.owner(pool.after, "listener_id"):
            front, back = owner.after.known_text("protocol"), pool.after.known_text("protocol")
            if back and back not in (allowed := _POOL_PROTOCOLS.get(front, (back,))):
                fix = f"use {' or '.join(allowed)}" if allowed else "remove the pool"
                yield fault(pool, f"a {front} listener cannot have a {back} pool", fix, "protocol")
    for monitor in apply.pending(types.MONITOR):
        if owner := apply.owner(monitor.after, "pool_id"):
            protocol, kind = owner.after.known_text("protocol"), monitor.after.known_text("type")
            if protocol and kind and kind not in (allowed := drivers.health_checks_for(protocol)):
                summary = f"a {protocol} pool cannot have a {kind} monitor"
                yield fault(monitor, summary, f"use {' or '.join(allowed)}", "type")


def _balancer_of(apply: Apply, part: Resource) -> Resource | None:
    for key in "loadbalancer_id", "listener_id", "pool_id":
        if key in part.after and ID_OF[key] != part.type and (parent := apply.owner(part.after, key)):
            if parent.type == types.BALANCER:
                return parent
            return _balancer_of(apply, parent) if parent.managed else None
    return None


def _refused_by(driver: drivers.Driver, part: Resource, rule: str) -> Iterator[Finding]:
    values = part.after
    settings = {setting: values.known_text(key) or None for setting, key in _PARTS[part.type].items()}
    settings["persistence"] = next(iter(values.of_blocks("persistence", "type")), None)
    yield from (fault(part, *refusal, rule=rule) for refusal in driver.refusals(settings))
    for feature in driver.refuses:
        is_used = any(is_given(each, feature) for each in (values, *values.known_blocks("member")))
        if is_used or (feature == "L7 policies" and part.type == types.L7_POLICY):
            summary = f"the {driver.name} provider refuses {feature}"
            yield fault(part, summary, "remove that, or use another provider", rule=rule)
