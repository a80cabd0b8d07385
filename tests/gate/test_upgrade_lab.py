"""What an earlier release deployed takes the gate with no refusal, and with nothing replaced or restarted."""

import json
import sys

import pytest

from tests.gate.program import harms
from tests.support.commands import run
from tests.support.quorum import upload_image
from tests.support.releases import RELEASES, checkout_of, using
from tests.support.terraform import BINARIES, actions
from tools.steps import ROOT

PROGRAM = """
import sys
from cdktf import App
from hostspread import *

app = App(outdir="cdktf.out")
stack = OpenStackStack(app, "prod")
subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
common = dict(subnet=subnet, flavor="m1.small", image="debian", user_data=sys.argv[1])
zones = ["az1", "az2", "az3"]
ServerPool(stack, "db", **common, count=3, zones=zones, quorum=True, root_volume=Volume(size_gb=1),
           server_group=ServerGroup(stack, "apart", policy="anti-affinity"),
           data_volumes={"data": Volume(size_gb=1)})
ServerPool(stack, "web", **common, count=2, zones=zones)
Instance(stack, "bastion", **common)
app.synth()
"""


@pytest.mark.long
@pytest.mark.parametrize("binary", BINARIES)
@pytest.mark.parametrize("release", RELEASES)
def test_an_upgrade_changes_nothing_that_runs(project, tmp_path, release, binary):
    old, image = checkout_of(release, tmp_path), upload_image(project.cloud, "debian")

    def synthesized(name, library, user_data="one"):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        run(sys.executable, "-c", PROGRAM, user_data, cwd=folder, env=using(library))
        return project.terraform(folder / "cdktf.out/stacks/prod", binary)

    new = ROOT
    first = synthesized("first", old)
    assert "hostspread_gate" not in (first.folder / "cdk.tf.json").read_text()
    first.apply()
    assert harms(synthesized("lost", new).refusal()) == {"copy:prod"}
    synthesized("second", old).apply()

    # Before the upgrade, even the image has been uploaded again.
    project.cloud.image.update_image(image, name="debian-old")
    upload_image(project.cloud, "debian")
    events = project.guests.events()
    for name in "first", "second":
        terraform = synthesized(name, new)
        changes = actions(terraform.plan())
        assert all(steps == ["update"] for steps in changes.values()), json.dumps(changes)
        terraform.apply()
        terraform.assert_plans_empty()
    assert project.guests.events() == events
    assert {"outage:db", "outage:web"} < harms(synthesized("first", new, "two").refusal())
