"""The zones of each group, by Deckhouse's rules. A pool then goes round them in alphabetical order."""

from collections.abc import Collection
from itertools import cycle

from hostspread.files import Problems

from .schema import Masters, NodeGroup

VolumeTypes = dict[str, str | None]
"""A group's zones, each with the type of its volumes there."""


def of_masters(masters: Masters, usable: Collection[str] | None, problems: Problems) -> VolumeTypes:
    types = masters.volume_type_map
    kept: VolumeTypes = {zone: types[zone] for zone in sorted(types) if usable is None or zone in usable}
    at, limit = masters.origin.at("volumeTypeMap"), f"the cluster is limited to {_listed(usable or ())}"
    if not kept:
        summary = f"the masters are left with no zone: their volumeTypeMap has {_listed(types)}, but {limit}"
        problems.error(at, summary, "add one of the cluster's zones to the map", rule="no-zone")
    elif unused := types.keys() - kept.keys():
        summary = f"no master goes to {_listed(unused)}: {limit}"
        problems.warn(at, summary, "add it to the cluster's zones, or remove it here", rule="no-effect")
    return kept


def of_group(
    group: NodeGroup, usable: Collection[str] | None, masters: Masters, problems: Problems
) -> VolumeTypes:
    if group.zones:
        zones = [zone for zone in group.zones if usable is None or zone in usable]
        if not zones:
            reason = f"it lists {_listed(group.zones)}, but the cluster is limited to {_listed(usable or ())}"
            summary = f"node group {group.name!r} is left with no zone: {reason}"
            fix = "give it one of the cluster's zones, or add its zones to the cluster's"
            problems.error(group.origin.at("zones"), summary, fix, rule="no-zone")
            return {}
    elif usable:
        zones = list(usable)
    else:
        zones = list(group.volume_type_map or masters.volume_type_map)
        summary = (
            f"Deckhouse spreads node group {group.name!r} over all the cloud's zones, which no file names, "
            f"so it goes to those of the volumeTypeMap: {_listed(zones)}"
        )
        problems.warn(group.origin, summary, "give the cloud's zones with -p zones=A,B", rule="zones-assumed")
    return _root_types(group, sorted(zones), problems)


def _root_types(group: NodeGroup, zones: list[str], problems: Problems) -> VolumeTypes:
    given, has_root = group.volume_type_map, group.instance_class.root_disk_size is not None
    at = group.origin.at("volumeTypeMap")
    if not given or not has_root:
        if given or has_root:
            lone, outcome = "volumeTypeMap", "its nodes boot from the flavor's disk"
            if has_root:
                lone, outcome = "rootDiskSize", "its root volumes get the cloud's default type"
            summary = f"Deckhouse would refuse node group {group.name!r}, with only {lone}; here {outcome}"
            problems.warn(at, summary, "give rootDiskSize and volumeTypeMap together", rule="breaks-schema")
        return dict.fromkeys(zones)
    types: VolumeTypes = {zone: given[zone] for zone in zones if zone in given}
    if not types:
        summary = f"node group {group.name!r} has no volume type in any of its zones: {_listed(zones)}"
        problems.error(at, summary, "add them to the map", rule="no-zone")
    elif uncovered := [zone for zone in zones if zone not in types]:
        borrowed = dict(zip(uncovered, cycle(types.values())))
        listed = ", ".join(f"{kind} in {zone}" for zone, kind in borrowed.items())
        summary = f"root volumes take the type of another zone: {listed}"
        problems.warn(at, summary, "add those zones to the map, or narrow the group's", rule="type-borrowed")
        types |= borrowed
    return types


def _listed(zones: Collection[str]) -> str:
    return ", ".join(sorted(zones))
