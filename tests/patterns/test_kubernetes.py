import json

import pytest
from cdktf import TerraformVariable

import hostspread as hs
from stacks.catalogue import add_stacks
from tests.support.stacks import synthesize, synthesize_app
from tests.support.terraform import planned

Cluster = hs.KubernetesCluster
SERVER, PORT = "openstack_compute_instance_v2", "openstack_networking_port_v2"
SIMPLE = Cluster.Simple(external_network="provider")


def nodes(count=1, **arguments):
    return hs.NodeGroup(count=count, flavor="m1.small", image="linux", **arguments)


def cluster(stack, **arguments):
    return Cluster(stack, "kube", **{"layout": SIMPLE, "masters": nodes()} | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layout": "Standard"}, "holds no settings"),
        (
            {"layout": Cluster.Standard(external_network=None, cidr="")},
            "missing its external_network and cidr",
        ),
        ({"layout": Cluster.SimpleWithInternalNetwork(subnet=None)}, "missing its subnet"),
        ({"layout": Cluster.SimpleWithInternalNetwork(subnet="a", pod_cidr="pods")}, "pod_cidr 'pods'"),
        ({"masters": nodes(0)}, "the masters' count is 0"),
        ({"node_groups": {"master": nodes()}}, "as the masters are"),
        ({"node_groups": {"a": nodes(network="lan", unsecured_networks=["lam"])}}, "did you mean 'lan'"),
        ({"zones": ["az1"], "etcd_volume": hs.Volume(size_gb=1, type={"az2": "ssd"})}, "in zone az1"),
        ({"secured": False, "ssh_from": ["192.0.2.0/24"]}, "would do nothing"),
        ({"ssh_from": "192.0.2.0/24"}, "not a list"),
    ],
)
def test_a_bad_argument_is_refused_at_the_call(tmp_path, arguments, message):
    with pytest.raises(hs.InputError, match=message):
        synthesize(tmp_path, lambda stack: cluster(stack, **arguments))


def test_five_masters_over_two_zones_draw_the_quorum_warning(tmp_path):
    synthesize(tmp_path, lambda stack: cluster(stack, masters=nodes(5), zones=["az1", "az2"]))
    assert "have a quorum of 3, and losing az1 leaves 2" in (tmp_path / "cdktf.out/manifest.json").read_text()


def test_a_bastion_takes_the_floating_ip_and_only_ssh_is_let_in(tmp_path):
    bastion = Cluster.Bastion(flavor="m1.tiny")
    layout = Cluster.Standard(external_network="public", cidr="10.0.0.0/24", bastion=bastion)
    stack = synthesize(
        tmp_path, lambda stack: cluster(stack, layout=layout, zones=["b", "a"], ssh_from=["192.0.2.0/24"])
    )
    door = stack.resources(SERVER)["kube_bastion"]
    assert (door["name"], door["image_name"], door["availability_zone"]) == (
        "test-kube-bastion",
        "linux",
        "a",
    )
    assert list(stack.resources("openstack_networking_floatingip_v2")) == ["kube_bastion"]
    rules = stack.resources("openstack_networking_secgroup_rule_v2")
    assert {name for name in rules if "-from-" in name and "ipv6" not in name} == {
        "kube_bastion-tcp-22-from-192_0_2_0_24",
        "kube_security-tcp-22-from-192_0_2_0_24",
        "kube_security-tcp-22-from-kube_bastion-ipv4",
        "kube_security-all-from-kube_security-ipv4",
    }


def test_tokens_stay_out_of_addresses(tmp_path):
    def build(stack):
        outside, lan = (TerraformVariable(stack, name, type="string").string_value for name in ("out", "lan"))
        layout = Cluster.Standard(external_network=outside, cidr="10.0.0.0/24")
        cluster(stack, layout=layout, node_groups={"net": nodes(additional_networks=[lan])})

    stack = synthesize(tmp_path, build)
    assert set(stack.resources(PORT)) == {"kube_master", "kube_nodes_net", "kube_nodes_net-port1"}
    assert list(stack.resources("openstack_networking_floatingip_v2")) == ["kube_master"]


def bundled(tmp_path, **settings):
    own = {"image": "linux", "flavor": "m1.small", "masters": 1} | settings
    (tmp_path / "cdktf.json").write_text(json.dumps({"context": {"stacks": {"kubernetes": own}}}))
    return synthesize_app(tmp_path, lambda app: add_stacks(app, tmp_path / "cdktf.json"))["kubernetes"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "made"),
    [
        ({"external_network": "public", "bastion": False}, (1, 1, 1, 1)),
        ({"layout": "StandardWithNoRouter", "network": "provider"}, (1, 0, 2, 0)),
        ({"network": "provider", "root_volume_gb": 20}, (0, 0, 1, 0)),
        ({"subnet": "inside", "external_network": "public"}, (0, 0, 1, 1)),
    ],
)
def test_the_stacks_settings_choose_the_layout(tmp_path, settings, made):
    plan = bundled(tmp_path, **settings).terraform().mock_plan()
    kinds = ("network", "router", "port", "floatingip")
    assert tuple(len(planned(plan, f"openstack_networking_{kind}_v2")) for kind in kinds) == made


def test_the_stack_refuses_a_layout_without_its_settings(tmp_path):
    with pytest.raises(hs.InputError, match="the SimpleWithInternalNetwork layout is missing its subnet"):
        bundled(tmp_path, layout="SimpleWithInternalNetwork")
