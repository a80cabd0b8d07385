"""Resources that the provider or an API refuses. Each case is added to `BASE`, which is valid by itself."""

import json

from tests.support.checking import server

TYPES = {
    "server": "compute_instance_v2",
    "key": "compute_keypair_v2",
    "volume": "blockstorage_volume_v3",
    "attach": "compute_volume_attach_v2",
    "network": "networking_network_v2",
    "subnet": "networking_subnet_v2",
    "port": "networking_port_v2",
    "floating": "networking_floatingip_v2",
    "firewall": "networking_secgroup_v2",
    "rule": "networking_secgroup_rule_v2",
    "balancer": "lb_loadbalancer_v2",
    "listener": "lb_listener_v2",
    "pool": "lb_pool_v2",
    "monitor": "lb_monitor_v2",
}


def id_of(kind, name="base"):
    return f"${{openstack_{TYPES[kind]}.{name}.id}}"


def guest(**arguments):
    return server(flavor_name="m1.small", name="guest", **arguments)


def subnet(cidr, **arguments):
    return {"network_id": id_of("network"), "cidr": cidr, **arguments}


def port(address=None, on="base", **arguments):
    fixed = {"subnet_id": id_of("subnet", on), "ip_address": address}
    return {"network_id": id_of("network"), "fixed_ip": [fixed], **arguments}


def rule(first=22, last=22, **arguments):
    ports = {"protocol": "tcp", "port_range_min": first, "port_range_max": last}
    return {
        "security_group_id": id_of("firewall"),
        "direction": "ingress",
        "ethertype": "IPv4",
        **ports,
        **arguments,
    }


def listener(protocol, **arguments):
    return {"loadbalancer_id": id_of("balancer", "x"), "protocol": protocol, "protocol_port": 80, **arguments}


def pool(protocol, **arguments):
    return {
        "listener_id": id_of("listener", "x"),
        "protocol": protocol,
        "lb_method": "ROUND_ROBIN",
        **arguments,
    }


BASE = {
    "network.base": {"name": "base"},
    "subnet.base": subnet("10.0.0.0/24"),
    "firewall.base": {"name": "base"},
}
BALANCER = {"balancer.x": {"vip_subnet_id": id_of("subnet")}}
TIMES = {"pool_id": id_of("pool", "x"), "delay": 5, "timeout": 3, "max_retries": 2}
ATTACHED = {"instance_id": id_of("server", "x"), "volume_id": id_of("volume", "x")}

