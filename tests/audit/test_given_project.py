"""`audit`, when it is given the project."""

import json
import shlex
import sys

import pytest

from hostspread.cli.main import main
from tests.support.commands import hostspread, run

PROGRAM = """
from cdktf import App
from hostspread import Network, OpenStackStack, ServerPool, Subnet, UpdatePolicy

app = App()
for name in "live", "later":
    stack = OpenStackStack(app, name)
    subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
    machine = {"subnet": subnet, "flavor": "m1.small", "image": "linux"}
    policy = UpdatePolicy(ready='cat "$HOSTSPREAD_NAME.well" && test -n "$HOSTSPREAD_PEER_IPS"')
    ServerPool(stack, "db", count=2, quorum=True, update_policy=policy, **machine)
    ServerPool(stack, "web", count=1, **machine)
app.synth()
"""


def write_settings(folder):
    (folder / "cdktf.json").write_text(json.dumps({"app": shlex.join([sys.executable, "main.py"])}))


@pytest.mark.long
def test_each_pools_own_test_runs_in_the_projects_folder_and_a_flag_beats_it(project, tmp_path):
    write_settings(tmp_path)
    (tmp_path / "main.py").write_text(PROGRAM)
    run(sys.executable, "main.py", cwd=tmp_path)
    stack = tmp_path / "cdktf.out/stacks/live"
    project.terraform(stack).apply()
    (tmp_path / "main.py").write_text("raise SystemExit('audit must not synthesize')")
    (tmp_path / "live-db-0.well").touch()

    def audit(*arguments, status):
        report = hostspread("audit", "--format=json", *arguments, env=project.env, status=status).json
        down = sorted(each["name"] for each in report["servers"] if not each["up"])
        return down, {each["summary"]: each for each in report["findings"]}

    assert audit(status=0)[0] == []
    down, said = audit(tmp_path, status=1)
    assert down == ["live-db-1"] and "pool live/db has 1 of 2 members up, and its quorum is 2" in said
    assert "live-db-1.well" in said["live-db-1 does not pass the policy's ready command"]["details"][-1]
    assert "these pools have no ready test: live/web" in said
    assert "the stack later declares servers, and these credentials see none of them" in said
    down, said = audit(stack, status=1)
    assert down == ["live-db-1"] and not any("later" in summary for summary in said)
    assert audit(stack, "--ready", 'test "$HOSTSPREAD_POOL" = db', status=1)[0] == ["live-web-0"]


def synthesized(folder, **regions):
    write_settings(folder)
    for name, region in regions.items():
        stack = {"//": {"metadata": {"stackName": name}}, "provider": {"openstack": [{"region": region}]}}
        (folder / "cdktf.out/stacks" / name).mkdir(parents=True)
        (folder / "cdktf.out/stacks" / name / "cdk.tf.json").write_text(json.dumps(stack))
    (folder / "cdktf.out/manifest.json").write_text(json.dumps({"stacks": {name: {} for name in regions}}))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["new"], "the project is not synthesized yet"),
        (["new/cdktf.out/stacks/gone"], "there is no synthesized stack here"),
        (["."], "stacks differ in their region"),
        ([".", "--stack=wets"], "did you mean 'west'"),
        (["west", "--stack=east"], "west is the stack 'west'"),
        (["west", "--all-projects"], "a folder belongs to one project"),
        (["west", "--ready="], "the command is empty"),
    ],
)
def test_a_project_that_cannot_be_audited_is_refused(tmp_path, monkeypatch, capsys, arguments, said):
    synthesized(tmp_path, east="East", west="West")
    (tmp_path / "new").mkdir()
    write_settings(tmp_path / "new")
    monkeypatch.chdir(tmp_path)
    assert main(["audit", *arguments]) == 2
    assert said in capsys.readouterr().err
