import pytest

from tests.support.checking import Checker


@pytest.fixture
def run(tmp_path):
    """`run(inventory, servers, groups)` checks a configuration."""
    return Checker(tmp_path)
