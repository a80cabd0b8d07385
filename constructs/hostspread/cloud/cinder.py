"""A project's volumes, with their attachments and snapshots."""

from attrs import frozen

from hostspread.cloud.api import Json, Service

_SERVICE = "block_storage"
_SHOWS_ATTACHMENTS = (3, 27)


@frozen(kw_only=True)
class LiveVolume:
    id: str
    name: str
    project_id: str = ""
    """Cinder may tell only administrators."""
    status: str = ""
    multiattach: bool = False
    server_ids: tuple[str, ...] = ()
    """Those to which it is attached. An attachment that is only reserved does not show here."""


@frozen(kw_only=True)
class Attachment:
    """Cinder's record that a server has or awaits a volume. One that is left over blocks the next."""

    id: str
    volume_id: str
    server_id: str
    status: str
    """Such as `attached` or `reserved`."""


@frozen(kw_only=True)
class Snapshot:
    """While it exists, its volume cannot be deleted."""

    id: str
    name: str
    volume_id: str


class Cinder(Service):
    def volumes(self, *, everyone: bool = False) -> list[LiveVolume]:
        """With `everyone`, which is for administrators, those of all projects."""
        records = self._api.items(_SERVICE, "/volumes/detail", "volumes", all_tenants=everyone or None)
        return list(map(_volume, records))

    def volume(self, volume_id: str) -> LiveVolume:
        return _volume(self._api.get(_SERVICE, f"/volumes/{volume_id}")["volume"])

    def snapshots(self, volume_id: str | None = None) -> list[Snapshot]:
        """Those of one volume, or else all of the project's."""
        return [
            Snapshot(id=each["id"], name=each["name"] or "", volume_id=each["volume_id"])
            for each in self._api.items(_SERVICE, "/snapshots", "snapshots", volume_id=volume_id)
        ]

    def attachments(self, volume_id: str | None = None) -> list[Attachment]:
        """Those of one volume, or else all of the project's."""
        return [
            Attachment(
                id=each["id"],
                volume_id=each["volume_id"],
                server_id=each["instance"] or "",
                status=each["status"],
            )
            for each in self._api.up_to(_SERVICE, _SHOWS_ATTACHMENTS).items(
                _SERVICE, "/attachments", "attachments", volume_id=volume_id
            )
        ]

    def delete_attachment(self, attachment_id: str) -> None:
        """Only for a record that no guest uses: Nova is not told."""
        self._api.up_to(_SERVICE, _SHOWS_ATTACHMENTS).send(
            _SERVICE, "DELETE", f"/attachments/{attachment_id}"
        )


def _volume(record: Json) -> LiveVolume:
    return LiveVolume(
        id=record["id"],
        name=record["name"] or "",
        project_id=record.get("os-vol-tenant-attr:tenant_id", ""),
        status=record.get("status", ""),
        multiattach=record.get("multiattach", False),
        server_ids=tuple(each["server_id"] for each in record.get("attachments", ())),
    )
