"""The keys that a conversion does not read: harmless ones, those whose rule is lost, and mistakes."""

from collections.abc import Mapping
from difflib import get_close_matches

from hostspread.files import Node, Problems

from .schema import WorkloadManifest

_IDENTITY = ("apiVersion", "metadata.name", "metadata.namespace")
READ_OF_BUDGETS = (*_IDENTITY, "spec")
READ_OF_WORKLOADS = (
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


def review(manifest: WorkloadManifest, problems: Problems) -> None:
    spec, pod = manifest.spec, manifest.spec.template.spec.others
    _check_keys(manifest.metadata.others, _METADATA, problems)
    _check_keys(spec.others, _WORKLOAD, problems)
    _check_keys(spec.template.metadata.others, _METADATA, problems)
    _check_keys(pod, _POD, problems)
    for claim in spec.volume_claim_templates:
        _check_keys(claim.spec.others, _CLAIM, problems)
    for container in pod["containers"].as_list() if "containers" in pod else ():
        _check_keys(
            {key: node for key, node in container.as_mapping().items() if key in _HOMES}, "", problems
        )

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
