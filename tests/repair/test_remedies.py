"""Nova's remedies, at moments that the lab shows only by chance."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from hostspread.health.losses import Lost
from hostspread.maintenance import waiting
from hostspread.maintenance.core.goal import Limits, Task
from hostspread.maintenance.core.view import Member
from hostspread.maintenance.mending.remedies import Remedies
from hostspread.maintenance.stops import Stopped
from tests.support.servers import a_server


def evacuate(**at_last):
    """The server shows its old host, and no task, for the first five looks."""
    old = a_server(address="a", id="1", host="dead", host_state="fenced")
    looks, events = iter([old] * 5), []
    waiter = waiting.Waiter(Limits(), events.append)
    observer = SimpleNamespace(
        members={"a": Member(server=old)},
        waiter=waiter,
        services=SimpleNamespace(waiter=waiter, nova=Mock()),
        read_server=lambda _: next(looks, a_server(address="a", id="1", **at_last)),
    )
    Remedies(observer, Lost()).carry_out(Task(address="a", effect="restarts", way="evacuate"))
    return events[-1].message


def test_an_evacuation_is_judged_only_when_nova_has_named_a_host_or_failed(monkeypatch):
    monkeypatch.setattr(waiting, "PAUSE_SECONDS", 0.01)
    assert evacuate(host="other") == "a: on host other"
    with pytest.raises(Stopped, match="the evacuation failed"):
        evacuate(host="dead", status="ERROR")
