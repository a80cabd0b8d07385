"""What mypy says about users' programs."""

import re
import sys

import pytest

from tests.project.test_docs import SAMPLES
from tests.support.bindings import on_cdktn
from tests.support.commands import run
from tools.steps import ROOT

PROGRAM = """
from cdktf import App
from cdktf_cdktf_provider_openstack.data_openstack_compute_flavor_v2 import DataOpenstackComputeFlavorV2
from hostspread import Instance, Network, OpenStackStack, ServerPool, Subnet

stack = OpenStackStack(App(), "prod")
net = Network(stack, "net")
found = DataOpenstackComputeFlavorV2(stack, "found", name="small")
server = Instance(stack, "a", subnet=net, flavor=found, image="linux")
server.resource.stop_before_destroy = True
net.resource.port_security_enabled = False
server.resource.no_such_argument = True  # wrong
Instance(stack, "b", subnet=net, flavor=net, image="linux")  # wrong
Instance(stack, "c", subnet=net, flavor="small", image=found)  # wrong
Instance(stack, "d", subnet=net, flavor="small", image="linux", server_group=net)  # wrong
Instance(stack, "e", subnet=net, flavor="small", image="linux", security_groups=[net])  # wrong
ServerPool(stack, "f", subnet=net, flavor=net, image="linux", count=1)  # wrong
Subnet(stack, "g", network=net, cidr="10.0.0.0/24", router=net)  # wrong
"""


@pytest.mark.slow
@pytest.mark.skipif(on_cdktn(), reason="the samples are typed for CDKTF")
def test_the_manuals_samples_pass_mypy_and_a_construct_of_the_wrong_kind_does_not(tmp_path):
    files = {re.sub(r"\W", "_", place) + ".py": text for place, text in SAMPLES.items()}
    for name, text in (files | {"program.py": PROGRAM}).items():
        (tmp_path / name).write_text(text, "utf-8")
    # The project's settings and cache, but a sample need not annotate its functions.
    flags = ["--allow-untyped-defs", "--allow-untyped-calls"]
    output = run(sys.executable, "-m", "mypy", *flags, *tmp_path.glob("*.py"), cwd=ROOT, status=1).stdout

    errors = {(name, int(line)) for name, line in re.findall(r"(\w+\.py):(\d+): error", output)}
    # A Heat template's resources are of many classes, which only the template tells.
    errors -= {
        (name, int(line)) for name, line in re.findall(r"(docs_heat\w+\.py):(\d+): .*union-attr", output)
    }
    wrong = [number for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")]
    assert errors == {("program.py", number) for number in wrong}, output
