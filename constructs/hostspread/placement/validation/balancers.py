"""What Octavia refuses of a load balancer and its parts."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping

from hostspread.model.balancer_drivers import (
    AMPHORA,
    DRIVERS,
    LONGEST_TIMEOUT_MS,
    Driver,
    Setting,
    health_checks_for,
)
from hostspread.model.limits import LAST_PORT, Refusal
from hostspread.placement.validation.arguments import (
    MAY_BE_REFUSED,
    NAMED,
    TAGGED,
    Fault,
    Rules,
    an_address,
    as_cidr,
    between,
    each_one_of,
    in_blocks,
    is_given,
    matching,
    of_each,
    pending,
    repeats,
)
from hostspread.placement.validation.layout import Layout, ip_version
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    BALANCER,
    BALANCER_MEMBER,
    BALANCER_MEMBERS,
    BALANCER_POOL,
    L7_POLICY,
    LISTENER,
    MONITOR,
)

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
_PARENTS = {"loadbalancer_id": BALANCER, "listener_id": LISTENER, "pool_id": BALANCER_POOL}
_SETTINGS: Mapping[str, Mapping[Setting, str]] = {
    LISTENER: {"listener protocol": "protocol"},
    BALANCER_POOL: {"pool protocol": "protocol", "method": "lb_method"},
    MONITOR: {"health check": "type"},
}
_HTTP_ONLY = "url_path", "http_method", "expected_codes", "domain_name"
_TLS_ONLY = "default_tls_container_ref", "sni_container_refs", "client_ca_tls_container_ref", "hsts_max_age"
_TIMEOUTS = "timeout_client_data", "timeout_member_connect", "timeout_member_data", "timeout_tcp_inspect"
_HEADERS = "X-Forwarded-For", "X-Forwarded-Port", "X-Forwarded-Proto", "X-Real-IP"


def _certificate(values: Attributes, key: str) -> Refusal | None:
    certified = values.is_set("default_tls_container_ref") or values.is_set("sni_container_refs")
    if values.text(key) == "TERMINATED_HTTPS" and not certified:
        return Refusal("a TERMINATED_HTTPS listener needs a certificate", "set `default_tls_container_ref`")
    if values.known_text(key) not in ("", "TERMINATED_HTTPS", "PROMETHEUS"):
        for other in (other for other in _TLS_ONLY if is_given(values, other)):
            return Refusal(f"only a TERMINATED_HTTPS listener takes `{other}`", "remove it")
    return None


def _headers(values: Attributes, key: str) -> Refusal | None:
    if is_given(values, key) and values.known_text("protocol") not in ("", "HTTP", "TERMINATED_HTTPS"):
        return Refusal("only a listener that reads HTTP can insert headers", f"remove `{key}`, or use HTTP")
    ends_tls = values.known_text("protocol") != "HTTP"
    for name in values.known_mapping(key):
        if name not in _HEADERS and not (ends_tls and name.startswith("X-SSL-")):
            return Refusal(f"this listener cannot insert {name}", f"use {' or '.join(_HEADERS)}")
    return None


def _client_authentication(values: Attributes, key: str) -> Refusal | None:
    if values.known_text(key) not in ("", "NONE") and not values.is_set("client_ca_tls_container_ref"):
        return Refusal(f"`{key}` needs `client_ca_tls_container_ref`", "set it")
    return None


def _domain_name(values: Attributes, key: str) -> Refusal | None:
    if values.known_text(key) and values.text("http_version") in (None, "1", "1.0"):
        return Refusal(f"`{key}` needs HTTP 1.1", 'set http_version = "1.1"')
    return None


def _unusual_cidr(text: str) -> Refusal | None:
    if (cidr := as_cidr(text)) and text != str(cidr):
        return Refusal(f"Octavia stores the allowed CIDR {text!r} as {cidr}", f'write "{cidr}"')
    return None


def _allowed_cidrs(values: Attributes, key: str) -> Refusal | None:
    for text in (text for text in values.known_texts(key) if not as_cidr(text)):
        return Refusal(f"allowed CIDR {text!r} is not a CIDR", 'write one such as "10.0.0.0/24"')
    return None


def _persistence(values: Attributes, key: str) -> Refusal | None:
    for block in values.known_blocks(key):
        kind = block.known_text("type")
        if kind.endswith("COOKIE") and values.text("protocol") in ("UDP", "SCTP"):
            return Refusal(f"a pool for UDP or SCTP cannot use {kind}", "use SOURCE_IP")
        if kind == "APP_COOKIE" and not block.text("cookie_name"):
            return Refusal("APP_COOKIE needs a `cookie_name`", "set it")
        if re.search(r"[\s,;\\]", block.known_text("cookie_name")):
            return Refusal("a `cookie_name` cannot hold a space, comma, semicolon or backslash", "remove it")
        if kind not in ("", "APP_COOKIE") and block.known_text("cookie_name"):
            return Refusal(f"{kind} takes no `cookie_name`", "remove it, or use APP_COOKIE")
    return None


def _monitor_type(values: Attributes, key: str) -> Refusal | None:
    if (kind := values.known_text(key)) not in ("", "HTTP", "HTTPS"):
        for other in filter(values.known_text, _HTTP_ONLY):
            return Refusal(f"a {kind} monitor takes no `{other}`", "remove it, or use an HTTP monitor")
    return None


_TLS: Rules = {
    "tls_versions": each_one_of("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"),
    "alpn_protocols": each_one_of("http/1.0", "http/1.1", "h2"),
}
_PORT = between(1, LAST_PORT)
_MEMBER = {
    "address": an_address,
    "protocol_port": _PORT,
    "weight": between(0, 256),
    "monitor_address": an_address,
    "monitor_port": between(0, LAST_PORT),
}


def _members(values: Attributes, key: str) -> Refusal | None:
    blocks = values.known_blocks(key)
    if not all(each.is_set("address") and each.number("protocol_port") is not None for each in blocks):
        return Refusal("each member needs an `address` and a `protocol_port`", "set them")
    # The provider sends blocks that are the same in every argument only once.
    different = {repr(sorted(each.values.items())): each for each in blocks}.values()
    ends = Counter((each.known_text("address"), each.known_text("protocol_port")) for each in different)
    for address, port in (end for end, count in ends.items() if all(end) and count > 1):
        return Refusal(f"two members have the address {address} and the port {port}", "remove one")
    return in_blocks(**NAMED, **_MEMBER)(values, key)


RULES: dict[str, Rules] = {
    BALANCER: {**TAGGED, "vip_address": an_address},
    LISTENER: {
        **TAGGED,
        "protocol": _certificate,
        "protocol_port": _PORT,
        "connection_limit": between(-1),
        "insert_headers": _headers,
        "allowed_cidrs": _allowed_cidrs,
        "client_authentication": _client_authentication,
        **dict.fromkeys(_TIMEOUTS, between(0, LONGEST_TIMEOUT_MS)),
        **_TLS,
    },
    BALANCER_POOL: {**TAGGED, **_TLS, "persistence": _persistence},
    BALANCER_MEMBER: {**TAGGED, **_MEMBER},
    BALANCER_MEMBERS: {"member": _members},
    MONITOR: {
        **TAGGED,
        "type": _monitor_type,
        "delay": between(1),
        "timeout": between(1),
        "url_path": matching(r"/\S*", "start it with /, and write a space as %20"),
        "domain_name": _domain_name,
        "expected_codes": matching(r"\d{3}(\s*,\s*\d{3})*|\d{3}-\d{3}", "write 200, 200,202 or 200-204"),
    },
}
REWRITTEN: dict[str, Rules] = {LISTENER: {"allowed_cidrs": of_each(_unusual_cidr)}}


def faults(layout: Layout) -> Iterator[Fault]:
    index = layout.index
    yield from _repeats(index)
    yield from _other_ip_versions(layout)
    for pool in pending(index, BALANCER_POOL):
        if listener := index.owner(pool.after.text("listener_id"), LISTENER):
            front, back = listener.after.known_text("protocol"), pool.after.known_text("protocol")
            if back and back not in (allowed := _POOL_PROTOCOLS.get(front, (back,))):
                fix = f"use {' or '.join(allowed)}" if allowed else "remove the pool"
                yield Fault(pool, "protocol", Refusal(f"a {front} listener cannot have a {back} pool", fix))
    for monitor in pending(index, MONITOR):
        owner = index.owner(monitor.after.text("pool_id"), BALANCER_POOL)
        protocol, kind = owner and owner.after.known_text("protocol"), monitor.after.known_text("type")
        if protocol and kind and kind not in (allowed := health_checks_for(protocol)):
            summary = f"a {protocol} pool cannot have a {kind} monitor"
            yield Fault(monitor, "type", Refusal(summary, f"use {' or '.join(allowed)}"))
    for kind in LISTENER, BALANCER_POOL, BALANCER_MEMBER, BALANCER_MEMBERS, MONITOR, L7_POLICY:
        for part in pending(index, kind):
            balancer = _balancer(part, index)
            provider = balancer.after.text("loadbalancer_provider") if balancer else ""
            if provider is None:  # the cloud chooses, and Octavia's own default is this one
                yield from (
                    Fault(part, "", Refusal(*each), MAY_BE_REFUSED) for each in _refused_by(AMPHORA, part)
                )
            elif driver := DRIVERS.get(str(provider)):
                yield from (Fault(part, "", Refusal(*each)) for each in _refused_by(driver, part))


def _other_ip_versions(layout: Layout) -> Iterator[Fault]:
    for listener in pending(layout.index, LISTENER):
        balancer = layout.find(listener.after.text("loadbalancer_id"), BALANCER)
        versions = set(map(ip_version, (balancer and layout.subnets_of(balancer)) or ()))
        for cidr in filter(None, map(as_cidr, listener.after.known_texts("allowed_cidrs"))):
            if versions and versions.isdisjoint((None, cidr.version)):
                summary = f"{cidr} is allowed, but the load balancer has no IPv{cidr.version} address"
                yield Fault(listener, "allowed_cidrs", Refusal(summary, "remove it"))


def _repeats(index: Index) -> Iterator[Fault]:
    def parent(part: Resource, key: str) -> str | None:
        return index.identity(part.after.text(key), _PARENTS[key])

    def known(part: Resource, key: str) -> str | None:
        return part.after.known_text(key) or None

    def transport(listener: Resource) -> str | None:
        protocol = known(listener, "protocol")
        return protocol if protocol in (None, "UDP", "SCTP") else "TCP"

    keys: dict[str, list[tuple[Hashable, Resource]]] = {
        "listens on the same port": [
            ((parent(each, "loadbalancer_id"), transport(each), known(each, "protocol_port")), each)
            for each in index.made(LISTENER)
        ],
        "is already the listener's pool": [
            ((parent(each, "listener_id"),), each) for each in index.made(BALANCER_POOL)
        ],
        "is already the pool's monitor": [((parent(each, "pool_id"),), each) for each in index.made(MONITOR)],
        "has the same address and port": [
            ((parent(each, "pool_id"), known(each, "address"), known(each, "protocol_port")), each)
            for each in index.made(BALANCER_MEMBER)
        ],
    }
    for clash, keyed in keys.items():
        for part, other in repeats(keyed):
            yield Fault(part, "", Refusal(f"{other.address} {clash}", "remove or change one of the two"))


def _balancer(part: Resource, index: Index) -> Resource | None:
    if part.type == BALANCER:
        return part
    for key, kind in _PARENTS.items():
        if key in part.after and kind != part.type and (parent := index.owner(part.after.text(key), kind)):
            return _balancer(parent, index) if parent.managed or kind == BALANCER else None
    return None


def _refused_by(driver: Driver, part: Resource) -> Iterator[tuple[str, str]]:
    values = part.after
    settings = {
        setting: values.known_text(key) or None for setting, key in _SETTINGS.get(part.type, {}).items()
    }
    yield from driver.refusals(
        settings | {"persistence": next(iter(values.of_blocks("persistence", "type")), None)}
    )
    blocks = [values, *values.known_blocks("member")]
    for feature in driver.refuses:
        if (
            part.type == L7_POLICY
            if feature == "L7 policies"
            else any(is_given(each, feature) for each in blocks)
        ):
            yield f"the {driver.name} provider refuses {feature}", "remove that, or use another provider"
