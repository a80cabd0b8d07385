"""What a configuration becomes, seen in a plan under the provider's schema."""

import pytest

import hostspread
from tests.formats.deckhouse.writing import PARAMETERS, PASSWORD, PODS, SAMPLE, config, group, masters
from tests.support.stacks import synthesize
from tests.support.terraform import planned

pytestmark = pytest.mark.slow

AN_ID = "0a1b2c3d-0000-4000-8000-000000000001"
SERVER, PORT = "openstack_compute_instance_v2", "openstack_networking_port_v2"
VOLUME = "openstack_blockstorage_volume_v3"


@pytest.fixture
def convert(tmp_path, run_synth):
    def run(text, *flags):
        file = tmp_path / "cluster.yaml"
        file.write_text(text)
        result = run_synth(file, *(f"-p{name}={value}" for name, value in PARAMETERS.items()), *flags)
        assert result.status == 0, result.stderr
        return result

    return run


def named(plan, kind, key):
    return {one["name"]: one.get(key) for one in planned(plan, kind).values()}


def test_the_sample_has_deckhouses_names_zones_rules_and_tags(run_synth):
    run = run_synth(SAMPLE, "-pstorageZones=az1=left,az2=right")
    plan = run.stack.terraform().mock_plan()
    assert named(plan, SERVER, "availability_zone") == {
        "shop-bastion": "az1",
        "shop-master-0": "az1",
        "shop-master-1": "az2",
        "shop-master-2": "az1",
        "shop-front-0": "az2",
    }
    volumes = {one["name"]: one for one in planned(plan, VOLUME).values()}
    assert {name: (one["size"], one["availability_zone"]) for name, one in volumes.items()} == {
        "shop-bastion-root-volume": (20, "left"),
        "shop-kubernetes-data-0": (15, "left"),
        "shop-kubernetes-data-1": (15, "right"),
        "shop-kubernetes-data-2": (15, "left"),
    }
    assert volumes["shop-kubernetes-data-0"]["metadata"] == {"team": "shop", "release": "1.10"}
    assert volumes["shop-bastion-root-volume"]["metadata"]["role"] == "door"
    tags = named(plan, SERVER, "metadata")["shop-master-0"]
    assert (tags["team"], tags["hostspread:min_up"]) == ("platform", "majority")

    for kind in ("networking_network", "networking_router", "compute_keypair", "compute_servergroup"):
        assert list(named(plan, f"openstack_{kind}_v2", "name")) == ["shop"]
    assert named(plan, "openstack_networking_subnet_v2", "allocation_pool") == {
        "shop": [{"start": "192.168.32.2", "end": "192.168.32.254"}]
    }
    opened = {
        (rule.get("protocol"), rule.get("port_range_min"), rule["remote_ip_prefix"])
        for label, rule in run.stack.resources("openstack_networking_secgroup_rule_v2").items()
        if label.startswith("kube_security") and "remote_ip_prefix" in rule
    }
    assert opened == {
        ("tcp", 22, "198.51.100.0/24"),
        ("icmp", None, "0.0.0.0/0"),
        ("tcp", 30000, "0.0.0.0/0"),
    }
    assert set(run.stack.resources("openstack_networking_floatingip_v2")) == {
        "kube_bastion",
        "kube_nodes_front-public",
    }

    assert run.stack.json["provider"]["openstack"][0]["region"] == "RegionOne"
    assert "3 members (2 in az1 + 1 in az2) have a quorum of 2" in " ".join(run.stderr.split())
    written = "".join(path.read_text() for path in run.stack.folder.parents[1].glob("**/[cm]*.json"))
    assert PASSWORD not in written + run.stdout + run.stderr


