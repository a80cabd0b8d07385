import pytest

from tests.check.differential.compare import compare
from tests.check.differential.observe import observe


@pytest.mark.lab
@pytest.mark.parametrize("workloads", [12, pytest.param(30, marks=pytest.mark.long)])
def test_verdicts_and_the_simulation_agree_with_nova(workloads):
    tally = compare(observe(0, workloads=workloads, orders=2))
    assert tally.passed, str(tally)
    assert tally.verdicts.keys() == {"fits", "may-fail", "impossible"}
