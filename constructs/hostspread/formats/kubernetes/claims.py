"""Volume claim templates, as one Cinder volume for each replica."""

from collections.abc import Mapping
from math import ceil

from attrs import frozen

from hostspread.files import Problems

from .schema import Claim
from .workloads import Workload

_EMPTY = "the volumes start empty"
_LOST = {
    "dataSource": _EMPTY,
    "dataSourceRef": _EMPTY,
    "selector": "new volumes are made",
    "volumeName": "new volumes are made",
    "volumeAttributesClassName": "the volume type alone decides",
}


@frozen(kw_only=True)
class Disk:
    size_gb: int
    type: str | None


def disks_of(workload: Workload, types: Mapping[str, str], problems: Problems) -> dict[str, Disk]:
    """By the claims' names. `types` gives the volume type of each storage class."""
    disks: dict[str, Disk] = {}
    for claim in workload.spec.volume_claim_templates:
        if (name := claim.metadata.name) in disks:
            problems.error(claim.metadata.origin.at("name"), f"two claims are called {name!r}", "rename one")
        disks[name] = _disk(claim, types, problems)
    origin = workload.spec.origin
    if disks and origin.text_at("persistentVolumeClaimRetentionPolicy", "whenScaled") != "Delete":
        summary = "Kubernetes keeps a removed replica's volumes; here a plan that deletes them is refused"
        fix = "to lower replicas, back the volumes up, and give the consent that the refusal prints"
        problems.warn(origin.at("volumeClaimTemplates"), summary, fix, rule="approximated")
    return disks


def _disk(claim: Claim, types: Mapping[str, str], problems: Problems) -> Disk:
    spec, gib = claim.spec, claim.spec.resources.requests.storage.gib
    if gib != ceil(gib):
        node = spec.origin.at("resources", "requests", "storage")
        summary = f"{node.shown} is rounded up to {ceil(gib)} GiB, as Cinder counts in those"
        problems.warn(node, summary, f"write {ceil(gib)}Gi", rule="approximated")
    if (storage_class := claim.storage_class) and storage_class not in types:
        summary = f"the storage class {storage_class!r} is lost: volumes get the cloud's default type"
        fix = f"give its volume type with -p storageClass.{storage_class}=TYPE"
        problems.warn(spec.origin.at("storageClassName"), summary, fix, rule="no-counterpart")
    if any(mode.endswith("Many") for mode in spec.access_modes):
        summary = "sharing is lost: each volume is attached to its own server alone"
        problems.warn(spec.origin.at("accessModes"), summary, "use ReadWriteOnce", rule="no-counterpart")
    for key, outcome in _LOST.items():
        if lost := spec.origin.get(key):
            problems.warn(lost, f"{key} is lost: {outcome}", "remove it", rule="no-counterpart")
    return Disk(size_gb=ceil(gib), type=types.get(storage_class))
