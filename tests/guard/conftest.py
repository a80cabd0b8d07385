import json

import pytest

from hostspread.cli.main import main
from tests.support.planning import plan


@pytest.fixture
def judge(tmp_path, capsys):
    """Returns the text of each finding by `severity rule`, having checked the exit status against them."""

    def run(*changes, flags=(), drift=()):
        (file := tmp_path / "plan.json").write_text(json.dumps(plan(*changes, drift=drift)))
        status = main(["guard", str(file), "--format=json", *flags])
        found = {}
        for each in json.loads(capsys.readouterr().out)["findings"]:
            key = f"{each['severity']} {each['rule']}"
            found[key] = "\n".join([found.get(key, ""), each["summary"], *each["details"], each["fix"]])
        assert status == any(key.startswith("error") for key in found)
        return found

    return run
