"""Gives running members new volumes from snapshots or backups.

Terraform would delete the old volume first, which Cinder refuses if the snapshot is of that very volume. So
the old one only leaves the state, and is deleted at the end, when its member serves again.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from attrs import define, field

from hostspread.cloud.errors import CloudError
from hostspread.findings import Finding, new_finding
from hostspread.maintenance.services import Services
from hostspread.model.notes import BACKUP_KEY, VolumeSource
from hostspread.terraform.binary import Terraform, TerraformError
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import VOLUME

Sources = Mapping[str, VolumeSource]


@define
class Restores:
    pending: dict[str, Resource] = field(factory=dict)
    """By address, the volumes in the state that did not come from the source that the program names."""
    _set_aside: list[Resource] = field(factory=list, init=False)

    @classmethod
    def find(cls, plan: Deployment, sources: Sources) -> "Restores":
        existing = (each for each in Index(plan).of(VOLUME) if each.before and each.address in sources)
        return cls({each.address: each for each in existing if not _came_from(each, sources[each.address])})

    def among(self, targets: Collection[str]) -> list[str]:
        return [address for address in self.pending if address in targets]

    @contextmanager
    def setting_aside(self, addresses: Collection[str], terraform: Terraform) -> Iterator[None]:
        """If the block fails before there is a new volume, the old one goes back in the state."""
        terraform.forget(addresses)
        volumes = [self.pending.pop(address) for address in addresses]
        self._set_aside += volumes
        try:
            yield
        except BaseException:
            with suppress(TerraformError):  # `left_behind` names it
                in_state = {each.address for each in terraform.state().of(VOLUME)}
                for volume in (each for each in volumes if each.address not in in_state):
                    terraform.adopt(volume.address, _id(volume))
                    self._set_aside.remove(volume)
                    self.pending[volume.address] = volume
            raise

    def delete_old_volumes(self, services: Services) -> None:
        for volume in list(self._set_aside):
            cinder = services.cinder(volume.before.known_text("region"))
            with suppress(CloudError):  # `left_behind` names it
                if all(each.volume_id != _id(volume) for each in cinder.snapshots()):
                    services.waiter.retried(partial(cinder.delete_volume, _id(volume)))
                    services.waiter.note(f"deleted the old volume {_id(volume)}", volume.address)
                    self._set_aside.remove(volume)

    def left_behind(self) -> Iterator[Finding]:
        for volume in self._set_aside:
            summary = (
                f"the old volume {_id(volume)} is still in the cloud, and Terraform no longer manages it"
            )
            fix = f"to delete it with its snapshots, run `openstack volume delete --purge {_id(volume)}`"
            yield new_finding("old-volume-left", summary, fix, volume.address)


def unusable_sources(plan: Deployment, sources: Sources, services: Services) -> Iterator[Finding]:
    """What Cinder would say only when the member is down already."""
    for volume in Index(plan).of(VOLUME):
        if "create" in volume.actions and (source := sources.get(volume.address)):
            kind, id = (
                ("snapshot", source.snapshot_id) if source.snapshot_id else ("backup", source.backup_id)
            )
            if fault := _fault(volume, kind, id or "", services):
                yield new_finding("cannot-restore", f"the {kind} {id} {fault[0]}", fault[1], volume.address)


def _fault(volume: Resource, kind: str, id: str, services: Services) -> tuple[str, str] | None:
    cinder = services.cinder(volume.latest.known_text("region"))
    if not (copy := cinder.find_copy(kind, id)):
        return "does not exist", f"give an id that `openstack volume {kind} list` shows"
    if copy.status != "available":
        return f"is {copy.status}, not available", "wait for it, or give another"
    if isinstance(size := volume.after.get("size"), int) and copy.size > size:
        return f"has {copy.size} GB, and the volume only {size}", "raise size_gb"
    zone = volume.after.known_text("availability_zone")
    if kind == "snapshot" and zone and (other := cinder.volume(copy.volume_id).availability_zone) != zone:
        fix = "use a backup, or a snapshot of that zone; waive this if your cloud copies between zones"
        return f"is in zone {other}, and the volume in {zone}", fix
    return None


def _came_from(volume: Resource, source: VolumeSource) -> bool:
    """The provider forgets `backup_id` at its first refresh."""
    backups = volume.before.known_text("backup_id"), volume.before.known_mapping("metadata").get(BACKUP_KEY)
    if source.snapshot_id:
        return volume.before.known_text("snapshot_id") == source.snapshot_id
    return source.backup_id in backups


def _id(volume: Resource) -> str:
    return volume.before.known_text("id")
