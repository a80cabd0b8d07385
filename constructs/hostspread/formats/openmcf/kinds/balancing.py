"""Octavia's kinds."""

from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, Literal

from attrs import field

from hostspread.files import between
from hostspread.findings import Finding

from ..fields import Block, Int32, ListenerId, LoadBalancerId, PoolId, Positive, Spec, SubnetId, Tags, Text

Port = Annotated[int, between(1, 65535)]
Retries = Annotated[int, between(1, 10)]
HttpMethod = Literal["GET", "HEAD", "POST", "PUT", "DELETE", "PATCH", "OPTIONS", "CONNECT", "TRACE", ""]


class LoadBalancer(Spec):
    TYPE = "lb_loadbalancer_v2"
    OUTPUTS = "loadbalancer_id=id name vip_address vip_port_id vip_subnet_id"

    vip_subnet_id: SubnetId
    vip_address: str = ""
    description: str = ""
    admin_state_up: bool = True
    flavor_id: str = ""
    tags: Tags = ()


class LoadBalancerListener(Spec):
    TYPE = "lb_listener_v2"
    OUTPUTS = "listener_id=id name protocol protocol_port"

    loadbalancer_id: LoadBalancerId
    protocol: Literal["HTTP", "HTTPS", "TCP", "UDP", "TERMINATED_HTTPS"]
    protocol_port: Port
    description: str = ""
    connection_limit: Int32 | None = None
    default_tls_container_ref: str = ""
    insert_headers: Mapping[str, str] = field(factory=dict)
    allowed_cidrs: tuple[str, ...] = ()
    admin_state_up: bool = True
    tags: Tags = ()

    def findings(self) -> Iterator[Finding]:
        if self.protocol == "TERMINATED_HTTPS" and not self.default_tls_container_ref:
            fix = "add defaultTlsContainerRef"
            yield self.refusal("protocol", "TERMINATED_HTTPS needs a certificate", fix)


class Persistence(Block):
    type: Literal["SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"]
    cookie_name: str = ""

    def findings(self) -> Iterator[Finding]:
        if self.cookie_name and self.type != "APP_COOKIE":
            yield self.refusal("cookie_name", "only APP_COOKIE takes a cookieName", "remove it")
        if self.type == "APP_COOKIE" and not self.cookie_name:
            yield self.warning("type", "APP_COOKIE needs the cookie's name", "add cookieName")


class LoadBalancerPool(Spec):
    TYPE = "lb_pool_v2"
    OUTPUTS = "pool_id=id name protocol lb_method"

    listener_id: ListenerId
    protocol: Literal["HTTP", "HTTPS", "TCP", "UDP", "PROXY"]
    lb_method: Literal["ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"]
    persistence: Persistence | None = None
    description: str = ""
    admin_state_up: bool = True
    tags: Tags = ()


class LoadBalancerMember(Spec):
    TYPE = "lb_member_v2"
    OUTPUTS = "member_id=id name address protocol_port weight"
    RENAMED: ClassVar = {"description": None}

    pool_id: PoolId
    address: Text
    protocol_port: Port
    subnet_id: SubnetId | None = None
    weight: Annotated[int, between(0, 256)] | None = None
    admin_state_up: bool = True
    tags: Tags = ()
    description: str = ""
    """Not in upstream's schema, but in one of its samples."""

    def findings(self) -> Iterator[Finding]:
        if self.description:
            summary = "this is left out, as Octavia's members have no description"
            yield self.warning("description", summary, "remove it", rule="ignored-field")


class LoadBalancerMonitor(Spec):
    TYPE = "lb_monitor_v2"
    OUTPUTS = "monitor_id=id name type pool_id"

    pool_id: PoolId
    type: Literal["HTTP", "HTTPS", "PING", "TCP", "TLS-HELLO", "UDP-CONNECT"]
    delay: Positive
    timeout: Positive
    max_retries: Retries
    max_retries_down: Retries | None = None
    url_path: str = ""
    http_method: HttpMethod = ""
    expected_codes: str = ""
    admin_state_up: bool = True

    def findings(self) -> Iterator[Finding]:
        for name in ("url_path", "http_method", "expected_codes"):
            if getattr(self, name) and self.type not in ("HTTP", "HTTPS"):
                summary = f"only HTTP and HTTPS monitors take this, and the type is {self.type}"
                yield self.refusal(name, summary, "remove it, or change the type")
