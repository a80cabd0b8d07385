"""Each layout on a real OpenStack."""

import pytest

import hostspread as hs
from tests.support.stacks import synthesize
from tests.support.terraform import actions

PODS = "10.111.0.0/16"
SMALL = {"flavor": "m1.small", "image": "linux"}


def existing_network(project, name, cidr, *, routed=False):
    network = project.cloud.network.create_network(name=name)
    subnet = project.cloud.network.create_subnet(name=name, network_id=network.id, cidr=cidr, ip_version=4)
    if routed:
        gateway = {"network_id": project.cloud.network.find_network("public").id}
        router = project.cloud.network.create_router(name=name, external_gateway_info=gateway)
        project.cloud.network.add_interface_to_router(router, subnet=subnet.id)


def interfaces(project, server):
    """For each network of a server: its port's address pairs, and whether it has a floating IP."""
    network = project.cloud.network
    floating = {ip.port_id for ip in network.ips()}
    return {
        network.get_network(port.network_id).name: (
            [pair["ip_address"] for pair in port.allowed_address_pairs],
            port.id in floating,
        )
        for port in network.ports(device_id=server.id)
    }


def standard(project):
    layout = hs.KubernetesCluster.Standard(external_network="public", cidr="10.0.0.0/24", pod_cidr=PODS)
    return layout, {}, {"kube": ([PODS], True)}, {"kube": ([PODS], False)}


def standard_with_no_router(project):
    existing_network(project, "provider", "10.8.0.0/24")
    layout = hs.KubernetesCluster.StandardWithNoRouter(
        external_network="provider", cidr="10.0.0.0/24", pod_cidr=PODS
    )
    both = {"provider": ([], False), "kube": ([PODS], False)}
    return layout, {}, both, both


def simple(project):
    existing_network(project, "provider", "10.8.0.0/24")
    only = {"provider": ([], False)}
    return hs.KubernetesCluster.Simple(external_network="provider"), {}, only, only


def simple_with_internal_network(project):
    existing_network(project, "inside", "10.8.0.0/24", routed=True)
    existing_network(project, "office", "10.9.0.0/24")
    layout = hs.KubernetesCluster.SimpleWithInternalNetwork(
        subnet="inside", external_network="public", pod_cidr=PODS
    )
    worker = {"network": "inside", "additional_networks": ["office"]}
    return layout, worker, {"inside": ([PODS], True)}, {"inside": ([PODS], False), "office": ([], False)}


OTHER_LAYOUTS = standard_with_no_router, simple, simple_with_internal_network


@pytest.mark.parametrize(
    "case", [standard, *(pytest.param(each, marks=pytest.mark.long) for each in OTHER_LAYOUTS)]
)
def test_a_layout_deploys_plans_empty_grows_and_is_destroyed(case, project, tmp_path):
    layout, worker, master_interfaces, worker_interfaces = case(project)
    before = project.leftovers()

    def cluster(masters, workers):
        def build(stack):
            apart = hs.ServerGroup(stack, "apart", policy="anti-affinity")
            hs.KubernetesCluster(
                stack,
                "kube",
                name="kube",
                layout=layout,
                masters=hs.NodeGroup(count=masters, server_group=apart, **SMALL),
                node_groups={"worker": hs.NodeGroup(count=workers, **SMALL, **worker)},
                zones=["az1", "az2", "az3"],
                ssh_from=["198.51.100.0/24"],
            )

        return project.terraform(synthesize(tmp_path, build).folder)

    terraform = cluster(masters=1, workers=1)
    terraform.apply()
    terraform.assert_plans_empty()
    servers = project.servers()
    assert {name: server.status for name, server in servers.items()} == {
        "kube-master-0": "ACTIVE",
        "kube-worker-0": "ACTIVE",
    }
    assert len(servers["kube-master-0"].attached_volumes) == 1
    assert interfaces(project, servers["kube-master-0"]) == master_interfaces
    assert interfaces(project, servers["kube-worker-0"]) == worker_interfaces

    growth = actions(cluster(masters=3, workers=2).plan())
    assert {tuple(steps) for steps in growth.values()} == {("create",)}
    assert sum("compute_instance" in address for address in growth) == 3

    cluster(masters=1, workers=1).destroy()
    assert sorted(project.leftovers()) == sorted(before)
