"""The records that only `import` reads. A field's default is what the cloud gives if nobody sets it."""

from collections.abc import Mapping

from attrs import field, frozen

from hostspread.cloud.nova import parse_server
from hostspread.cloud.records import Record, converter, sent_as
from hostspread.model.intent import STACK, Intent
from hostspread.model.live_server import LiveServer
from hostspread.model.security_rule import Rule

converter.register_structure_hook(LiveServer, lambda sent, _: parse_server(sent).live)


@frozen(kw_only=True)
class ServerAddress:
    mac_address: str = sent_as("OS-EXT-IPS-MAC:mac_addr", default="")


@frozen(kw_only=True)
class ServerRecord(Record):
    live: LiveServer = sent_as()
    flavor_id: str = sent_as("flavor", "id")
    image_id: str = sent_as("image", "id", default="")
    user_id: str
    key_name: str | None = None
    config_drive: bool = False
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(factory=dict)
    addresses: Mapping[str, tuple[ServerAddress, ...]]
    """By the name of their network."""

    @property
    def stack(self) -> str | None:
        return self.metadata.get(STACK)

    @property
    def intent(self) -> Intent | None:
        return Intent.from_metadata(self.metadata)

    @property
    def pool(self) -> tuple[str, str] | None:
        """The stack and the pool that its metadata names."""
        return (self.intent.stack, self.intent.pool) if self.intent else None


@frozen(kw_only=True)
class KeyPair(Record):
    id: str = sent_as("keypair", "name")
    name: str = sent_as("keypair", "name")
    public_key: str = sent_as("keypair", "public_key")


@frozen(kw_only=True)
class Image(Record):
    status: str


@frozen(kw_only=True)
class AllocationPool:
    start: str
    end: str


@frozen(kw_only=True)
class Subnet(Record):
    network_id: str
    cidr: str
    gateway_ip: str | None = None
    allocation_pools: tuple[AllocationPool, ...] = ()
    dns_nameservers: tuple[str, ...] = ()
    ipv6_address_mode: str | None = None
    ipv6_ra_mode: str | None = None
    enable_dhcp: bool = True
    service_types: tuple[str, ...] = ()
    dns_publish_fixed_ip: bool = False
    subnetpool_id: str = ""
    segment_id: str = ""
    has_routes: bool = sent_as("host_routes", default=False)


@frozen(kw_only=True)
class Router(Record):
    external_network_id: str | None = sent_as("external_gateway_info", "network_id", default=None)
    admin_state_up: bool = True
    has_routes: bool = sent_as("routes", default=False)


@frozen(kw_only=True)
class FloatingIp(Record):
    name: str = sent_as("floating_ip_address")
    floating_network_id: str
    port_id: str = ""


@frozen(kw_only=True)
class RuleRecord(Record):
    rule: Rule = sent_as()
    remote_address_group_id: str = ""


@frozen(kw_only=True)
class SecurityGroup(Record):
    rules: tuple[RuleRecord, ...] = sent_as("security_group_rules")
    stateful: bool = True


@frozen(kw_only=True)
class Balancer(Record):
    provisioning_status: str
    provider: str
    vip_port_id: str = ""
    vip_subnet_id: str = ""
    listeners: tuple[Record, ...] = ()
    admin_state_up: bool = True
    availability_zone: str = ""
    tags: tuple[str, ...] = ()


@frozen(kw_only=True)
class Listener(Record):
    protocol: str
    port: int = sent_as("protocol_port")
    default_pool_id: str = ""
    allowed_cidrs: tuple[str, ...] = ()
    default_tls_container_ref: str | None = None
    sni_container_refs: tuple[str, ...] = ()
    timeout_client_data: int = 0
    timeout_member_data: int = 0
    timeout_member_connect: int = 0
    l7policies: tuple[Record, ...] = ()


@frozen(kw_only=True)
class BalancerPool(Record):
    protocol: str
    lb_algorithm: str
    listeners: tuple[Record, ...] = ()
    healthmonitor_id: str = ""
    persistence: str | None = sent_as("session_persistence", "type", default=None)
    cookie_name: str | None = sent_as("session_persistence", "cookie_name", default=None)


@frozen(kw_only=True)
class BalancerMember(Record):
    address: str
    port: int = sent_as("protocol_port")
    monitor_port: int | None = None
    subnet_id: str | None = None
    admin_state_up: bool = True


@frozen(kw_only=True)
class Monitor(Record):
    type: str
    url_path: str | None = None


@frozen(kw_only=True)
class L7Policy(Record):
    redirect_prefix: str = ""


@frozen(kw_only=True)
class L7Rule(Record):
    type: str
    compare_type: str
    value: str
    invert: bool = False


@frozen(kw_only=True)
class RecordSet(Record):
    type: str
    zone_name: str


@frozen(kw_only=True)
class HeatStack(Record):
    name: str = sent_as("stack_name")
