"""The example for a CDKTF project's CI. Each job runs in a fresh clone, with the state on a real S3 server.

The steps that install things are left out.
"""

import os
import re
import subprocess
from pathlib import Path
from tempfile import mkdtemp

import pytest
import yaml

from tests.lab.s3 import empty_bucket
from tests.support.commands import hostspread, run
from tests.support.waiting import wait_for
from tools.steps import ROOT

WORKFLOW = yaml.safe_load((ROOT / "examples/github-actions-cdktf.yml").read_text())
KEY, SECOND_KEY = "live/shop.tfstate", "live/tools.tfstate"
SECOND_STACK = """
ServerPool(OpenStackStack(app, "tools"), "jobs", subnet=subnet, flavor="m1.large", image="linux", count=1)
"""


class Repository:
    def __init__(self, folder, secrets, sdk_settings):
        self.folder = folder
        self.env = sdk_settings | {
            name: re.sub(r"\$\{\{ secrets\.(\w+) \}\}", lambda found: secrets[found[1]], value)
            for name, value in WORKFLOW["env"].items()
        }
        run("git", "init", "--quiet", cwd=folder)
        self.commit()

    def commit(self, old="", new=""):
        main = self.folder / "main.py"
        assert old in main.read_text()
        main.write_text(main.read_text().replace(old, new))
        run("git", "add", "--all", cwd=self.folder)
        author = "-c", "user.name=Test", "-c", "user.email=test@example.org"
        run("git", *author, "commit", "--quiet", "--message=Edit", cwd=self.folder)

    def clone(self):
        clone = Path(mkdtemp(dir=self.folder.parent))
        run("git", "clone", "--quiet", self.folder, clone)
        return clone

    def job(self, event, status=0):
        """Run the workflow's own commands as GitHub does. Give the job's summary, or else its log."""
        clone = self.clone()
        summary = clone.with_suffix(".md")
        steps = [
            step["run"]
            for step in WORKFLOW["jobs"]["roll"]["steps"]
            if step.get("name", "Install") != "Install"
            and step.get("if") in (None, f"github.event_name == '{event}'")
        ]
        env = self.env | {"GITHUB_STEP_SUMMARY": str(summary)}
        log = run("bash", "-eo", "pipefail", "-c", "\n".join(steps), cwd=clone, env=env, status=status).output
        return summary.read_text() if summary.exists() else log

    def terraform_folder(self, program):
        clone = self.clone()
        run("python", "main.py", cwd=clone)
        run(program, "init", "-input=false", cwd=clone / "cdktf.out/stacks/shop", env=self.env)
        return clone / "cdktf.out/stacks/shop"


@pytest.fixture
def bucket(tmp_path):
    with empty_bucket(tmp_path / "minio") as bucket:
        yield bucket


@pytest.fixture
def repository(project, bucket, tmp_path):
    hostspread("init", tmp_path / "shop", "--s3", f"{bucket.url}/live", env=project.env)
    credential = project.cloud.identity.create_application_credential(project.cloud.current_user_id, "ci")
    secrets = bucket.env | {
        "OS_AUTH_URL": project.lab.url("keystone") + "/v3",
        "OS_APPLICATION_CREDENTIAL_ID": credential.id,
        "OS_APPLICATION_CREDENTIAL_SECRET": credential.secret,
    }
    no_keys = {name: value for name, value in bucket.env.items() if name not in WORKFLOW["env"]}
    return Repository(tmp_path / "shop", secrets, no_keys)


@pytest.mark.long
def test_a_pull_request_shows_the_steps_and_a_merge_rolls(project, bucket, repository):
    def flavors():
        return [server.flavor.original_name for _, server in sorted(project.servers().items())]

    repository.commit("\ndb = ", f"{SECOND_STACK}db = ")
    assert "db-0" in repository.job("pull_request")
    assert flavors() == bucket.objects() == []
    repository.job("push")
    assert (flavors(), bucket.objects()) == (["m1.small"] * 3 + ["m1.large"], [KEY, SECOND_KEY])

    repository.commit("m1.small", "m1.medium")
    assert "[no-test]" in repository.job("pull_request", status=1)  # the policy is not filled in yet
    repository.commit("ready=None", """ready='test -f main.py -a -n "$HOSTSPREAD_IP"'""")
    assert repository.job("pull_request").count("is resized") == 3
    assert flavors() == ["m1.small"] * 3 + ["m1.large"]
    repository.job("push")
    assert (flavors(), bucket.objects()) == (["m1.medium"] * 3 + ["m1.large"], [KEY, SECOND_KEY])
    assert project.guests.damage() == []


@pytest.mark.long
@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_lock_refuses_a_second_apply(project, bucket, repository, program):
    first, second = repository.terraform_folder(program), repository.terraform_folder(program)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "env": os.environ | repository.env}
    with subprocess.Popen([program, "apply"], cwd=first, **options) as waiting_for_an_answer:
        wait_for(lambda: f"{KEY}.tflock" in bucket.objects(), "the lock")
        refused = run(program, "apply", "-auto-approve", cwd=second, env=repository.env, status=1)
        waiting_for_an_answer.communicate(b"no\n")
    assert "Error acquiring the state lock" in refused.stderr and "PreconditionFailed" in refused.stderr
    assert (project.servers(), bucket.objects()) == ({}, [])
