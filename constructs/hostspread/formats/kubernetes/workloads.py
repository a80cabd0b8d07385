"""Finds the workloads among the documents, and which of them a selector means."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from attrs import frozen

from hostspread.files import Node, Problems, structure
from hostspread.findings import suggest
from hostspread.formats.inputs import limit_servers
from hostspread.formats.parameters import note_skipped

from . import unread
from .schema import CONVERTER, Budget, PodSpec, WorkloadManifest, WorkloadSpec
from .selectors import Labels, Requirement, read_labels

# The label that each controller adds, which tells its pods from any other workload's.
_REVISION_LABELS = {"StatefulSet": "controller-revision-hash", "Deployment": "pod-template-hash"}
_BUILT_IN_KINDS = {
    "apps": (*_REVISION_LABELS, "DaemonSet", "ReplicaSet", "ControllerRevision"),
    "policy": ("PodDisruptionBudget", "PodSecurityPolicy", "Eviction"),
}


@frozen(kw_only=True, eq=False)
class Workload:
    name: str
    """Its own name, led by its namespace where two workloads share one."""
    namespace: str
    labels: Labels
    spec: WorkloadSpec
    origin: Node

    @property
    def pod(self) -> PodSpec:
        return self.spec.template.spec

    @property
    def numbers(self) -> range:
        return range(self.spec.ordinals.start, self.spec.ordinals.start + self.spec.replicas)


class Workloads:
    """All the workloads, indexed by label so that a thousand selectors do not each read them all."""

    def __init__(self, workloads: Iterable[Workload]) -> None:
        self.all = sorted(workloads, key=lambda workload: workload.name)
        self._by_label: dict[tuple[str, str], list[Workload]] = defaultdict(list)
        for workload in self.all:
            for label in workload.labels.items():
                self._by_label[label].append(workload)

    def matching(self, requirements: Sequence[Requirement], within: Callable[[str], bool]) -> list[Workload]:
        """Those whose pods meet every requirement, in a namespace that `within` accepts, by name."""
        shortlists = (
            [self._by_label.get((one.key, value), []) for value in one.values]
            for one in requirements
            if one.operator == "In"
        )
        shortest = min(shortlists, key=lambda lists: sum(map(len, lists)), default=[self.all])
        found = (
            workload
            for workloads in shortest
            for workload in workloads
            if within(workload.namespace)
            and all(one.admits(workload.labels.get(one.key)) for one in requirements)
        )
        return sorted(found, key=lambda workload: workload.name)


def sort_out(documents: Sequence[Node], namespace: str, problems: Problems) -> tuple[Workloads, list[Budget]]:
    """Read the workloads and budgets. `namespace` is that of each document that names none."""
    manifests: list[tuple[str, WorkloadManifest]] = []
    budgets, skipped, total = [], [], 0
    for kind, document in _unwrapped(documents):
        with problems.gathered():
            if kind in _REVISION_LABELS:
                manifests.append((kind, manifest := structure(document, WorkloadManifest, CONVERTER)))
                unread.review(manifest, problems)
                total += manifest.spec.replicas
                limit_servers(total, manifest.spec.origin.at("replicas"))
            elif kind == "PodDisruptionBudget":
                budgets.append(structure(document, Budget, CONVERTER))
            else:
                skipped.append(document)
                _refuse_near_miss(kind, document)
    problems.raise_errors()
    if not manifests:
        kinds = ", ".join(sorted({(one.text_at("kind") or "")[:60] for one in skipped} - {""})[:8])
        summary = "there is no StatefulSet or Deployment here" + (f", only {kinds}" if kinds else "")
        raise documents[0].error(summary, "give a file that holds one", rule="unknown-format")
    note_skipped(skipped, problems, fix="none is needed: only StatefulSets and Deployments become servers")
    return Workloads(_named(manifests, namespace, problems)), budgets


def _unwrapped(documents: Iterable[Node], implied: str = "") -> Iterator[tuple[str, Node]]:
    """Each object with its kind. The API's own lists, such as `DeploymentList`, leave it off their items."""
    for document in documents:
        kind, items = document.text_at("kind") or implied, document.get("items")
        if kind.endswith("List") and items:
            yield from _unwrapped(items.as_list(), kind.removesuffix("List"))
        else:
            yield kind, document


def _refuse_near_miss(kind: str, document: Node) -> None:
    """Skipping a misspelt workload would leave its servers out, or delete them."""
    known = _BUILT_IN_KINDS.get((document.text_at("apiVersion") or "").partition("/")[0])
    if kind and known and kind.removesuffix("List") not in known:
        node = document.at("kind")
        raise node.error(f"there is no kind {node.shown}", suggest(kind[:60], known), rule="unknown-kind")
    if not kind and document.get("spec", "template"):
        raise document.error("'kind' is missing", "add StatefulSet or Deployment", rule="missing-key")


def _named(
    manifests: Sequence[tuple[str, WorkloadManifest]], default: str, problems: Problems
) -> Iterable[Workload]:
    uses = Counter(manifest.metadata.name for _, manifest in manifests)
    named: dict[str, Workload] = {}
    for kind, manifest in manifests:
        own, namespace = manifest.metadata.name, manifest.metadata.namespace or default
        name, at = own if uses[own] == 1 else f"{namespace}-{own}", manifest.metadata.origin.at("name")
        if name in named:
            summary = f"{named[name].origin.place} is also called {own!r}"
            problems.error(at, summary, "remove or rename one of the two", rule="duplicate-document")
        elif name != own:
            summary = f"several workloads are called {own!r}, so this one becomes {name!r}"
            problems.warn(at, summary, "convert one namespace at a time, to keep the names", rule="renamed")
        if kind == "Deployment":
            for node in filter(None, map(manifest.spec.origin.get, ("ordinals", "volumeClaimTemplates"))):
                problems.error(node, "a Deployment has no such key", "use a StatefulSet", rule="unknown-key")
        labels = {_REVISION_LABELS[kind]: name}
        with problems.gathered():
            labels |= read_labels(manifest.spec.template.metadata.labels)
        named[name] = Workload(name=name, namespace=namespace, labels=labels, spec=manifest.spec, origin=at)
    return named.values()
