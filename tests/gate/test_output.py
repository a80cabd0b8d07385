"""What the gate adds to a stack's JSON. Its addresses and its record are stored in users' state."""

import pytest
from cdktf import TerraformStack

from hostspread import InputError, OpenStackStack, ServerPool, Volume, check
from hostspread.provider.bindings import build_provider
from hostspread.provider.gate.record import SLOTS, SLOTS_WRITTEN
from tests.compute.samples import basics
from tests.gate.program import declare
from tests.support.stacks import read_stacks, synthesize, synthesize_app
from tests.support.terraform import BINARIES, planned
from tools.steps import ROOT


def small(stack, count=1):
    common = basics(stack) | {"count": count, "zones": ["az1"]}
    ServerPool(stack, "db", **common, quorum=True, data_volumes={"data": Volume(size_gb=1)})
    ServerPool(stack, "my web", **common, root_volume=Volume(size_gb=1))


def test_an_emptied_pool_with_a_protected_volume_has_no_volume_to_watch(tmp_path):
    def build(stack):
        ServerPool(
            stack, "db", **basics(stack), count=0, data_volumes={"data": Volume(size_gb=1, protected=True)}
        )

    stack = synthesize(tmp_path, build)
    assert stack.resources("openstack_blockstorage_volume_v3")["db-data"]["lifecycle"]["prevent_destroy"]
    assert stack.json["locals"]["hostspread_declared"]["volumes"] == {}
    assert not [name for name in stack.resources("terraform_data") if "renewed" in name]


def test_its_addresses_and_its_record_are_as_released(tmp_path):
    stack = synthesize(tmp_path, small)
    assert sorted(name.removeprefix("hostspread_") for name in stack.resources("terraform_data")) == [
        "born",
        "changed_db-0",
        "changed_my_web-0",
        "copy_volume_my_web-0-root",
        "edited",
        "first_home",
        "gate",
        "home",
        "identity_0",
        "image_caf90169eefa",
        "record",
        "renewed_db-data_db-0",
        "switched_db-0",
        "switched_my_web-0",
    ]
    assert stack.json["locals"]["hostspread_declared"] == {
        "pools": {
            "db": {"members": ["db-0"], "quorums": ["majority"]},
            "my_web": {"members": ["my_web-0"], "quorums": [1]},
        },
        "lone_servers": [],
        "with_plugged_volumes": ["db-0"],
        "volumes": {
            "db-data/db-0": {
                "address": 'openstack_blockstorage_volume_v3.db-data["db-0"]',
                "servers": ["db-0"],
            }
        },
    }
    assert stack.resources("openstack_networking_port_v2")["db"]["description"] == "hostspread:stack=test"


def test_each_version_of_the_record_leaves_a_slot_of_every_other(tmp_path):
    kept = [
        frozenset(record["lifecycle"]["ignore_changes"])
        for count in range(1, 7)
        for stack in [synthesize(tmp_path, lambda stack, count=count: small(stack, count))]
        for record in [stack.resources("terraform_data")["hostspread_record"]]
    ]
    assert len(set(kept)) == 6 and {len(each) for each in kept} == {len(SLOTS) - SLOTS_WRITTEN}


def test_a_stack_can_do_without_it(tmp_path):
    def build(app):
        small(OpenStackStack(app, "ours", gate=False))
        with pytest.raises(InputError, match="True or False"):
            OpenStackStack(app, "wrong", gate="no")

    stack = synthesize_app(tmp_path, build)["ours"]
    assert "terraform_data" not in stack.json["resource"] and "variable" not in stack.json


def test_any_stack_has_it_unless_the_context_says_otherwise(tmp_path):
    def build(app):
        stack = TerraformStack(app, "plain")
        build_provider(stack, {})
        small(stack)

    assert synthesize_app(tmp_path, build)["plain"].resources("terraform_data")
    assert not synthesize_app(tmp_path, build, {"hostspread:gate": False})["plain"].resources(
        "terraform_data"
    )


def test_an_image_that_the_user_ignores_is_left_to_them(tmp_path):
    def build(stack):
        pool = ServerPool(stack, "web", **basics(stack), count=2)
        pool.members["web-0"].resource.add_override("lifecycle.ignore_changes", ["image_name"])

    assert "image_id" not in synthesize(tmp_path, build).resources("openstack_compute_instance_v2")["web"]


def test_check_sees_through_it(tmp_path):
    report = check(declare(tmp_path), inventory=ROOT / "examples/inventory.yaml")
    assert [stack.verdict for stack in report.stacks] == ["fits"] and not report.findings


@pytest.mark.slow
@pytest.mark.parametrize("binary", BINARIES)
def test_it_plans_and_applies_under_a_bare_mock(tmp_path, binary):
    terraform = read_stacks(declare(tmp_path).parents[1])["test"].terraform(binary)
    servers = planned(terraform.mock_plan(), "openstack_compute_instance_v2")
    assert [server["image_name"] for server in servers.values()] == ["linux"] * 6
    (terraform.folder / "twice.tftest.hcl").write_text(
        'mock_provider "openstack" {}\nrun "a" {}\nrun "b" {}\n'
    )
    terraform.run("test")
