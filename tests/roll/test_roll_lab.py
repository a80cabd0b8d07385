"""`roll` with real Terraform and OpenTofu on the lab."""

import json
import os
import signal
import subprocess
import sys

import pytest

from hostspread import Volume
from tests.support.commands import hostspread
from tests.support.quorum import copy_plain, declare_quorum, upload_image, watching

ZONES = ["az1", "az2", "az3"]
NEW_RULE = """
resource "openstack_networking_secgroup_v2" "peers" { name = "peers" }
resource "openstack_networking_secgroup_rule_v2" "peers" {
  security_group_id = openstack_networking_secgroup_v2.peers.id
  direction         = "ingress"
  ethertype         = "IPv4"
}
"""


def ids(project):
    return {name: server.id for name, server in project.servers().items()}


def changed(project, earlier):
    return sorted(name for name, server in ids(project).items() if earlier.get(name) != server)


def volumes(project):
    """Each volume's id, with the name of the server that has it."""
    names = {server: name for name, server in ids(project).items()}
    found = project.cloud.block_storage.volumes()
    return {volume.id: [names[each["server_id"]] for each in volume.attachments] for volume in found}


def interrupt_at(line, *arguments, env):
    """Press Ctrl-C when roll prints this line: the terminal signals the whole process group."""
    command = [sys.executable, "-m", "hostspread", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, env=os.environ | env, **options) as process:
        seen = ""
        for printed in process.stdout:
            if line in printed and line not in seen:
                os.killpg(process.pid, signal.SIGINT)
            seen += printed
    assert process.returncode == 130, seen
    return seen


@pytest.mark.long
def test_five_members_get_a_new_image_and_user_data_with_four_always_up(project, tmp_path):
    pool = {"count": 5, "zones": ZONES, "data_volumes": {"data": Volume(size_gb=1)}}
    terraform = project.terraform(declare_quorum(tmp_path, **pool))
    terraform.apply()
    servers, data = ids(project), volumes(project)
    folder = declare_quorum(tmp_path, **pool, image="untyped", user_data="two")
    terraform.init()
    roll = ["roll", folder, "--auto-approve"]
    failing = [*roll, "--health", "echo no leader; exit 3", "--time-limit", "4"]
    log = tmp_path / "checked"
    passing = [*roll, "--health", f'echo "$HOSTSPREAD_NAME $HOSTSPREAD_ID $HOSTSPREAD_IP" >> {log}']

    with watching(project) as active:
        stopped = hostspread(*failing, env=project.env, status=1).stdout
        assert "error[health-failed]" in stopped and "status 3" in stopped and "no leader" in stopped
        assert changed(project, servers) == ["test-db-0"]

        assert "Step 1" not in hostspread(*failing, env=project.env, status=1).stdout  # db-0 is still ill
        assert changed(project, servers) == ["test-db-0"]

        seen = interrupt_at("openstack_compute_instance_v2.db-2: Destroying", *passing, env=project.env)
        assert "Run the same command to continue" in seen
        assert {"test-db-3", "test-db-4"}.isdisjoint(changed(project, servers))

        assert "Done: the plan is empty" in hostspread(*passing, env=project.env).stdout

    assert min(active) == 4
    assert changed(project, servers) == sorted(servers)
    assert volumes(project) == data
    image, checked = project.cloud.image.find_image("untyped").id, log.read_text()
    for name, server in project.servers().items():
        assert server.image.id == image
        assert f"{name} {server.id} {server.addresses['test-net'][0]['addr']}\n" in checked
    terraform.assert_plans_empty()
    audited = hostspread("audit", "--format=json", env=project.env).json
    assert {each["rule"] for each in audited["findings"]} == {"survival", "limited-view"}
    assert len({each["host"] for each in audited["servers"]}) == 5


@pytest.mark.long
def test_opentofu_rolls_root_volumes_and_refuses_what_cannot_be_rolled(project, tmp_path):
    pool = {"root_volume": Volume(size_gb=1)}
    terraform = project.terraform(declare_quorum(tmp_path, **pool), "tofu")
    terraform.apply()
    servers, roots = ids(project), volumes(project)

    def roll(*options, status, stdin="", **edits):
        folder = declare_quorum(tmp_path, **pool, **edits)
        terraform.init()
        env = project.env | {"TERRAFORM_BINARY_NAME": "tofu"}
        return hostspread(
            "roll", folder, "--ready=true", *options, env=env, status=status, stdin=stdin
        ).output

    refused = roll("--auto-approve", group_name="renamed", status=1)
    assert "the server group itself is replaced" in refused and "declare a second server group" in refused

    shown = roll(image="untyped", stdin="no\n", status=1)
    assert "  3. openstack_compute_instance_v2.db-2 is replaced" in shown and "not-approved" in shown
    assert ids(project) == servers

    # The way that the refusal gave, along with the image.
    with watching(project) as active:
        roll(image="untyped", second_group=True, stdin="yes\n", status=0)
    assert min(active) == 2
    assert roots.keys().isdisjoint(volumes(project))
    members = {group.name: len(group.member_ids) for group in project.cloud.compute.server_groups()}
    assert members == {"apart": 0, "test-second": 3}


def test_hand_written_count_is_rolled_after_its_move_and_a_failure_shows_novas_fault(project, tmp_path):
    folder = copy_plain(tmp_path)
    (folder / "terraform.tfvars.json").write_text(json.dumps({"only_counted": True}))
    terraform = project.terraform(folder)
    terraform.apply()
    servers, data = ids(project), volumes(project)
    main = folder / "main.tf"
    old, new = "openstack_networking_subnet_v2.net", "openstack_networking_subnet_v2.lan"
    renamed = main.read_text().replace(old, new).replace('subnet_v2" "net"', 'subnet_v2" "lan"')
    main.write_text(f"{renamed}\nmoved {{\n from = {old}\n to = {new}\n}}\n")

    def roll(*options, status):
        options = [*options, "--auto-approve", "--ready=true", "--quorum", "counted", "--os-cloud", "lab"]
        env = {"OS_CLIENT_CONFIG_FILE": os.path.relpath(project.clouds_file, tmp_path)}
        return hostspread("roll", folder.name, *options, cwd=tmp_path, env=env, status=status).output

    assert "`terraform apply -refresh-only`" in roll("--var", "user_data=two", status=1)
    assert ids(project) == servers
    terraform.apply("-refresh-only")
    (folder / "rule.tf").write_text(NEW_RULE)
    upload_image(project.cloud, "foreign", hw_architecture="s390x")  # no host can run it

    with watching(project) as active:
        failed = roll("--var", "user_data=two", "--var", "image=foreign", status=1)
        assert "terraform apply failed" in failed and "Nova says: No valid host" in failed
        assert failed.index("secgroup_rule_v2.peers: Creation complete") < failed.index("Step 1 of 3")
        assert changed(project, servers) == ["counted-0"]
        roll("--var", "user_data=two", status=0)
    assert min(active) == 2
    assert changed(project, servers) == sorted(servers)
    assert volumes(project) == data
