import pytest
from attrs import frozen

from hostspread.cli.main import main
from tests.support.stacks import Synthesized, read_stacks


@frozen
class Run:
    status: int
    stdout: str
    stderr: str
    stack: Synthesized | None


@pytest.fixture
def run_synth(tmp_path, capsys, monkeypatch):
    """`hostspread synth` in this process, which saves starting Node each time."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        output = tmp_path / "cdktf.out"
        status = main(["synth", *map(str, arguments), "-o", str(output)])
        printed = capsys.readouterr()
        stack = next(iter(read_stacks(output).values())) if status == 0 else None
        return Run(status, printed.out, printed.err, stack)

    return run
