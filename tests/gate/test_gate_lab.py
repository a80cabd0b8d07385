"""What a plain apply refuses, and what it lets through."""

from datetime import UTC, datetime, timedelta

import pytest

from hostspread import Volume
from hostspread.model.consent import consent_to
from tests.gate.program import DATA, ZONES, declare, harms, only
from tests.support.commands import hostspread
from tests.support.terraform import BINARIES, actions
from tests.support.waiting import wait_for

REPLACED = {f"replace:db-{number}" for number in range(3)}
DELETED = {f"delete:db-data/db-{number}" for number in range(3)}

REFUSED = {
    "user data": ({"db": {"user_data": "two"}}, {"outage:db", *REPLACED}),
    "pool renamed": ({"db_id": "store"}, {"outage:db", *DELETED}),
    "two resized": ({"db": {"flavor": only({0, 1}, "m1.medium", "m1.small")}}, {"outage:db"}),
    "web user data": ({"web": {"user_data": "two"}}, {"outage:web"}),
    "image": ({"db": {"image": "untyped"}}, {"outage:db"}),
    "flavor": ({"db": {"flavor": "m1.medium"}}, {"outage:db"}),
    "three to one": ({"db": {"count": 1}}, {"outage:db", "delete:db-data/db-1", "delete:db-data/db-2"}),
    "zone added": ({"db": {"zones": ["az0", *ZONES]}}, {"outage:db", *REPLACED}),
    "pool removed": ({"db": False}, {"outage:db", *DELETED}),
    "all removed": ({"db": False, "web": False}, {"outage:db", "outage:web", *DELETED}),
    "volume removed": ({"db": {"data_volumes": None}}, {"outage:db", *DELETED}),
    "volume moved": (
        {"db": {"data_volumes": {"data": Volume(size_gb=1, storage_zone="az1")}}},
        {"outage:db", "delete:db-data/db-1", "delete:db-data/db-2"},
    ),
    "policy": ({"policy": "soft-anti-affinity"}, {"outage:db", *REPLACED}),
    "one replaced": ({"db": {"user_data": only({0}, "two", "one")}}, {"replace:db-0"}),
    "addresses": ({"web": {"address": lambda member: f"10.0.0.{250 + member.number}"}}, {"outage:web"}),
    "shape and user data": ({"web": {"separate_resources": True, "user_data": "two"}}, {"outage:web"}),
}
HARMLESS = {
    "one resized, and both grown": {"db": {"flavor": only({0}, "m1.medium", "m1.small"), "count": 5}},
    "spare members removed": {"web": {"count": 1}},
    "renamed with moved": {"db_id": "store", "renamed": True},
    "two of the web replaced": {"web": {"user_data": only({0, 1}, "two", "one")}},
    "metadata": {"db": {"metadata": {"owner": "ops"}}},
    "shape": {"web": {"separate_resources": True}},
    "volume added and grown": {"db": {"data_volumes": {"data": Volume(size_gb=2), "logs": DATA["data"]}}},
    "an instance added": {"lone": {}},
}


def assert_judged(terraform, tmp_path, refused, harmless):
    for name in refused:
        edit, expected = REFUSED[name]
        declare(tmp_path, **edit)
        consent = terraform.refusal()
        assert harms(consent) == expected, name
        assert terraform.refusal(f"-var=hostspread_allow={consent}") is None, name
    for name in harmless:
        declare(tmp_path, **HARMLESS[name])
        assert terraform.refusal() is None, name


def test_a_plain_apply_loses_no_quorum_and_no_volume(project, tmp_path):
    terraform = project.terraform(declare(tmp_path))
    terraform.apply()
    terraform.assert_plans_empty()
    zones = {volume.name: volume.availability_zone for volume in project.cloud.block_storage.volumes()}
    assert zones == {f"test-db-{number}-data": zone for number, zone in enumerate(ZONES)}
    assert_judged(terraform, tmp_path, list(REFUSED)[:2], list(HARMLESS)[:3])

    declare(tmp_path, db={"user_data": "two"})
    said = " ".join(terraform.apply(status=1).output.split())
    assert "leaves the pool db with 0 of 3 up, and its quorum is 2" in said and "`hostspread roll`" in said
    terraform.plan()
    rules = hostspread("guard", terraform.folder / "plan.json", "--format=json", status=1).json["findings"]
    assert {"gate-refused", "too-few-up"} <= {finding["rule"] for finding in rules}
    terraform.destroy()
    assert project.leftovers() == []


