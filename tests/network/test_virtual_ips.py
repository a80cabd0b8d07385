"""The rules that real packets showed to be needed. `tests/guests` sends those packets."""

import pytest

from hostspread import Instance, Network, OpenStackStack, SecurityGroup, Subnet, VirtualIP, tcp
from tests.compute.samples import basics
from tests.compute.scene import Scene
from tests.support.stacks import synthesize_app


def to_clients_peers(scene):
    return {rule[1:] for rule in scene.rules("egress") if rule[0] == "client" and rule[2] != 80}


@pytest.mark.parametrize("order", ["own group", "rule first", "pool first"])
def test_a_restricted_client_may_reach_the_virtual_ip(order):
    scene = Scene()
    vip = VirtualIP(scene.stack, "vip", subnet=scene.common["subnet"], address="10.0.0.9", vrrp=False)
    client, shared = scene.server("client", restrict_egress=True), SecurityGroup(scene.stack, "shared")
    if order == "rule first":
        shared.allow_from(client, tcp(5432))
    pool = scene.pool(virtual_ips=[vip], security_groups=[shared])
    client.allow_to(pool if order == "own group" else shared, tcp(5432))
    client.allow_to(pool, tcp(22), ip_version=6)
    assert to_clients_peers(scene) == {("tcp", 5432, "10.0.0.9/32")}


def test_a_rule_that_the_program_has_for_the_virtual_ip_is_not_repeated():
    scene = Scene()
    vip = VirtualIP(scene.stack, "vip", subnet=scene.common["subnet"])
    client = scene.server("client", restrict_egress=True)
    scene.pool(virtual_ips=[vip]).allow_from(client, tcp(5432))
    before = scene.resources("networking_secgroup_rule_v2")
    client.allow_to(f"{vip.address}/32", tcp(5432))
    assert scene.resources("networking_secgroup_rule_v2") == before
    assert len(to_clients_peers(scene)) == 1


@pytest.mark.parametrize(("cidr", "allowed"), [("10.1.0.0/24", False), ("fd00::/64", True), (None, True)])
def test_vrrp_may_come_from_link_local_addresses_unless_the_subnet_is_ipv4(cidr, allowed):
    scene = Scene()
    subnet = Subnet(scene.stack, "s", network=Network(scene.stack, "n"), cidr=cidr) if cidr else "existing"
    scene.pool(subnet=subnet, virtual_ips=[VirtualIP(scene.stack, "vip", subnet=subnet)])
    assert (("db", "vrrp", None, "fe80::/10") in scene.rules()) == allowed


def test_the_rule_for_a_virtual_ip_of_a_later_stack_makes_no_cycle(tmp_path):
    def build(app):
        base, data = OpenStackStack(app, "base"), OpenStackStack(app, "data")
        common = basics(base)
        client = Instance(base, "client", **common, restrict_egress=True)
        vip = VirtualIP(data, "vip", subnet=common["subnet"])
        Instance(data, "db", **common, virtual_ips=[vip]).allow_from(client, tcp(5432))

    stacks = synthesize_app(tmp_path, build)
    assert "terraform_remote_state" not in stacks["base"].json.get("data", {})
    rules = stacks["data"].resources("openstack_networking_secgroup_rule_v2").values()
    assert [
        rule["port_range_min"] for rule in rules if "port_v2.vip" in rule.get("remote_ip_prefix", "")
    ] == [5432]
