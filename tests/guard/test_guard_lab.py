"""`guard` on real plans of running servers."""

import json
from datetime import UTC, datetime

import pytest

from hostspread import Volume
from hostspread.model.consent import consent_to
from tests.lab.layout import REGION
from tests.support.commands import hostspread
from tests.support.planning import SERVER, kept, plan, server
from tests.support.quorum import copy_plain, declare_quorum, upload_image
from tests.support.terraform import actions
from tests.support.waiting import wait_for


def judge(terraform, *plan_options, flags=(), env=None, status):
    """Plan without a refresh, unless the options ask for one, and return the guard's findings by rule."""
    assert actions(terraform.plan("-refresh=false", *plan_options))
    file = terraform.folder / "plan.json"
    by_rule = {}
    for finding in hostspread("guard", file, "--format=json", *flags, env=env, status=status).json[
        "findings"
    ]:
        by_rule.setdefault(finding["rule"], []).append(" | ".join([finding["summary"], *finding["details"]]))
    return by_rule


def test_a_pool_of_ours_needs_no_flag(project, tmp_path):
    image = upload_image(project.cloud, "debian")
    pool = {"zones": ["az1", "az2", "az3"], "data_volumes": {"data": Volume(size_gb=1)}, "image": "debian"}
    terraform = project.terraform(declare_quorum(tmp_path, **pool))
    terraform.apply()

    def after(*plan_options, status, flags=(), env=None, **edits):
        declare_quorum(tmp_path, **pool | edits)
        consent = consent_to(["outage:db", "replace:db-0", "replace:db-2"], datetime.now(UTC))
        plan_options += (f"-var=hostspread_allow={consent}",)
        return judge(terraform, *plan_options, flags=flags, env=env, status=status)

    for edit, cause in [
        ({"image": "untyped"}, "rebuilt, because image_name changes from 'debian' to 'untyped'"),
        ({"flavor": "m1.medium"}, "resized, because flavor_name changes from 'm1.small' to 'm1.medium'"),
        ({"user_data": "two"}, "replaced, because user_data changes"),
        ({"group_name": "renamed"}, "is replaced: name changes from 'apart' to 'renamed'"),
    ]:
        [refusal] = after(status=1, **edit)["too-few-up"]
        assert refusal.startswith("the plan leaves pool test/db with 0 of 3 up, and its quorum is 2")
        assert refusal.count(cause) == 3
    assert after(count=5, status=0) == after(metadata={"owner": "ops"}, status=0) == {}
    one = "-replace=openstack_compute_instance_v2.db-0"
    assert "2 of 3 up" in after(one, env=project.env, status=0)["outage"][0]

    assert len(after("-destroy", status=1)["data-volume-destroyed"]) == 3
    hostspread("guard", terraform.folder / "plan.json", "--allow-destroy", "*")

    # A member that is down already is subtracted, though the plan knows nothing of it.
    project.cloud.compute.stop_server(project.servers()["test-db-2"])
    wait_for(lambda: project.servers()["test-db-2"].status == "SHUTOFF", "db-2 to stop")
    assert "db-2: already down (SHUTOFF)" in after(one, env=project.env, status=1)["too-few-up"][0]
    hostspread("guard", terraform.folder / "plan.json", "--offline", env=project.env)
    assert after("-replace=openstack_compute_instance_v2.db-2", env=project.env, status=0)

    project.cloud.image.update_image(image, name="debian-old")
    ungated = json.loads((declare_quorum(tmp_path, **pool) / "cdk.tf.json").read_bytes())
    for block in ungated["resource"][SERVER].values():  # as in plain Terraform, where no pin holds the image
        del block["lifecycle"], block["image_id"]
    (terraform.folder / "cdk.tf.json").write_text(json.dumps(ungated))
    [blamed] = judge(terraform, "-refresh=true", status=1)["cloud-changed"]
    assert "the cloud changed, not the code: the image 'debian' was renamed" in blamed

    project.cloud.compute.delete_server_group(next(project.cloud.compute.server_groups()))
    assert "apart was deleted outside Terraform" in after("-refresh=true", status=1)["cloud-changed"][0]
    assert (
        "group of test-db-0, test-db-1, test-db-2 was deleted" in hostspread("audit", env=project.env).stdout
    )

    for command in (["audit"], ["guard", terraform.folder / "plan.json"], ["roll", terraform.folder]):
        refused = hostspread(*command, env=project.env | {"OS_PASSWORD": "hunter2"}, status=2).stderr
        assert "the cloud refused the credentials" in refused and "hunter2" not in refused
    elsewhere = tmp_path / "elsewhere.json"
    elsewhere.write_text(json.dumps(plan(kept(f"{SERVER}.a", server("a", region=REGION)))))
    assert "none of the plan's servers" in hostspread("guard", elsewhere, env=project.env, status=2).stderr


