"""The lock and the record, on tags that are kept in memory. The lab shows them on Neutron."""

import time

import pytest

from hostspread.cloud.errors import Forbidden, Unavailable
from hostspread.cloud.neutron import Port
from hostspread.maintenance import lock
from hostspread.maintenance.core.goal import Limits
from hostspread.maintenance.core.view import Record
from hostspread.maintenance.lock import RunLock
from hostspread.maintenance.port_tags import read_record, write_record
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import Waiter


class OnePort:
    def __init__(self, *tags):
        self.tags = set(tags)

    def tag(self, _, tag):
        assert len(tag) <= 60 and "," not in tag
        self.tags.add(tag)

    def untag(self, _, tag):
        self.tags.discard(tag)

    @property
    def port(self):
        return Port(id="p", name="p", tags=frozenset(self.tags))

    def places(self):
        return [(self, self.port)]


@pytest.fixture(autouse=True)
def no_pause(monkeypatch, tmp_path):
    monkeypatch.setattr(lock.secrets, "randbelow", lambda _: 0)
    monkeypatch.setattr(lock.tempfile, "tempdir", str(tmp_path))


def test_of_two_runs_that_try_together_never_both_get_it(tmp_path):
    cloud, first, second = OnePort(), RunLock(), RunLock()

    def second_comes_between():
        second.take(cloud.places, cloud.places)
        return cloud.places()

    first.take(cloud.places, second_comes_between)
    assert first.held and not second.held and second.rival([cloud.port]).alive
    first.release()
    assert not cloud.tags and not list(tmp_path.iterdir())


def test_a_killed_run_blocks_this_machine_not_at_all_and_another_until_it_expires(tmp_path):
    def left_by(run, seconds):
        return OnePort(f"hostspread:lock:me@there:{run}:{int(time.time()) + seconds}")

    run = RunLock()
    assert not run.rival([left_by("0000000a", 30).port]).alive
    assert run.rival([left_by("0000000a", 45).port]).alive  # it has been renewed
    assert not run.rival([left_by("0000000b", -2).port])

    (tmp_path / "hostspread-run-0000000c").touch()
    cloud = left_by("0000000c", 30)
    run.take(cloud.places, cloud.places)
    assert run.held and len(cloud.tags) == 1
    run.release()


def test_a_record_is_read_as_it_was_written_and_other_tags_stay():
    cloud, waiter = OnePort("mine"), Waiter(Limits())
    record = Record(begun=True, drained=frozenset({"b" * 36}), unreached=True, replacing="0123abcd:4567abcd")
    write_record(cloud, cloud.port, record, waiter)
    assert read_record([cloud.port]) == record and "hostspread:rolling" in cloud.tags
    write_record(cloud, cloud.port, Record(), waiter)
    assert cloud.tags == {"mine"}


def test_a_cloud_that_refuses_tags_is_a_stop_that_names_the_flag():
    class Refusing(OnePort):
        def tag(self, *_):
            raise Forbidden("policy", summary="", fix="")

    with pytest.raises(Stopped) as raised:
        RunLock().take(Refusing().places, list)
    assert "--no-record" in raised.value.findings[0].fix


def test_a_port_that_an_apply_has_deleted_costs_no_lock_and_leaves_no_tag():
    def fail(*_):
        raise Unavailable("500", summary="", fix="")

    gone, kept, run = OnePort(), OnePort(), RunLock()
    run.take(lambda: [(gone, Port(id="gone", name="")), *kept.places()], kept.places)
    gone.tag = gone.untag = fail
    run.renew()
    assert run.held and len(kept.tags) == 1
    run.release()
    assert not kept.tags
