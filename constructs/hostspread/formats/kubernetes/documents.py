"""Sorts the documents into workloads, budgets, and those that are skipped, and reports what is not read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import PurePath

from attrs import evolve

from hostspread.files import Node, Problems, contradictions, structure
from hostspread.findings import suggest
from hostspread.formats.inputs import limit_servers
from hostspread.formats.recognition import WORKLOAD_KINDS, kinds_of, note_skipped

from .schema import CONVERTER, Budget, WorkloadManifest

_BUILT_IN_KINDS = {
    "apps": (*WORKLOAD_KINDS, "DaemonSet", "ReplicaSet", "ControllerRevision"),
    "policy": ("PodDisruptionBudget", "PodSecurityPolicy", "Eviction"),
}
_KUSTOMIZE_EDITS = """commonLabels components helmCharts labels namePrefix nameSuffix namespace patches
    patchesJson6902 patchesStrategicMerge replacements replicas transformers"""

_IDENTITY = ("apiVersion", "metadata.name", "metadata.namespace")
_READ_OF_BUDGETS = (*_IDENTITY, "spec")
_READ_OF_WORKLOADS = (
    *_IDENTITY,
    *(f"spec.{key}" for key in ("replicas", "ordinals", "persistentVolumeClaimRetentionPolicy")),
    *(f"spec.volumeClaimTemplates.{key}" for key in ("metadata.name", "metadata.annotations", "spec")),
    *(f"spec.template.spec.{key}" for key in ("affinity", "nodeSelector", "topologySpreadConstraints")),
    "spec.template.metadata.labels",
)
"""The paths that decide what is built. Elsewhere, a key may be repeated with any value."""

_METADATA = """annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers
    generateName generation labels managedFields name namespace ownerReferences resourceVersion
    selfLink uid"""
_WORKLOAD = """minReadySeconds paused persistentVolumeClaimRetentionPolicy podManagementPolicy
    progressDeadlineSeconds revisionHistoryLimit selector serviceName strategy updateStrategy"""
_POD = """activeDeadlineSeconds automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks
    ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride
    imagePullSecrets initContainers nodeName os overhead preemptionPolicy priority priorityClassName
    readinessGates resourceClaims resources restartPolicy runtimeClassName schedulerName schedulingGates
    securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
    terminationGracePeriodSeconds tolerations volumes"""
_CLAIM = "dataSource dataSourceRef selector volumeAttributesClassName volumeMode volumeName"

# Where each key that matters belongs, for one that is misspelt or wrongly indented.
_HOMES = {
    "labels": "metadata",
    **dict.fromkeys(("replicas", "ordinals", "volumeClaimTemplates"), "spec"),
    **dict.fromkeys(("affinity", "nodeSelector", "topologySpreadConstraints"), "spec.template.spec"),
    **dict.fromkeys(("podAffinity", "podAntiAffinity", "nodeAffinity"), "spec.template.spec.affinity"),
    **dict.fromkeys(("accessModes", "storageClassName"), "a claim's spec"),
}

BY_FLAVOR = "choose a flavor that the cloud's operator has tied to the right hosts"
_LOST = {
    "tolerations": ("Nova's hosts have no taints", BY_FLAVOR),
    "nodeName": ("a server is not tied to a host", BY_FLAVOR),
    "runtimeClassName": ("servers have no runtime class", BY_FLAVOR),
    "resourceClaims": ("servers claim no devices", BY_FLAVOR),
    "schedulerName": ("Nova has one scheduler", "state that scheduler's rules as affinity or spread"),
    "schedulingGates": ("servers are created at once", "apply when they should start"),
    "priorityClassName": ("Nova never evicts one server for another", "see that there is room for all"),
}


def sort_out(documents: Sequence[Node], problems: Problems) -> tuple[list[WorkloadManifest], list[Budget]]:
    manifests, budgets, skipped, total = [], [], [], 0
    for kind, document in _unwrapped(documents, problems):
        with problems.gathered():
            if kind in WORKLOAD_KINDS and not _is_namesake(document):
                manifests.append(manifest := _workload(kind, document, problems))
                total += manifest.spec.replicas
                limit_servers(total, manifest.spec.origin.at("replicas"))
            elif kind == "PodDisruptionBudget":
                problems.add(*contradictions(document, _READ_OF_BUDGETS))
                budgets.append(structure(document, Budget, CONVERTER))
            else:
                skipped.append(document)
                _refuse_near_miss(kind, document)
                _note_kustomization(document, problems)
    problems.raise_errors()
    if not manifests:
        kinds = kinds_of(skipped)
        summary = "there is no StatefulSet or Deployment here" + (f", only {kinds}" if kinds else "")
        raise documents[0].error(summary, "give a file that holds one", rule="unknown-format")
    note_skipped(skipped, problems, fix="none is needed: only StatefulSets and Deployments become servers")
    return manifests, budgets


def _unwrapped(
    documents: Iterable[Node], problems: Problems, implied: str = ""
) -> Iterator[tuple[str, Node]]:
    """Each object with its kind. The API's own lists, such as `DeploymentList`, leave it off their items."""
    for document in documents:
        problems.add(*contradictions(document, ("kind", "items.kind")))
        kind, items = document.text_at("kind") or implied, document.get("items")
        if isinstance(document.value, list):
            yield from _unwrapped(document.value, problems)
        elif kind.endswith("List") and items:
            yield from _unwrapped(items.as_list(), problems, kind.removesuffix("List"))
        else:
            yield kind, document