@pytest.mark.long
def test_count_for_each_and_modules_under_opentofu(project, tmp_path):
    terraform = project.terraform(copy_plain(tmp_path), "tofu")
    terraform.apply()
    quorums = ["--quorum=counted", "--quorum=openstack_compute_instance_v2.keyed", "--quorum=module.node"]

    def after(*options, status):
        return judge(terraform, *options, flags=quorums, status=status)

    for edit, cause in [
        ("image=untyped", "rebuilt, because image_name"),
        ("flavor=m1.medium", "resized, because flavor_name"),
        ("user_data=two", "replaced, because user_data"),
        ("group_suffix=-2", "replaced, because scheduler_hints"),
    ]:
        found = after(f"-var={edit}", status=1)
        assert [each.count(cause) for each in found["too-few-up"]] == [3, 3, 3]
        assert all("0 of 3 up, and its quorum is 2" in each for each in found["too-few-up"])
        assert ("root-disk-wiped" in found) == (not edit.startswith("flavor"))
    assert after("-var=size=5", status=0) == after("-var=note=two", status=0) == {}

    counted, keyed = "openstack_compute_instance_v2.counted", "openstack_compute_instance_v2.keyed"
    one_each = [f"{counted}[0]", f'{keyed}["b"]', "module.node[2].openstack_compute_instance_v2.this"]
    assert len(after(*(f"-replace={each}" for each in one_each), status=0)["outage"]) == 3

    two = [f"-target={counted}[0]", f"-target={counted}[1]", "-var=user_data=two"]
    assert "1 of 3 up" in after(*two, status=1)["too-few-up"][0]
    hostspread("guard", terraform.folder / "plan.json")  # with no flag, one is enough

    for edit, cause in [
        ("power_state=shutoff", "stopped, because power_state"),
        ("ports_up=false", "cut off, because admin_state_up"),
        ("device_tag=other", "is replaced: tag changes"),
    ]:
        assert after(f"-var={edit}", status=1)["too-few-up"][0].count(cause) == 3
    assert len(after("-var=volume_zone=az2", status=1)["data-volume-destroyed"]) == 3
    [stuck] = after("-var=cidr=10.1.0.0/24", status=1)["subnet-in-use"]
    assert stuck.count("openstack_networking_port_v2.counted[") == 3

    marks = "".join(f'variable "{name}" {{ sensitive = true }}\n' for name in ("image", "group_suffix"))
    (terraform.folder / "override.tf").write_text(marks)
    for edit in ("image=hunter2", "group_suffix=hunter2"):
        assert "hunter2" not in json.dumps(after(f"-var={edit}", status=1))
        assert "hunter2" in (terraform.folder / "plan.json").read_text()

    (tmp_path / "state.json").write_text(terraform.run("show", "-json").stdout)
    for wrong in (
        terraform.folder / "tfplan",
        terraform.folder / "terraform.tfstate",
        tmp_path / "state.json",
    ):
        assert "terraform show -json" in hostspread("guard", wrong, status=2).stderr
