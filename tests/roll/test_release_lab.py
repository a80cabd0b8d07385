"""`hostspread roll` in a project: several stacks, and pools with their own policies."""

import json

import pytest

from hostspread import Instance, Volume
from tests.compute.samples import PUBLIC_KEY
from tests.roll.programs import UserProject
from tests.support.commands import hostspread, run
from tests.support.stacks import synthesize
from tests.support.terraform import Terraform
from tests.support.waiting import wait_for
from tools.programs import SSH

TWO_STACKS = """
    network = h.OpenStackStack(app, "network", cloud="lab")
    router = h.Router(network, "router", external_network="public")
    net = h.Network(network, "net")
    subnet = h.Subnet(network, "private", network=net, cidr="10.0.0.0/24", router=router)
    key = h.KeyPair(network, "key", name=key_name, public_key=public_key)
    machine = {"subnet": subnet, "flavor": "m1.small", "image": "linux"}
    h.Instance(network, "bastion", **machine, floating_ip=True)

    service = h.OpenStackStack(app, "service", cloud="lab")
    hooks = {name: f"./hook {name}" for name in ("before", "after", "join", "leave")}
    h.ServerPool(
        service, "db", **machine, count=count, zones=["az1", "az2", "az3"], key_pair=key, quorum=quorum,
        separate_resources=True, update_policy=h.UpdatePolicy(ready=ready, **hooks),
    )
"""
HOOK = """
    echo "$1 $HOSTSPREAD_ACTION $HOSTSPREAD_NAME" >> log
    env | grep ^HOSTSPREAD_ > "$1.env"
    cp "$HOSTSPREAD_SSH_CONFIG" "$1.ssh"
    test ! -e "fail-$1-$HOSTSPREAD_NAME"
"""
ONE_POOL = """
    stack = h.OpenStackStack(app, "prod")
    subnet = h.Subnet(stack, "private", network=h.Network(stack, "net"), cidr="10.0.0.0/24")
    data = h.Volume(
        size_gb=1, protected=protected, mount=mount,
        from_snapshot=lambda member: snapshots.get(member.name),
        from_backup=lambda member: backups.get(member.name),
    )
    h.ServerPool(
        stack, "db", subnet=subnet, flavor="m1.small", image="linux", count=2, data_volumes={"data": data},
        update_policy=h.UpdatePolicy(ready="true", before='echo $HOSTSPREAD_ACTION $HOSTSPREAD_NAME >> log'),
    )
"""


@pytest.fixture
def two_stacks(project, tmp_path):
    """Only the stacks name the cloud."""
    env = {"OS_CLIENT_CONFIG_FILE": str(project.clouds_file)}
    values = {"public_key": PUBLIC_KEY, "key_name": "first", "count": 2, "quorum": False, "ready": "true"}
    program = UserProject(tmp_path / "project", TWO_STACKS, env, **values)
    program.script("hook", HOOK)
    return program


def variables(program, hook):
    lines = (program.folder / f"{hook}.env").read_text().splitlines()
    return dict(line.removeprefix("HOSTSPREAD_").split("=", 1) for line in lines)


def ssh_settings(program, hook, host):
    lines = run(SSH, "-G", "-F", program.folder / f"{hook}.ssh", host).stdout.splitlines()
    return dict(line.split(" ", 1) for line in lines)


def test_a_release_makes_its_stacks_in_order_and_then_grows_a_pool(project, two_stacks):
    program = two_stacks
    assert "run `hostspread roll network service`" in program.roll("service", status=2).stderr
    shown = program.run("roll", "*", stdin="yes\nyes\n").stdout
    assert "Stack service: it is planned when" in shown and shown.count("Only 'yes' goes ahead") == 2
    assert "bastion_floating_ip = " in shown and "cross-stack" not in shown.partition("Outputs of")[2]
    assert sorted(project.servers()) == ["network-bastion", "service-db-0", "service-db-1"]
    assert program.take_log() == []

    program.edit(count=3)
    program.roll("service")
    assert program.take_log() == ["join create service-db-2"]
    told, servers = variables(program, "join"), project.servers()
    assert (told["STACK"], told["POOL"], told["ZONE"]) == ("service", "db", "az3")
    assert (told["ID"], told["PEERS"]) == (servers["service-db-2"].id, "service-db-0 service-db-1")
    member, bastion = (ssh_settings(program, "join", one) for one in (told["SSH_HOST"], "network-bastion"))
    assert (member["hostname"], member["proxyjump"]) == (told["IP"], "network-bastion")
    assert bastion["hostname"] == next(project.cloud.network.ips()).floating_ip_address


