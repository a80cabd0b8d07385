"""Each fault of release 0.2.0's `roll` and `repair`, once on the lab."""

import os
import subprocess
import sys

import pytest

from hostspread import KeyPair, LoadBalancer, Network, SecurityGroup, ServerPool, Subnet, Volume, tcp
from tests.compute.samples import PUBLIC_KEY
from tests.support.commands import hostspread
from tests.support.etcd import etcd_cluster
from tests.support.quorum import declare_quorum, run_tags, watching
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

ZONES = ["az1", "az2", "az3"]


def ids(project):
    return {name: server.id for name, server in project.servers().items()}


def changed(project, earlier):
    return sorted(name for name, server in ids(project).items() if earlier.get(name) != server)


def command(name, env, *options, status=0):
    return hostspread(name, *options, "--auto-approve", "--drain-seconds=1", env=env, status=status).output


def started(env, *words):
    return subprocess.Popen(
        [sys.executable, "-m", "hostspread", *map(str, words), "--auto-approve"], env=os.environ | env
    )


def fails_on(*names):
    return f"case $HOSTSPREAD_NAME in {'|'.join(names)}) exit 1;; esac"


def test_a_quorum_with_two_sick_members_does_not_shrink(project, tmp_path):
    project.terraform(folder := declare_quorum(tmp_path, count=5)).apply()
    declare_quorum(tmp_path, count=3)
    options = "--ready", fails_on("test-db-0", "test-db-1"), "--allow-destroy=*"
    assert "error[too-few-up]" in command("roll", project.env, folder, *options, status=1)
    assert [each.status for each in project.servers().values()] == ["ACTIVE"] * 5


def test_one_run_at_a_time_and_a_killed_replacement_goes_on_where_it_was(project, tmp_path):
    with etcd_cluster(project, tmp_path) as cluster, cluster.unharmed():
        servers, log, hold = ids(project), tmp_path / "log", tmp_path / "hold"
        linger = f"while test -e {hold}; do sleep 1; done"
        hook = f"echo $HOSTSPREAD_NAME >> {log}; test $HOSTSPREAD_NAME != test-db-1 || {linger}"
        options = cluster.folder, "--replace=test-db-*", "--ready", cluster.ready_command, "--after", hook
        hold.touch()
        with started(project.env, "roll", *options) as first:
            wait_for(lambda: log.exists() and "test-db-1" in log.read_text(), "the second member", 600)
            elsewhere = project.env | {"TMPDIR": str(tmp_path)}  # as on another machine
            assert "error[pool-locked]" in command("roll", elsewhere, *options, status=1)
            assert "error[pool-locked]" in command("repair", project.env, status=1)
            first.kill()
        hold.unlink()
        halfway = ids(project)
        assert changed(project, servers) == ["test-db-0", "test-db-1"]
        assert "Step 1 of 1" in command("roll", elsewhere, *options)
        assert changed(project, halfway) == ["test-db-2"] and not run_tags(project)


def test_the_begun_member_goes_first_and_a_batch_leaves_a_majority(project, proxy, tmp_path):
    project.terraform(folder := declare_quorum(tmp_path, quorum=False)).apply()
    declare_quorum(tmp_path, quorum=False, user_data="two")
    with started(proxy.env, "roll", folder, "--ready", fails_on("test-db-2")) as first:
        proxy.inject(first.kill, after=True, method="PUT", path="tags/.*rolling")
    with watching(project) as active:
        said = command("roll", project.env, folder, "--ready=true", "--batch=2")
    assert "Step 1 of 3: openstack_compute_instance_v2.db-2" in said and min(active) == 2


def test_a_dead_host_holds_up_nothing_else_and_successors_come_first(project, tmp_path):
    def declare(**edits):
        def balanced(stack, pool):
            LoadBalancer(stack, "front", pool=pool, port=80, protocol="TCP")

        return declare_quorum(tmp_path, quorum=False, zones=ZONES, extend=balanced, **edits)

    terraform = project.terraform(folder := declare())
    terraform.apply()
    servers, dead = ids(project), project.servers()["test-db-0"]
    project.guests.kill_host(project.guests.host_of(dead.id))
    declare(user_data="two")
    said = command("roll", project.env, folder, "--time-limit=60", status=1)
    assert "error[not-shut-down]" in said and "Not finished: openstack_compute_instance_v2.db-0" in said
    assert changed(project, servers) == ["test-db-1", "test-db-2"]

    declare(user_data="two", retired=["db-0"], member_zones={"db-3": "az2"})
    said = command("roll", project.env, folder, status=1)
    assert "db-3: ONLINE in load balancer" in said and "error[not-shut-down]" in said
    assert "Done" in command("roll", project.env, folder, "--fenced", dead.host_id[:8])
    assert sorted(ids(project)) == ["test-db-1", "test-db-2", "test-db-3"] and not run_tags(project)
    terraform.assert_plans_empty()


