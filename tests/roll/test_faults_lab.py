"""Rolls that meet a changed stack, a careless cloud or a server that cannot boot."""

import shlex

import pytest

from hostspread import tcp
from tests.lab.layout import OPTIONAL, SLOW_TO_DELETE, default_topology
from tests.support.commands import hostspread
from tests.support.etcd import etcd_cluster
from tests.support.project import new_project
from tests.support.quorum import declare_quorum
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

ADOPTED = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
variable "user_data" { default = null }
resource "openstack_networking_port_v2" "old" { network_id = "%s" }
resource "openstack_compute_instance_v2" "old" {
  name        = "old"
  image_name  = "linux"
  flavor_name = "m1.small"
  user_data   = var.user_data
  network { port = openstack_networking_port_v2.old.id }
  lifecycle { ignore_changes = [network] }
}
"""


def ids(project):
    return {name: server.id for name, server in project.servers().items()}


def roll(folder, project, *options, status=0):
    return hostspread(
        "roll", folder, "--auto-approve", "--ready=true", *options, env=project.env, status=status
    ).output


def test_only_what_was_shown_is_applied_and_the_end_is_checked(project, tmp_path):
    def with_rule(_, pool):
        pool.allow_from(pool, tcp(2380))

    with etcd_cluster(project, tmp_path, extend=with_rule) as cluster:
        file, rules = cluster.folder / "cdk.tf.json", len(list(project.cloud.network.security_group_rules()))
        cluster.declare(extend=None)
        edited = file.rename(tmp_path / "edited.json")
        cluster.declare(extend=with_rule)
        servers, synthesize_again = ids(project), shlex.join(["cp", str(edited), str(file)])
        options = "--replace=test-db-0", "--replace=test-db-1", "--last=test-db-0"
        stopped = roll(cluster.folder, project, *options, "--after", synthesize_again, status=1)
        assert "  2. openstack_compute_instance_v2.db-0 is replaced, because -replace" in stopped
        assert "error[plan-changed]" in stopped and "synthesized again during the roll" in stopped
        assert len(list(project.cloud.network.security_group_rules())) == rules
        assert [name for name in sorted(servers) if ids(project)[name] == servers[name]] == ["test-db-2"]

        cluster.declare(extend=with_rule)
        assert "did you mean 'test-db-2'" in roll(cluster.folder, project, "--last=tst-db-2", status=2)
        project.guests.make_sick(cluster.server_id(0))
        assert "is left with 2 of 3" in roll(
            cluster.folder,
            project,
            "--ready",
            cluster.ready_command,
            "--quorum=db=3",
            "--time-limit=8",
            status=1,
        )
        project.guests.heal(cluster.server_id(0))

        # The member that lacks its data goes first, and a zone that the cloud lacks costs no member.
        server = project.servers()["test-db-2"]
        project.cloud.compute.delete_volume_attachment(server, server.attached_volumes[0].id)
        wait_for(lambda: not project.servers()["test-db-2"].attached_volumes, "the volume to go")
        cluster.declare(user_data="two")
        shown = hostspread(
            "roll", cluster.folder, "--ready=true", env=project.env, stdin="no\n", status=1
        ).stdout
        assert "  1. openstack_compute_instance_v2.db-2 is replaced" in shown
        servers = ids(project)
        cluster.declare(user_data="two", flavor="m1.gone")
        assert "the cloud has no flavor 'm1.gone'" in roll(cluster.folder, project, status=1)
        assert ids(project) == servers


def test_a_port_that_nova_made_goes_to_the_replacement(project, tmp_path):
    network = project.cloud.network.create_network(name="net")
    project.cloud.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
    server = project.cloud.create_server(
        "old", image="linux", flavor="m1.small", network="net", auto_ip=False, wait=True
    )
    [port] = project.cloud.network.ports(device_id=server.id)
    (tmp_path / "main.tf").write_text(ADOPTED % network.id)
    terraform = project.terraform(tmp_path)
    terraform.run("import", "openstack_networking_port_v2.old", port.id)
    terraform.run("import", "openstack_compute_instance_v2.old", server.id)
    roll(tmp_path, project, "--var=user_data=new")
    [kept] = project.cloud.network.ports(device_id=(new := ids(project)["old"]))
    assert new != server.id and (kept.id, kept.fixed_ips) == (port.id, port.fixed_ips)


def test_a_member_in_error_is_replaced_though_its_deletion_is_slow(project, tmp_path):
    project.terraform(folder := declare_quorum(tmp_path)).apply()
    broken = ids(project)["test-db-1"]
    project.cloud.compute.set_server_metadata(broken, **{SLOW_TO_DELETE: "25"})
    project.act(broken, {"os-stop": None}, "SHUTOFF")
    project.act(broken, {"os-resetState": {"state": "error"}}, "ERROR")
    said = roll(folder, project, "--replace=test-db-1")
    assert "unexpected state 'ERROR'" in said and "Done" in said
    assert ids(project)["test-db-1"] != broken


def test_soft_delete_a_disabled_zone_and_a_flavor_that_no_host_can_hold(own_lab, tmp_path):
    config = {"nova": {"DEFAULT": {"reclaim_instance_interval": 3600}}}
    with (
        own_lab(default_topology() | {"config": config}, without=OPTIONAL) as lab,
        new_project(lab) as project,
    ):
        pool = {"zones": ["az1", "az2", "az3"]}
        project.terraform(folder := declare_quorum(tmp_path, **pool)).apply()
        servers = ids(project)
        declare_quorum(tmp_path, **pool, user_data="two")
        assert "Done" in roll(folder, project)
        assert set(ids(project).values()).isdisjoint(servers.values())

        servers, compute = ids(project), project.admin.compute
        compute.create_flavor(name="huge", vcpus=1, ram=2**20, disk=20)
        declare_quorum(tmp_path, **pool, user_data="three", flavor="huge")
        refused = hostspread("roll", folder, "--auto-approve", env=project.admin_env, status=1).stdout
        assert "error[no-host]" in refused
        for service in compute.services(binary="nova-compute"):
            if service.availability_zone == "az3":
                compute.disable_service(service)
        declare_quorum(tmp_path, **pool, user_data="three")
        assert "the cloud has no availability zone 'az3'" in roll(folder, project, status=1)
        assert ids(project) == servers
