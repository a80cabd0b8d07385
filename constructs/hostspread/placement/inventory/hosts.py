"""Reads an inventory's `hosts`, filling in from `host_defaults`, their aggregates and Nova's options."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from attrs import asdict

from hostspread.files import Problems
from hostspread.model.inventory import CLASSES, DISK, RAM, VCPUS, ZONE_KEY, Host, Supply
from hostspread.model.server import Server
from hostspread.placement.inventory.options import Options
from hostspread.placement.inventory.schema import HostEntry, InventoryFile, require

_RATIO_KEYS = {VCPUS: "cpu_ratio", RAM: "ram_ratio", DISK: "disk_ratio"}
_NO_LIMIT = 2**31 - 1
_BY_CLASS = ("resources", "ratios", "reserved", "used", "min_unit", "max_unit", "step_size")


def parse_hosts(file: InventoryFile, deployed: Iterable[Server], problems: Problems) -> tuple[Host, ...]:
    in_use: dict[str | None, Counter[str]] = defaultdict(Counter)
    for server in deployed:
        in_use[server.live.host].update(server.live.size)
    options, defaults, entries = Options(file.origin), _given(file.host_defaults), file.hosts or {}
    fallbacks = {"reserved": options.reserved(), "ratios": options.ratios()}
    filled = {name: _layered(fallbacks, defaults, _given(entry)) for name, entry in entries.items()}
    for given in (each for each in filled.values() if each.get("shared_disk")):
        given["resources"][DISK] = _NO_LIMIT
    # A host with no disk takes no server that has one, so it must not come about by an omission.
    has_disks = any(DISK in given["resources"] for given in filled.values())
    required = [VCPUS, RAM, DISK] if has_disks else [VCPUS, RAM]
    zones = _zones(file, {name: given.get("zone") for name, given in filled.items()}, problems)
    for name, given in filled.items():
        origin, totals = entries[name].origin, given["resources"]
        for key in (key for key in required if key not in totals):
            fix = "add it here or to host_defaults"
            problems.error(origin, f"{key!r} is missing", fix, rule="missing-key")
        for key in _BY_CLASS:
            for kind in given[key].keys() - _RATIO_KEYS.keys():
                require(kind, totals, "resource class", origin.at(key, kind), problems)
    return tuple(
        Host(
            name=name,
            zone=zones[name],
            enabled=given.get("enabled", True),
            supplies={kind: _supply(kind, given, in_use[name][kind]) for kind in given["resources"]},
            shared_disk=given.get("shared_disk", False),
            traits=frozenset(given.get("traits", ())),
            capabilities={key: given[key] for key in ("architecture", "hypervisor_type") if key in given},
        )
        for name, given in filled.items()
    )


def _given(entry: HostEntry | None) -> dict[str, Any]:
    """The keys that are set, with totals under `resources` and ratios under `ratios`."""
    given = asdict(entry, recurse=False, filter=lambda _, value: value is not None) if entry else {}
    for key in _BY_CLASS:
        given[key] = {CLASSES.get(kind, kind): amount for kind, amount in given.get(key, {}).items()}
    totals = {kind: given[kind] for kind in _RATIO_KEYS if kind in given}
    ratios = {kind: given[key] for kind, key in _RATIO_KEYS.items() if key in given}
    return _layered({"resources": totals, "ratios": ratios}, given)


def _layered(*layers: dict[str, Any]) -> dict[str, Any]:
    """The later layer wins, class by class."""
    merged: dict[str, Any] = {key: {} for key in _BY_CLASS}
    for layer in layers:
        for key, value in layer.items():
            merged[key] = merged[key] | value if key in _BY_CLASS else value
    return merged


def _supply(kind: str, given: dict[str, Any], listed: int) -> Supply:
    total = given["resources"][kind]
    return Supply(
        total=total,
        ratio=given["ratios"].get(kind, 1.0),
        reserved=given["reserved"].get(kind, 0),
        used=given["used"].get(kind, listed),
        min_unit=given["min_unit"].get(kind, 1),
        max_unit=given["max_unit"].get(kind, total),
        step_size=given["step_size"].get(kind, 1),
    )


def _zones(file: InventoryFile, own: dict[str, str | None], problems: Problems) -> dict[str, str | None]:
    """A host's zone is its own, or that of an aggregate which holds it."""
    zones = dict(own)
    for aggregate in file.aggregates.values():
        zone = aggregate.metadata.get(ZONE_KEY)
        for number, name in enumerate(aggregate.hosts):
            place = aggregate.origin.at("hosts", number)
            require(name, file.hosts, "host", place, problems)
            if zone and (other := zones.get(name)) not in (None, zone):
                summary = f"this puts {name} in zone {zone}, but it is in {other}"
                problems.error(place, summary, "give each host one zone")
            zones[name] = zone or zones.get(name)
    return zones
