"""What a restore checks beforehand, and what becomes of the old volume."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from hostspread.cloud.cinder import Copy
from hostspread.maintenance.core.goal import Limits
from hostspread.maintenance.plans.restores import Restores, unusable_sources
from hostspread.maintenance.waiting import Waiter
from hostspread.model.notes import VolumeSource
from hostspread.terraform.plan import parse_plan
from tests.support.planning import VOLUME, created, kept, plan

DATA = f"{VOLUME}.data"
SOURCES = {DATA: VolumeSource(snapshot_id="monday")}


def services_with(cinder):
    return SimpleNamespace(cinder=lambda _: cinder, waiter=Waiter(Limits()))


def old_volume(**values):
    return Restores.find(parse_plan(plan(kept(DATA, {"id": "old", **values})), "plan"), SOURCES)


@pytest.mark.parametrize(
    ("snapshot", "zone", "fault"),
    [
        ({}, "az1", None),
        (None, "az1", "does not exist"),
        ({"status": "creating"}, "az1", "is creating, not available"),
        ({"size": 11}, "az1", "has 11 GB, and the volume only 10"),
        ({}, "az2", "is in zone az2, and the volume in az1"),
    ],
)
def test_a_snapshot_that_cinder_would_refuse_is_found_beforehand(snapshot, zone, fault):
    usual = {"id": "monday", "volume_id": "old", "status": "available", "size": 10}
    cinder = SimpleNamespace(
        find_copy=lambda *_: None if snapshot is None else Copy(**usual | snapshot),
        volume=lambda _: SimpleNamespace(availability_zone=zone),
    )
    parsed = parse_plan(plan(created(DATA, {"size": 10, "availability_zone": "az1"})), "plan")
    found = [(each.rule, each.summary) for each in unusable_sources(parsed, SOURCES, services_with(cinder))]
    assert found == ([("cannot-restore", f"the snapshot monday {fault}")] if fault else [])


def test_only_a_volume_from_another_source_is_restored():
    assert list(old_volume(snapshot_id="sunday").pending) == [DATA]
    assert not old_volume(snapshot_id="monday").pending


@pytest.mark.parametrize(("snapshot_of", "is_left"), [("old", True), ("another", False)])
def test_the_old_volume_is_deleted_unless_it_has_snapshots(snapshot_of, is_left):
    restores, cinder = old_volume(), Mock(snapshots=lambda: [Copy(id="monday", volume_id=snapshot_of)])
    with restores.setting_aside([DATA], Mock()):
        pass
    restores.delete_old_volumes(services_with(cinder))
    assert [each.rule for each in restores.left_behind()] == (["old-volume-left"] if is_left else [])
    assert cinder.delete_volume.called != is_left


def test_the_old_volume_goes_back_in_the_state_if_no_new_one_is_made():
    restores, terraform = old_volume(), Mock(state=lambda: SimpleNamespace(of=lambda _: []))
    with pytest.raises(KeyboardInterrupt), restores.setting_aside([DATA], terraform):
        raise KeyboardInterrupt
    terraform.adopt.assert_called_once_with(DATA, "old")
    assert list(restores.pending) == [DATA] and not list(restores.left_behind())
