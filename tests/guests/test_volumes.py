"""A real cloud-init, with the user data that Nova holds. One server is booted, rebooted and replaced."""

import base64
import gzip
import hashlib
import os
import subprocess
from types import SimpleNamespace

import pytest
from cdktf import TerraformVariable

from hostspread import Instance, Volume
from tests.compute.samples import basics
from tests.lab.machine import PATIENCE, Disk, Machine
from tests.support.stacks import synthesize
from tests.support.waiting import wait_for

MIB = 2**20
SECRET = "a\"b\\c\n'$${x} %{y} #: é 😀 \x7f\x85 z"
# They are mounted in this order.
NAMES = "blank", "late", "other", "parted", "raw", "tardy"
MOUNTED = {"blank": "ext4", "late": "ext4", "other": "xfs", "parted": "ext2", "tardy": "ext4"}


def deploy(project, folder, version):
    """A new `Machine` for the server as Nova now has it, and its volumes' ids."""

    def build(stack):
        secret = TerraformVariable(stack, "secret", sensitive=True).string_value
        user_data = [
            {
                "bootcmd": ["findmnt -n -o FSTYPE -M /srv/late >/run/at-bootcmd"],
                "write_files": [{"path": "/root/secret", "content": f"<{secret}>"}],
                "runcmd": [f"echo {version} >>/srv/{name}/log" for name in NAMES],
            },
            gzip.compress(b"#cloud-config\nruncmd: [echo second >>/root/parts]\n", mtime=0),
            "#!/bin/sh\necho é >>/root/parts\n",
        ]
        volumes = {name: Volume(size_gb=1, mount=f"/srv/{name}") for name in NAMES}
        Instance(stack, "db", **basics(stack, routed=False), user_data=user_data, data_volumes=volumes)

    terraform = project.terraform(synthesize(folder, build).folder)
    terraform.env = {**terraform.env, "TF_VAR_secret": SECRET}
    (terraform.apply_with_consent if terraform.refusal() else terraform.apply)()
    server = project.admin.compute.get_server(project.servers()["test-db"].id)
    ids = {volume.name.rpartition("-")[2]: volume.id for volume in project.cloud.block_storage.volumes()}
    return Machine(folder / version, server.id, base64.b64decode(server.user_data)), ids


def make_disks(folder, ids):
    disks = {name: Disk(ids[name], folder / name, "scsi" if name == "late" else "virtio") for name in NAMES}
    for name, disk in disks.items():
        disk.file.touch()
        os.truncate(disk.file, (320 if name == "other" else 64) * MIB)
    seed = folder / "seed"
    seed.mkdir()
    (seed / "log").write_text("old\n")
    (folder / "listing").write_text(f"-\n0 0\nd--755 0 0\nlog ---644 0 0 {seed}/log\n$\n")
    subprocess.run(["mkfs.xfs", "-q", "-L", "theirs", "-p", "listing", "other"], cwd=folder, check=True)
    subprocess.run(
        ["mke2fs", "-q", "-d", seed, "-E", f"offset={MIB}", "parted", "63M"], cwd=folder, check=True
    )
    one_partition = bytes([0, 0, 0, 0, 0x83, 0, 0, 0]) + (2048 + (63 * 2048 << 32)).to_bytes(8, "little")
    write_at(disks["parted"], 446, one_partition.ljust(64, b"\0") + b"\x55\xaa")
    write_at(disks["raw"], 40 * MIB, b"data with no signature")
    return disks


def write_at(disk, offset, data):
    with disk.file.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def digest(disk):
    return hashlib.sha256(disk.file.read_bytes()).hexdigest()


def look(guest):
    return SimpleNamespace(
        types={name: guest.run(f"findmnt -n -o FSTYPE -M /srv/{name}") for name in NAMES},
        logs={name: guest.run(f"cat /srv/{name}/log 2>/dev/null").split() for name in NAMES},
        sizes={name: size_mib(guest, name) for name in MOUNTED},
        at_bootcmd=guest.run("cat /run/at-bootcmd"),
        # A plain bind mount shows what lies beneath the other mounts.
        on_root_disk=guest.run("mount --bind / /mnt && find /mnt/srv -type f; umount /mnt"),
    )


