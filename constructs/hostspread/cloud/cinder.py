"""A project's volumes, with their attachments and snapshots."""

from collections.abc import Mapping
from contextlib import suppress

from attrs import field, frozen

from hostspread.cloud.api import Service
from hostspread.cloud.errors import NotFound
from hostspread.cloud.records import Record, read_record, sent_as

_SERVICE = "block_storage"
_SHOWS_ATTACHMENTS = (3, 27)


@frozen(kw_only=True)
class Disk:
    """A volume, as one server has it attached."""

    server_id: str = ""
    device: str = ""


@frozen(kw_only=True)
class LiveVolume(Record):
    project_id: str = sent_as("os-vol-tenant-attr:tenant_id", default="")
    """Cinder may tell only administrators."""
    status: str = ""
    size: int = 0
    volume_type: str | None = None
    availability_zone: str | None = None
    multiattach: bool = False
    bootable: str = "false"
    metadata: Mapping[str, str] = field(factory=dict, hash=False)
    disks: tuple[Disk, ...] = sent_as("attachments", default=())
    """An attachment that is only reserved does not show here."""
    image_id: str = sent_as("volume_image_metadata", "image_id", default="")
    snapshot_id: str = ""
    backup_id: str = ""
    source_vol_id: str = sent_as("source_volid", default="")

    @property
    def server_ids(self) -> tuple[str, ...]:
        return tuple(each.server_id for each in self.disks)

    @property
    def is_shared(self) -> bool:
        return len(set(self.server_ids)) > 1


@frozen(kw_only=True)
class Attachment(Record):
    """Cinder's record that a server has or awaits a volume. One that is left over blocks the next."""

    volume_id: str
    server_id: str = sent_as("instance", default="")
    status: str
    """Such as `attached` or `reserved`."""


@frozen(kw_only=True)
class Copy(Record):
    """A snapshot or a backup. While a snapshot exists, its volume cannot be deleted."""

    volume_id: str
    status: str = ""
    size: int = 0


class Cinder(Service):
    def volumes(self, *, everyone: bool = False) -> list[LiveVolume]:
        """With `everyone`, which is for administrators, those of all projects."""
        return list(self._api.records(LiveVolume, _SERVICE, "/volumes/detail", all_tenants=everyone or None))

    def volume(self, volume_id: str) -> LiveVolume:
        return read_record(LiveVolume, self._api.get(_SERVICE, f"/volumes/{volume_id}")["volume"])

    def snapshots(self) -> list[Copy]:
        return list(self._api.records(Copy, _SERVICE, "/snapshots"))

    def find_copy(self, kind: str, id: str) -> Copy | None:
        """`kind` is `snapshot` or `backup`."""
        try:
            return read_record(Copy, self._api.get(_SERVICE, f"/{kind}s/{id}")[kind])
        except NotFound:
            return None

    def delete_volume(self, volume_id: str) -> None:
        with suppress(NotFound):
            self._api.send(_SERVICE, "DELETE", f"/volumes/{volume_id}")

    def attachments(self) -> list[Attachment]:
        api = self._api.up_to(_SERVICE, _SHOWS_ATTACHMENTS)
        return list(api.records(Attachment, _SERVICE, "/attachments"))
