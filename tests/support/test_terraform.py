"""The runner's assertions can fail, and say why."""

import json

import pytest

from tests.support.terraform import BINARIES, Terraform, actions, planned
from tools.steps import ROOT

pytestmark = pytest.mark.slow
PROVIDERS = {"openstack": {"source": "terraform-provider-openstack/openstack", "version": "~> 3.4"}}


def write(folder, **config):
    (folder / "main.tf.json").write_text(json.dumps(config))


def write_group(folder, **group):
    resource = {"openstack_compute_servergroup_v2": {"apart": group}}
    write(folder, terraform={"required_providers": PROVIDERS}, resource=resource)


@pytest.mark.parametrize("binary", BINARIES)
def test_a_mock_plan_evaluates_under_the_providers_schema(tmp_path, binary):
    terraform = Terraform(tmp_path, binary=binary)
    write_group(tmp_path, name='${upper("db")}')
    assert planned(terraform.mock_plan())["openstack_compute_servergroup_v2.apart"]["name"] == "DB"
    assert terraform.mock_apply()[0]["openstack_compute_servergroup_v2.apart"]["id"]

    write_group(tmp_path, name="db", colour="red")
    with pytest.raises(AssertionError, match="colour"):
        terraform.mock_plan()


def test_a_pending_change_fails_the_empty_plan_and_state_stays_out_of_the_checkout(tmp_path):
    def write_value(value):
        write(
            tmp_path,
            terraform={"backend": {"local": {"path": str(ROOT / "terraform.stray.tfstate")}}},
            resource={"terraform_data": {"note": {"input": value}}},
            output={"note": {"value": "${terraform_data.note.output}"}},
        )

    terraform = Terraform(tmp_path)
    write_value("old")
    terraform.apply()
    terraform.assert_plans_empty()
    assert terraform.outputs() == {"note": "old"}

    write_value("new")
    assert actions(terraform.plan()) == {"terraform_data.note": ["update"]}
    with pytest.raises(AssertionError, match='"old" -> "new"'):
        terraform.assert_plans_empty()
    assert not (ROOT / "terraform.stray.tfstate").exists()
