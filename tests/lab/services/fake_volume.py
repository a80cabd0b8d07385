"""A Cinder back end that stores nothing itself. A guest keeps a volume's data in `Lab.disk`."""

import shutil
from typing import Any, ClassVar

from cinder.volume import driver

from tests.lab.layout import Lab


def nothing(*args: Any, **kwargs: Any) -> None:
    return None


class NullDriver(driver.VolumeDriver):
    VERSION = "1.0"
    lab: ClassVar[Lab]

    check_for_setup_error = create_volume = extend_volume = nothing
    create_snapshot = delete_snapshot = create_volume_from_snapshot = create_cloned_volume = nothing
    create_export = ensure_export = remove_export = terminate_connection = nothing

    def delete_volume(self, volume: Any) -> None:
        shutil.rmtree(self.lab.disk(volume.id), ignore_errors=True)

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