@pytest.mark.long
@pytest.mark.parametrize("binary", BINARIES)
def test_each_edit_is_refused_or_harmless_and_its_consent_lets_it_through(project, tmp_path, binary):
    terraform = project.terraform(declare(tmp_path), binary)
    terraform.apply()
    assert_judged(terraform, tmp_path, REFUSED, HARMLESS)

    declare(tmp_path, db={"count": 1})
    wanted, now = harms(terraform.refusal()), datetime.now(UTC)
    for other in (
        consent_to(wanted, now - timedelta(hours=13)),
        consent_to(wanted, now + timedelta(hours=13)),
        consent_to(wanted - {"delete:db-data/db-2"}, now),
        consent_to({"outage:web", "*"}, now),
        ",".join(wanted),
    ):
        assert harms(terraform.refusal(f"-var=hostspread_allow={other}")) == wanted
    terraform.apply_with_consent()
    assert [volume.name for volume in project.cloud.block_storage.volumes()] == ["test-db-0-data"]
    terraform.assert_plans_empty()

    # The record follows each apply, also back to a version that it has held before.
    declare(tmp_path)
    terraform.apply()
    terraform.assert_plans_empty()
    declare(tmp_path, db={"count": 1})
    assert harms(terraform.refusal()) == wanted
    terraform.run("plan", "-refresh-only")
    terraform.destroy()
    assert project.leftovers() == []


@pytest.mark.long
@pytest.mark.parametrize("binary", BINARIES)
def test_members_that_are_down_count_and_may_be_restored(project, tmp_path, binary):
    terraform = project.terraform(declare(tmp_path, web=False), binary)
    terraform.apply()
    servers, compute = project.servers(), project.cloud.compute
    resized = {"flavor": only({0}, "m1.medium", "m1.small")}

    def refused(*options, **db):
        declare(tmp_path, web=False, db=db)
        return harms(terraform.refusal(*options))

    assert refused('-replace=openstack_blockstorage_volume_v3.db-data["db-1"]') == {"delete:db-data/db-1"}
    compute.stop_server(servers["test-db-2"])
    wait_for(lambda: project.servers()["test-db-2"].status == "SHUTOFF", "db-2 to stop")
    assert refused() == refused(user_data=only({2}, "two", "one")) == set()
    assert refused(**resized) == {"outage:db"}

    project.admin.compute.reset_server_state(servers["test-db-2"], "error")
    assert refused(**resized) == {"outage:db"}
    assert refused("-replace=openstack_compute_instance_v2.db-2") == set()

    compute.delete_server(servers["test-db-2"])
    wait_for(lambda: "test-db-2" not in project.servers(), "db-2 to go")
    assert refused(**resized) == {"outage:db"}
    compute.delete_server(servers["test-db-1"])
    wait_for(lambda: "test-db-1" not in project.servers(), "db-1 to go")
    assert refused() == set()
    terraform.apply()
    assert refused(**resized) == set()


@pytest.mark.long
def test_the_members_of_a_large_pool_are_counted_beyond_those_that_are_watched(
    project, tmp_path, monkeypatch
):
    monkeypatch.setattr("hostspread.provider.gate.witnesses.COUNTED_ONE_BY_ONE", 16)
    large = {"count": 18, "quorum": 16}
    terraform = project.terraform(declare(tmp_path, db=False, web=large))
    terraform.apply()
    for edit, expected in [
        ({"flavor": only({16, 17}, "m1.medium", "m1.small")}, set()),
        ({"flavor": only({15, 16, 17}, "m1.medium", "m1.small")}, {"outage:web"}),
        ({"user_data": only({16, 17}, "two", "one")}, set()),
        ({"image": only({15, 16, 17}, "untyped", "linux")}, {"outage:web"}),
        ({"user_data": only({0, 16, 17}, "two", "one")}, {"outage:web"}),
    ]:
        declare(tmp_path, db=False, web=large | edit)
        assert harms(terraform.refusal()) == expected
    declare(tmp_path, db=False, web=large)
    assert actions(terraform.plan()) == {}


@pytest.mark.long
def test_roll_needs_consent_only_for_the_data_that_it_deletes(project, tmp_path):
    terraform = project.terraform(declare(tmp_path, web=False))
    terraform.apply()
    declare(tmp_path, web=False, db={"count": 2})
    roll = "roll", terraform.folder, "--auto-approve", "--ready=true"
    assert "data-volume-destroyed" in hostspread(*roll, env=project.env, status=1).output
    consent = terraform.refusal()
    assert harms(consent) == {"delete:db-data/db-2"}
    hostspread(*roll, env=project.env | {"TF_VAR_hostspread_allow": consent})
    assert len(list(project.cloud.block_storage.volumes())) == 2
    terraform.assert_plans_empty()
