import json
from argparse import ArgumentParser

import pytest

from hostspread import Finding, InputError
from hostspread.cli import report

FINDINGS = [
    Finding(rule="survival", severity="info", summary="fine", fix="nothing"),
    Finding(rule="no-host", severity="error", summary="no room", fix="add a host", place='a.b["x"]'),
    Finding(rule="no-host", severity="error", summary="no room", fix="add a host", place="a.c"),
]


def run(findings, *words, **more):
    parser = ArgumentParser()
    report.add_arguments(parser)
    return report.report(findings, parser.parse_args(words), **more)


def test_json_is_one_object_with_the_gravest_finding_first(capsys):
    assert run(FINDINGS, "--format", "json", data={"verdict": "impossible"}, opening=["text only"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["verdict"] == "impossible"
    assert [each["severity"] for each in printed["findings"]] == ["error", "error", "info"]


def test_a_waiver_covers_one_place_or_a_whole_rule(capsys):
    assert run(FINDINGS, "--waive", 'no-host@a.b["x"]', "ordered") == 1
    assert run(FINDINGS, "--waive", "no-host", "hosts arrive on Monday") == 0
    assert "waived: hosts arrive on Monday" in capsys.readouterr().out


def test_a_waiver_needs_a_reason_and_a_match(capsys):
    with pytest.raises(InputError, match="no reason"):
        run(FINDINGS, "--waive", "no-host", " ")
    assert run(FINDINGS, "--waive", "no-hos", "typo") == 1
    assert "warning[unused-waiver]" in capsys.readouterr().out


def test_names_stay_text_on_a_terminal(capsys):
    name = "[red]数据\x1b[2J\nerror[x]:smile:"
    run(
        [Finding(rule="survival", severity="info", summary=name, fix="f")],
        opening=report.table(["pool"], [[name]]),
    )
    assert capsys.readouterr().out.count(r"[red]数据\x1b[2J\nerror[x]:smile:") == 2
