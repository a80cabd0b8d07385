"""What `roll` does that needs no OpenStack."""

import fcntl
import io
import json
import threading
from argparse import Namespace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from hostspread.cli import stepping
from hostspread.cloud.errors import Refused
from hostspread.findings import InputError
from hostspread.operations.roll import rollout
from hostspread.operations.roll.engine import Account, commands, power, waiting
from hostspread.operations.roll.planner import Planner
from hostspread.operations.roll.security_rules import new_rules, only_opens
from hostspread.operations.roll.stops import Stopped
from hostspread.terraform.binary import TerraformError, terraform_in
from hostspread.terraform.plan import parse_plan
from tests.support.commands import hostspread
from tests.support.planning import SERVER, created, deleted, kept, plan, server
from tests.support.servers import a_server
from tests.support.waiting import wait_for


class TiedWorkspace(BaseHTTPRequestHandler):
    """As much of Terraform Cloud's API as Terraform reads before it refuses a workspace with a repository."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        workspace = {
            "name": "db",
            "execution-mode": "remote",
            "operations": True,
            "terraform-version": "latest",
            "vcs-repo": {"identifier": "example/infra"},
            "permissions": {"can-queue-run": True, "can-queue-apply": True},
        }
        found = {
            "ping": {},
            "entitlement-set": {"id": "org", "type": "entitlement-sets", "attributes": {"operations": True}},
            "db": {"id": "ws-1", "type": "workspaces", "attributes": workspace},
        }.get(path.rpartition("/")[2])
        self.send_response(404 if found is None else 200)
        self.send_header("TFP-API-Version", "2.6")
        self.end_headers()
        self.wfile.write(json.dumps({"data": found}).encode())

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_a_workspace_tied_to_version_control_is_refused_with_the_way(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), TiedWorkspace) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        (tmp_path / "rc").write_text(
            f'host "{host}" {{ services = {{ "tfe.v2" = "http://{host}/api/v2/" }} }}\n'
            f'credentials "{host}" {{ token = "test" }}\n'
        )
        cloud = {"hostname": host, "organization": "example", "workspaces": {"name": "db"}}
        (tmp_path / "cdk.tf.json").write_text(json.dumps({"terraform": {"cloud": cloud}}))
        env = {"TF_CLI_CONFIG_FILE": str(tmp_path / "rc")}
        printed = hostspread("roll", tmp_path, "--auto-approve", env=env, status=1).stdout
        server.shutdown()
    assert "tied to version control" in printed and "change one member in each commit" in printed


def wait(command, name="db-0", seconds=60):
    return commands.run_until_passed(command, [a_server(address="a", id="1", name=name)], seconds)


@pytest.fixture(autouse=True)
def impatient(monkeypatch, tmp_path):
    monkeypatch.setattr(waiting, "PAUSE_SECONDS", 0.01)
    monkeypatch.chdir(tmp_path)


def test_the_command_runs_until_it_passes_and_a_name_stays_text(tmp_path):
    name = "$(touch run) `touch run`; *"
    assert not wait('echo "$HOSTSPREAD_NAME" >> log; test $(wc -l < log) -eq 3', name=name)
    assert (tmp_path / "log").read_text() == f"{name}\n" * 3 and not (tmp_path / "run").exists()


def test_a_long_wait_is_not_silent(monkeypatch):
    monkeypatch.setattr(waiting, "REMINDER_SECONDS", 0.01)
    said = []
    with waiting.Waiter(said.append, 60).awaiting("Nova"):
        wait_for(lambda: said, "a reminder")
    assert said[0].startswith("    still waiting for Nova (")


def test_a_stop_says_what_is_done_and_which_replacements_to_leave_out(monkeypatch, capsys):
    def work(_, account: Account):
        account.done, account.waiting, account.begun = ["a"], ["c"], {"b": "is SHUTOFF"}
        account.replaced = {"db-*": ["a", "b", "c"]}
        raise Stopped.by("not-ready", "it failed", "mend it")

    monkeypatch.setattr(stepping, "stop_signals", list)
    assert stepping.attend("roll", Namespace(time_limit=1), work) == 1
    assert capsys.readouterr().out.splitlines()[-4:] == [
        "Finished: a.",
        "Not finished: b is SHUTOFF.",
        "Not changed: c.",
        "Next: remove the cause, and run the same `hostspread roll` command, "
        "without --replace 'db-*' and with --replace b --replace c.",
    ]


def test_a_resize_that_nova_is_still_confirming_is_waited_for():
    statuses = iter(["VERIFY_RESIZE", "VERIFY_RESIZE", "SHUTOFF"])
    nova = SimpleNamespace(
        find=lambda id: a_server(address="a", id=id, status=next(statuses)),
        act=Mock(side_effect=[None, Refused("Instance has not been resized.", summary="", fix="")]),
    )
    assert power.settle(nova, "1", waiting.Waiter(print, 60)) and not list(statuses)


@pytest.mark.slow
def test_a_state_that_another_run_holds_is_a_stop_and_not_bad_input(tmp_path):
    (tmp_path / "main.tf").write_text('output "one" { value = 1 }\n')
    with (tmp_path / "terraform.tfstate").open("w") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        assert "wait for the other run" in hostspread("roll", tmp_path, "--time-limit=1", status=1).stdout


def test_an_empty_command_is_refused_as_it_would_always_pass(tmp_path):
    assert "the command is empty" in hostspread("roll", tmp_path, "--ready", "", status=2).stderr


@pytest.mark.slow
def test_an_argument_that_never_settles_is_reported(tmp_path):
    (tmp_path / "main.tf").write_text('output "now" { value = timestamp() }\n')
    with terraform_in(tmp_path, "terraform") as terraform:
        planner = Planner(terraform, waiter := waiting.Waiter(print, 60), {})
        engine = SimpleNamespace(waiter=waiter)
        work = rollout.Rollout(shown=planner.plan().plan, planner=planner, engine=engine, replace=())
        with pytest.raises(Stopped) as raised:
            work.finish()
    assert raised.value.findings[0].rule == "plan-not-empty"


@pytest.mark.slow
def test_what_was_added_to_the_code_during_a_roll_is_not_applied(tmp_path):
    (tmp_path / "shown.tf").write_text('resource "terraform_data" "shown" {}\n')
    with terraform_in(tmp_path, "terraform") as terraform:
        planner = Planner(terraform, waiter := waiting.Waiter(print, 60), {})
        engine = SimpleNamespace(waiter=waiter)
        work = rollout.Rollout(shown=planner.plan().plan, planner=planner, engine=engine, replace=())
        (tmp_path / "later.tf").write_text('resource "terraform_data" "later" {}\n')
        with pytest.raises(Stopped) as raised:
            work.finish()
    [finding] = raised.value.findings
    assert (finding.rule, finding.details) == (
        "plan-changed",
        ("terraform_data.later: create, which was not shown",),
    )
    assert not (tmp_path / "terraform.tfstate").exists()


@pytest.mark.slow
def test_a_command_that_hangs_is_stopped_with_its_children(tmp_path):
    assert "was still going" in wait("sleep 600 & echo $! > pid; wait", seconds=3)["a"][0]

    def ended():
        try:
            return psutil.Process(int((tmp_path / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended, "the child to end", 60)


@pytest.mark.parametrize(
    ("typed", "rule"), [(None, "bad-input"), (b"", "bad-input"), (b"\xff\n", "not-approved")]
)
def test_no_answer_or_a_garbled_one_is_no_approval(monkeypatch, capsys, typed, rule):
    monkeypatch.setattr("sys.stdin", None if typed is None else io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
    with pytest.raises((InputError, Stopped)) as raised:
        stepping.ask()
    assert raised.value.findings[0].rule == rule
    assert capsys.readouterr().out.endswith("goes ahead: \n")


@pytest.mark.parametrize(
    ("said", "refused"),
    [
        ("db: Error resizing OpenStack server: 400: Flavor's disk is smaller than the minimum size", True),
        ("db: Error resizing OpenStack server: 400: No valid host was found.", False),
        ("db: Error waiting for instance (1) to resize: unexpected state 'ACTIVE'", False),
    ],
)
def test_a_resize_that_nova_refuses_is_not_blamed_on_hosts(said, refused):
    assert rollout._resize_refused(TerraformError("terraform", "apply", [said])) is refused


def test_new_rules_go_first_unless_they_are_renamed_or_bring_other_changes():
    def parsed(*changes):
        return parse_plan(plan(*changes), "plan")

    rule = "openstack_networking_secgroup_rule_v2"
    ssh = {"security_group_id": "g", "port_range_min": 22}
    new = created(f"{rule}.new", ssh | {"port_range_min": 2380})
    renamed = deleted(f"{rule}.old", ssh | {"remote_group_id": ""}), created(f"{rule}.renamed", ssh)
    assert new_rules(parsed(new, *renamed)) == [f"{rule}.new"]
    assert only_opens(parsed(new, kept(f"{SERVER}.a", server("a"))))
    assert not only_opens(parsed(new, created(f"{SERVER}.a", server("a"))))