def test_a_monitored_ovn_member_is_never_turned_off(project, proxy, tmp_path):
    def balanced(stack, pool):
        LoadBalancer(stack, "front", pool=pool, port=80, protocol="TCP", provider="ovn")

    project.terraform(folder := declare_quorum(tmp_path, extend=balanced)).apply()
    balancers = project.cloud.load_balancer
    wait_for(lambda: all(each.operating_status == "ONLINE" for each in balancers.pools()), "ONLINE")
    said = command("roll", proxy.env, folder, "--replace=test-db-0", "--format=json")
    assert "monitor to have probed" in said and not proxy.requests(method="PUT", service="octavia")


def test_a_lost_port_and_a_stale_attachment(project, tmp_path):
    pool = {"data_volumes": {"data": Volume(size_gb=1)}}
    project.terraform(folder := declare_quorum(tmp_path, **pool)).apply()
    servers, cloud = ids(project), project.cloud

    [port] = cloud.network.ports(device_id=servers["test-db-2"])
    cloud.compute.delete_server_interface(port.id, server=servers["test-db-2"])
    wait_for(lambda: not project.servers()["test-db-2"].addresses, "the port to go")
    said = hostspread("audit", "--fail-on=warning", env=project.env, status=1).stdout
    assert "test-db-2 is in status ACTIVE, port missing" in said
    declare_quorum(tmp_path, **pool, user_data="two")
    assert "1. openstack_compute_instance_v2.db-2" in command(
        "roll", project.env, folder, "--ready=true", "--dry-run"
    )
    declare_quorum(tmp_path, **pool)
    cloud.compute.create_server_interface(servers["test-db-2"], port_id=port.id)

    volume = project.servers()["test-db-0"].attached_volumes[0].id
    cloud.compute.delete_volume_attachment(servers["test-db-0"], volume)
    wait_for(lambda: cloud.block_storage.get_volume(volume).status == "available", "the volume to go")
    body = {"attachment": {"volume_uuid": volume, "instance_uuid": servers["test-db-0"]}}
    record = cloud.block_storage.post("/attachments", json=body, microversion="3.44").json()["attachment"][
        "id"
    ]
    said = command("repair", project.env, status=1)
    assert "only its name says so" in said and f"attachment delete {record}" in said
    assert f"attachment delete {record}" in command(
        "roll", project.env, folder, "--replace=test-db-0", status=1
    )
    assert ids(project) == servers
    cloud.block_storage.delete(f"/attachments/{record}", microversion="3.44", raise_exc=True)
    assert f"volume {volume} is attached" in command("repair", project.env, folder)


def test_a_security_group_in_use_is_refused_and_every_cause_is_shown(project, tmp_path):
    def declare(group, key, **edits):
        def parts(stack):
            own = SecurityGroup(stack, group)
            own.allow_from("198.51.100.0/24", tcp(443))
            return {"security_groups": [own], "key_pair": KeyPair(stack, key, public_key=PUBLIC_KEY)}

        return declare_quorum(tmp_path, parts=parts, **edits)

    project.terraform(folder := declare("old", "one")).apply()
    declare("new", "one")
    assert "error[security-group-in-use]" in command("roll", project.env, folder, status=1)
    declare("old", "two", image="untyped")
    shown = command("roll", project.env, folder, "--ready=true", "--dry-run")
    [step] = (line for line in shown.splitlines() if line.startswith("  1."))
    assert "key_pair changes" in step and "image_" in step


