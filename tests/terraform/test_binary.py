"""Running the real Terraform, on resources that need no cloud."""

import json
import signal

import pytest

from hostspread.findings import InputError
from hostspread.terraform import binary
from hostspread.terraform.binary import TerraformError, terraform_in
from tests.support.waiting import wait_for

SLOW = """
resource "terraform_data" "first" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "touch began; sleep %d; touch ended" }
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
    monkeypatch.setattr(binary, "REQUEST_SECONDS", 0)
    assert interrupted(tmp_path, program, 600, number) == {"first": None, "slow": "tainted"}


@pytest.mark.slow
def test_an_interrupt_waits_for_a_request_that_has_just_begun(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "REQUEST_SECONDS", 600)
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
