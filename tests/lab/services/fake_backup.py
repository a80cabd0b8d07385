"""Cinder's backup service, for volumes that are folders. A backup is a copy in `Lab.disk`."""

from pathlib import Path
from typing import Any

from cinder.backup import driver, manager
from cinder.volume import volume_utils

from tests.lab.services import disks
from tests.lab.services.fake_volume import FolderDriver, nothing

volume_utils.brick_get_connector_properties = nothing  # it would probe this machine's iSCSI, as root


class FolderBackupManager(manager.BackupManager):
    """Hands the driver a folder, where Cinder would attach a device."""

    _detach_device = nothing

    def _attach_device(self, context: Any, device: Any, *_: Any) -> dict[str, Any]:
        return {"device": {"path": FolderDriver.lab.disk(device.id)}}


class FolderBackupDriver(driver.BackupDriver):
    def backup(self, backup: Any, folder: Path, backup_metadata: bool = False) -> None:
        disks.copy(folder, FolderDriver.lab.disk(backup.id))

    def restore(self, backup: Any, volume_id: str, folder: Path, volume_is_new: bool) -> None:
        disks.copy(FolderDriver.lab.disk(backup.id), folder)

    def delete_backup(self, backup: Any) -> None:
        disks.erase(FolderDriver.lab.disk(backup.id))
