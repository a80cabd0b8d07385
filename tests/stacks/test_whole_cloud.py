"""Stacks and policies that need the hosts to themselves, one after another on a lab of their own."""

import contextlib
from collections import Counter

import pytest

from hostspread import Network, ServerGroup, ServerPool, Subnet
from tests.lab.layout import default_topology
from tests.stacks.bundled import assert_destroys_cleanly, assert_settled, bundled, hosts_of
from tests.support.project import new_project
from tests.support.stacks import synthesize
from tests.support.terraform import actions
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.lab, pytest.mark.xdist_group("whole-cloud")]

HOSTS = {f"{zone}-host{n}": {"zone": zone} for zone in ("az1", "az2") for n in range(1, 6)}
# By default a host's recent build counts as much against it as soft affinity counts for it.
CONFIG = {"nova": {"filter_scheduler": {"soft_affinity_weight_multiplier": 5}}}


@pytest.fixture(scope="module")
def lab(own_lab):
    with own_lab(default_topology() | {"hosts": HOSTS, "config": CONFIG}, without=("heat", "octavia")) as lab:
        yield lab


@pytest.fixture
def project(lab):
    with new_project(lab) as project:
        yield project


def pool_in_group(policy, count, **group):
    def build(stack):
        subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
        ServerPool(
            stack,
            "node",
            subnet=subnet,
            flavor="m1.small",
            image="linux",
            count=count,
            zones=["az1", "az2"] if "anti" in policy else ["az1"],
            server_group=ServerGroup(stack, "group", policy=policy, **group),
        )

    return build


def test_ten_members_land_on_ten_hosts_under_a_hard_policy(project, tmp_path):
    project.terraform(synthesize(tmp_path, pool_in_group("anti-affinity", 10)).folder).apply()
    assert len(set(hosts_of(project, "test-node"))) == 10


@pytest.mark.long
def test_ten_workers_land_on_ten_hosts_under_a_soft_policy(project, tmp_path):
    terraform = project.terraform(bundled(tmp_path, "workers", workers=10, zones=["az1", "az2"]).folder)
    terraform.apply()
    assert len(set(hosts_of(project, "workers-"))) == 10
    assert_settled(project, terraform)
    assert_destroys_cleanly(project, terraform)


def test_soft_affinity_gathers_members_that_nova_would_spread(project, tmp_path):
    project.terraform(synthesize(tmp_path, pool_in_group("soft-affinity", 3)).folder).apply()
    hosts = hosts_of(project, "test-node")
    assert (len(hosts), len(set(hosts))) == (3, 1)


@contextlib.contextmanager
def site_down(project, zone):
    compute = project.admin.compute
    services = [one for one in compute.services(binary="nova-compute") if one.availability_zone == zone]
    for service in services:
        compute.update_service_forced_down(service, forced=True)
    try:
        yield
    finally:
        for service in services:
            compute.update_service_forced_down(service, forced=False)


@pytest.mark.long
def test_multi_site_gets_stand_ins_for_a_lost_site_and_gives_them_up(project, tmp_path):
    def terraform(**settings):
        return project.terraform(bundled(tmp_path, "multi-site", **settings).folder)

    def spread():
        return Counter(server.availability_zone for server in project.servers().values())

    def volumes():
        return {volume.name: volume.id for volume in project.cloud.block_storage.volumes()}

    terraform().apply()
    assert_settled(project, terraform())
    assert spread() == {"az1": 5, "az2": 5}
    servers, replica_volumes = {name: one.id for name, one in project.servers().items()}, volumes()

    with site_down(project, "az1"):
        lost = terraform(lost_site="az1")
        changes = actions(lost.plan())
        assert all("stand-in" in address and steps == ["create"] for address, steps in changes.items())
        lost.apply("tfplan")
        lost.assert_plans_empty()
        assert spread() == {"az1": 5, "az2": 10}
        assert len(hosts_of(project, "multi-site-stand-in")) == 5
        assert sorted(len(group.member_ids) for group in project.cloud.compute.server_groups()) == [5, 10]

    assert "prevent_destroy" in terraform().apply(status=1).output
    assert len(volumes()) == 15

    terraform(delete_stand_in_volumes=True).apply_with_consent()
    assert {name: one.id for name, one in project.servers().items()} == servers
    assert volumes() == replica_volumes
    terraform().assert_plans_empty()
    assert_destroys_cleanly(project, terraform())


def test_dedicated_hosts_keep_windows_licensed_and_gpus_apart(project, tmp_path):
    general, windows, gpu = list(HOSTS)[:6], list(HOSTS)[6:8], list(HOSTS)[8:]
    stack = bundled(tmp_path, "dedicated-hosts", general_hosts=general, windows_hosts=windows, gpu_hosts=gpu)
    terraform = project.terraform(stack.folder, admin=True)
    terraform.apply()
    terraform.assert_plans_empty()
    compute = project.admin.compute
    # Two of these fill a host, so that a few servers are enough to fill the cloud.
    half = compute.create_flavor(name="half-a-host", vcpus=1, ram=65000, disk=1)
    compute.create_flavor_extra_specs(half, {"aggregate_instance_extra_specs:node_type": "general"})

    def boot(flavor, image, count=1):
        """The hosts that servers land on, in turn; `None` for one that fits nowhere."""
        ids = {
            "flavor_id": compute.find_flavor(flavor).id,
            "image_id": project.admin.image.find_image(image).id,
        }
        return [landing(compute.create_server(name=flavor, networks="none", **ids)) for _ in range(count)]

    def landing(server):
        wait_for(lambda: compute.get_server(server).status != "BUILD", "the server to be scheduled")
        return compute.get_server(server).compute_host

    assert set(boot("dedicated-hosts-gpu", "linux", 2)) == set(gpu)
    assert boot("dedicated-hosts-gpu", "windows") == [None]
    assert set(boot("half-a-host", "linux", 12)) == set(general)
    assert set(boot("dedicated-hosts-general", "linux")) <= set(windows)  # only now that the others are full
    assert set(boot("half-a-host", "windows", 3)) == set(windows)
    assert boot("half-a-host", "linux") == [None]  # though the GPU hosts have room

    for server in compute.servers():
        if server.compute_host in general:
            compute.delete_server(server)
            compute.wait_for_delete(server, interval=0.2)
    assert boot("half-a-host", "windows") == [None]  # though the general hosts are empty

    project.clean_up()
    compute.delete_flavor(half)
    terraform.destroy()
    assert sorted(aggregate.name for aggregate in compute.aggregates()) == ["az1", "az2"]
    assert not [flavor for flavor in compute.flavors() if flavor.name.startswith("dedicated-hosts")]
