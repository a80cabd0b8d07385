"""The flavors and images of an inventory."""

from collections import Counter
from collections.abc import Iterator

from hostspread.cloud.api import Api, Json

_PROPERTIES = (
    *("hw_", "img_", "trait:", "os_type", "os_distro", "os_secure_boot"),
    *("architecture", "hypervisor_type", "vm_mode"),
)
"""How those that can bear on scheduling start."""


def read_flavors(api: Api) -> Json:
    def entry(flavor: Json) -> Json:
        if "extra_specs" not in flavor:  # before microversion 2.61
            flavor |= api.get("compute", f"/flavors/{flavor['id']}/os-extra_specs")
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

    return _by_name(
        [entry(each) for each in api.items("compute", "/flavors/detail", "flavors", is_public="none")]
    )


def read_images(api: Api) -> Json:
    def entry(image: Json) -> Json:
        # A disk must hold the image, whatever minimum its owner declared.
        sizes = (-(-(image.get(key) or 0) // 2**30) for key in ("size", "virtual_size"))
        return {
            "id": image["id"],
            "min_ram": image["min_ram"],
            "min_disk": max(image["min_disk"], *sizes),
            **{key: value for key, value in image.items() if key.startswith(_PROPERTIES)},
        }

    def images(**query: str) -> Iterator[Json]:
        return api.items("image", "/images", "images", status="active", limit=1000, **query)

    by_id = {each["id"]: entry(each) for each in (*images(visibility="community"), *images(os_hidden="true"))}
    named = [entry(each) | {"name": each["name"] or each["id"]} for each in images()]
    unlisted = sorted(by_id.keys() - {each["id"] for each in named})
    return {key: by_id[key] for key in unlisted} | _by_name(named)


def _by_name(entries: list[Json]) -> Json:
    """Those that share a name go under their ids."""
    counts = Counter(entry["name"] for entry in entries)
    ordered = sorted(entries, key=lambda entry: (entry["name"], entry["id"]))
    return {entry.pop("name") if counts[entry["name"]] == 1 else entry["id"]: entry for entry in ordered}
