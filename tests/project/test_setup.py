"""Set-up, and the locks that it reads."""

import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.commands import run
from tools.environment import requirements
from tools.steps import ROOT, once

LOCK = json.loads((ROOT / "Pipfile.lock").read_bytes())


def test_a_step_runs_again_only_after_new_inputs_or_a_failure(tmp_path):
    calls = []

    def step(inputs):
        once("A step", tmp_path / "a folder", inputs, lambda: calls.append(inputs))

    for inputs in "aabb":
        step(inputs)
    assert calls == ["a", "b"]

    with pytest.raises(ZeroDivisionError):
        once("A step", tmp_path / "a folder", "c", lambda: 1 / 0)
    step("b")  # the failed step may have undone part of it
    assert calls == ["a", "b", "b"]


def test_the_lock_covers_the_library_and_has_a_hash_for_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = [project["dependencies"], *project["optional-dependencies"].values()]
    names = {canonicalize_name(Requirement(line).name) for lines in declared for line in lines}
    assert names <= set(map(canonicalize_name, LOCK["default"])), "run `make lock`"
    assert all("--hash=sha256:" in line for line in requirements(LOCK).splitlines())


def test_no_lock_names_a_mirror_or_a_path_of_one_machine():
    sources = tomllib.loads((ROOT / "Pipfile").read_text())["source"]
    assert LOCK["_meta"]["sources"] == sources
    assert not re.search("/", json.dumps([LOCK["default"], LOCK["develop"]]))
    assert '"resolved"' not in (ROOT / "tools/cli/package-lock.json").read_text("utf-8")


def test_the_example_workflows_pass_actionlint():
    run("actionlint", ROOT / "examples/github-actions.yml", ROOT / "examples/github-actions-cdktf.yml")
