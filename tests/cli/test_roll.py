"""What `roll` does that needs no OpenStack."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest

from hostspread.cli import roll
from hostspread.findings import InputError
from hostspread.placement.census import LiveServer
from hostspread.rolling import health, rollout
from hostspread.rolling.rules import new_rules, only_opens
from hostspread.rolling.stops import Stopped
from hostspread.terraform.binary import TerraformError
from hostspread.terraform.plan import parse_plan
from tests.support.commands import hostspread
from tests.support.planning import SERVER, created, deleted, kept, plan, server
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


def wait(command, *statuses, name="db-0", seconds=60):
    servers = (LiveServer(id="1", name=name, status=status) for status in statuses)
    nova = SimpleNamespace(server=lambda _: next(servers))
    health.Health(command=command, seconds=seconds).wait(nova, "1", "address")


@pytest.fixture(autouse=True)
def impatient(monkeypatch, tmp_path):
    monkeypatch.setattr(health, "PAUSE_SECONDS", 0.01)
    monkeypatch.chdir(tmp_path)


def test_the_command_runs_once_active_until_it_passes_and_a_name_stays_text(tmp_path):
    name = "$(touch run) `touch run`; *"
    wait('echo "$HOSTSPREAD_NAME" >> log; test $(wc -l < log) -eq 3', "BUILD", "ACTIVE", name=name)
    assert (tmp_path / "log").read_text() == f"{name}\n" * 3 and not (tmp_path / "run").exists()


@pytest.mark.parametrize(("status", "seconds"), [("ERROR", 60), ("BUILD", 0)])
def test_a_member_that_does_not_become_active_stops_the_roll(status, seconds):
    with pytest.raises(Stopped) as raised:
        wait("true", status, seconds=seconds)
    assert raised.value.findings[0].summary == f"a server is in status {status}, not ACTIVE"


@pytest.mark.slow
def test_a_command_that_hangs_is_stopped_with_its_children(tmp_path):
    with pytest.raises(Stopped) as raised:
        wait("sleep 600 & echo $! > pid; wait", "ACTIVE", seconds=3)
    assert "was still going" in raised.value.findings[0].details[0]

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
        roll._ask()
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
