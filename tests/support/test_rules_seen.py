"""The count of the rules that have fired must be able to leave one out."""

import pytest

from hostspread.findings import new_finding
from hostspread.findings.waivers import Waiver, waive
from tests.support import rules_seen


@pytest.fixture
def seen(monkeypatch):
    monkeypatch.setattr(rules_seen, "_seen", set())
    return rules_seen._seen


def test_a_finding_that_a_test_makes_does_not_count(seen):
    new_finding("too-few-up", "made up", "nothing")
    assert not seen
    waive([], [Waiver("too-few-up", "for the library to make a finding")])
    assert seen == {"unused-waiver"}


def test_a_finding_that_is_made_at_import_does_not_count(seen):
    exec('new_finding("too-few-up", "", "")', {"__name__": "hostspread.any", "new_finding": new_finding})
    assert not seen
