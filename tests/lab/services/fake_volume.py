"""A Cinder back end whose volumes and snapshots are folders, in `Lab.disk`."""

from typing import Any, ClassVar

from cinder.volume import driver

from tests.lab.admin import Admin
from tests.lab.layout import Lab
from tests.lab.services import disks


def nothing(*args: Any, **kwargs: Any) -> None:
    return None


class FolderDriver(driver.VolumeDriver):
    VERSION = "1.0"
    lab: ClassVar[Lab]

    check_for_setup_error = create_volume = extend_volume = nothing
    create_export = ensure_export = remove_export = terminate_connection = nothing

    def delete_volume(self, volume: Any) -> None:
        disks.erase(self.lab.disk(volume.id))

    def create_snapshot(self, snapshot: Any) -> None:
        self._copy_volume(snapshot.volume_id, snapshot.id)

    def delete_snapshot(self, snapshot: Any) -> None:
        disks.erase(self.lab.disk(snapshot.id))

    def create_volume_from_snapshot(self, volume: Any, snapshot: Any) -> None:
        disks.copy(self.lab.disk(snapshot.id), self.lab.disk(volume.id))

    def create_cloned_volume(self, volume: Any, source: Any) -> None:
        self._copy_volume(source.id, volume.id)

    def clone_image(self, *args: Any, **kwargs: Any) -> tuple[None, bool]:
        return None, True  # "already cloned": no download, no qemu-img, no iSCSI

    def initialize_connection(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {"driver_volume_type": "fake", "data": {}}

    def get_volume_stats(self, refresh: bool = False) -> dict[str, Any]:
        return {
            "volume_backend_name": "lab",
            "vendor_name": "lab",
            "driver_version": self.VERSION,
            "storage_protocol": "fake",
            "total_capacity_gb": 1_000_000,
            "free_capacity_gb": 1_000_000,
            "reserved_percentage": 0,
            "multiattach": True,
        }

    def _copy_volume(self, volume_id: str, copy_id: str) -> None:
        """Nova's process makes the copy, since only it can hold a guest still meanwhile."""
        request = {"volume_id": volume_id, "copy_id": copy_id}
        Admin(self.lab).call("nova", "POST", "/lab/copy_volume", request, authenticated=False)
