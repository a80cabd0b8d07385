"""What `roll` does that needs no servers."""

import fcntl
import io
import json
import threading
from argparse import Namespace
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from hostspread import RunEvent, RunReport, roll
from hostspread.access.commands import Call, run_commands
from hostspread.cli import run_views, stepping
from hostspread.cloud.errors import Refused
from hostspread.findings import InputError, new_finding
from hostspread.maintenance import waiting
from hostspread.maintenance.core.goal import Limits
from hostspread.maintenance.plans.applier import resize_was_refused
from hostspread.maintenance.plans.security_rules import new_rules, only_opens
from hostspread.maintenance.services import Services
from hostspread.model.command import Command
from hostspread.terraform.binary import TerraformError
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


def run(command, name="db-0", seconds=60):
    return run_commands(
        [Call(Command("ready", command), a_server(address="a", id="1", name=name))], (), seconds
    )


@pytest.fixture(autouse=True)
def impatient(monkeypatch, tmp_path):
    monkeypatch.setattr(waiting, "PAUSE_SECONDS", 0.01)
    monkeypatch.chdir(tmp_path)


def test_a_name_stays_text(tmp_path):
    name = "$(touch run) `touch run`; *"
    assert not run('echo "$HOSTSPREAD_NAME" > log', name=name)
    assert (tmp_path / "log").read_text() == f"{name}\n" and not (tmp_path / "run").exists()


def text_view():
    return run_views.TextView(Namespace(dry_run=False), lambda _: None)


@pytest.mark.parametrize(
    ("terminal", "said"), [(False, "    still waiting for Nova ("), (True, "Step 1 of 3: waiting for Nova (")]
)
def test_a_long_wait_is_not_silent(monkeypatch, terminal, said):
    monkeypatch.setattr(run_views, "REMINDER_SECONDS", 0.01)
    monkeypatch.setattr("sys.stdout", out := io.StringIO())
    monkeypatch.setattr(out, "isatty", lambda: terminal, raising=False)
    view = text_view()
    view.show_event(RunEvent(event="stage", message="Step 1 of 3: a is replaced"))
    view.show_event(RunEvent(event="waiting", message="waiting for Nova"))
    wait_for(lambda: said in out.getvalue(), "a reminder")
    view.stop_progress()
    assert out.getvalue().endswith("\r\x1b[K") == terminal


def test_a_stop_says_what_is_done(capsys):
    account = {"finished": ("a",), "unfinished": {"b": "is SHUTOFF"}, "unchanged": ("c",)}
    text_view().show_end(
        RunReport(findings=(new_finding("not-ready", "it failed", "mend it"),), acted=True, **account)
    )
    assert capsys.readouterr().out.splitlines()[-4:] == [
        "Finished: a.",
        "Not finished: b is SHUTOFF.",
        "Not changed: c.",
        "Next: remove the cause, and run the same command again.",
    ]


def test_a_resize_that_nova_is_still_confirming_is_waited_for():
    statuses = iter(["VERIFY_RESIZE", "VERIFY_RESIZE", "SHUTOFF"])
    nova = SimpleNamespace(
        find=lambda id: a_server(address="a", id=id, status=next(statuses)),
        act=Mock(side_effect=[None, Refused("Instance has not been resized.", summary="", fix="")]),
    )
    services = Services(SimpleNamespace(current_project_id="p"), waiting.Waiter(Limits()))
    services.nova = lambda _: nova
    assert services.settle(a_server(address="a", id="1")) and not list(statuses)


@pytest.mark.slow
def test_a_state_that_another_run_holds_is_a_stop_and_not_bad_input(tmp_path):
    (tmp_path / "main.tf").write_text('output "one" { value = 1 }\n')
    with (tmp_path / "terraform.tfstate").open("w") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        assert "wait for the other run" in hostspread("roll", tmp_path, "--time-limit=1", status=1).stdout


def test_an_empty_command_is_refused_as_it_would_always_pass(tmp_path):
    assert "the command is empty" in hostspread("roll", tmp_path, "--ready", "", status=2).stderr


@pytest.fixture
def logged_in(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)


def test_an_argument_that_never_settles_is_reported(logged_in, tmp_path):
    (tmp_path / "main.tf").write_text('output "now" { value = timestamp() }\n')
    assert [each.rule for each in roll(tmp_path).errors] == ["plan-not-empty"]


def test_only_what_was_shown_and_approved_is_applied(logged_in, tmp_path):
    (tmp_path / "shown.tf").write_text('resource "terraform_data" "shown" {}\n')
    dry = hostspread("roll", tmp_path, "--dry-run", "--format=json").json
    assert (dry["others"], dry["acted"]) == (["terraform_data.shown: create"], False)
    assert [each.rule for each in roll(tmp_path, approve=lambda _: False).errors] == ["not-approved"]

    def edit_and_approve(_):
        return bool((tmp_path / "later.tf").write_text('resource "terraform_data" "later" {}\n'))

    [finding] = roll(tmp_path, approve=edit_and_approve).errors
    assert finding.details == ("terraform_data.later: create, which was not shown",)
    assert not (tmp_path / "terraform.tfstate").exists()

    lines = hostspread("roll", tmp_path, "--format=json", stdin="yes\n").stdout.splitlines()
    events = [json.loads(line)["event"] for line in lines]
    assert events.index("proposal") < events.index("result") == len(events) - 1 and "waiting" in events


@pytest.mark.slow
def test_a_command_that_hangs_is_stopped_with_its_children(tmp_path):
    assert "was still going" in run("sleep 600 & echo $! > pid; wait", seconds=3)["a"][0]

    def ended():
        try:
            return psutil.Process(int((tmp_path / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended, "the child to end", 60)


@pytest.mark.parametrize("typed", [None, b"", b"\xff\n"])
def test_no_answer_or_a_garbled_one_is_no_approval(monkeypatch, typed):
    monkeypatch.setattr("sys.stdin", None if typed is None else io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
    with nullcontext() if typed else pytest.raises(InputError):
        assert not stepping.ask(io.StringIO())


@pytest.mark.parametrize(
    ("said", "refused"),
    [
        ("db: Error resizing OpenStack server: 400: Flavor's disk is smaller than the quorum size", True),
        ("db: Error resizing OpenStack server: 400: No valid host was found.", False),
        ("db: Error waiting for instance (1) to resize: unexpected state 'ACTIVE'", False),
    ],
)
def test_a_resize_that_nova_refuses_is_not_blamed_on_hosts(said, refused):
    assert resize_was_refused(TerraformError("terraform", "apply", [said])) is refused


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
