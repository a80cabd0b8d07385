"""Flavors and images, as resources define them and as data sources find them."""

from typing import Any, cast

from attrs import evolve

from hostspread.model.catalog import Flavor, Image, Lookup
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Text
from hostspread.terraform.index import Index
from hostspread.terraform.lookups import searched_for
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import FLAVOR, IMAGE

Found = Flavor | Image | Lookup | Unknown

_FLAVOR_SIZES = {
    "vcpus": "vcpus",
    "ram_mb": "ram",
    "disk_gb": "disk",
    "ephemeral_gb": "ephemeral",
    "swap_mb": "swap",
}
_IMAGE_SIZES = {"min_ram": "min_ram_mb", "min_disk": "min_disk_gb"}


class Catalog:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._found: dict[Resource, Found] = {}

    def flavor(self, flavor_id: Text, name: Text) -> Flavor | Lookup | Unknown:
        missing = Unknown("none is given", fix="set flavor_name or flavor_id")
        return cast(Flavor | Lookup | Unknown, self._find(FLAVOR, flavor_id, name) or missing)

    def image(self, image_id: Text, name: Text = None) -> Image | Lookup | Unknown | None:
        return cast(Image | Lookup | Unknown | None, self._find(IMAGE, image_id, name))

    def _find(self, kind: str, given_id: Text, name: Text) -> Found | None:
        """An id that may come from several places is as good as known if they all say the same."""
        named = self._index.named(name, kind)
        sources = self._index.candidates(given_id, kind) or ([named] if named else [])
        found = list(map(self._read, sources))
        different = {evolve(each, picks_one=False) if isinstance(each, Lookup) else each for each in found}
        return found[-1] if len(different) == 1 else _lookup(given_id, name)

    def _read(self, source: Resource) -> Found:
        if source not in self._found:
            described = _described(source)
            # A data source may look for what the same apply makes.
            made = self._index.named(source.after.text("name"), source.type)
            if source.managed or not made or not made.managed:
                self._found[source] = described if source.managed else _searched(source, described)
            else:
                self._found[source] = self._read(made)
        return self._found[source]


def _lookup(given_id: Text, name: Text) -> Lookup | Unknown | None:
    if isinstance(given_id, str):  # the provider then ignores the name, but an inventory may list no ids
        return Lookup(id=given_id, name=name if isinstance(name, str) else None)
    return Lookup(name=name) if isinstance(name, str) else given_id or name


def _searched(source: Resource, described: Found) -> Lookup | Unknown:
    """What a data source looks for, with what it found if a plan has read it."""
    values = source.after
    if not (wanted := searched_for(source.type, values)):
        given = (values.text(key) for key in ("name", "flavor_id"))
        unknown = next((each for each in given if isinstance(each, Unknown)), None)
        return unknown or Unknown(f"{source.address} searches by more than an inventory holds")
    seen = described if values.known_text("id") and isinstance(described, Flavor | Image) else None
    return evolve(wanted, seen=seen)


def _described(source: Resource) -> Found:
    values, is_flavor = source.after, source.type == FLAVOR
    sizes, mapping = (_FLAVOR_SIZES, "extra_specs") if is_flavor else (_IMAGE_SIZES, "properties")
    fields: dict[str, Any] = {field: values.size(key) for field, key in sizes.items()}
    fields |= {mapping: values.whole_mapping(mapping), "name": values.known_text("name") or "(unnamed)"}
    if unknown := next((value for value in fields.values() if isinstance(value, Unknown)), None):
        return unknown
    return Flavor(**fields) if is_flavor else Image(**fields)
