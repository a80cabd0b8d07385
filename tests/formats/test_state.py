"""`synth` keeps a state for the files that it was made from, and away from other people."""

import json
from pathlib import Path

import pytest

from hostspread.model.adoption import AdoptionFile, as_json
from tests.support.commands import hostspread, run
from tests.support.terraform import BINARIES

STATE = Path("terraform.main.tfstate")
TEMPLATE = """\
heat_template_version: rocky
parameters:
  name: {type: string, default: data}
resources:
  %s: {type: OS::Cinder::Volume, properties: {size: 1, name: {get_param: name}}}
"""
KEY = "  key: {type: OS::Nova::KeyPair, properties: {name: key, save_private_key: true}}\n"
GROUP = """\
apiVersion: openstack.openmcf.org/v1
kind: OpenStackServerGroup
metadata: {name: %s}
spec: {policy: anti-affinity}
"""


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "prod", "staging":
        Path(name).mkdir()
        Path(name, "main.yaml").write_text(TEMPLATE % name)
        Path(f"{name}.env").write_text(f"parameters: {{name: {name}}}")


def applied(output="cdktf.out", stack="main"):
    """Write the state that an apply would, and give the configuration's text."""
    text = Path(output, "stacks", stack, "cdk.tf.json").read_text()
    resources = [
        {"mode": "managed", "type": type, "name": name, "instances": [{"attributes": arguments}]}
        for type, named in json.loads(text)["resource"].items()
        for name, arguments in named.items()
    ]
    Path(f"terraform.{stack}.tfstate").write_text(json.dumps({"version": 4, "resources": resources}))
    return text


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "from an earlier release"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("prod/main.yaml", "staging/main.yaml"),
        ("prod/main.yaml -e prod.env", "prod/main.yaml -e staging.env"),
        ("prod/main.yaml -e prod.env", "prod/main.yaml"),
        ("prod/main.yaml -e prod.env -e staging.env", "prod/main.yaml -e staging.env -e prod.env"),
    ],
)
def test_other_files_get_a_state_only_if_the_stack_is_named(run_synth, first, second, recorded):
    run_synth(*first.split())
    before = applied()
    if not recorded:
        Path(f"{STATE}.sources").unlink(missing_ok=True)
    refused = run_synth(*second.split())
    assert refused.status == 2 and "state-of-other-files" in refused.stderr and "--stack" in refused.stderr
    assert applied() == before
    assert run_synth(*f"./staging/../{first}".split()).status == 0
    assert run_synth(*second.split(), "--stack", "main").status == 0
    assert run_synth(*second.split()).status == 0
    assert run_synth(*first.split()).status == 2


@pytest.mark.parametrize(
    ("state", "status"), [("", 0), ('{"resources": []}', 0), ('{"encrypted_data": ""}', 2)]
)
def test_only_a_state_that_is_known_to_be_empty_is_free(run_synth, state, status):
    run_synth("prod/main.yaml")
    STATE.write_text(state)
    assert run_synth("staging/main.yaml").status == status


def test_what_was_taken_over_from_heat_counts_as_state(run_synth):
    run_synth("prod/main.yaml")
    Path("main.imported.json").write_text(as_json(AdoptionFile(version=1, resources={})))
    assert "state-of-other-files" in run_synth("staging/main.yaml").stderr


def test_files_may_be_edited_added_and_deleted_but_not_left_out(run_synth):
    Path("main").mkdir()
    for name in "abc":
        Path(f"main/{name}.yaml").write_text(GROUP % name)
    run_synth("main/a.yaml", "main/b.yaml")
    applied()
    Path("main/a.yaml").write_text(GROUP % "renamed")
    assert run_synth("main").status == 0
    assert run_synth("main/b.yaml", "main/c.yaml").status == 2
    Path("main/a.yaml").unlink()
    assert run_synth("main").status == 0


def test_a_workspace_is_kept_for_its_files_whatever_the_stack_is_called(run_synth):
    Path("other.yaml").write_text(TEMPLATE % "other")
    assert run_synth("prod/main.yaml", "--terraform-cloud", "shop/prod").status == 0
    assert run_synth("staging/main.yaml", "--terraform-cloud", "shop/staging").status == 0
    assert "workspace prod" in run_synth("other.yaml", "--terraform-cloud", "shop/prod").stderr
    assert not STATE.exists()


def test_two_outputs_that_share_an_empty_state_are_pointed_out(run_synth):
    run_synth("prod/main.yaml")
    Path("cdktf.out").rename("prod.out")
    record = Path(f"{STATE}.sources")
    record.write_text(record.read_text().replace("cdktf.out", "prod.out"))
    assert "warning[shared-state]" in run_synth("staging/main.yaml").stderr
    applied("prod.out")
    assert run_synth("staging/main.yaml").status == 2


def test_the_users_own_gitignore_gains_the_state_once(run_synth):
    Path(".gitignore").write_text("build/")
    for _ in range(2):
        run_synth("prod/main.yaml")
    lines = Path(".gitignore").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["build/", "*.tfstate", "*.tfstate.*"]


@pytest.mark.parametrize("binary", [BINARIES[0], pytest.param(BINARIES[1], marks=pytest.mark.long)])
def test_a_deployed_state_is_private_ignored_and_kept(project, binary):
    Path("prod/main.yaml").write_text(TEMPLATE % "prod" + KEY)
    run("git", "init", "-q")
    hostspread("synth", "prod/main.yaml")
    terraform = project.terraform(Path("cdktf.out/stacks/main").absolute(), binary)
    terraform.apply()
    Path(f"{STATE}.sources").unlink(missing_ok=True)  # as an earlier release left it
    assert "--stack" in hostspread("synth", "staging/main.yaml", status=2).stderr
    hostspread("synth", "prod/main.yaml")
    terraform.destroy()
    secret = [file for file in Path().glob("terraform.*") if "PRIVATE KEY" in file.read_text()]
    assert secret and all(file.stat().st_mode & 0o077 == 0 for file in [*secret, STATE])
    assert "tfstate" not in run("git", "add", "-An").stdout
    hostspread("synth", "staging/main.yaml")
