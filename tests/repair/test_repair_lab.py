"""`repair` on the lab, while a client writes to a real etcd cluster."""

import os
import subprocess
import sys

import pytest

from tests.lab.layout import OPTIONAL, default_topology
from tests.support.commands import hostspread
from tests.support.etcd import etcd_cluster
from tests.support.project import new_project
from tests.support.waiting import wait_for

SOFT = "soft-anti-affinity"


def crowd(cluster):
    cluster.project.crowd(cluster.server_id(1), beside=cluster.server_id(0))


def repair(cluster, env, *options, status=0):
    options = "--auto-approve", "--ready", cluster.ready_command, *options
    return hostspread("repair", *options, env=env, status=status).output


def assert_quiet(cluster, env):
    hostspread("audit", "--fail-on=warning", env=env)
    cluster.terraform.assert_plans_empty()


def test_a_crowded_group_a_drain_and_a_dead_host(project, tmp_path):
    with etcd_cluster(project, tmp_path, policy=SOFT) as cluster, cluster.unharmed() as record:
        crowd(cluster)
        assert (
            "`hostspread repair`"
            in hostspread("audit", "--fail-on=warning", env=project.env, status=1).stdout
        )
        assert (
            "loss-breaks-pool"
            in hostspread("audit", "--lose", cluster.host(0), env=project.admin_env, status=1).stdout
        )
        assert "test-db-1 is moved by shelving" in repair(cluster, project.env)
        assert_quiet(cluster, project.env)

        host, events = cluster.host(2), len(record.events())
        assert "moved by migration" in repair(cluster, project.admin_env, "--drain", host)
        assert cluster.host(2) != host and len(record.events()) == events

        project.guests.cut_off_host(host := cluster.host(0))
        assert (
            "power the host off" in repair(cluster, project.admin_env, status=1) and cluster.host(0) == host
        )
        project.guests.kill_host(host, forced_down=True)
        assert "test-db-0 is evacuated" in repair(cluster, project.admin_env)
        assert_quiet(cluster, project.admin_env)


def test_with_no_room_it_stops_with_every_member_running(project):
    compute = project.cloud.compute
    group = compute.create_server_group(name="four", policy=SOFT)
    sources = {
        "flavor_id": compute.find_flavor("m1.small").id,
        "image_id": project.cloud.image.find_image("linux").id,
    }
    for number in range(4):  # the zone has three hosts
        options = {"availability_zone": "az1", "networks": "none", "scheduler_hints": {"group": group.id}}
        compute.wait_for_server(
            compute.create_server(name=f"s-{number}", **sources, **options), interval=0.5, wait=300
        )
    assert "error[no-room]" in hostspread("repair", "--auto-approve", env=project.env, status=1).stdout
    assert {server.status for server in project.servers().values()} == {"ACTIVE"}


@pytest.mark.long
@pytest.mark.parametrize("role", ["tenant", "administrator"])
def test_each_way_of_being_down(project, tmp_path, role):
    env = project.env if role == "tenant" else project.admin_env
    with etcd_cluster(project, tmp_path) as cluster, cluster.unharmed():
        first, compute = cluster.server_id(0), project.cloud.compute
        for action, status, remedy in [
            ({"os-stop": None}, "SHUTOFF", "brought back"),
            ({"suspend": None}, "SUSPENDED", "brought back"),
            ({"os-resetState": {"state": "error"}}, "ERROR", "restarted"),
        ]:
            project.act(first, action, status)
            assert f"test-db-0 is {remedy}, because it is {status}" in repair(cluster, env)

        project.act(first, {"os-stop": None}, "SHUTOFF")
        compute.delete_volume_attachment(
            first, volume := project.servers()["test-db-0"].attached_volumes[0].id
        )
        wait_for(lambda: not project.servers()["test-db-0"].attached_volumes, "the volume to go")
        assert f"volume {volume} is attached" in repair(cluster, env, cluster.folder)
        assert_quiet(cluster, env)

        project.act(first, {"os-stop": None}, "SHUTOFF")
        compute.delete_server(first)
        wait_for(lambda: "test-db-0" not in project.servers(), "the server to go")
        assert "only Terraform can make test-db-0" in repair(cluster, env, "--time-limit=8", status=1)
        assert "db-0 is replaced through Terraform" in repair(cluster, env, cluster.folder)
        assert "because --replace asks" in repair(cluster, env, cluster.folder, "--replace=test-db-2")

        project.guests.kill_host(cluster.host(1))
        dead = project.servers()["test-db-1"]
        assert f"> This is about server {dead.id}" in repair(cluster, env, cluster.folder, status=1)
        assert cluster.server_id(1) == dead.id
        repair(cluster, env, cluster.folder, "--fenced", dead.host_id[:8])
        assert (cluster.server_id(1) == dead.id) == (role == "administrator")
        assert_quiet(cluster, env)


@pytest.mark.long
@pytest.mark.parametrize("action", ["os-stop", "shelve", "unshelve"])
def test_a_repair_that_is_killed_finishes_on_a_rerun(project, proxy, tmp_path, action):
    with etcd_cluster(project, tmp_path, policy=SOFT, balancer=True) as cluster, cluster.unharmed():
        crowd(cluster)
        command = [sys.executable, "-m", "hostspread", "repair", "--auto-approve"]
        with subprocess.Popen(command, env=os.environ | proxy.env) as process:
            proxy.inject(process.kill, after=True, kind=f"action {action}$")
        assert process.returncode == -9
        repair(cluster, project.env)
        assert_quiet(cluster, project.env)


@pytest.mark.long
def test_a_broken_hard_policy_with_room_and_without_and_a_whole_clouds_drain(own_lab, tmp_path):
    nova = {"workarounds": {"disable_group_policy_check_upcall": True}}
    topology = {"hosts": {name: {"zone": "az1"} for name in "abcd"}, "config": {"nova": nova}}
    without = [service for service in OPTIONAL if service != "cinder"]
    with (
        own_lab(default_topology() | topology, without=without) as lab,
        new_project(lab) as project,
        new_project(lab) as operator,
        etcd_cluster(project, tmp_path) as cluster,
        cluster.unharmed(),
    ):
        for env, way in (project.env, "shelving"), (project.admin_env, "migration"):
            crowd(cluster)
            assert f"moved by {way}" in repair(cluster, env)
            assert_quiet(cluster, env)

        crowd(cluster)
        host, everyone = cluster.host(0), ["--all-projects"]
        whose = hostspread("audit", *everyone, "--lose", host, env=operator.admin_env, status=1).stdout
        assert f"project {project.name}, pool test/db" in whose
        compute = operator.admin.compute
        free = [s for s in compute.services(binary="nova-compute") if s.host not in (host, cluster.host(2))]
        for service in free:
            compute.disable_service(service)
        assert "error[no-room]" in repair(cluster, project.admin_env, status=1)
        assert len(cluster.serving()) == 3
        stopped = repair(cluster, project.env, status=1)
        assert "NOT RUNNING" in stopped and "Not finished: test-db-1 is SHELVED_OFFLOADED" in stopped
        for service in free:
            compute.enable_service(service)
        repair(cluster, project.env)
        repair(cluster, operator.admin_env, *everyone, "--drain", host)
        assert host not in map(cluster.host, range(3))
        assert_quiet(cluster, project.env)