@pytest.mark.long
def test_a_later_stack_is_asked_for_again_when_an_output_changes_its_steps(project, two_stacks):
    program = two_stacks
    program.roll("*")
    old = {name: server.id for name, server in project.servers().items()}
    program.edit(key_name="second")

    alone = program.run("roll", "network", "--dry-run").stdout
    assert "is not in this release" in alone and "run `hostspread roll service` afterwards" in alone
    declined = program.run("roll", "*", stdin="yes\nno\n", status=1).stdout
    first, second = declined.split("Only 'yes' goes ahead")[:2]
    assert "reads outputs of network that will change" in first and "Stack service: no change" in first
    assert "no longer those that were shown" in second and "db-0 is replaced" in second
    assert {name: server.id for name, server in project.servers().items()} == old

    program.roll("*")
    assert program.take_log() == [
        f"{hook} replace service-db-{n}" for n in "01" for hook in ("before", "after")
    ]
    keys = [ssh_settings(program, hook, "service-db-1")["hostkeyalias"] for hook in ("before", "after")]
    assert keys[0].startswith(old["service-db-1"]) and keys[1].startswith(
        project.servers()["service-db-1"].id
    )

    program.edit(ready="true # edited")
    assert "Nothing to roll" in program.roll("*").stdout
    stale = program.run("roll", program.stack_folder("service"), "--dry-run")
    program.edit(count=3)
    assert "old-synthesis" in program.run("roll", program.stack_folder("service"), status=1).stdout
    assert "old-synthesis" not in stale.stdout

    terraform = Terraform(program.stack_folder("service"), program.env)
    (plan := program.folder / "plan.json").write_text(json.dumps(terraform.plan()))
    assert f"from the cloud (project {project.name}" in hostspread("guard", plan, env=program.env).stdout


@pytest.mark.long
def test_a_rerun_goes_on_with_a_restart_a_join_and_a_leave(project, two_stacks):
    program = two_stacks
    program.roll("*")
    old = {name: server.id for name, server in project.servers().items()}

    assert "there is no server 'servce-*'" in program.roll("*", "--restart=servce-*", status=2).stderr
    (failure := program.folder / "fail-before-service-db-1").touch()
    assert "the policy's before command failed" in program.roll("*", "--restart=service-*", status=1).stdout
    failure.unlink()
    assert "has restarted it already" in program.roll("*", "--restart=service-*").stdout
    first, second = ([f"{hook} restart service-db-{n}" for hook in ("before", "after")] for n in "01")
    assert program.take_log() == [*first, second[0], *second]
    assert {name: server.id for name, server in project.servers().items()} == old
    for name in "service-db-0", "service-db-1":
        actions = [each.action for each in project.cloud.compute.server_actions(old[name])]
        assert sorted(actions) == ["create", "start", "stop"]

    program.edit(count=3)
    (failure := program.folder / "fail-join-service-db-2").touch()
    assert (
        "join command did not pass within 3 s" in program.roll("service", "--time-limit=3", status=1).stdout
    )
    assert set(program.take_log()) == {"join create service-db-2"}
    failure.unlink()
    program.roll("service")
    assert program.take_log() == ["join resume service-db-2"]

    program.edit(count=2, quorum=2)
    program.roll("service", "--before", "echo flag >> log")
    assert program.take_log() == ["flag", "leave remove service-db-2"]

    assert "too-few-up" in program.roll("service", "--restart=*", status=1).stdout
    program.edit(quorum=0)
    program.roll("service", "--restart=*")
    assert len(program.take_log()) == 4
    assert not [tag for port in project.cloud.network.ports() for tag in port.tags]

    project.cloud.delete_server("service-db-1", wait=True)
    program.edit(count=1)
    assert "leave command cannot run for it" in program.roll("service", status=1).stdout


