"""Works out each workload's pool: its machines, placement, quorum and volumes."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from hostspread.formats.inputs import Inputs

from .budgets import quorums
from .claims import Disk, disks_of
from .documents import sort_out
from .nodes import zone_choice
from .placement import Group, Placement
from .rules import rules_of
from .settings import Machine, check_parameters, machine_of, read_settings
from .workloads import Workload, name_workloads


@frozen(kw_only=True)
class Pool:
    workload: Workload
    machine: Machine
    group: Group | None
    zones: Sequence[str]
    """Of each replica in turn; empty where Nova chooses."""
    quorum: int | None
    disks: Mapping[str, Disk]
    storage_zones: Mapping[str, str] | None


def read(inputs: Inputs) -> list[Pool]:
    problems, settings = inputs.problems, read_settings(inputs)
    manifests, budgets = sort_out(inputs.documents, problems)
    workloads = name_workloads(manifests, settings.namespace, problems)
    check_parameters(inputs, settings, workloads.all)
    machines, choices, rules = {}, {}, []
    for workload in workloads.all:
        with problems.gathered():
            machines[workload] = machine_of(inputs, workload)
        choices[workload] = zone_choice(workload, settings.zones, settings.keys, problems)
        rules += rules_of(workload, workloads, settings.keys, problems)
    placement = Placement(choices, rules, problems)
    quorum_of = quorums(budgets, workloads, settings.namespace, problems)
    disks = {workload: disks_of(workload, settings.volume_types, problems) for workload in workloads.all}
    problems.raise_errors()

    def storage_zones_of(workload: Workload) -> Mapping[str, str] | None:
        zones = set(placement.zones[workload])
        if not (disks[workload] or machines[workload].root_disk_gb):
            return None
        if not zones and (given := inputs.parameter("storageZones")) and workload.numbers:
            raise given.error(f"{workload.name} has no zones to find these by", "give -p zones too")
        return inputs.storage_zones(zones) or {zone: zone for zone in zones} or None

    return [
        Pool(
            workload=workload,
            machine=machines[workload],
            group=placement.groups.get(workload),
            zones=placement.zones[workload],
            quorum=quorum_of.get(workload),
            disks=disks[workload],
            storage_zones=storage_zones_of(workload),
        )
        for workload in workloads.all
    ]
