"""Turns an inventory file into the values that `check` works on."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from attrs import asdict, evolve

from hostspread.files import Node, Problems, structure
from hostspread.model.catalog import Flavor, Image, Lookup
from hostspread.model.extra_specs import demand
from hostspread.model.group import Group
from hostspread.model.inventory import DISK, RAM, VCPUS, Aggregate, Inventory, Network, VolumeType
from hostspread.model.live_server import LiveServer
from hostspread.model.server import Server, ServerSpec
from hostspread.placement.inventory.hosts import parse_hosts
from hostspread.placement.inventory.options import Options
from hostspread.placement.inventory.quotas import parse_quotas
from hostspread.placement.inventory.schema import KINDS, ImageEntry, InventoryFile, ServerEntry, require

T = TypeVar("T")

_IMAGE_SLIPS = {"min_ram": "min.?ram.*", "min_disk": "min.?disk.*", "os_type": "os.?type"}


def parse_inventory(document: Node) -> Inventory:
    if not document.as_mapping():
        raise document.error("the inventory is empty", "write one with `hostspread inventory`")
    file, options, problems = structure(document, InventoryFile), Options(document), Problems()
    options.check_spelling(problems)
    settings, quotas = options.settings(file.extra_filters), parse_quotas(file, problems)
    flavors = [Flavor(**asdict(evolve(e, name=e.name or key))) for key, e in (file.flavors or {}).items()]
    images = [_image(key, entry, problems) for key, entry in (file.images or {}).items()]
    groups = [
        Group(
            key=key,
            id=key,
            name=entry.name or key,
            policy=entry.policy,
            max_per_host=entry.max_server_per_host,
        )
        for key, entry in (file.server_groups or {}).items()
    ]
    by_name = {flavor.name: flavor for flavor in flavors}
    deployed = [_server(entry, file, by_name, problems) for entry in file.servers or ()]
    hosts = parse_hosts(file, deployed, problems)
    for section, kinds in KINDS.items():
        for kind in getattr(file, section):
            require(kind, kinds, "kind of resource", document.at(section, kind), problems)
    problems.raise_errors()

    def known(section: str, given: object, values: Iterable[T]) -> tuple[T, ...] | None:
        return None if given is None or section in file.unknown else tuple(values)

    zones = file.zones or sorted({host.zone or settings.default_zone for host in hosts})
    volume_zones = zones if file.volume_zones is None else file.volume_zones
    networks = [
        Network(name=each.name, id=each.id, external=each.external, shared=each.shared)
        for each in file.networks or ()
    ]
    if external := file.external_network:
        networks.append(Network(name=external.name, id=external.id, external=True))
    return Inventory(
        hosts=known("hosts", None if "aggregates" in file.unknown else file.hosts, hosts),
        aggregates=tuple(
            Aggregate(name=name, hosts=entry.hosts, metadata=entry.metadata)
            for name, entry in file.aggregates.items()
        ),
        zones=known("zones", zones or None, zones),
        volume_zones=known("volume_zones", zones or file.volume_zones, volume_zones),
        flavors=known("flavors", file.flavors, flavors),
        images=known("images", file.images, images),
        volume_types=known("volume_types", file.volume_types, _volume_types(file.volume_types)),
        private=frozenset(file.private),
        default_volume_type=file.default_volume_type,
        networks=known("networks", external or file.networks, networks),
        only_external_networks=file.networks is None,
        groups=known("server_groups", file.server_groups, groups),
        servers=known("servers", file.servers, deployed),
        existing=file.existing,
        holds=file.holds,
        quotas=quotas,
        settings=settings,
        config_is_assumed=file.config_is_assumed,
        project=file.project,
    )


def _server(
    entry: ServerEntry, file: InventoryFile, flavors: Mapping[str, Flavor], problems: Problems
) -> Server:
    require(entry.host, file.hosts, "host", entry.origin.at("host"), problems)
    require(entry.group, file.server_groups, "server group", entry.origin.at("group"), problems)
    size = {key: amount for key in (VCPUS, RAM, DISK) if (amount := getattr(entry, key)) is not None}
    if flavor := flavors.get(entry.flavor or ""):
        size = demand(flavor, boots_from_volume=False) | size
    elif not {VCPUS, RAM} <= size.keys():
        fix = "give one of the inventory's flavors, or vcpus, ram_mb and disk_gb"
        problems.error(entry.origin.at("flavor"), "the server's size is not known", fix)
    return Server(
        address=entry.id or entry.name,
        name=entry.name,
        id=entry.id or "",
        spec=ServerSpec(flavor=Lookup(name=entry.flavor)),
        live=LiveServer(
            status=entry.status, zone=entry.zone, host=entry.host, size={VCPUS: 0, RAM: 0, DISK: 0} | size
        ),
        group=Group(key=entry.group, id=entry.group, name=entry.group) if entry.group else None,
        stack=entry.stack,
        other_project=None if entry.project == file.project else entry.project,
    )


def _image(key: str, entry: ImageEntry, problems: Problems) -> Image:
    """Any key can be a property, so the slips that would lose a constraint are looked for."""
    for name, node in entry.others.items():
        if isinstance(node.value, dict):
            fix = "write each property as a key of the image itself, such as `os_type: windows`"
            problems.error(node, f"the property {name!r} is a mapping", fix, rule="wrong-type")
        for meant, slip in _IMAGE_SLIPS.items():
            if name != meant and re.fullmatch(slip, name.lower()):
                problems.error(node, f"unknown key {name!r}", f"did you mean {meant!r}?", rule="unknown-key")
    return Image(
        name=entry.name or key,
        id=entry.id,
        min_ram=entry.min_ram,
        min_disk=entry.min_disk,
        root_volume_gb=entry.root_volume_gb,
        created_at=entry.created_at,
        properties={name: node.spelling for name, node in entry.others.items() if node.spelling},
    )


def _volume_types(node: Node | None) -> list[VolumeType]:
    """A list of names, or each name's extra specs and id."""
    if node and isinstance(node.value, dict):
        return [
            VolumeType.of(name, {key: spec.spelling or "" for key, spec in specs.value.items()})
            if isinstance(specs.value, dict)
            else VolumeType(name=name)
            for name, specs in node.value.items()
        ]
    return [VolumeType(name=item.as_text()) for item in node.as_list()] if node else []
