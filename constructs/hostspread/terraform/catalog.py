"""Flavors and images, as resources define them and as data sources find them."""

from typing import Any

from attrs import evolve

from hostspread.placement.topology import Flavor, Image, Lookup, Unknown
from hostspread.terraform.deployment import Attributes, Resource


def wholly(mapping: dict[str, str | Unknown] | Unknown | None) -> dict[str, str] | Unknown:
    if isinstance(mapping, Unknown):
        return mapping
    texts = {key: value for key, value in (mapping or {}).items() if isinstance(value, str)}
    return next((value for value in (mapping or {}).values() if isinstance(value, Unknown)), texts)


def lookup(given_id: str | Unknown | None, name: str | Unknown | None) -> Lookup | Unknown | None:
    if isinstance(given_id, str) or isinstance(name, str):
        known_id, known_name = (each if isinstance(each, str) else None for each in (given_id, name))
        return Lookup(id=known_id, name=known_name)
    return given_id or name


def defined_or_looked_up(source: Resource, found: Flavor | Image | Unknown, id_key: str) -> Any:
    if source.managed:
        return found
    was_read = source.after.known_text("id")
    wanted = lookup(source.after.known_text("id") or source.after.text(id_key), source.after.text("name"))
    if isinstance(wanted, Lookup):
        return evolve(wanted, seen=found) if was_read and not isinstance(found, Unknown) else wanted
    return wanted or Unknown(f"{source.address} searches by more than a name")


def flavor_of(values: Attributes) -> Flavor | Unknown:
    keys = {
        "vcpus": "vcpus",
        "ram_mb": "ram",
        "disk_gb": "disk",
        "ephemeral_gb": "ephemeral",
        "swap_mb": "swap",
    }
    read: dict[str, Any] = {field: values.size(key) for field, key in keys.items()}
    read["extra_specs"] = wholly(values.mapping("extra_specs"))
    unknown = next((value for value in read.values() if isinstance(value, Unknown)), None)
    return unknown or Flavor(name=values.known_text("name") or "(unnamed)", **read)


def image_of(values: Attributes) -> Image | Unknown:
    read: dict[str, Any] = {"min_ram": values.size("min_ram_mb"), "min_disk": values.size("min_disk_gb")}
    read["properties"] = wholly(values.mapping("properties"))
    unknown = next((value for value in read.values() if isinstance(value, Unknown)), None)
    return unknown or Image(name=values.known_text("name") or "(unnamed)", **read)