# By words of the finding.
CASES = {
    "cut short": {"key.x": {"name": "ops", "public_key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAA"}},
    "user_data has": {"server.x": guest(user_data="#" * 60_000)},
    "metadata key": {"server.x": guest(metadata={"a/b": "c"})},
    "refuses the tag": {"server.x": guest(tags=["a,b"])},
    "`network` with `network_mode`": {"server.x": guest(network=[{"name": "base"}])},
    "`size` cannot be 0": {"volume.x": {"size": 0}},
    "is multiattach": {
        "server.x": guest(),
        "volume.x": {"size": 1, "volume_type": "multiattach"},
        "attach.x": ATTACHED,
    },
    "overlaps that of": {"subnet.x": subnet("10.0.0.128/25")},
    'write "10.1.0.0/24"': {"subnet.x": subnet("10.1.0.5/24")},
    "not an IPv4 range": {"subnet.x": subnet("fd00::/64")},
    "cannot serve DHCP": {"subnet.x": subnet("10.1.0.0/31")},
    "the gateway, 10.1.0.1": {
        "subnet.x": subnet("10.1.0.0/24", allocation_pool=[{"start": "10.1.0.1", "end": "10.1.0.9"}])
    },
    "room for 1": {"subnet.x": subnet("10.1.0.0/30"), "port.x": port(on="x", count=3)},
    "not a host address": {"port.x": port("10.9.0.5")},
    "the same address": {"port.x": port("10.0.0.5", count=2)},
    "no port security": {"port.x": port(port_security_enabled=False, security_group_ids=[id_of("firewall")])},
    "no route to an external": {
        "port.x": port(),
        "floating.x": {"pool": "public", "port_id": id_of("port", "x")},
    },
    "has this rule already": {"rule.x": rule(), "rule.y": rule(protocol="6", remote_ip_prefix="0.0.0.0/0")},
    "not a range of ports": {"rule.x": rule(443, 80)},
    "no protocol that has ports": {"rule.x": rule(protocol="vrrp")},
    "this egress rule already": {"rule.x": rule(None, None, protocol=None, direction="egress")},
    "not an IPv4 range.": {"rule.x": rule(remote_ip_prefix="fd00::/8")},
    "needs a certificate": BALANCER | {"listener.x": listener("TERMINATED_HTTPS")},
    "the same port": BALANCER
    | {
        "listener.x": listener("HTTP"),
        # The provider takes Octavia's refusal for a busy balancer, and would try again for ten minutes.
        "listener.y": listener("TCP")
        | {"depends_on": ["openstack_lb_listener_v2.x"], "timeouts": {"create": "30s"}},
    },
    "cannot have a UDP pool": BALANCER | {"listener.x": listener("HTTP"), "pool.x": pool("UDP")},
    "takes no `url_path`": BALANCER
    | {
        "listener.x": listener("TCP"),
        "pool.x": pool("TCP"),
        "monitor.x": TIMES | {"type": "TCP", "url_path": "/"},
    },
    "ovn provider refuses": {
        "balancer.x": BALANCER["balancer.x"] | {"loadbalancer_provider": "ovn"},
        "listener.x": listener("HTTP"),
    },
}
# For each case, words of the provider's or the API's own refusal.
LAB_SAYS = {
    "cut short": "Keypair data is invalid",
    "user_data has": "Invalid input for field/attribute user_data",
    "metadata key": "'a/b' does not match any of the regexes",
    "refuses the tag": "'a,b' does not match",
    "`network` with `network_mode`": '"network_mode": conflicts with network',
    "`size` cannot be 0": "either malformed or otherwise incorrect",  # Cinder gives no reason
    "is multiattach": "Multiattach volumes are only supported starting with",
    "overlaps that of": "overlaps with another subnet",
    'write "10.1.0.0/24"': "doesn't match subnet address 10.1.0.0/24",
    "not an IPv4 range": "does not match the ip_version '4'",
    "cannot serve DHCP": "prefix length that is incompatible with DHCP",
    "the gateway, 10.1.0.1": "GatewayConflictWithAllocationPools",
    "room for 1": "No more IP addresses available",
    "not a host address": "InvalidIpForSubnet",
    "the same address": "IpAddressAlreadyAllocated",
    "no port security": "PortSecurityAndIPRequiredForSecurityGroups",
    "no route to an external": "ExternalGatewayForFloatingIPNotFound",
    "has this rule already": "SecurityGroupRuleExists",
    "not a range of ports": "SecurityGroupInvalidPortRange",
    "no protocol that has ports": "SecurityGroupInvalidProtocolForPort",
    "this egress rule already": "SecurityGroupRuleExists",
    "not an IPv4 range.": "Conflicting value ethertype IPv4 for CIDR",
    "needs a certificate": "certificate container reference must be provided",
    "the same port": "already using protocol HTTP and protocol_port 80",
    "cannot have a UDP pool": "pool protocol 'UDP' is invalid while the listener protocol is 'HTTP'",
    "takes no `url_path`": "url_path is not a valid option for health monitors of type TCP",
    "ovn provider refuses": "OVN provider does not support HTTP protocol",
}


def write(folder, resources):
    blocks = {}
    for address, body in (BASE | resources).items():
        kind, name = address.split(".")
        blocks.setdefault(f"openstack_{TYPES[kind]}", {})[name] = body
    provider = {"openstack": {"source": "terraform-provider-openstack/openstack"}}
    (folder / "main.tf.json").write_text(
        json.dumps({"terraform": {"required_providers": provider}, "resource": blocks})
    )
    return folder
