"""What constructs give for use elsewhere."""

import pytest
from cdktf import TerraformOutput

from hostspread import (
    Flavor,
    HostAggregate,
    Instance,
    KeyPair,
    LoadBalancer,
    Network,
    Port,
    Router,
    SecurityGroup,
    ServerGroup,
    ServerPool,
    Subnet,
    Volume,
)
from tests.compute.samples import PUBLIC_KEY, basics
from tests.support.bindings import attribute, on_cdktn
from tests.support.stacks import synthesize


@pytest.mark.slow
def test_each_id_is_that_of_the_resource_beneath(tmp_path):
    def build(stack):
        network = Network(stack, "other")
        constructs = {
            "networking_network_v2.other": network,
            "networking_subnet_v2.inner": Subnet(stack, "inner", network=network, cidr="10.1.0.0/24"),
            "networking_router_v2.edge": Router(stack, "edge"),
            "networking_secgroup_v2.shared": SecurityGroup(stack, "shared"),
            "compute_servergroup_v2.apart": ServerGroup(stack, "apart", policy="anti-affinity"),
            "compute_instance_v2.one": Instance(stack, "one", **basics(stack)),
            "compute_aggregate_v2.fast": HostAggregate(stack, "fast", hosts=["h1"]),
            "compute_flavor_v2.big": Flavor(stack, "big", vcpus=8, ram_mib=1024, disk_gb=10),
        }
        key = KeyPair(stack, "key", public_key=PUBLIC_KEY)
        assert on_cdktn() or key.resource.name_input == "test-key"
        ids = {
            f"openstack_{address}": [one.id, attribute(one.resource, "id")]
            for address, one in constructs.items()
        }
        TerraformOutput(stack, "ids", value=ids)

    made, outputs = synthesize(tmp_path, build).terraform().mock_apply()
    assert len(outputs["ids"]) == 8
    assert outputs["ids"] == {address: [made[address]["id"]] * 2 for address in outputs["ids"]}


def test_ports_volumes_and_balancers_are_those_that_the_cloud_shows(project, tmp_path):
    def build(stack):
        common, apart = basics(stack), ServerGroup(stack, "apart", policy="anti-affinity")
        storage = Subnet(stack, "storage", network=Network(stack, "san"), cidr="10.9.0.0/24")
        one = Instance(
            stack,
            "one",
            server_group=apart,
            extra_ports={"san": Port(subnet=storage, address="10.9.0.7")},
            data_volumes={"data": Volume(size_gb=1), "logs": Volume(size_gb=2)},
            **common,
        )
        front = LoadBalancer(stack, "front", pool=ServerPool(stack, "web", count=1, **common), port=80)
        values = {
            "port": [one.port_id, one.address],
            "extra": one.extra_addresses,
            "volumes": one.volume_ids,
            "balancer": [front.id, attribute(front.resource, "id"), front.address],
            "group": apart.name,
        }
        TerraformOutput(stack, "all", value=values)

    terraform = project.terraform(synthesize(tmp_path, build).folder)
    terraform.apply()
    given, cloud = terraform.outputs()["all"], project.cloud
    port_id, address = given["port"]
    assert [one["ip_address"] for one in cloud.network.get_port(port_id).fixed_ips] == [address]
    assert (given["extra"], given["group"]) == ({"san": "10.9.0.7"}, "test-apart")
    sizes = {name: cloud.block_storage.get_volume(id).size for name, id in given["volumes"].items()}
    assert sizes == {"data": 1, "logs": 2}
    [balancer] = cloud.load_balancer.load_balancers()
    assert given["balancer"] == [balancer.id, balancer.id, balancer.vip_address]
