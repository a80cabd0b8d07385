"""A cloud that is down is no fault of the caller's: every function and command that reaches one says so."""

import json
import socket
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from hostspread import CloudUnavailable, audit, guard, repair, roll, take_inventory
from hostspread.cli.main import main
from tests.support import planning

PLAN = planning.plan(planning.kept("openstack_compute_instance_v2.db", planning.server("db")))
FUNCTIONS = {"audit": audit, "guard": partial(guard, PLAN), "inventory": take_inventory, "repair": repair}
READING_COMMANDS = "audit", "guard plan.json", "inventory -o out", "servers", "import -o out"


class Failing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_error(503)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, pauses):
    monkeypatch.chdir(tmp_path)
    Path("plan.json").write_text(json.dumps(PLAN))


@pytest.fixture(params=["cloud-unreachable", "cloud-error"])
def rule(request, monkeypatch):
    """Sets credentials for a Keystone that takes no connection, or answers 503. Gives the rule for that."""
    with socket.socket() as closed, HTTPServer(("127.0.0.1", 0), Failing) as failing:
        closed.bind(("127.0.0.1", 0))
        threading.Thread(target=failing.serve_forever, args=[0.01], daemon=True).start()
        port = failing.server_port if request.param == "cloud-error" else closed.getsockname()[1]
        monkeypatch.setenv("OS_AUTH_URL", f"http://127.0.0.1:{port}/v3")
        for name in "OS_USER_ID", "OS_PASSWORD", "OS_PROJECT_ID":
            monkeypatch.setenv(name, "any")
        yield request.param
        failing.shutdown()


def rule_raised_by(function):
    with pytest.raises(CloudUnavailable) as raised:
        function()
    assert not isinstance(raised.value, ValueError)
    return raised.value.findings[0].rule


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_raises_no_value_error(rule, name):
    assert rule_raised_by(FUNCTIONS[name]) == rule


@pytest.mark.parametrize("command", [*READING_COMMANDS, "init out", "repair --auto-approve"])
def test_a_command_exits_with_2_and_writes_nothing(rule, command, capsys):
    assert main(command.split()) == 2
    assert f"error[{rule}]" in capsys.readouterr().err and not Path("out").exists()


@pytest.mark.slow
def test_a_roll_that_cannot_log_in(rule, capsys):
    Path("main.tf").write_text('resource "terraform_data" "change" {}\n')
    assert rule_raised_by(partial(roll, ".")) == rule
    assert main(["roll", ".", "--auto-approve"]) == 2
    assert f"error[{rule}]" in capsys.readouterr().err and not Path("terraform.tfstate").exists()


def test_nova_fails_after_the_login(proxy, monkeypatch):
    """By then `repair` has a run to report on, so it stops and raises nothing."""
    for name, value in proxy.env.items():
        monkeypatch.setenv(name, value)
    proxy.inject("503", times=None, service="nova", path="/servers")
    for name in "audit", "guard", "inventory":
        assert rule_raised_by(FUNCTIONS[name]) == "cloud-error"
    assert [main(command.split()) for command in READING_COMMANDS] == [2] * len(READING_COMMANDS)
    assert [finding.rule for finding in repair().errors] == ["cloud-error"]
    assert main(["repair", "--auto-approve"]) == 1
