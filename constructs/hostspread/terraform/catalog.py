"""Flavors and images, as resources define them and as data sources find them."""

from typing import Any

from attrs import evolve

from hostspread.placement.topology import Flavor, Image, Lookup, Unknown
from hostspread.terraform.deployment import Attributes, Resource, Text
from hostspread.terraform.index import FLAVOR, IMAGE, Index

_SIZES = {
    "vcpus": "vcpus",
    "ram_mb": "ram",
    "disk_gb": "disk",
    "ephemeral_gb": "ephemeral",
    "swap_mb": "swap",
}


class Catalog:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._flavors: dict[Resource, Flavor | Lookup | Unknown] = {}
        self._images: dict[Resource, Image | Lookup | Unknown] = {}

    def flavor(self, flavor_id: Text, name: Text) -> Flavor | Lookup | Unknown:
        source = self._index.owner(flavor_id, FLAVOR) or self._index.named(name, FLAVOR)
        if source is None:
            return _lookup(flavor_id, name) or Unknown("none is given", fix="set flavor_name or flavor_id")
        if source not in self._flavors:
            found = _flavor(source.after)
            self._flavors[source] = found if source.managed else _searched(source, found, "flavor_id")
        return self._flavors[source]

    def image(self, image_id: Text, name: Text = None) -> Image | Lookup | Unknown | None:
        source = self._index.owner(image_id, IMAGE) or self._index.named(name, IMAGE)
        if source is None:
            return _lookup(image_id, name)
        if source not in self._images:
            found = _image(source.after)
            self._images[source] = found if source.managed else _searched(source, found, "id")
        return self._images[source]


def _lookup(given_id: Text, name: Text) -> Lookup | Unknown | None:
    if isinstance(given_id, str):  # the provider then ignores the name, but an inventory may list no ids
        return Lookup(id=given_id, name=name if isinstance(name, str) else None)
    return Lookup(name=name) if isinstance(name, str) else given_id or name


def _searched(source: Resource, found: Flavor | Image | Unknown, id_key: str) -> Lookup | Unknown:
    """What a data source looks for, with what it found if a plan has read it."""
    values = source.after
    was_read = values.known_text("id")
    wanted = _lookup(was_read or values.text(id_key), values.text("name"))
    if not isinstance(wanted, Lookup):
        return wanted or Unknown(f"{source.address} searches by more than a name")
    seen = found if was_read and not isinstance(found, Unknown) else None
    return evolve(wanted, seen=seen, picks_one=values.flag("most_recent") is True)


def _flavor(values: Attributes) -> Flavor | Unknown:
    read: dict[str, Any] = {field: values.size(key) for field, key in _SIZES.items()}
    read["extra_specs"] = values.whole_mapping("extra_specs")
    return _first_unknown(read) or Flavor(name=values.known_text("name") or "(unnamed)", **read)


def _image(values: Attributes) -> Image | Unknown:
    read: dict[str, Any] = {"min_ram": values.size("min_ram_mb"), "min_disk": values.size("min_disk_gb")}
    read["properties"] = values.whole_mapping("properties")
    return _first_unknown(read) or Image(name=values.known_text("name") or "(unnamed)", **read)


def _first_unknown(read: dict[str, Any]) -> Unknown | None:
    return next((value for value in read.values() if isinstance(value, Unknown)), None)
