"""The same program gives the same configuration under cdktn as under CDKTF."""

import os
import sys

import pytest

from tests.stacks.bundled import NAMES
from tests.support.commands import copy_app, hostspread, run
from tests.support.stacks import read_stacks
from tools.steps import ROOT, TOOLS

pytestmark = pytest.mark.slow

AS_CDKTN = str(ROOT / "tests/support/as_cdktn")
PATH = [
    each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each and "as_cdktn" not in each
]
ON = {
    "cdktf": {"PYTHONPATH": os.pathsep.join(PATH)},
    "cdktn": {"PYTHONPATH": os.pathsep.join([AS_CDKTN, *PATH])},
}
PROGRAM = """
import sys
from hostspread import Instance, OpenStackStack
from cdktn import App, TerraformResource

app = App()
server = Instance(OpenStackStack(app, "prod", region="One"), "x", subnet="net", flavor="small", image="linux")
assert isinstance(server.resource, TerraformResource) and "cdktf" not in sys.modules
server.resource.add_override("stop_before_destroy", True)
server.resource.config_drive = True
%s
app.synth()
"""


def meaning(value):
    """Without comments and state paths. To Terraform, a list of one block is that block."""
    if isinstance(value, dict):
        return {key: meaning(item) for key, item in value.items() if key not in ("//", "backend")}
    if isinstance(value, list):
        return (
            meaning(value[0]) if len(value) == 1 and isinstance(value[0], dict) else list(map(meaning, value))
        )
    return value


def test_every_bundled_stack_is_the_same(tmp_path):
    found = {}
    for name, env in ON.items():
        run(sys.executable, ROOT / "main.py", cwd=copy_app(tmp_path / name), env=env)
        found[name] = read_stacks(tmp_path / name / "cdktf.out")
    versions = {found[name]["web"].json["//"]["metadata"]["version"][:4] for name in ON}
    assert versions == {"0.20", "0.24"}
    for stack in NAMES:
        assert meaning(found["cdktn"][stack].json) == meaning(found["cdktf"][stack].json), stack


def test_cdktn_is_chosen_whichever_is_imported_first_and_mixing_is_refused(tmp_path):
    def program(more, status=0):
        (tmp_path / "main.py").write_text(PROGRAM % more)
        return run(sys.executable, "main.py", cwd=tmp_path, env=ON["cdktf"], status=status)

    program("")
    (stack,) = read_stacks(tmp_path / "cdktf.out").values()
    server = stack.resources("openstack_compute_instance_v2")["x"]
    assert server["stop_before_destroy"] is True and server["config_drive"] is True
    stack.terraform().validate()
    assert "error[mixed-libraries]" in program("import cdktf", status=1).stderr


@pytest.mark.long
def test_a_deployed_stack_plans_no_change_after_the_switch(project, tmp_path):
    env, folder = project.env | ON["cdktf"], tmp_path / "shop"
    hostspread("init", folder, env=env)
    run(TOOLS / "bin/cdktf", "deploy", "--auto-approve", cwd=folder, env=env)
    servers = {server.id for server in project.servers().values()}

    hostspread("init", tmp_path / "new", "--stack=shop", "--cdktn", env=env)
    (folder / "main.py").write_text(
        switched := (folder / "main.py").read_text().replace("from cdktf ", "from cdktn ")
    )
    assert switched.replace("cdktf deploy", "cdktn deploy") == (tmp_path / "new/main.py").read_text()
    assert "No changes" in run(TOOLS / "bin/cdktn", "deploy", "--auto-approve", cwd=folder, env=env).stdout
    assert {server.id for server in project.servers().values()} == servers
    run(TOOLS / "bin/cdktn", "destroy", "--auto-approve", cwd=folder, env=env)
    assert project.leftovers() == []
    run(TOOLS / "bin/cdktn", "deploy", "--auto-approve", cwd=tmp_path / "new", env=env)
    assert len(project.servers()) == 3
