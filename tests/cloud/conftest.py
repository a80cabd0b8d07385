import time
from types import SimpleNamespace

import pytest


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between retries, which are noted and not made."""
    noted = []
    monkeypatch.setattr("keystoneauth1.session.time", SimpleNamespace(**vars(time) | {"sleep": noted.append}))
    return noted