def _api_group(document: Node) -> str:
    return (document.text_at("apiVersion") or "").partition("/")[0]


def _is_namesake(document: Node) -> bool:
    """Operators have kinds called `Deployment` that run no pods, such as an API gateway's."""
    return "." in _api_group(document) and not document.get("spec", "template")


def _workload(kind: str, document: Node, problems: Problems) -> WorkloadManifest:
    problems.add(*contradictions(document, _READ_OF_WORKLOADS))
    if not document.get("spec", "template"):
        fix = "add it; if this is a patch or a chart's values, run `kubectl kustomize` or `helm template`"
        raise document.at("spec").error(f"this {kind} has no spec.template", fix, rule="missing-key")
    with_kind = evolve(document, value=document.as_mapping() | {"kind": Node.of(kind, document.file)})
    manifest = structure(with_kind, WorkloadManifest, CONVERTER)
    _review_unread_keys(manifest, problems)
    return manifest


def _review_unread_keys(manifest: WorkloadManifest, problems: Problems) -> None:
    """Such a key is harmless, or states a rule that is lost, or is a mistake."""
    spec, pod = manifest.spec, manifest.spec.template.spec.others
    _check_keys(manifest.metadata.others, _METADATA, problems)
    _check_keys(spec.others, _WORKLOAD, problems)
    _check_keys(spec.template.metadata.others, _METADATA, problems)
    _check_keys(pod, _POD, problems)
    for claim in spec.volume_claim_templates:
        _check_keys(claim.spec.others, _CLAIM, problems)
    for container in pod["containers"].as_list() if "containers" in pod else ():
        misplaced = {key: node for key, node in container.as_mapping().items() if key in _HOMES}
        _check_keys(misplaced, "", problems)

    for key, (reason, fix) in _LOST.items():
        if key in pod and pod[key].value and pod[key].value != "default-scheduler":
            problems.warn(pod[key], f"{key} is lost: {reason}", fix, rule="no-counterpart")
    templates = {claim.metadata.name for claim in spec.volume_claim_templates}
    for volume in pod["volumes"].as_list() if "volumes" in pod else ():
        if volume.text_at("name") in templates:  # Kubernetes puts the template's claim in its place
            continue
        if claim_node := volume.get("persistentVolumeClaim") or volume.get("ephemeral"):
            summary = "this volume is lost: only a StatefulSet's volumeClaimTemplates become volumes"
            problems.warn(claim_node, summary, "move it there, or attach one yourself", rule="no-counterpart")


def _check_keys(others: Mapping[str, Node], known: str, problems: Problems) -> None:
    """The API keeps growing, so a strange key is an error only if it resembles one that matters."""
    for key in sorted(others.keys() - known.split()):
        if near := get_close_matches(key[:100], _HOMES, n=1, cutoff=0.75):
            fix = f"did you mean {near[0]!r}? it belongs under {_HOMES[near[0]]}"
            problems.error(others[key], f"unknown key {key!r}", fix, rule="unknown-key")
        else:
            fix = "check its spelling and indentation"
            problems.warn(others[key], f"unknown key {key!r} is not converted", fix, rule="unknown-key")


def _refuse_near_miss(kind: str, document: Node) -> None:
    """Skipping a misspelt workload would leave its servers out, or delete them."""
    known = _BUILT_IN_KINDS.get(_api_group(document))
    if kind and known and kind.removesuffix("List") not in known:
        node = document.at("kind")
        raise node.error(f"there is no kind {node.shown}", suggest(kind[:60], known), rule="unknown-kind")
    if not kind and document.get("spec", "template"):
        raise document.error("'kind' is missing", "add StatefulSet or Deployment", rule="missing-key")


def _note_kustomization(document: Node, problems: Problems) -> None:
    """Kustomize knows its file by name, and lets it leave out its kind."""
    if PurePath(document.file).stem.lower() == "kustomization":
        for edit in filter(None, map(document.get, _KUSTOMIZE_EDITS.split())):
            summary = f"Kustomize's {edit.path[-1]!r} is not applied: the workloads are converted as written"
            problems.warn(edit, summary, "convert what `kubectl kustomize` prints", rule="not-rendered")
