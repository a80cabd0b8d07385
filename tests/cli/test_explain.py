"""The list of rules, and the command that explains them. `make test` also makes sure that each rule fires."""

from typing import get_args

import pytest

from hostspread import Finding
from hostspread.cli.main import main
from hostspread.findings import Severity, Verdict
from hostspread.findings.rule_list import rules, topics


def test_each_rule_is_declared_once_and_in_full():
    assert sum(len(topic.rules) for topic in topics()) == len(rules())
    for rule in rules().values():
        assert rule.severities and set(rule.severities) <= set(get_args(Severity)), rule.id
        assert rule.verdict in get_args(Verdict), rule.id
        assert rule.meaning.endswith(".") and rule.fix.endswith("."), rule.id


def test_no_error_of_check_leaves_the_verdict_at_fits():
    [check] = [topic for topic in topics() if topic.title == "`check`"]
    assert [rule.id for rule in check.rules if "error" in rule.severities and rule.verdict == "fits"] == []


def test_a_finding_with_an_undeclared_rule_cannot_be_made():
    with pytest.raises(ValueError, match="no rule 'made-up'"):
        Finding(rule="made-up", severity="error", summary="a", fix="b")


@pytest.mark.parametrize("typed", ["too-few-hosts", "error[too-few-hosts]:"])
def test_a_rule_is_explained(typed, capsys):
    assert main(["explain", typed]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    rule = rules()["too-few-hosts"]
    assert rule.meaning in printed and rule.fix in printed and "is impossible" in printed


def test_a_misspelt_rule_gets_the_nearest(capsys):
    assert main(["explain", "too-few-host"]) == 2
    assert "did you mean 'too-few-hosts'?" in capsys.readouterr().err


def test_with_no_rule_all_are_listed(capsys):
    assert main(["explain"]) == 0
    assert set(rules()) <= set(capsys.readouterr().out.split())


def test_no_two_rules_share_a_name():
    assert sorted(rule.id for topic in topics() for rule in topic.rules) == sorted(rules())
