"""The commands as remote runs, on OTF. Terraform gets the cloud's credentials only from its workspace."""

import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from hostspread.model.consent import consent_to
from tests.lab.otf import ORGANIZATION, running_otf
from tests.support.commands import cdktf, hostspread
from tests.support.terraform import Terraform, consent_in
from tests.support.waiting import wait_for
from tools.providers import MIRROR

pytestmark = pytest.mark.long

PROGRAM = """
from cdktf import App
from hostspread import Network, OpenStackStack, ServerGroup, ServerPool, Subnet, TerraformCloud

app = App()
stack = OpenStackStack(app, "prod", terraform_cloud=TerraformCloud(organization="%s", hostname="%s"))
subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
apart = ServerGroup(stack, "apart", policy="anti-affinity")
ServerPool(stack, "db", subnet=subnet, flavor="m1.small", image="linux", count=3, quorum=True,
           server_group=apart, user_data="%s")
app.synth()
"""


def test_deploy_guard_roll_repair_and_destroy(project, proxy, tmp_path):
    with running_otf() as otf:
        workspace = otf.add_workspace("prod", {k: v for k, v in proxy.env.items() if k.startswith("OS_")})
        (tmp_path / "cdktf.json").write_text(
            '{"language": "python", "app": "python main.py", "sendCrashReports": "false"}'
        )
        stack, both = tmp_path / "cdktf.out/stacks/prod", otf.env | project.env
        env = otf.env | {"TF_CLI_ARGS_providers_lock": f"-fs-mirror={MIRROR}"}

        def declare(user_data):
            (tmp_path / "main.py").write_text(PROGRAM % (ORGANIZATION, otf.hostname, user_data))
            cdktf("synth", cwd=tmp_path, env=env)

        def ids():
            return {server.id for server in project.servers().values()}

        declare("one")
        cdktf("deploy", "--auto-approve", "--skip-synth", cwd=tmp_path, env=env)
        assert len(first := ids()) == 3 and otf.runs(workspace)[0]["attributes"]["status"] == "applied"

        declare("two")
        consent = consent_to(["outage:db"], datetime.now(UTC))  # OTF shows no plan of a run that fails
        Terraform(stack, env | {"TF_VAR_hostspread_allow": consent}).plan()
        assert "too-few-up" in hostspread("guard", stack / "plan.json", status=1).stdout

        # A remote error arrives in full.
        proxy.inject("page", method="POST", path="/servers$", times=None)
        stopped = hostspread("roll", stack, "--auto-approve", "--ready=true", env=both, status=1).stdout
        assert "Error creating OpenStack server" in stopped and "/runs/run-" in stopped, stopped
        proxy.clear()

        # After Ctrl-C, the user is told where the run goes on.
        command = [sys.executable, "-m", "hostspread", "roll", stack, "--auto-approve", "--ready=true"]
        with subprocess.Popen(command, env=os.environ | both, stdout=subprocess.PIPE, text=True) as roll:
            proxy.inject(lambda: roll.send_signal(signal.SIGINT), method="POST", path="/servers$")
            said = roll.communicate()[0]
        assert roll.returncode == 130 and f"may still go on: https://{otf.hostname}/" in said, said
        wait_for(lambda: otf.runs(workspace)[0]["attributes"]["status"] == "applied", "the run to end")

        hostspread("roll", stack, "--auto-approve", "--ready=true", env=both)
        second = ids()
        assert len(second) == 3 and second.isdisjoint(first)

        project.cloud.compute.delete_server(second.pop())
        wait_for(lambda: ids() == second, "the server to go")
        assert "replaced through Terraform" in hostspread("repair", stack, "--auto-approve", env=both).stdout
        assert len(ids()) == 3

        cdktf("destroy", "--auto-approve", "--skip-synth", cwd=tmp_path, env=env)
        assert project.leftovers() == []


def test_the_gate_refuses_a_remote_run_until_it_has_consent(project, tmp_path):
    with running_otf() as otf:
        workspace = otf.add_workspace("prod", {k: v for k, v in project.env.items() if k.startswith("OS_")})
        (tmp_path / "cdktf.json").write_text(
            '{"language": "python", "app": "python main.py", "sendCrashReports": "false"}'
        )
        env = otf.env | {"TF_CLI_ARGS_providers_lock": f"-fs-mirror={MIRROR}"}

        def deploy(user_data, status=0, **variables):
            (tmp_path / "main.py").write_text(PROGRAM % (ORGANIZATION, otf.hostname, user_data))
            said = cdktf("deploy", "--auto-approve", cwd=tmp_path, env=env | variables, status=status).output
            return said, {server.id for server in project.servers().values()}

        _, first = deploy("one")
        said, still = deploy("two", status=1)
        assert still == first and otf.runs(workspace)[0]["attributes"]["status"] == "errored"
        assert consent_in(said).startswith("outage:db@"), said

        _, second = deploy("two", TF_VAR_hostspread_allow=consent_in(said))
        assert len(second) == 3 and second.isdisjoint(first)

        # A workspace that is driven by version control has no shell, and takes the value as its own variable.
        consent = consent_in(deploy("three", status=1)[0])
        variable = {"key": "hostspread_allow", "value": consent, "category": "terraform"}
        otf.create(f"workspaces/{workspace}/vars", variable)
        assert deploy("three")[1].isdisjoint(second)