def size_mib(guest, name):
    return int(guest.run(f"df -m --output=size /srv/{name} | tail -n 1"))


@pytest.fixture(scope="module")
def seen(module_project, tmp_path_factory):
    """What the guest showed at each stage. A boot takes minutes, so the tests share three."""
    folder, seen = tmp_path_factory.mktemp("guest"), SimpleNamespace()
    machine, ids = deploy(module_project, folder, "first")
    disks = make_disks(folder, ids)
    seen.raw_before = digest(disks["raw"])

    at_boot = [disk for name, disk in disks.items() if name not in ("late", "tardy")]
    with machine.booted(at_boot, mount_seconds=30) as guest:
        guest.await_console("/srv/blank: mounted")
        guest.plug(disks["late"])
        guest.await_cloud_init()
        seen.first = look(guest)
        seen.secret, seen.parts = guest.run("cat /root/secret"), guest.run("sort /root/parts")
        seen.complaint = guest.run("dmesg | grep hostspread-mount")
        guest.plug(disks["tardy"])
        guest.await_console("/srv/tardy: mounted")
        guest.run("echo first >>/srv/tardy/log")
        for name in "blank", "late":
            guest.grow(disks[name], 256 * MIB)
            wait_for(lambda name=name: size_mib(guest, name) > 200, f"{name} to grow", PATIENCE / 5)
        seen.grown = look(guest)

    os.truncate(disks["other"].file, 640 * MIB)
    with machine.booted(list(disks.values()), mount_seconds=30) as guest:
        guest.await_cloud_init()
        seen.rebooted = look(guest)
        seen.state = guest.run("systemctl is-active local-fs.target srv-blank.mount")

    replacement, same_ids = deploy(module_project, folder, "second")
    assert same_ids == ids
    with replacement.booted(list(reversed(disks.values())), mount_seconds=30) as guest:
        guest.await_cloud_init()
        seen.replaced = look(guest)
    seen.raw_after = digest(disks["raw"])
    return seen


def test_a_blank_disk_is_formatted_and_mounted_at_the_first_boot(seen):
    assert (seen.first.types["blank"], seen.first.logs["blank"]) == ("ext4", ["first"])


def test_a_late_scsi_disk_is_mounted_before_the_users_first_command(seen):
    assert (seen.first.at_bootcmd, seen.first.logs["late"]) == ("ext4", ["first"])


def test_other_file_systems_are_mounted_as_they_are(seen):
    for name in "other", "parted":
        assert (seen.first.types[name], seen.first.logs[name]) == (MOUNTED[name], ["old", "first"])


def test_a_disk_with_unknown_data_is_never_written(seen):
    assert seen.raw_after == seen.raw_before
    assert "/srv/raw: the disk is not blank" in seen.complaint


def test_nothing_is_written_in_place_of_a_disk_that_does_not_come(seen):
    assert seen.first.logs["tardy"] == seen.first.logs["raw"] == []
    assert "/srv/tardy: the disk is not attached" in seen.complaint
    assert [stage.on_root_disk for stage in (seen.first, seen.rebooted, seen.replaced)] == ["", "", ""]


def test_a_disk_that_comes_after_the_boot_is_mounted_then(seen):
    assert (seen.grown.types["tardy"], seen.grown.logs["tardy"]) == ("ext4", ["first"])


def test_file_systems_grow_with_their_volumes(seen):
    for name in "blank", "late":
        assert seen.first.sizes[name] < 64 < 200 < seen.grown.sizes[name]
        assert seen.grown.logs[name] == ["first"]
    assert seen.grown.sizes["other"] < 320 < 500 < seen.rebooted.sizes["other"]


def test_a_reboot_mounts_everything_again(seen):
    assert seen.rebooted.types == MOUNTED | {"raw": "tmpfs"}
    assert seen.rebooted.logs == seen.grown.logs
    assert seen.state.split() == ["active", "active"]


def test_a_replacement_keeps_all_data(seen):
    for name in MOUNTED:
        assert seen.replaced.logs[name] == [*seen.rebooted.logs[name], "second"]


def test_every_part_runs_and_a_secret_arrives_intact(seen):
    assert seen.parts.split() == ["second", "é"]
    assert seen.secret == f"<{SECRET}>"
