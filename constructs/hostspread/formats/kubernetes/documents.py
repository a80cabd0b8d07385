"""Sorts the documents into workloads, budgets, and those that are skipped."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from attrs import evolve

from hostspread.files import Node, Problems, contradictions, structure
from hostspread.findings import suggest
from hostspread.formats.inputs import limit_servers
from hostspread.formats.recognition import WORKLOAD_KINDS, kinds_of, note_skipped

from . import unread_keys
from .schema import CONVERTER, Budget, WorkloadManifest

_BUILT_IN_KINDS = {
    "apps": (*WORKLOAD_KINDS, "DaemonSet", "ReplicaSet", "ControllerRevision"),
    "policy": ("PodDisruptionBudget", "PodSecurityPolicy", "Eviction"),
}
_KUSTOMIZE_EDITS = """commonLabels components helmCharts labels namePrefix nameSuffix namespace patches
    patchesJson6902 patchesStrategicMerge replacements replicas transformers"""


def sort_out(documents: Sequence[Node], problems: Problems) -> tuple[list[WorkloadManifest], list[Budget]]:
    manifests, budgets, skipped, total = [], [], [], 0
    for kind, document in _unwrapped(documents, problems):
        with problems.gathered():
            if kind in WORKLOAD_KINDS and not _is_namesake(document):
                manifests.append(manifest := _workload(kind, document, problems))
                total += manifest.spec.replicas
                limit_servers(total, manifest.spec.origin.at("replicas"))
            elif kind == "PodDisruptionBudget":
                problems.add(*contradictions(document, unread_keys.READ_OF_BUDGETS))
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
    problems.add(*contradictions(document, unread_keys.READ_OF_WORKLOADS))
    if not document.get("spec", "template"):
        fix = "add it; if this is a patch or a chart's values, run `kubectl kustomize` or `helm template`"
        raise document.at("spec").error(f"this {kind} has no spec.template", fix, rule="missing-key")
    manifest = evolve(structure(document, WorkloadManifest, CONVERTER), kind=kind)
    unread_keys.review(manifest, problems)
    return manifest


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
