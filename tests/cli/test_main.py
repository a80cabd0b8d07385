"""What every command has in common."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from hostspread.cli import guard
from hostspread.cli.main import main
from tests.support.commands import hostspread
from tests.support.planning import plan
from tools.steps import ROOT


@pytest.fixture
def empty_plan(tmp_path):
    (file := tmp_path / "plan.json").write_text(json.dumps(plan()))
    return str(file)


def guard_into(output, file):
    command = [sys.executable, "-m", "hostspread", "guard", file]
    return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)


def test_a_flag_cannot_be_abbreviated(empty_plan, capsys):
    assert main(["guard", empty_plan, "--offline"]) == 0
    with pytest.raises(SystemExit, match="2"):
        main(["guard", empty_plan, "--off"])
    assert "unrecognized arguments: --off" in capsys.readouterr().err


def test_a_closed_pipe_ends_it_quietly_and_is_no_pass(empty_plan):
    reader, writer = os.pipe()
    os.close(reader)
    done = guard_into(writer, empty_plan)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's device that is always full")
def test_a_full_disk_is_no_finding(empty_plan):
    with Path("/dev/full").open("w") as full:
        done = guard_into(full, empty_plan)
    assert done.returncode == 2 and b"the disk is full" in done.stderr


@pytest.mark.parametrize(
    ("trouble", "status", "words"), [(MemoryError, 2, "not enough memory"), (KeyboardInterrupt, 130, "")]
)
def test_running_out_of_memory_or_patience_is_no_traceback(monkeypatch, capsys, trouble, status, words):
    def fail(*_, **__):
        raise trouble

    monkeypatch.setattr(guard, "guard", fail)
    assert main(["guard", "plan.json"]) == status
    assert words in capsys.readouterr().err


def test_the_version_is_that_of_the_package():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert hostspread("--version").stdout == f"hostspread {version}\n"
