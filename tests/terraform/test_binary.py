"""Running the real Terraform, on resources that need no cloud."""

import json
import signal

import pytest

from hostspread.findings import InputError
from hostspread.terraform import binary, log
from hostspread.terraform.binary import TerraformError, terraform_in
from tests.support.waiting import wait_for

SLOW = """
resource "terraform_data" "first" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "touch began; sleep %d; touch ended" }
}
"""
ENCRYPTED = """
variable "phrase" {}
resource "terraform_data" "a" {}
terraform {
  encryption {
    key_provider "pbkdf2" "key" { passphrase = var.phrase }
    method "aes_gcm" "aes" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.aes }
    plan { method = method.aes_gcm.aes }
  }
}
"""


def interrupted(folder, program, seconds, number):
    """Apply, with two signals while `slow` is being made, and return each resource's status in the state."""
    (folder / "main.tf").write_text(SLOW % seconds)

    def progress(line):
        if line == "terraform_data.slow: Creating...":
            wait_for((folder / "began").exists, "the provisioner")
            signal.raise_signal(number)
            signal.raise_signal(number)

    with terraform_in(folder, program, progress=progress) as terraform:
        terraform.init()
        with pytest.raises(KeyboardInterrupt):
            terraform.apply(terraform.plan())
    assert not terraform.scratch.exists() and not list(folder.glob(".*.lock.info"))
    state = json.loads((folder / "terraform.tfstate").read_text())
    return {each["name"]: each["instances"][0].get("status") for each in state["resources"]}


@pytest.mark.slow
@pytest.mark.parametrize(("program", "number"), [("terraform", signal.SIGINT), ("tofu", signal.SIGTERM)])
def test_an_interrupt_is_passed_on_once_and_state_is_saved(tmp_path, monkeypatch, program, number):
    monkeypatch.setattr(log, "REQUEST_SECONDS", 0)
    assert interrupted(tmp_path, program, 600, number) == {"first": None, "slow": "tainted"}


@pytest.mark.slow
def test_an_interrupt_waits_for_a_request_that_has_just_begun(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "REQUEST_SECONDS", 600)
    monkeypatch.setattr(binary, "HOLD_SECONDS", 600)
    interrupted(tmp_path, "terraform", 1, signal.SIGINT)
    assert (tmp_path / "ended").exists()


@pytest.mark.slow
def test_a_failure_carries_terraforms_own_words(tmp_path):
    (tmp_path / "main.tf").write_text('output "a" { value = var.missing }\n')
    with terraform_in(tmp_path, "terraform") as terraform, pytest.raises(TerraformError) as raised:
        terraform.plan()
    assert raised.value.lines[0] == "main.tf:1: Reference to undeclared input variable"


def test_the_wrong_folder_or_program_is_bad_input(tmp_path):
    (stack := tmp_path / "stacks/db").mkdir(parents=True)
    (stack / "cdk.tf.json").write_text("{}")
    with pytest.raises(InputError, match=f"name one stack: {stack}"), terraform_in(tmp_path, "terraform"):
        pass
    with pytest.raises(InputError, match="--terraform"), terraform_in(stack, str(tmp_path / "absent")):
        pass


@pytest.mark.slow
def test_variables_reach_an_apply_that_needs_them_again(tmp_path):
    (tmp_path / "main.tf").write_text(
        'variable "token" { ephemeral = true }\n'
        'resource "terraform_data" "a" {\n provisioner "local-exec" { command = "touch ${var.token}" }\n}\n'
    )
    with terraform_in(tmp_path, "terraform", variables=["-var=token=made"]) as terraform:
        terraform.init()
        terraform.apply(terraform.plan())
    assert (tmp_path / "made").exists()


@pytest.mark.slow
def test_variables_reach_opentofus_state_encryption(tmp_path):
    (tmp_path / "main.tf").write_text(ENCRYPTED)
    with terraform_in(tmp_path, "tofu", variables=["-var=phrase=sixteen-letters-or-more"]) as terraform:
        terraform.init()
        terraform.apply(terraform.plan())
        assert terraform.plan().empty and terraform.state().of("terraform_data")
    assert "encrypted_data" in (tmp_path / "terraform.tfstate").read_text()


@pytest.mark.slow
def test_an_edited_file_is_planned_in_place_of_the_folders_own(tmp_path):
    def declaring(name):
        return json.dumps({"resource": {"terraform_data": {name: {"input": '${file("../note")}'}}}})

    (folder := tmp_path / "stack").mkdir()
    (tmp_path / "note").write_text("from above")
    (folder / "cdk.tf.json").write_text(declaring("own"))
    with terraform_in(folder, "terraform") as terraform:
        terraform.init()
        terraform.apply(terraform.plan(edited={"cdk.tf.json": declaring("edited")}))
        [made] = terraform.state().of("terraform_data")
    assert (made.name, made.before.get("input")) == ("edited", "from above")
    assert (folder / "cdk.tf.json").read_text() == declaring("own")
