"""A pool's `UpdatePolicy`, from the program to the engine, and finding a project's stacks."""

import json

import pytest

from hostspread import InputError, Network, ServerPool, Subnet, UpdatePolicy, Volume, roll
from hostspread.maintenance.core.goal import Policy
from hostspread.maintenance.settings import Settings
from hostspread.model.command import Command
from hostspread.model.intent import Intent
from hostspread.model.pool import find_pools
from hostspread.projects.cdktf_project import CdktfProject
from hostspread.projects.stack_folder import StackFolder
from tests.roll.programs import UserProject
from tests.support.planning import SERVER
from tests.support.servers import a_server
from tests.support.stacks import synthesize

ID = "7f3c1b52-0d7e-4c59-9a41-3e5b8f2a6c10"
AWKWARD = "echo \"${HOSTSPREAD_IP}\" '%{x}' $${y} é \\\n"


def pool(stack, id="db", **given):
    return ServerPool(stack, id, **{"subnet": ID, "flavor": "f", "image": "i", "count": 3} | given)


def policies(stack, *addresses, **flags):
    servers = [
        a_server(address=f"{SERVER}.{each}", intent=Intent(stack="test", pool="db")) for each in addresses
    ]
    goal = Settings(stacks=[StackFolder.read(stack.folder)], **flags).goal_for(find_pools(servers))
    return [goal.policy_of(each.address) for each in servers]


def test_a_policy_is_only_a_comment_and_its_commands_arrive_as_written(tmp_path):
    plain = synthesize(tmp_path, pool).json
    stack = synthesize(
        tmp_path, lambda stack: pool(stack, update_policy=UpdatePolicy(ready=AWKWARD, batch=2))
    )
    assert stack.json | {"//": None} == plain | {"//": None}
    [policy] = policies(stack, 'db["db-0"]')
    assert policy == Policy(ready=Command("ready", AWKWARD, tmp_path), batch=2, own_batch=2)


def test_a_flag_beats_only_its_own_part_of_a_policy(tmp_path):
    own = UpdatePolicy(ready="own", before="own", hold_seconds=9, batch=2)
    stack = synthesize(tmp_path, lambda stack: pool(stack, update_policy=own))
    [policy] = policies(stack, "db-0", policy=Policy.from_flags("flag", None, None, None), batch=1)
    assert (policy.ready, policy.before.text) == (Command("ready", "flag"), "own")
    assert (policy.batch, policy.hold_seconds) == (1, 9)


def test_those_that_count_towards_another_quorum_have_its_policy_or_their_own(tmp_path):
    def build(stack):
        db = pool(stack, quorum=True, update_policy=UpdatePolicy(ready="db"))
        pool(stack, "large", quorum=db, count=1)
        pool(stack, "witness", quorum=db, count=1, update_policy=UpdatePolicy(ready="witness"))

    found = policies(synthesize(tmp_path, build), "db-7", "large-0", 'witness["witness-0"]', "witness-5")
    assert [each.ready.text for each in found] == ["db", "db", "witness", "witness"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"update_policy": UpdatePolicy(ready=" ")}, "would always pass"),
        ({"update_policy": UpdatePolicy(join=["a", "b"])}, "join of update_policy is"),
        ({"update_policy": UpdatePolicy(batch=0)}, "batch of update_policy is 0"),
        ({"update_policy": UpdatePolicy(hold_seconds=-1)}, "hold_seconds of update_policy is -1"),
        ({"update_policy": {"ready": "true"}}, "of type UpdatePolicy"),
        (
            {"data_volumes": {"d": Volume(size_gb=1, from_snapshot="monday")}},
            "openstack volume snapshot list",
        ),
        ({"data_volumes": {"d": Volume(size_gb=1, from_snapshot=ID, from_backup=ID)}}, "one of the two"),
        ({"root_volume": Volume(size_gb=1, from_backup=ID)}, "made from the image"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(tmp_path, given, words):
    with pytest.raises(InputError, match=words):
        synthesize(tmp_path, lambda stack: pool(stack, **given))


@pytest.mark.slow
def test_new_volumes_from_a_snapshot_or_a_backup_plan_under_a_mocked_provider(tmp_path):
    def build(stack):
        subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
        first = Volume(size_gb=1, from_snapshot=lambda member: None if member.number else ID)
        pool(stack, subnet=subnet, count=2, data_volumes={"a": first, "b": Volume(size_gb=1, from_backup=ID)})

    changes = synthesize(tmp_path, build).terraform().mock_plan()["resource_changes"]
    volumes = [
        each["change"]["after"] for each in changes if each["type"] == "openstack_blockstorage_volume_v3"
    ]
    assert [(each["snapshot_id"], each["backup_id"]) for each in volumes] == [
        (ID, None), (None, None), (None, ID), (None, ID)
    ]  # fmt: skip


@pytest.mark.slow
def test_stacks_come_after_those_that_they_need_and_see_the_context(tmp_path):
    program = """
        names = app.node.try_get_context("names")
        stacks = {name: h.OpenStackStack(app, name) for name in names}
        stacks["app-eu"].add_dependency(stacks["net"])
        stacks["net"].add_dependency(stacks["base"])
    """
    folder = UserProject(tmp_path, program).folder
    settings = json.loads((folder / "cdktf.json").read_text())
    settings |= {"output": "build/out", "context": {"names": ["app-eu", "net", "base", "app-us"]}}
    (folder / "cdktf.json").write_text(json.dumps(settings), "utf-8-sig")
    synthesis = CdktfProject.read(folder).synthesize()
    assert [each.name for each in synthesis.chosen(["app-eu", "base", "n*"])] == ["base", "net", "app-eu"]
    assert StackFolder.read(folder / "build/out/stacks/net").project == folder
    for names, words in ((), "the program has 4 stacks"), (["nte"], "'net'"), (["cdktf.json"], "in quotes"):
        with pytest.raises(InputError, match=words):
            synthesis.chosen(names)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"app": "echo no such module; exit 3"}, "(?s)synthesis-failed.*no such module"),
        ({"app": "true"}, r"end the program with app\.synth"),
        ({}, "'app' is missing"),
    ],
)
def test_an_old_synthesis_is_never_rolled_for_a_program_that_fails(tmp_path, settings, words):
    synthesize(tmp_path, pool)
    (tmp_path / "cdktf.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match=words):
        roll(tmp_path)
    refusal = roll(tmp_path / "cdktf.out/stacks/test")
    assert [each.rule for each in refusal.errors] == ["old-synthesis"]
