"""The root and data volumes of a set of servers."""

from collections.abc import Mapping

from hostspread.cloud.cinder import LiveVolume
from hostspread.model.addresses import ROOT, label_of
from hostspread.model.intent import PROTECTED
from hostspread.model.inventory import DEFAULT_VOLUME_TYPE
from hostspread.operations.importing.draft import Draft, is_plain, set_in, unsaid_name
from hostspread.operations.importing.machines import Machine
from hostspread.operations.importing.members import Members
from hostspread.projects.source import Call
from hostspread.terraform.resource_types import VOLUME, VOLUME_ATTACHMENT


def root_volume(draft: Draft, members: Members) -> Call | None:
    if not (roots := {machine: machine.root for machine in members.machines if machine.root}):
        return None
    for machine, root in roots.items():
        ignore = _unsaid(root) if root.image_id else (*_unsaid(root), "image_id")
        label = members.label(machine, members.shapes.replaceable, ROOT)
        draft.adopt(VOLUME, label, root.id, ignore=ignore, while_server=machine.id)
    return _volume(draft, members, ROOT, roots)


def data_volumes(draft: Draft, members: Members) -> dict[str, Call]:
    found = {}
    for key, first in members.machines[0].volumes.items():
        if key not in members.volume_keys:
            reason = "servers of several pools share it, so a replaced one must attach it by hand"
            draft.leave("volume", first, reason)
            continue
        volumes = {machine: machine.volumes[key] for machine in members.machines}
        for machine, volume in volumes.items():
            ignore = _unsaid(volume) + set_in(volume, "image_id")
            if volume.is_shared:
                draft.adopt(VOLUME, label_of([members.id], key), volume.id, ignore=ignore)
            else:
                label = members.label(machine, members.shapes.lasting, key)
                draft.adopt(VOLUME, label, volume.id, ignore=ignore, while_port=machine.ports[0].id)
            draft.adopt(
                VOLUME_ATTACHMENT,
                members.label(machine, members.shapes.replaceable, key),
                f"{machine.id}/{volume.id}",
                ignore=set_in(volume, "multiattach"),
                while_server=machine.id,
            )
        found[key] = _volume(draft, members, key, volumes)
    return found


def _volume(draft: Draft, members: Members, key: str, volumes: Mapping[Machine, LiveVolume]) -> Call:
    def name(machine: Machine) -> str | None:
        given = volumes[machine].name
        return given if given and is_plain(given) and given != f"{machine.name}-{key}" else None

    def kind(machine: Machine) -> str | None:
        given = volumes[machine].volume_type
        return None if given == DEFAULT_VOLUME_TYPE else given

    first = volumes[members.machines[0]]
    shared = first.is_shared
    # `protected` sets all of a volume's metadata, and would erase any other item.
    protected = all(each.metadata == {PROTECTED: "true"} for each in volumes.values())
    return draft.call(
        "Volume",
        size_gb=members.each(lambda machine: volumes[machine].size),
        type=first.volume_type if shared else members.by_zone(kind),
        storage_zone=members.by_zone(lambda machine: volumes[machine].availability_zone),
        multiattach=(first.multiattach and not shared) or None,
        shared=shared or None,
        protected=protected or None,
        name=members.each(name, unique=not shared),
    )


def _unsaid(volume: LiveVolume) -> tuple[str, ...]:
    return set_in(volume, "snapshot_id", "source_vol_id", "backup_id", "description") + unsaid_name(volume)
