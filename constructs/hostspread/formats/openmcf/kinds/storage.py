"""Cinder's and Glance's kinds."""

from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import field

from hostspread.findings import Finding

from ..fields import ImageId, InstanceId, Positive, Size, Spec, VolumeId


class Volume(Spec):
    TYPE = "blockstorage_volume_v3"
    OUTPUTS = "volume_id=id name size volume_type availability_zone"

    size: Positive
    description: str = ""
    volume_type: str = ""
    availability_zone: str = ""
    snapshot_id: str = ""
    source_vol_id: str = ""
    image_id: ImageId | None = None
    metadata: Mapping[str, str] = field(factory=dict)

    def findings(self) -> Iterator[Finding]:
        return self.one_of("snapshot_id", "source_vol_id", "image_id", required=False)


class VolumeAttach(Spec):
    TYPE = "compute_volume_attach_v2"
    OUTPUTS = "id instance_id volume_id device"
    NAMED = False

    instance_id: InstanceId
    volume_id: VolumeId
    device: str = ""


class Image(Spec):
    TYPE = "images_image_v2"
    OUTPUTS = "image_id=id name checksum size_bytes status file"

    container_format: Literal["bare", "ovf", "aki", "ari", "ami", "ova", "docker", "compressed"]
    disk_format: Literal["raw", "vhd", "vhdx", "vmdk", "vdi", "iso", "ploop", "qcow2", "aki", "ari", "ami"]
    image_source_url: str = ""
    min_disk_gb: Size = 0
    min_ram_mb: Size = 0
    protected: bool = False
    hidden: bool = False
    tags: tuple[str, ...] = ()
    visibility: Literal["public", "private", "shared", "community", ""] = "private"

    def findings(self) -> Iterator[Finding]:
        if not self.image_source_url:
            summary = "the provider cannot make an image with no data"
            yield self.warning("image_source_url", summary, "add imageSourceUrl")
