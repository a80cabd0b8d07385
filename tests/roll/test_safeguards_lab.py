"""What `roll` refuses before it touches a member, and the way of one member, through the Python function."""

from hostspread import Volume, roll
from hostspread.maintenance import act
from tests.support.quorum import declare_quorum, run_tags
from tests.support.waiting import wait_for


def rules(report):
    return sorted({finding.rule for finding in report.errors})


def test_each_safeguard_holds(project, proxy, tmp_path, monkeypatch):
    pool, cloud = {"root_volume": Volume(size_gb=1)}, project.cloud
    project.terraform(folder := declare_quorum(tmp_path, **pool)).apply()
    for name, value in proxy.env.items():
        monkeypatch.setenv(name, value)
    first, second, third = (project.servers()[f"test-db-{number}"] for number in range(3))

    snapshot = cloud.block_storage.create_snapshot(volume_id=first.attached_volumes[0].id, force=True)
    cloud.compute.lock_server(second)
    again = {"attachment": {"volume_uuid": third.attached_volumes[0].id, "instance_uuid": third.id}}
    record = cloud.block_storage.post("/attachments", json=again, microversion="3.44").json()["attachment"]
    declare_quorum(tmp_path, **pool, image="untyped")
    refused = roll(folder)
    cloud.compute.unlock_server(second)
    cloud.block_storage.delete(f"/attachments/{record['id']}", microversion="3.44", raise_exc=True)
    cloud.block_storage.delete_snapshot(snapshot)
    assert rules(refused) == ["no-test", "server-locked", "stale-attachment", "volume-has-snapshots"]
    assert all(id in str(refused) for id in (snapshot.id, second.id, record["id"]))
    wait_for(lambda: not list(cloud.block_storage.snapshots()), "the snapshot to go")

    declare_quorum(tmp_path, **pool)
    proxy.inject("429", service="octavia", times=None)
    assert rules(roll(folder, time_limit=1)) == ["balancers-unseen"]
    assert not proxy.requests(method="POST|PUT|DELETE", service="nova|neutron|cinder|octavia")

    options = {"replace": ["test-db-0"], "waivers": {"balancers-unseen": "none is used"}}
    stopped = roll(folder, **options, before="echo no standby; false")
    assert rules(stopped) == ["hook-failed"] and "no standby" in stopped.errors[0].details
    assert stopped.unchanged == stopped.steps[0].members and not run_tags(project)
    assert not proxy.requests(method="POST|DELETE", service="nova")

    proxy.clear()
    monkeypatch.setattr(act, "POWER_CUT_SECONDS", 0)
    log = tmp_path / "log"
    hooks = {name: f"echo {name} $HOSTSPREAD_NAME >> {log}" for name in ("before", "health", "after")}
    done = roll(folder, replace=["test-db-0"], **hooks)
    assert not done.errors and "slow-shutdown" in str(done) and done.finished == done.steps[0].members
    assert list(dict.fromkeys(log.read_text().splitlines())) == [f"{name} test-db-0" for name in hooks]
    assert project.servers()["test-db-0"].id != first.id and not run_tags(project)