def test_repair_touches_only_what_was_declared_or_asked_for(project, proxy, tmp_path):
    def with_web(stack, pool):
        subnet = Subnet(stack, "front", network=Network(stack, "other"), cidr="10.1.0.0/24")
        ServerPool(stack, "web", subnet=subnet, flavor="m1.small", image="linux", count=2, zones=["az3"])
        pool.members["db-4"].resource.add_override("power_state", "shutoff")

    project.terraform(folder := declare_quorum(tmp_path, count=5, quorum=False, extend=with_web)).apply()
    servers, compute = ids(project), project.cloud.compute

    def statuses():
        return "".join(each.status[0] for name, each in sorted(project.servers().items()) if "db" in name)

    project.act(servers["test-db-0"], {"os-stop": None}, "SHUTOFF")
    host = project.guests.host_of(servers["test-db-1"])
    assert "moved by migration" in command("repair", project.admin_env, "--drain", host)
    assert statuses() == "SAAAS"

    compute.lock_server(servers["test-db-0"])
    assert "error[server-locked]" in command("repair", project.admin_env, status=1) and statuses() == "SAAAS"
    compute.unlock_server(servers["test-db-0"])
    assert "Repaired: test-db-0" in command("repair", project.env, "--ready", fails_on("test-web-*"))
    assert statuses() == "AAAAS"

    # As a roll that was killed in the middle of a resize leaves it.
    [port] = project.cloud.network.ports(device_id=servers["test-db-2"])
    project.cloud.network.put(f"/ports/{port.id}/tags/hostspread:rolling", raise_exc=True)
    resize = {"resize": {"flavorRef": compute.find_flavor("m1.medium").id}}
    project.act(servers["test-db-2"], resize, "VERIFY_RESIZE")
    for words in ["repair"], ["roll", folder]:
        assert "not-approved" in hostspread(*words, env=proxy.env, stdin="no\n", status=1).stdout
    assert not proxy.requests(method="POST|PUT|DELETE", service="nova|neutron")
    command("repair", project.env)
    assert statuses() == "AAAAS" and not run_tags(project)


IMPORTED = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
resource "openstack_networking_port_v2" "old" { network_id = "%s" }
resource "openstack_compute_instance_v2" "old" {
  name        = "old"
  flavor_name = "m1.small"
  metadata    = { "hostspread:pool" = "db", "hostspread:min_up" = "0" }
  network { port = openstack_networking_port_v2.old.id }
  block_device {
    source_type      = "volume"
    destination_type = "volume"
    uuid             = "%s"
  }
  lifecycle { ignore_changes = [network, block_device] }
}
"""


def test_a_fenced_server_keeps_the_port_and_the_boot_volume_that_nova_made(project, tmp_path):
    cloud = project.cloud
    network = cloud.network.create_network(name="net")
    cloud.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
    disk = {"boot_from_volume": True, "terminate_volume": True, "volume_size": 1}
    meta = {"hostspread:pool": "db", "hostspread:min_up": "0"}
    cloud.create_server(
        "old", image="linux", flavor="m1.small", network="net", auto_ip=False, wait=True, meta=meta, **disk
    )
    old = project.servers()["old"]
    [port], root = cloud.network.ports(device_id=old.id), old.attached_volumes[0].id
    (tmp_path / "main.tf").write_text(IMPORTED % (network.id, root))
    terraform = project.terraform(tmp_path)
    terraform.run("import", "openstack_networking_port_v2.old", port.id)
    terraform.run("import", "openstack_compute_instance_v2.old", old.id)
    project.guests.kill_host(project.guests.host_of(old.id))
    command("repair", project.env, tmp_path, "--fenced", old.host_id[:8])
    new = project.servers()["old"]
    assert new.id != old.id and [each.id for each in new.attached_volumes] == [root]
    assert [each.id for each in cloud.network.ports(device_id=new.id)] == [port.id]


def test_the_requests_of_a_step_do_not_grow_with_the_rest_of_the_project(project, proxy, tmp_path):
    project.terraform(folder := declare_quorum(tmp_path, count=4)).apply()
    sources = {
        "flavor_id": project.cloud.compute.find_flavor("m1.small").id,
        "image_id": project.cloud.image.find_image("linux").id,
    }
    others = [
        project.cloud.compute.create_server(name=f"x-{n}", networks="none", **sources).id for n in range(3)
    ]
    command("roll", proxy.env, folder, "--replace=test-db-0", "--ready=true")
    ours = proxy.requests(agent="openstacksdk")
    in_steps = ours[next(number for number, each in enumerate(ours) if "lock" in each.path) :]
    lists = [each.path for each in in_steps if each.matches(method="GET", path=r"/(servers/detail|ports)\?")]
    assert lists and all("name=" in path or "device_id=" in path or "&id=" in path for path in lists)
    assert not [each for each in in_steps if any(other in each.path for other in others)]
