"""The commands of the examples for CI, in a repository that holds only plain Terraform. Installing is left
out.
"""

import pytest
import yaml

from tests.support.commands import run
from tools.steps import ROOT

MAIN = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
resource "openstack_compute_instance_v2" "web" {
  count        = 2
  name         = "web-${count.index}"
  flavor_name  = "m1.small"
  image_name   = "%s"
  network_mode = "none"
}
"""


def github(folder):
    workflow = yaml.safe_load((ROOT / "examples/github-actions.yml").read_text())
    steps = [
        step["run"]
        for step in workflow["jobs"]["deploy"]["steps"]
        if step.get("name", "Install") != "Install"
    ]
    env = {name: value for name, value in workflow["env"].items() if not name.startswith("OS_")}
    return steps, env | {"RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": str(folder / "guard.md")}


def gitlab(folder):
    pipeline = yaml.safe_load((ROOT / "examples/gitlab-ci.yml").read_text())
    return pipeline["deploy"]["script"], pipeline["variables"] | dict.fromkeys(
        ("CI_COMMIT_BRANCH", "CI_DEFAULT_BRANCH"), "main"
    )


@pytest.mark.parametrize("example", [github, gitlab])
def test_a_safe_plan_is_applied_and_an_unsafe_one_is_not(project, tmp_path, example):
    commands, env = example(tmp_path)
    for image, status in ("linux", 0), ("untyped", 1):
        (tmp_path / "main.tf").write_text(MAIN % image)
        run("sh", "-ec", "\n".join(commands), cwd=tmp_path, env=project.env | env, status=status)
    assert "**error** `too-few-up`" in (tmp_path / "guard.md").read_text("utf-8")
    assert [server.image.id for server in project.servers().values()] == [
        project.cloud.image.find_image("linux").id
    ] * 2
