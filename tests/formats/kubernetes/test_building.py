import pytest

import hostspread
from tests.formats.kubernetes.writing import FLAGS, PARAMETERS, SAMPLE
from tests.support.stacks import synthesize
from tests.support.terraform import planned

SERVER = "openstack_compute_instance_v2"


def test_the_sample_deploys_lands_by_its_rules_and_plans_empty(project, run_synth):
    network = project.cloud.network.create_network(name="private")
    project.cloud.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
    terraform = project.terraform(run_synth(SAMPLE, *FLAGS, "-pstorageClass.fast=standard").stack.folder)
    terraform.apply()
    terraform.assert_plans_empty()

    servers = project.servers()
    assert {name: (server.status, server.availability_zone) for name, server in servers.items()} == {
        "ledger-1": ("ACTIVE", "az2"),
        "ledger-2": ("ACTIVE", "az1"),
        "ledger-3": ("ACTIVE", "az2"),
        "cart-0": ("ACTIVE", "az3"),
        "cart-1": ("ACTIVE", "az3"),
    }
    assert len({servers[f"ledger-{number}"].host_id for number in (1, 2, 3)}) == 3
    assert servers["cart-0"].host_id == servers["cart-1"].host_id
    assert servers["ledger-1"].metadata["hostspread:min_up"] == "2"
    volumes = project.cloud.block_storage.volumes()
    assert {one.name: (one.size, one.availability_zone, one.volume_type, one.status) for one in volumes} == {
        f"data-{name}": (2, server.availability_zone, "standard", "in-use")
        for name, server in servers.items()
        if name.startswith("ledger")
    }
    assert terraform.outputs()["addresses"].keys() == servers.keys()


@pytest.mark.slow
def test_the_construct_joins_a_larger_stack_and_orders_each_groups_members(tmp_path):
    def build(stack):
        subnet = hostspread.Subnet(stack, "sub", network=hostspread.Network(stack, "net"), cidr="10.0.0.0/24")
        shared = hostspread.SecurityGroup(stack, "shared")
        parameters = PARAMETERS | {"network": subnet, "securityGroups": [shared], "cart.rootDiskSize": 30}
        shop = hostspread.KubernetesWorkloads(stack, "shop", SAMPLE, parameters=parameters)
        shop.pools["ledger"].allow_from(shop.pools["cart"], hostspread.tcp(5432))
        assert "storage class 'fast' is lost" in "".join(map(str, shop.findings))

    stack = synthesize(tmp_path, build)
    servers = stack.resources(SERVER)
    assert f"{SERVER}.shop_ledger-1" in servers["shop_ledger-3"]["depends_on"]
    assert f"{SERVER}.shop_cart-0" in servers["shop_cart-1"]["depends_on"]
    plan = stack.terraform().mock_plan()
    sizes = {one["name"]: one["size"] for one in planned(plan, "openstack_blockstorage_volume_v3").values()}
    assert sizes == {"cart-0-root": 30, "cart-1-root": 30} | {f"data-ledger-{n}": 2 for n in (1, 2, 3)}
    assert "shop_ledger-tcp-5432-from-shop_cart-ipv4" in stack.resources(
        "openstack_networking_secgroup_rule_v2"
    )
