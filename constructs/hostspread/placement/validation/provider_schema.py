"""The provider's own checks of a resource's arguments, which `terraform validate` also makes."""

from collections.abc import Iterator, Mapping

from attrs import field, frozen

from hostspread.findings import Finding
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import (
    Rules,
    between,
    broken_rules,
    in_blocks,
    is_given,
    one_of,
)
from hostspread.placement.validation.faults import fault
from hostspread.terraform import resource_types as types
from hostspread.terraform.resource import Resource


@frozen
class Schema:
    required: str = ""
    """Names with spaces between them. `a|b` stands for either."""
    exclusive: tuple[str, ...] = ()
    """Of the names in each, only one may be set."""
    needs: Mapping[str, str] = field(factory=dict)
    """An argument, and the one that it cannot be set without."""
    rules: Rules = field(factory=dict)

    def faults(self, resource: Resource) -> Iterator[Finding]:
        values = resource.after

        def lacks(names: str) -> bool:
            return all(name not in values or values.get(name) is None for name in names.split("|"))

        for names in filter(lacks, self.required.split()):
            yield fault(resource, f"the provider requires `{names.replace('|', '` or `')}`", "set it", names)
        for names in self.exclusive:
            written = [name for name in names.split() if name in values]
            if len(written) > 1 and len(both := [name for name in written if is_given(values, name)]) > 1:
                summary = f"the provider refuses `{both[0]}` with `{both[1]}`"
                yield fault(resource, summary, "remove one", both[0])
        for key, name in self.needs.items():
            if key in values and (is_given(values, key) or values.get(key) is False) and lacks(name):
                summary = f"the provider refuses `{key}` without `{name}`"
                yield fault(resource, summary, f"set `{name}` too", key)
        for key, refusal in broken_rules(values, self.rules):
            yield fault(resource, *refusal, key)


_IPV6_MODE = one_of("slaac", "dhcpv6-stateful", "dhcpv6-stateless")
_VNIC_TYPES = "direct direct-physical macvtap normal baremetal virtio-forwarder remote-managed"
_GATEWAY_OPTIONS = "external_qos_policy_id", "enable_snat", "external_fixed_ip", "external_subnet_ids"

SCHEMA = {
    types.SERVER: Schema(
        "name",
        (
            "availability_zone availability_zone_hints",
            "network network_mode",
            "hypervisor_hostname personality",
        ),
        rules={
            "network_mode": one_of("auto", "none", any_case=True),
            "power_state": one_of("active", "shutoff", "shelved_offloaded", "paused", any_case=True),
        },
    ),
    types.GROUP: Schema("name", rules={"rules": in_blocks(max_server_per_host=between(1))}),
    types.KEY_PAIR: Schema("name"),
    types.FLAVOR: Schema("name ram vcpus disk"),
    types.VOLUME_ATTACHMENT: Schema("instance_id volume_id"),
    types.PORT_ATTACHMENT: Schema(
        "instance_id port_id|network_id", ("port_id network_id", "port_id fixed_ip")
    ),
    types.VOLUME: Schema(
        "size",
        ("snapshot_id source_vol_id image_id backup_id",),
        rules={"volume_retype_policy": one_of("never", "on-demand", any_case=True)},
    ),
    types.SUBNET: Schema(
        "network_id cidr|subnetpool_id",
        ("cidr prefix_length", "gateway_ip no_gateway"),
        {"prefix_length": "subnetpool_id"},
        {"ip_version": one_of("4", "6"), "ipv6_address_mode": _IPV6_MODE, "ipv6_ra_mode": _IPV6_MODE},
    ),
    types.PORT: Schema(
        "network_id",
        ("fixed_ip no_fixed_ip",),
        rules={"binding": in_blocks(vnic_type=one_of(*_VNIC_TYPES.split(), any_case=True))},
    ),
    types.ROUTER: Schema(
        exclusive=("external_fixed_ip external_subnet_ids",),
        needs=dict.fromkeys(_GATEWAY_OPTIONS, "external_network_id|external_gateway"),
    ),
    types.ROUTER_INTERFACE: Schema("router_id subnet_id|port_id", ("subnet_id port_id",)),
    types.FLOATING_IP: Schema(exclusive=("subnet_id subnet_ids",)),
    types.FLOATING_IP_ASSOCIATION: Schema("floating_ip port_id"),
    types.SECURITY_RULE: Schema(
        "direction ethertype security_group_id",
        ("remote_group_id remote_ip_prefix remote_address_group_id",),
        {"port_range_min": "port_range_max", "port_range_max": "port_range_min"},
    ),
    types.BALANCER: Schema("vip_subnet_id|vip_network_id|vip_port_id"),
    types.LISTENER: Schema(
        "protocol protocol_port loadbalancer_id",
        needs={"hsts_include_subdomains": "hsts_max_age", "hsts_preload": "hsts_max_age"},
        rules={
            "protocol": one_of("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROMETHEUS"),
            "client_authentication": one_of("NONE", "OPTIONAL", "MANDATORY"),
        },
    ),
    types.BALANCER_POOL: Schema(
        "protocol lb_method loadbalancer_id|listener_id",
        ("loadbalancer_id listener_id",),
        rules={
            "protocol": one_of("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "PROXY", "PROXYV2"),
            "lb_method": one_of("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"),
            "persistence": in_blocks(type=one_of("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE")),
        },
    ),
    types.BALANCER_MEMBER: Schema("address protocol_port pool_id"),
    types.BALANCER_MEMBERS: Schema("pool_id"),
    types.MONITOR: Schema(
        "pool_id type delay timeout max_retries",
        rules={
            "type": one_of("HTTP", "HTTPS", "PING", "SCTP", "TCP", "TLS-HELLO", "UDP-CONNECT"),
            "max_retries": between(1, 10),
            "max_retries_down": between(1, 10),
            "http_method": one_of(
                "CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "TRACE"
            ),
            "http_version": one_of("1", "1.0", "1.1"),
        },
    ),
}


def faults(apply: Apply) -> Iterator[Finding]:
    for kind, schema in SCHEMA.items():
        for resource in apply.pending(kind):
            if not resource.raw:  # a plan has passed these checks, and also shows what the cloud filled in
                yield from schema.faults(resource)
