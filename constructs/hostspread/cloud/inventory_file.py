"""Turns an inventory file into the values that `check` works on. It needs no cloud and no extra."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, get_args

from attrs import asdict, evolve

from hostspread.cloud import inventory_settings
from hostspread.cloud.inventory_format import HostEntry, InventoryFile, Kind, ServerEntry
from hostspread.files import Node, Problems, structure
from hostspread.findings import suggest
from hostspread.placement.inventory import (
    CLASSES,
    DISK,
    RAM,
    VCPUS,
    Host,
    Inventory,
    Network,
    Resident,
    Supply,
)
from hostspread.placement.scheduler.extra_specs import demand
from hostspread.placement.topology import Flavor, Group, Image
from hostspread.placement.workload import Aggregate

_RATIOS = {VCPUS: ("cpu_ratio", 4.0), RAM: ("ram_ratio", 1.0), DISK: ("disk_ratio", 1.0)}
_BY_CLASS = ("resources", "ratios", "reserved", "used", "min_unit", "max_unit", "step_size")


def parse_inventory(document: Node) -> Inventory:
    if not document.as_mapping():
        raise document.error("the inventory is empty", "write one with `hostspread inventory`")
    file, problems = structure(document, InventoryFile), Problems()
    settings = inventory_settings.settings(file)
    flavors = file.flavors and tuple(
        Flavor(**asdict(evolve(entry, name=entry.name or key))) for key, entry in file.flavors.items()
    )
    residents = tuple(_resident(entry, file, flavors or (), problems) for entry in file.servers or ())
    hosts = _hosts(file, residents, problems)
    for entry in file.aggregates.values():
        for number, name in enumerate(entry.hosts):
            _require(name, file.hosts, "host", entry.origin.at("hosts", number), problems)
    for kind in file.resources:
        _require(kind, dict.fromkeys(get_args(Kind)), "kind", document.at("resources", kind), problems)
    problems.raise_errors()
    aggregates = tuple(
        Aggregate(name=name, hosts=entry.hosts, metadata=entry.metadata)
        for name, entry in file.aggregates.items()
    )
    zones = file.zones or (hosts and _zones(hosts, aggregates, settings.default_zone)) or None
    networks = [Network(name=each.name, id=each.id, external=each.external) for each in file.networks or ()]
    if external := file.external_network:
        networks.append(Network(name=external.name, id=external.id, external=True))

    def known(section: str, given: object, value: Any) -> Any:
        return None if given is None or section in file.unknown else tuple(value or ())

    volume_zones = zones if file.volume_zones is None else file.volume_zones
    return Inventory(
        hosts=known("hosts", None if "aggregates" in file.unknown else file.hosts, hosts),
        aggregates=aggregates,
        zones=known("zones", zones, zones),
        volume_zones=known("volume_zones", volume_zones, volume_zones),
        flavors=known("flavors", file.flavors, flavors),
        images=known("images", file.images, _images(file)),
        volume_types=known("volume_types", file.volume_types, _names(file.volume_types)),
        networks=known("networks", external or file.networks, networks),
        only_external_networks=file.networks is None,
        groups=known("server_groups", file.server_groups, _groups(file)),
        residents=known("servers", file.servers, residents),
        resources=file.resources,
        quotas=inventory_settings.quotas(file),
        settings=settings,
    )


def _hosts(file: InventoryFile, residents: tuple[Resident, ...], problems: Problems) -> tuple[Host, ...]:
    listed: dict[str | None, Counter[str]] = defaultdict(Counter)
    for resident in residents:
        listed[resident.host].update(resident.size)
    defaults, reserved, hosts = _given(file.host_defaults), inventory_settings.reserved(file), []
    for name, entry in (file.hosts or {}).items():
        own = _given(entry)
        given = defaults | own | {key: defaults.get(key, {}) | own.get(key, {}) for key in _BY_CLASS}
        totals = {key: given[key] for key in _RATIOS if key in given} | given["resources"]
        for key in {VCPUS, RAM} - totals.keys():
            problems.error(
                entry.origin, f"{key!r} is missing", "add it here or to host_defaults", rule="missing-key"
            )
        for key in _BY_CLASS:
            for kind in given[key]:
                _require(kind, totals, "resource class", entry.origin.at(key, kind), problems)
        supplies = {
            kind: Supply(
                total=total,
                ratio=given["ratios"].get(kind, given.get(*_RATIOS.get(kind, ("", 1.0)))),
                reserved=given["reserved"].get(kind, reserved.get(kind, 0)),
                used=given["used"].get(kind, listed[name][kind]),
                min_unit=given["min_unit"].get(kind, 1),
                max_unit=given["max_unit"].get(kind, total),
                step_size=given["step_size"].get(kind, 1),
            )
            for kind, total in totals.items()
        }
        hosts.append(
            Host(
                name=name,
                zone=given.get("zone"),
                enabled=given.get("enabled", True),
                supplies=supplies,
                traits=frozenset(given.get("traits", ())),
                capabilities={key: given[key] for key in ("architecture", "hypervisor_type") if key in given},
            )
        )
    return tuple(hosts)


def _given(entry: HostEntry | None) -> dict[str, Any]:
    given = asdict(entry, recurse=False, filter=lambda _, value: value is not None) if entry else {}
    return given | {
        key: {CLASSES.get(kind, kind): amount for kind, amount in given[key].items()}
        for key in _BY_CLASS
        if key in given
    }


def _resident(
    entry: ServerEntry, file: InventoryFile, flavors: tuple[Flavor, ...], problems: Problems
) -> Resident:
    _require(entry.host, file.hosts, "host", entry.origin.at("host"), problems)
    _require(entry.group, file.server_groups, "server group", entry.origin.at("group"), problems)
    size = {key: amount for key in _RATIOS if (amount := getattr(entry, key)) is not None}
    if len(size) < len(_RATIOS):
        flavor = next((each for each in flavors if each.name == entry.flavor), None)
        size = (demand(flavor, boots_from_volume=False) if flavor else {}) | size
        if not flavor and not {VCPUS, RAM} <= size.keys():
            fix = "give one of the inventory's flavors, or vcpus, ram_mb and disk_gb"
            problems.error(entry.origin.at("flavor"), "the server's size is not known", fix)
    return Resident(
        name=entry.name,
        id=entry.id,
        host=entry.host,
        zone=entry.zone,
        flavor=entry.flavor,
        size=dict.fromkeys(_RATIOS, 0) | size,
        group=entry.group,
        stack=entry.stack,
        failed=entry.status == "ERROR" and not entry.host,
        other_project=None if entry.project == file.project else entry.project,
    )


def _zones(hosts: tuple[Host, ...], aggregates: tuple[Aggregate, ...], default: str) -> tuple[str, ...]:
    zoned = {
        name: each.metadata["availability_zone"]
        for each in aggregates
        if "availability_zone" in each.metadata
        for name in each.hosts
    }
    return tuple(sorted({host.zone or zoned.get(host.name, default) for host in hosts}))


def _images(file: InventoryFile) -> list[Image]:
    return [
        Image(
            name=entry.name or key,
            id=entry.id,
            min_ram=entry.min_ram,
            min_disk=entry.min_disk,
            properties={name: node.spelling for name, node in entry.others.items() if node.spelling},
        )
        for key, entry in (file.images or {}).items()
    ]


def _groups(file: InventoryFile) -> list[Group]:
    return [
        Group(
            key=key,
            id=key,
            name=entry.name or key,
            policy=entry.policy,
            max_per_host=entry.max_server_per_host,
        )
        for key, entry in (file.server_groups or {}).items()
    ]


def _names(node: Node | None) -> list[str]:
    """A list of names, or a mapping by name."""
    if node and isinstance(node.value, list):
        return [item.as_text() for item in node.value]
    return list(node.as_mapping()) if node else []


def _require(
    name: str | None, among: Mapping[str, object] | None, what: str, node: Node, problems: Problems
) -> None:
    if name is not None and among is not None and name not in among:
        problems.error(node, f"the inventory has no {what} {name!r}", suggest(name, among))
