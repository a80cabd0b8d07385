"""No `fits` fails to apply, no `impossible` applies, and a second plan that is not empty was foretold."""

import pytest

from hostspread import check, take_inventory
from tests.check.generated.cases import CHEAP, draw, write
from tests.check.generated.outcomes import disagreement, observe
from tests.support.project import new_project

CASES = 600
APPLIES = 6


def disagreements(project, folder, cases, monkeypatch):
    for name, value in project.admin_env.items():
        monkeypatch.setenv(name, value)
    inventory = take_inventory(project=project.name)
    inventory["existing"]["key_pairs"] = []  # an administrator does not see a user's
    (applied := folder / "applied").mkdir()
    outcomes = observe(project, applied, cases)
    assert {outcome.partition(":")[0] for outcome in outcomes.values()} >= {"applied", "failed"}
    found = {
        str(case): disagreement(check(write(folder, [case]), inventory), outcomes[str(case)])
        for case in cases
    }
    return {case: f"{wrong}: {outcomes[case]}" for case, wrong in found.items() if wrong}


def test_a_few_cases_agree_with_the_lab(project, tmp_path, monkeypatch):
    cases = [case for case in draw(CASES) if case.base in CHEAP][:20]
    assert disagreements(project, tmp_path, cases, monkeypatch) == {}


@pytest.mark.long
@pytest.mark.parametrize("part", range(APPLIES))
def test_every_case_agrees_with_the_lab(own_lab, tmp_path, monkeypatch, part):
    with own_lab(None, without=["heat"]) as lab, new_project(lab) as project:
        assert disagreements(project, tmp_path, draw(CASES)[part::APPLIES], monkeypatch) == {}
