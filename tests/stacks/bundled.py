"""Builds the bundled stacks as main.py does, with some settings changed."""

import json

from stacks.catalogue import add_stacks
from tests.support.commands import hostspread
from tests.support.stacks import synthesize_app
from tools.steps import ROOT

CONTEXT = json.loads((ROOT / "cdktf.json").read_bytes())["context"]
NAMES = list(CONTEXT["stacks"])


def bundled(folder, name, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    config = folder / "cdktf.json"
    stacks = {name: CONTEXT["stacks"].get(name, {}) | settings}
    config.write_text(json.dumps({"context": CONTEXT | {"stacks": stacks}}, indent=2))
    return synthesize_app(folder, lambda app: add_stacks(app, config))[name]


def hosts_of(project, prefix):
    """The `hostId` of each server whose name starts so. Every one must be running."""
    servers = [server for name, server in sorted(project.servers().items()) if name.startswith(prefix)]
    assert servers and all(server.status == "ACTIVE" and server.host_id for server in servers)
    return [server.host_id for server in servers]


def assert_settled(project, terraform):
    """A second plan is empty, and an audit has nothing to complain of."""
    terraform.assert_plans_empty()
    findings = hostspread("audit", "--format", "json", env=project.env).json["findings"]
    assert [finding for finding in findings if finding["severity"] != "info"] == []


def assert_destroys_cleanly(project, terraform):
    terraform.destroy()
    assert project.leftovers() == []
