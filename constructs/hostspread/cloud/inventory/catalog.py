"""The flavors and images of an inventory."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import ceil

from attrs import define, field

from hostspread.cloud.api import Api, Json

_PROPERTIES = (
    *("hw_", "img_", "trait:", "os_type", "os_distro", "os_secure_boot"),
    *("architecture", "hypervisor_type", "vm_mode"),
)
"""How those that can bear on scheduling start."""


@define
class Catalog:
    """An administrator sees other projects' private ones too. With `project`, those go to `private`."""

    _api: Api
    _project: str | None
    private: set[str] = field(factory=set)

    def flavors(self) -> Json:
        listed = self._api.items("compute", "/flavors/detail", is_public="none")
        return _by_name([self._flavor(each) for each in self._usable(listed, self._may_use_flavor)])

    def images(self) -> Json:
        def images(**query: str) -> list[Json]:
            listed = self._api.items("image", "/images", status="active", limit=1000, **query)
            return self._usable(listed, self._may_use_image)

        unlisted = {each["id"]: each for each in (*images(visibility="community"), *images(os_hidden="true"))}
        listed, named = images(), []
        counts = Counter(each["name"] for each in listed)
        for image in listed:
            unlisted.pop(image["id"], None)
            named.append(_image(image) | {"name": image["name"] or image["id"]})
            if counts[image["name"]] > 1:
                named[-1]["created_at"] = image.get("created_at")
        return {id: _image(unlisted[id]) for id in sorted(unlisted)} | _by_name(named)

    def _usable(self, records: Iterable[Json], may_use: Callable[[Json], bool]) -> list[Json]:
        usable = []
        for record in records:
            if self._project is None or may_use(record):
                usable.append(record)
            else:
                self.private.update(filter(None, (record["id"], record["name"])))
        return usable

    def _may_use_flavor(self, flavor: Json) -> bool:
        if flavor.get("os-flavor-access:is_public", True):
            return True
        access = self._api.get("compute", f"/flavors/{flavor['id']}/os-flavor-access")["flavor_access"]
        return any(each["tenant_id"] == self._project for each in access)

    def _may_use_image(self, image: Json) -> bool:
        visibility = image.get("visibility", "public")
        if visibility in ("public", "community") or image.get("owner") in (self._project, None):
            return True
        if visibility != "shared":
            return False
        members = self._api.get("image", f"/images/{image['id']}/members")["members"]
        return any(each["member_id"] == self._project for each in members)

    def _flavor(self, flavor: Json) -> Json:
        if "extra_specs" not in flavor:  # before microversion 2.61
            flavor |= self._api.get("compute", f"/flavors/{flavor['id']}/os-extra_specs")
        return {
            "id": flavor["id"],
            "name": flavor["name"],
            "vcpus": flavor["vcpus"],
            "ram_mb": flavor["ram"],
            "disk_gb": flavor["disk"],
            "ephemeral_gb": flavor["OS-FLV-EXT-DATA:ephemeral"],
            "swap_mb": flavor["swap"] or 0,
            "extra_specs": flavor["extra_specs"],
        }


def _image(image: Json) -> Json:
    # A disk must hold the image, whatever minimum its owner declared.
    sizes = (ceil((image.get(key) or 0) / 2**30) for key in ("size", "virtual_size"))
    return {
        "id": image["id"],
        "min_ram": image["min_ram"],
        "min_disk": max(image["min_disk"], *sizes),
        **_root_volume(image),
        **{key: value for key, value in image.items() if key.startswith(_PROPERTIES)},
    }


def _root_volume(image: Json) -> Json:
    """The snapshot of a server that booted from a volume is an empty image that names a volume's snapshot."""
    mapping = image.get("block_device_mapping") or image.get("img_block_device_mapping", "[]")
    with suppress(ValueError, TypeError, AttributeError):  # any user can write anything there
        for device in json.loads(mapping):
            named_root = device.get("device_name") == image.get("root_device_name", "")
            is_root = named_root or str(device.get("boot_index")) == "0"
            if is_root and device.get("destination_type", "volume") == "volume":
                return {"root_volume_gb": int(device.get("volume_size") or image["min_disk"])}
    return {}


def _by_name(entries: list[Json]) -> Json:
    """Those that share a name go under their ids."""
    counts = Counter(entry["name"] for entry in entries)
    ordered = sorted(entries, key=lambda entry: (entry["name"], entry["id"]))
    return {entry.pop("name") if counts[entry["name"]] == 1 else entry["id"]: entry for entry in ordered}
