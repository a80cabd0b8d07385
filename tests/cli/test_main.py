"""What every command has in common."""

import json
import os
import subprocess
import sys

import pytest

from hostspread.cli import guard
from hostspread.cli.main import main
from tests.support.planning import plan


@pytest.fixture
def empty_plan(tmp_path):
    (file := tmp_path / "plan.json").write_text(json.dumps(plan()))
    return str(file)


def test_a_flag_cannot_be_abbreviated(empty_plan, capsys):
    assert main(["guard", empty_plan, "--offline"]) == 0
    with pytest.raises(SystemExit, match="2"):
        main(["guard", empty_plan, "--off"])
    assert "unrecognized arguments: --off" in capsys.readouterr().err


def test_a_closed_pipe_ends_it_quietly_and_is_no_pass(empty_plan):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "hostspread", "guard", empty_plan]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("trouble", "status", "words"), [(MemoryError, 2, "not enough memory"), (KeyboardInterrupt, 130, "")]
)
def test_running_out_of_memory_or_patience_is_no_traceback(monkeypatch, capsys, trouble, status, words):
    def fail(_):
        raise trouble

    monkeypatch.setattr(guard, "read_plan", fail)
    assert main(["guard", "plan.json"]) == status
    assert words in capsys.readouterr().err
