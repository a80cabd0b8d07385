"""An edit of `public_key` reaches the servers, and nothing else replaces them for it."""

import json

import pytest
from cdktf import TerraformVariable

from hostspread import Instance, KeyPair, ServerPool
from hostspread.cloud.nova import parse_server
from hostspread.health.commands import Commands
from hostspread.health.rules import judge
from hostspread.impact import adopted, old_keys
from hostspread.model.project import Project
from hostspread.terraform.index import Index
from hostspread.terraform.plan import read_plan
from tests.compute.samples import PUBLIC_KEY, basics
from tests.compute.scene import Scene
from tests.support import planning
from tests.support.commands import hostspread
from tests.support.stacks import synthesize
from tests.support.terraform import actions

# Its private half was never made.
NEW_KEY = PUBLIC_KEY.replace("Mizem", "Mizen")
KEY, BOOT_KEY = "hostspread:key", "hostspread:boot_key"


def index_of(plan, folder):
    (folder / "plan.json").write_text(json.dumps(plan))
    return Index(read_plan(folder / "plan.json"))


def test_the_marks_never_change_and_leave_the_users_lifecycle_alone():
    scene = Scene()
    server = scene.server(key_pair=KeyPair(scene.stack, "key", public_key=PUBLIC_KEY))
    server.resource.add_override("lifecycle.ignore_changes", ["user_data"])
    written = scene.resources("compute_instance_v2")["x"]
    mark = '${("c1572401d1f85fb2" == terraform_data.key-first-key.input ? null : "c1572401d1f85fb2")}'
    assert (written["metadata"][KEY], written["metadata"][BOOT_KEY]) == (mark, mark)
    assert {"user_data", f'metadata["{BOOT_KEY}"]'} <= set(written["lifecycle"]["ignore_changes"])


@pytest.mark.parametrize(
    ("before", "after", "public_key", "is_old"),
    [
        ({}, {}, PUBLIC_KEY, False),
        ({}, {}, PUBLIC_KEY + " with another comment", False),
        ({}, {}, NEW_KEY, True),  # in the same plan as the upgrade
        ({}, {KEY: "b"}, NEW_KEY, True),
        ({KEY: "b"}, {KEY: "b"}, PUBLIC_KEY, True),  # after a plain apply
        ({KEY: "b", BOOT_KEY: "b"}, {KEY: "b", BOOT_KEY: "b"}, PUBLIC_KEY, False),
        ({KEY: "b", BOOT_KEY: "b"}, {BOOT_KEY: "b"}, NEW_KEY, True),  # back to the first key
        ({KEY: "b"}, {}, NEW_KEY, False),  # the edit is undone before a roll
    ],
)
def test_which_servers_a_roll_replaces(before, after, public_key, is_old, tmp_path):
    server = planning.server("db-0", key_pair="key", metadata=planning.QUORUM | before)
    key_pair = {"id": "key", "name": "key", "public_key": PUBLIC_KEY}
    plan = planning.plan(
        planning.updated(f"{planning.SERVER}.db-0", server, metadata=planning.QUORUM | after),
        planning.kept(f"{planning.SERVER}.other", planning.server("other", metadata=planning.QUORUM)),
        planning.replaced("openstack_compute_keypair_v2.key", key_pair, public_key=public_key),
    )
    index = index_of(plan, tmp_path)
    assert adopted.edited(index) == ([f"{planning.SERVER}.db-0"] if is_old else [])
    assert len(list(old_keys.plain_apply(index))) == is_old


@pytest.mark.parametrize(("new_root", "is_named"), [("same", True), ("another", False)])
def test_a_root_volume_that_keeps_the_old_key_is_named(new_root, is_named, tmp_path):
    def root(id):
        return [{"uuid": id, "source_type": "volume", "boot_index": 0}]

    server = planning.server("db-0", metadata={KEY: "b"}, block_device=root("same"))
    edits = {"metadata": {KEY: "b", BOOT_KEY: "b"}, "block_device": root(new_root)}
    index = index_of(planning.plan(planning.replaced(f"{planning.SERVER}.db-0", server, **edits)), tmp_path)
    assert len(list(old_keys.on_kept_disks(index))) == is_named


def test_audit_names_only_those_with_the_old_key():
    marks = {"plain": {}, "old": {KEY: "b"}, "new": {KEY: "b", BOOT_KEY: "b"}, "older": {BOOT_KEY: "a"}}
    servers = [parse_server({"id": name, "metadata": own}) for name, own in marks.items()]
    (finding,) = judge(Project.of(servers), [], Commands())
    assert finding.rule == "old-key" and finding.summary.endswith("opens old, older")


@pytest.mark.long
def test_a_new_key_reaches_the_members_through_a_roll(project, tmp_path):
    def stack(public_key, *, as_token=False, marked=True):
        def build(stack):
            given = TerraformVariable(stack, "public_key", default=public_key, sensitive=True).string_value
            key = KeyPair(stack, "key", public_key=given if as_token else public_key)
            common = basics(stack)
            # A key pair's name gives what earlier releases wrote.
            ServerPool(stack, "web", **common, count=2, key_pair=key if marked else key.name)
            Instance(stack, "keyless", **common)

        return synthesize(tmp_path, build)

    def old_key_findings():
        findings = hostspread("audit", "--format", "json", env=project.env).json["findings"]
        return [finding["summary"] for finding in findings if finding["rule"] == "old-key"]

    def replaced_by_roll():
        before = project.servers()
        hostspread("roll", terraform.folder, "--auto-approve", "--ready", "true", env=project.env)
        return sorted(name for name, server in project.servers().items() if server.id != before[name].id)

    terraform = project.terraform(stack(PUBLIC_KEY, marked=False).folder)
    terraform.apply()
    stack(PUBLIC_KEY)
    assert actions(terraform.plan()) == {"terraform_data.key-first-key": ["create"]}
    terraform.apply()
    terraform.assert_plans_empty()
    assert old_key_findings() == []

    stack(NEW_KEY)
    terraform.apply()
    terraform.assert_plans_empty()
    (summary,) = old_key_findings()
    assert summary.endswith("test-web-0, test-web-1")
    assert replaced_by_roll() == ["test-web-0", "test-web-1"]
    assert old_key_findings() == []

    stack(NEW_KEY + " renamed", as_token=True)
    assert replaced_by_roll() == []
    stack(PUBLIC_KEY, as_token=True)
    assert replaced_by_roll() == ["test-web-0", "test-web-1"]
    assert old_key_findings() == []
    terraform.assert_plans_empty()
