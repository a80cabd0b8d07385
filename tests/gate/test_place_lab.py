"""A stack stays in its project, and is not built twice."""

import json

import pytest

from tests.gate.program import declare, harms
from tests.support.commands import hostspread
from tests.support.faults import Reply
from tests.support.project import new_project
from tests.support.quorum import copy_plain
from tests.support.terraform import consent_in

SMALL = {"db": False, "web": {"count": 2}}


def rules(*command, project):
    findings = hostspread(*command, "--format=json", env=project.env, status=1).json["findings"]
    return {finding["rule"] for finding in findings if finding["severity"] == "error"}


def roll(terraform, project):
    return hostspread(
        "roll", terraform.folder, "--auto-approve", "--ready=true", env=project.env, status=None
    )


@pytest.mark.parametrize("binary", ["terraform", pytest.param("tofu", marks=pytest.mark.long)])
def test_other_credentials_and_an_empty_state_are_refused(lab, project, tmp_path, binary):
    terraform = project.terraform(declare(tmp_path / "first", **SMALL), binary)
    terraform.apply("-target=openstack_networking_subnet_v2.private")  # as a first roll does
    terraform.apply()
    state = (terraform.folder / "terraform.tfstate").read_bytes()

    with new_project(lab) as other:
        elsewhere = other.terraform(terraform.folder, binary)
        assert harms(elsewhere.refusal()) == {f"elsewhere:{other.id}/RegionOne"}
        for command in ["destroy"], ["apply", "-refresh-only"]:
            said = elsewhere.run(*command, "-auto-approve", status=1).output
            assert "another project or region" in " ".join(said.split())
        assert (terraform.folder / "terraform.tfstate").read_bytes() == state

    # Naming no region means the only one.
    unnamed = project.terraform(terraform.folder, binary)
    unnamed.env = {**project.env, "OS_REGION_NAME": ""}
    assert unnamed.refusal() is None

    for edit in SMALL, {"web": False, "db_id": "renamed"}:
        clone = project.terraform(declare(tmp_path / "clone", **edit), binary)
        clone.plan()
        said = hostspread("guard", clone.folder / "plan.json", env=project.env, status=1).stdout
        assert "error[second-copy]" in said and harms(consent_in(said)) == {"copy:test"}


@pytest.mark.long
def test_commands_notice_the_wrong_project_and_a_second_copy(lab, project, tmp_path):
    terraform = project.terraform(declare(tmp_path / "first", **SMALL))
    terraform.apply()
    (state := tmp_path / "state.json").write_text(terraform.run("show", "-json").stdout)
    with new_project(lab) as other:
        other.terraform(terraform.folder).plan()
        assert "wrong-project" in rules("guard", terraform.folder / "plan.json", project=other)
        assert "wrong-project" in rules("audit", "--state", state, project=other)
        refused = roll(terraform, other)
        assert refused.status and "wrong-project" in refused.output and not other.servers()

    clone = project.terraform(declare(tmp_path / "clone", **SMALL))
    clone.plan()
    assert "second-copy" in rules("guard", clone.folder / "plan.json", project=project)
    refused = roll(clone, project)
    assert refused.status and "second-copy" in refused.output and len(project.servers()) == 2

    clone.apply_with_consent()
    assert "second-copy" in rules("audit", project=project)
    for each in terraform, clone:
        each.assert_plans_empty()


@pytest.mark.long
def test_a_consent_moves_a_stack_to_another_project(lab, project, tmp_path):
    terraform = project.terraform(declare(tmp_path, **SMALL))
    terraform.apply()
    with new_project(lab) as other:
        moved = other.terraform(terraform.folder)
        moved.apply_with_consent()
        moved.assert_plans_empty()
        assert harms(terraform.refusal()) == {f"elsewhere:{project.id}/RegionOne"}


@pytest.mark.long
def test_another_region_is_refused(project, tmp_path):
    """The lab has one region, so the state is made to say that the stack began in another."""
    terraform = project.terraform(declare(tmp_path, **SMALL))
    terraform.apply()
    file = terraform.folder / "terraform.tfstate"
    file.write_text(file.read_text().replace(f"{project.id}/RegionOne", f"{project.id}/RegionTwo"))
    assert harms(terraform.refusal()) == {f"elsewhere:{project.id}/RegionOne"}


@pytest.mark.long
def test_a_cloud_that_forbids_port_tags_takes_a_gated_stack(project, proxy, tmp_path):
    proxy.inject(Reply(403, [], b"{}"), method="PUT", path="/tags", times=None)
    terraform = project.terraform(declare(tmp_path, **SMALL))
    terraform.env = proxy.env
    terraform.apply()
    terraform.assert_plans_empty()


@pytest.mark.long
def test_guard_notices_both_for_plain_terraform(lab, project, tmp_path):
    terraform = project.terraform(copy_plain(tmp_path / "first"))
    terraform.apply()
    with new_project(lab) as other:
        other.terraform(terraform.folder).plan()
        assert "wrong-project" in rules("guard", terraform.folder / "plan.json", project=other)
    clone = project.terraform(copy_plain(tmp_path / "clone"))
    assert "hostspread" not in json.dumps(clone.plan()["configuration"])
    assert "second-copy" in rules("guard", clone.folder / "plan.json", project=project)
