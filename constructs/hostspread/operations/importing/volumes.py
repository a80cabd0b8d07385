"""The root and data volumes of a set of servers."""

from collections.abc import Callable

from hostspread.cloud.holdings import Json
from hostspread.model.addresses import ROOT, label_of
from hostspread.model.intent import PROTECTED
from hostspread.model.inventory import DEFAULT_VOLUME_TYPE
from hostspread.operations.importing.draft import Draft, is_plain, set_in, unsaid_name
from hostspread.operations.importing.machines import Machine, is_shared
from hostspread.operations.importing.members import Members
from hostspread.projects.source import Call
from hostspread.terraform.resource_types import VOLUME, VOLUME_ATTACHMENT

_SOURCES = {
    "snapshot_id": "snapshot_id",
    "source_volid": "source_vol_id",
    "backup_id": "backup_id",
    "description": "description",
}
"""Cinder's names, and the provider's."""


def root_volume(draft: Draft, members: Members) -> Call | None:
    if not members.machines[0].root:
        return None
    for machine in members.machines:
        root = machine.root or {}
        ignore = _unsaid(root) if image_of(root) else (*_unsaid(root), "image_id")
        label = members.label(machine, members.shapes.replaceable, ROOT)
        draft.adopt(VOLUME, label, root["id"], ignore=ignore, while_server=machine.id)
    return _volume(draft, members, ROOT, lambda machine: machine.root or {})


def data_volumes(draft: Draft, members: Members) -> dict[str, Call]:
    found = {}
    for key, first in members.machines[0].volumes.items():
        if key not in members.volume_keys:
            draft.leave(
                "volume", first, "servers of several pools share it, so a replaced one must attach it by hand"
            )
            continue
        for machine in members.machines:
            volume = machine.volumes[key]
            ignore = (*_unsaid(volume), "image_id") if image_of(volume) else _unsaid(volume)
            if is_shared(volume):
                draft.adopt(VOLUME, label_of([members.id], key), volume["id"], ignore=ignore)
            else:
                label = members.label(machine, members.shapes.lasting, key)
                draft.adopt(VOLUME, label, volume["id"], ignore=ignore, while_port=machine.ports[0]["id"])
            draft.adopt(
                VOLUME_ATTACHMENT,
                members.label(machine, members.shapes.replaceable, key),
                f"{machine.id}/{volume['id']}",
                ignore=set_in(volume, ["multiattach"]),
                while_server=machine.id,
            )
        found[key] = _volume(draft, members, key, lambda machine, key=key: machine.volumes[key])  # type: ignore[misc]
    return found


def image_of(volume: Json) -> str | None:
    return (volume.get("volume_image_metadata") or {}).get("image_id")


def _volume(draft: Draft, members: Members, key: str, of: Callable[[Machine], Json]) -> Call:
    def name(machine: Machine) -> str | None:
        given = of(machine)["name"]
        return given if given and is_plain(given) and given != f"{machine.name}-{key}" else None

    def kind(machine: Machine) -> str | None:
        given: str | None = of(machine)["volume_type"]
        return None if given == DEFAULT_VOLUME_TYPE else given

    first = of(members.machines[0])
    shared, protected = (
        is_shared(first),
        all(of(each)["metadata"] == {PROTECTED: "true"} for each in members.machines),
    )
    return draft.call(
        "Volume",
        size_gb=members.each(lambda machine: of(machine)["size"]),
        type=first["volume_type"] if shared else members.by_zone(kind),
        storage_zone=members.by_zone(lambda machine: of(machine)["availability_zone"]),
        multiattach=(first["multiattach"] and not shared) or None,
        shared=shared or None,
        protected=protected or None,
        name=members.each(name, unique=not shared),
    )


def _unsaid(volume: Json) -> tuple[str, ...]:
    return tuple(_SOURCES[key] for key in set_in(volume, _SOURCES)) + unsaid_name(volume)
