import pytest

from tests.placement.differential.compare import compare
from tests.placement.differential.observe import observe


@pytest.mark.lab
def test_verdicts_and_the_simulation_agree_with_nova():
    tally = compare(observe(0, workloads=30, orders=2))
    assert tally.passed, str(tally)
    assert tally.verdicts.keys() == {"fits", "may-fail", "impossible"}
