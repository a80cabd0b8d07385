"""What an earlier release deployed or imported: today's code replaces and restarts nothing in it."""

import json
import sys

import pytest

from tests.importing.made_by_hand import Hands
from tests.importing.promise import facts
from tests.lab.layout import default_topology
from tests.stacks.bundled import NAMES
from tests.support.commands import hostspread, run
from tests.support.project import new_project
from tests.support.releases import RELEASES, checkout_of, using
from tests.support.terraform import actions
from tools.steps import ROOT

pytestmark = pytest.mark.long

NEWER_STACKS = {"581b8fe": ["ha-postgres"], "50200b2": []}
RULE = "openstack_networking_secgroup_rule_v2."


def assert_upgrades(project, folder, name, old, programs, *, admin=False):
    """`programs` holds the old `main.py` and the new."""

    def synthesized(checkout, program):
        run(sys.executable, program, cwd=folder, env=using(checkout))
        return project.terraform(folder / "cdktf.out/stacks" / name, admin=admin)

    terraform = synthesized(old, programs[0])
    assert "hostspread_gate" not in (terraform.folder / "cdk.tf.json").read_text()
    terraform.apply()
    before, events = facts(project), project.guests.events()

    terraform = synthesized(ROOT, programs[1])
    changes = actions(terraform.plan()).items()
    made = {address: steps for address, steps in changes if steps != ["update"]}
    assert all(
        steps == ["create"] and at.startswith((RULE, "terraform_data.")) for at, steps in made.items()
    ), made
    guarded = hostspread("guard", terraform.folder / "plan.json", "--format=json", "--offline").json
    assert guarded["outages"] == []
    terraform.apply()
    terraform.assert_plans_empty()
    after = facts(project)
    assert after.pop("rules") >= before.pop("rules") and after == before
    assert project.guests.events() == events
    for server in before["servers"]:
        done = {each.action for each in project.cloud.compute.server_actions(server)}
        assert done <= {"create", "attach_volume", "attach_interface", "stop"}, done


def upgrade_bundled(project, folder, release, name, *, admin=False):
    old = checkout_of(release, folder)
    settings = json.loads((old / "cdktf.json").read_bytes())
    settings["context"]["stacks"] = {name: settings["context"]["stacks"][name]}
    (folder / "cdktf.json").write_text(json.dumps(settings))
    assert_upgrades(project, folder, name, old, [old / "main.py", ROOT / "main.py"], admin=admin)


@pytest.mark.parametrize(
    ("release", "name"),
    [
        (one, name)
        for one in RELEASES
        for name in NAMES
        if name not in (*NEWER_STACKS[one], "dedicated-hosts")
    ],
)
def test_a_bundled_stack(project, tmp_path, release, name):
    upgrade_bundled(project, tmp_path, release, name)


@pytest.mark.parametrize("release", RELEASES)
def test_the_stack_that_changes_the_hosts(own_lab, tmp_path, release):
    with own_lab(default_topology(), without=("heat", "octavia")) as lab, new_project(lab) as project:
        upgrade_bundled(project, tmp_path, release, "dedicated-hosts", admin=True)


def test_an_imported_project(project, tmp_path):
    Hands(project, 1).whole_project()
    old, folder = checkout_of("50200b2", tmp_path), tmp_path / "shop"
    hostspread("import", "-o", folder, env=project.env | using(old))
    assert_upgrades(project, folder, "shop", old, ["main.py", "main.py"])
