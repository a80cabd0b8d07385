"""The count of the rules that have fired must be able to leave one out."""

import pytest

from hostspread import GuardReport, check
from hostspread.findings import new_finding
from hostspread.findings.waivers import Waiver, waive
from tests.support import rules_seen


@pytest.fixture
def seen(monkeypatch):
    monkeypatch.setattr(rules_seen, "_seen", set())
    return rules_seen._seen


def test_a_finding_that_a_test_makes_does_not_count(seen):
    finding = new_finding("too-few-up", "made up", "nothing")
    GuardReport(findings=(finding,), statuses_from="plan", outages=(), pools=())
    assert not seen
    waive([], [Waiver("too-few-up", "for the library to make a finding")])
    assert seen == {"unused-waiver"}


def test_a_finding_that_is_made_at_import_counts_only_once_it_is_reported(seen, tmp_path):
    exec('new_finding("too-few-up", "", "")', {"__name__": "hostspread.any", "new_finding": new_finding})
    assert not seen
    (tmp_path / "main.tf.json").write_text('{"resource": {"openstack_compute_instance_v2": {"a": {}}}}')
    reported = {finding.rule for finding in check(tmp_path).findings}
    assert "no-inventory" in reported and seen >= reported
