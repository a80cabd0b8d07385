"""The lab's snapshots, clones and backups hold a volume's data."""

import pytest

from tests.support.etcd import etcd_cluster
from tests.support.waiting import wait_for


def available(project, resource):
    return project.cloud.block_storage.wait_for_status(resource, "available", interval=0.2, wait=120)


def copy_of(project, volume_id, kind):
    """A new volume that was made from the volume, by way of a snapshot, a backup or neither."""
    storage = project.cloud.block_storage
    if kind == "snapshot":
        snapshot = storage.create_snapshot(volume_id=volume_id, force=True)
        source = {"snapshot_id": available(project, snapshot).id}
    elif kind == "backup":
        backup = storage.create_backup(volume_id=volume_id, force=True)
        source = {"backup_id": available(project, backup).id}
    else:
        source = {"source_volume_id": volume_id}
    return available(project, storage.create_volume(size=1, **source))


@pytest.mark.parametrize("kind", ["snapshot", "backup", "clone"])
def test_a_copy_of_a_volume_holds_its_data_as_it_was(project, kind):
    volume = available(project, project.cloud.block_storage.create_volume(size=1))
    original = project.lab.disk(volume.id) / "file"
    original.parent.mkdir(parents=True)
    original.write_text("before")
    copy = copy_of(project, volume.id, kind)
    original.write_text("after")
    assert (project.lab.disk(copy.id) / "file").read_text() == "before"


@pytest.mark.long
@pytest.mark.parametrize("kind", ["snapshot", "backup"])
def test_etcd_starts_from_a_copy_that_was_made_while_it_wrote(project, tmp_path, kind):
    compute = project.cloud.compute
    with etcd_cluster(project, tmp_path, size=1) as cluster:
        (server,) = project.servers().values()
        volume_id = server.attached_volumes[0].id
        with cluster.unharmed() as record:
            earlier = set(record.writer.acknowledged)
            copy = copy_of(project, volume_id, kind)
            written = len(record.writer.acknowledged)
            wait_for(lambda: len(record.writer.acknowledged) > written + 1, "a write after the copy")

        compute.delete_volume_attachment(server, volume_id)
        available(project, project.cloud.block_storage.get_volume(volume_id))
        compute.create_volume_attachment(server, copy.id)
        cluster.wait_until_whole()
        lost = set(record.lost_writes())
        assert record.writer.acknowledged[-1] in lost and not lost & earlier
