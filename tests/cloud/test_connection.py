"""Credentials that cannot be used, before any cloud is asked."""

import sys

import pytest

from hostspread.cloud.connection import connect
from hostspread.findings import InputError

SOUND = "clouds:\n  mine:\n    auth:\n      password: hunter2\n"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SOUND.replace("hunter2", "hunter2: [").encode(), "clouds.yaml:4"),
        (b"clouds:\n- mine: hunter2\n", "check the indentation"),
        (b"clouds:\n  mine: hunter2\n", "check the indentation"),
        (b"clouds:\n  mine:\n    auth: hunter2\n", "check the indentation"),
        (b"clouds:\n  mine:\n    regions: hunter2\n", "check the indentation"),
        (SOUND.replace("mine", "mino").encode(), "mino"),
        (SOUND.encode(), "auth_url"),
        (SOUND.encode("utf-16"), "auth_url"),
    ],
)
def test_a_damaged_clouds_yaml_is_bad_input_and_is_never_quoted(tmp_path, monkeypatch, content, words):
    (file := tmp_path / "clouds.yaml").write_bytes(content)
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(file))
    with pytest.raises(InputError) as raised, connect("mine"):
        pass
    assert words in str(raised.value) and "hunter2" not in str(raised.value)
    assert raised.value.findings[0].rule == "no-credentials"


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openstack.connection", None)
    with pytest.raises(InputError, match=r"missing-extra(.|\n)*hostspread\[cloud\]"), connect():
        pass