def data_volume(project, name="prod-db-0-data"):
    attached = (each for each in project.cloud.block_storage.volumes(name=name) if each.attachments)
    return next(attached)


def copy_of(project, kind, text):
    """A snapshot or a backup of the first member's volume, which holds this text."""
    storage, volume = project.cloud.block_storage, data_volume(project)
    (disk := project.lab.disk(volume.id)).mkdir(parents=True, exist_ok=True)
    (disk / "data").write_text(text)
    copy = getattr(storage, f"create_{kind}")(volume_id=volume.id, force=True)
    wait_for(lambda: getattr(storage, f"get_{kind}")(copy.id).status == "available", f"the {kind}")
    wait_for(lambda: storage.get_volume(volume.id).status == "in-use", "the volume")
    (disk / "data").write_text("spoiled")
    return copy.id


@pytest.mark.long
@pytest.mark.parametrize("guarded", [{}, {"protected": True, "mount": "/data"}], ids=["plain", "protected"])
def test_a_member_is_restored_with_consent_and_the_argument_can_go_again(project, tmp_path, guarded):
    values = {"snapshots": {}, "backups": {}, "protected": False, "mount": None} | guarded
    program, storage = (
        UserProject(tmp_path / "p", ONE_POOL, project.env, **values),
        project.cloud.block_storage,
    )
    program.roll()
    terraform = project.terraform(program.stack_folder("prod"))
    first, other = data_volume(project).id, data_volume(project, "prod-db-1-data").id
    consent = "--allow-destroy", 'openstack_blockstorage_volume_v3.db-data["db-0"]'

    program.edit(snapshots={"db-0": first})
    assert "error[cannot-restore]" in program.roll(*consent, status=1).stdout
    program.edit(snapshots={"db-0": (snapshot := copy_of(project, "snapshot", "monday"))})
    assert "error[data-volume-destroyed]" in program.roll(status=1).stdout
    assert "Only `hostspread roll` can" in terraform.run("apply", "-auto-approve", status=1).output
    assert data_volume(project).id == first
    assert f"the old volume {first} is still in the cloud" in program.roll(*consent).stdout
    assert program.take_log() == ["restore prod-db-0"]
    second = data_volume(project).id
    assert (project.lab.disk(second) / "data").read_text() == "monday"
    storage.delete_snapshot(snapshot)
    terraform.assert_plans_empty()

    program.edit(snapshots={}, backups={"db-0": copy_of(project, "backup", "tuesday")})
    assert f"deleted the old volume {second}" in program.roll(*consent).stdout
    assert (project.lab.disk(data_volume(project).id) / "data").read_text() == "tuesday"
    assert "Nothing to roll" in program.roll().stdout
    terraform.assert_plans_empty()

    program.edit(backups={})
    assert "Nothing to roll" in program.roll().stdout
    terraform.assert_plans_empty()
    assert data_volume(project, "prod-db-1-data").id == other and not project.guests.damage()


@pytest.mark.long
def test_a_plain_apply_makes_new_members_from_a_snapshot_and_a_backup(project, tmp_path):
    program = UserProject(
        tmp_path / "p", ONE_POOL, project.env, snapshots={}, backups={}, protected=False, mount=None
    )
    program.roll()
    snapshot, backup = copy_of(project, "snapshot", "monday"), copy_of(project, "backup", "tuesday")
    volumes = {
        "a": Volume(size_gb=1, from_snapshot=snapshot),
        "b": Volume(size_gb=2, from_backup=backup, metadata={"owner": "ops"}),
    }
    machine = {"subnet": "prod-private", "flavor": "m1.small", "image": "linux", "data_volumes": volumes}
    terraform = project.terraform(
        synthesize(tmp_path, lambda stack: Instance(stack, "copy", **machine)).folder
    )
    terraform.apply()
    disks = [project.lab.disk(data_volume(project, f"test-copy-{key}").id) for key in volumes]
    assert [(disk / "data").read_text() for disk in disks] == ["monday", "tuesday"]
    terraform.assert_plans_empty()