@pytest.mark.parametrize(
    ("layout", "section", "pairs", "groups", "floating", "config_drive"),
    [
        ("Standard", {}, [[PODS]], 1, 1, None),
        ("Standard", {"internalNetworkSecurity": False}, [[]], 0, 1, None),
        ("StandardWithNoRouter", {"externalNetworkDHCP": False}, [[], [PODS]], 1, 0, True),
        ("Simple", {"externalNetworkDHCP": False}, [[]], 0, 0, True),
        ("SimpleWithInternalNetwork", {}, [[PODS]], 0, 1, None),
        (
            "SimpleWithInternalNetwork",
            {"podNetworkMode": "VXLAN", "masterWithExternalFloatingIP": False},
            *([[]], 0, 0, None),
        ),
    ],
)
def test_masters_follow_their_layout(convert, layout, section, pairs, groups, floating, config_drive):
    server_group = {"policy": "AntiAffinity"}  # which Deckhouse creates in the Standard layout alone
    stack = convert(config(layout, section, masterNodeGroup=masters(serverGroup=server_group))).stack
    (server,) = stack.resources(SERVER).values()
    ports = [stack.resources(PORT)[nic["port"].split(".")[1].split("[")[0]] for nic in server["network"]]
    assert [[one["ip_address"] for one in port.get("allowed_address_pairs", [])] for port in ports] == pairs
    assert [len(port.get("security_group_ids", [])) for port in ports] == [groups] * len(pairs)
    assert len(stack.resources("openstack_networking_floatingip_v2")) == floating
    assert server.get("config_drive") == config_drive
    assert server["scheduler_hints"] == [{"group": "${openstack_compute_servergroup_v2.apart.id}"}]


def test_static_nodes_have_their_ports_in_order_and_root_volumes_by_zone(convert):
    machine = {
        "mainNetwork": "public",
        "additionalNetworks": ["office", "kube"],
        "networksWithSecurityDisabled": ["office"],
        "additionalSecurityGroups": ["audit"],
        "rootDiskSize": 20,
    }
    text = config(
        "StandardWithNoRouter",
        masterNodeGroup=masters(
            {"rootDiskSize": 50}, serverGroup={"policy": "ManuallyManaged", "manuallyManaged": {"id": AN_ID}}
        ),
        nodeGroups=[group(machine, replicas=3, volumeTypeMap={"az2": "slow", "az1": "fast"})],
    )
    stack = convert(text, "-pzones=az2, az1").stack
    servers, ports = stack.resources(SERVER), stack.resources(PORT)
    order = [nic["port"].split(".")[1].split("[")[0] for nic in servers["kube_nodes_front-0"]["network"]]
    assert order == ["kube_nodes_front", "kube_nodes_front-internal", "kube_nodes_front-office"]
    assert [len(ports[port].get("security_group_ids", [])) for port in order] == [2, 2, 0]
    assert ["allowed_address_pairs" in ports[port] for port in order] == [False, True, False]
    assert servers["kube_master-0"]["scheduler_hints"] == [{"group": AN_ID}]
    assert named(stack.terraform().mock_plan(), VOLUME, "volume_type") == {
        "kube-master-root-volume-0": "ssd",
        "kube-kubernetes-data-0": "ssd",
        "kube-front-0": "fast",
        "kube-front-1": "slow",
        "kube-front-2": "fast",
    }
    ignored = {tuple(volume["lifecycle"]["ignore_changes"]) for volume in stack.resources(VOLUME).values()}
    assert ignored == {("availability_zone", "snapshot_id", "backup_id"), ("image_id", "availability_zone")}


def test_a_tag_that_nova_refuses_is_located(tmp_path, run_synth):
    file = tmp_path / "cluster.yaml"
    file.write_text(SAMPLE.read_text().replace("release:", "example.org/release:"))
    run = run_synth(file)
    assert run.status == 2
    assert "cluster.yaml:30: tags['example.org/release']" in run.stderr


def test_the_construct_joins_a_larger_stack(tmp_path):
    def build(stack):
        shop = hostspread.DeckhouseCluster(stack, "shop", SAMPLE)
        monitor = hostspread.Instance(
            stack,
            "monitor",
            subnet=shop.cluster.subnet,
            flavor="m1.small",
            image="linux",
            user_data=shop.servers["shop-master-1"].address,
        )
        shop.cluster.allow_from(monitor, hostspread.tcp(6443))
        assert {"other-region", "quorum-lost-with-zone"} <= {finding.rule for finding in shop.findings}

    stack = synthesize(tmp_path, build)
    assert "shop_kube_master" in stack.resources(SERVER)["monitor"]["user_data"]
    assert "shop_kube_security-tcp-6443-from-monitor-ipv4" in stack.resources(
        "openstack_networking_secgroup_rule_v2"
    )
    assert "region" not in stack.json["provider"]["openstack"][0]
    stack.terraform().validate()
