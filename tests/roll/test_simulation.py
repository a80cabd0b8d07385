"""The engine's loop on a simulated cloud, through generated histories."""

import pytest
from attrs import evolve
from hypothesis import HealthCheck, Phase, given, settings

from hostspread.maintenance import loop
from hostspread.maintenance.core import choosing, sparing, taking_down
from tests.roll.simulation.histories import play, setups, troubles
from tests.roll.simulation.world import Broken, Setup


def explore(histories, **options):
    @settings(max_examples=histories, deadline=None, suppress_health_check=list(HealthCheck), **options)
    @given(setups(), troubles)
    def holds(setup, troubles):
        play(setup, troubles)

    holds()


@pytest.mark.slow
@pytest.mark.parametrize("histories", [2000, pytest.param(100_000, marks=pytest.mark.long)])
def test_the_invariants_hold(histories):
    explore(histories)


@pytest.mark.parametrize(
    ("setup", "troubles"),
    [
        # A bad change is taken back, and `--health` cannot tell which members have it.
        ({"size": 4, "quorum": 4, "goal": "resize", "chosen": {0, 2}, "added": 2, "test": "health"}, []),
        # Two are begun, and the sick one can go only if the other is counted on.
        (
            {"size": 5, "quorum": 4, "goal": "edit", "chosen": set(range(5)), "chained": False},
            [(4, "dead host", 7), (11, "kill", 1), (12, "fenced", 0), (12, "rerun", 1), (17, "rerun", 6)],
        ),
    ],
)
def test_a_rare_history(setup, troubles):
    play(Setup(**{"stated": True, "chained": True, "batch": 2, "bad_image": True} | setup), troubles)


def removals_ask_nobody(monkeypatch):
    def refusals(step, *rest):
        return [] if all(task.may_destroy for task in step) else sparing.refusals(step, *rest)

    for module in choosing, taking_down:
        monkeypatch.setattr(module, "refusals", refusals)


def there_is_no_lock(monkeypatch):
    decide = loop.decide
    monkeypatch.setattr(loop, "decide", lambda view, *rest: decide(evolve(view, locked=True), *rest))
    monkeypatch.setattr("hostspread.maintenance.session.decide", lambda *_: None)


def a_batch_leaves_no_majority(monkeypatch):
    can_spare = sparing.can_spare
    monkeypatch.setattr(sparing, "can_spare", lambda pool, going, **_: can_spare(pool, going, own_batch=99))


def active_is_taken_for_back(monkeypatch):
    monkeypatch.setattr(sparing, "_has_unproved_member", lambda *_: False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "put_back",
    [
        removals_ask_nobody,
        there_is_no_lock,
        a_batch_leaves_no_majority,
        active_is_taken_for_back,
    ],
)
def test_an_old_fault_is_caught(monkeypatch, put_back):
    put_back(monkeypatch)
    with pytest.raises(Broken, match=r"below the quorum|data at risk"):
        explore(100_000, phases=[Phase.generate], report_multiple_bugs=False)
