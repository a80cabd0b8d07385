"""A Glance image."""

from collections.abc import Mapping
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

from constructs import Construct

from hostspread.provider import Resource, ResourceComponent, checks, is_token, typed

DISK_FORMATS = ["qcow2", "raw", "vmdk", "vhd", "vhdx", "vdi", "iso"]


class Image(ResourceComponent):
    """An image, fetched from a URL so that a remote run needs no local file.

    Args:
        url: Where Terraform downloads it from. Changing it replaces the image, and wipes its servers' disks.
        disk_format: The file's format.
        os_type: What `AggregateImagePropertiesIsolation` matches hosts against. The provider cannot edit
            it later. Left out, its servers can land on any host.
        properties: Other Glance properties. Left out, it has none.
        min_ram_mib: The least memory of a flavor that may boot it. Left out, any.
        min_disk_gb: The least root disk. Left out, any.
        public: Whether every project may use it, which only an operator may set.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        url: str,
        disk_format: str = "qcow2",
        os_type: Literal["linux", "windows"] | None = None,
        properties: Mapping[str, str] | None = None,
        min_ram_mib: int = 0,
        min_disk_gb: int = 0,
        public: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        if not is_token(checks.instance(site, "url", url, str)):
            parsed = urlsplit(url)
            if parsed.scheme not in ("http", "https") or "@" in parsed.netloc:
                raise site.refusal(
                    "url is not an http or https address without a password",
                    "serve the file over HTTP; pass an address that holds a secret as a Terraform variable",
                )
        properties = checks.mapping(site, "properties", properties, str, or_token=not os_type)
        if os_type is not None:
            properties["os_type"] = checks.choice(site, "os_type", os_type, ["linux", "windows"])
        arguments = {
            "name": checks.name(site, name),
            "image_source_url": url,
            "container_format": "bare",
            "disk_format": checks.choice(site, "disk_format", disk_format, DISK_FORMATS),
            "properties": properties or None,
            "min_ram_mb": checks.whole(site, "min_ram_mib", min_ram_mib, least=0),
            "min_disk_gb": checks.whole(site, "min_disk_gb", min_disk_gb, least=0),
            "visibility": "public" if checks.flag(site, "public", public) else "private",
        }
        self._resource = Resource(self, "images_image_v2", arguments)

    @property
    def resource(self) -> typed.ImagesImageV2:
        """The typed `ImagesImageV2` beneath."""
        return self._resource.as_typed(typed.ImagesImageV2)


ImageLike: TypeAlias = Image | typed.ImagesImageV2 | typed.DataOpenstackImagesImageV2 | str
"""An image, or the name or id of one."""
