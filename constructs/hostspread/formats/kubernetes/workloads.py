"""The workloads, each under a name of its own, and which of them a selector means."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import frozen

from hostspread.files import Node, Problems
from hostspread.findings import listed

from .schema import PodSpec, Requirement, WorkloadManifest, WorkloadSpec, read_labels

MAX_COMPARISONS = 5_000_000
"""Where every workload selects every other, the work grows as the square of their number."""

# The label that each controller adds, which tells its pods from any other workload's.
_REVISION_LABELS = {"StatefulSet": "controller-revision-hash", "Deployment": "pod-template-hash"}


@frozen(kw_only=True, eq=False)
class Workload:
    name: str
    """Its own name, led by its namespace where two workloads share one."""
    namespace: str
    labels: Mapping[str, str]
    spec: WorkloadSpec
    origin: Node

    @property
    def pod(self) -> PodSpec:
        return self.spec.template.spec

    @property
    def numbers(self) -> range:
        return range(self.spec.ordinals.start, self.spec.ordinals.start + self.spec.replicas)


def names_of(workloads: Sequence[Workload]) -> str:
    return listed([workload.name for workload in workloads], 5)


class Workloads:
    """All the workloads, indexed by label so that a thousand selectors do not each read them all."""

    def __init__(self, workloads: Iterable[Workload]) -> None:
        self.all = sorted(workloads, key=lambda workload: workload.name)
        self._comparisons = 0
        self._by_label: dict[tuple[str, str], list[Workload]] = defaultdict(list)
        for workload in self.all:
            for label in workload.labels.items():
                self._by_label[label].append(workload)

    def matching(
        self, requirements: Sequence[Requirement], within: Callable[[str], bool], *, at: Node
    ) -> list[Workload]:
        """Those whose pods meet every requirement, in a namespace that `within` accepts, by name."""
        shortlists = (
            [self._by_label.get((one.key, value), []) for value in one.values]
            for one in requirements
            if one.operator == "In"
        )
        shortest = min(shortlists, key=lambda lists: sum(map(len, lists)), default=[self.all])
        self._comparisons += sum(map(len, shortest)) * max(len(requirements), 1)
        if self._comparisons > MAX_COMPARISONS:
            summary = f"the selectors compare more than the limit of {MAX_COMPARISONS:,} labels"
            raise at.error(summary, "narrow them, or split the files into several stacks", rule="too-large")
        found = (
            workload
            for workloads in shortest
            for workload in workloads
            if within(workload.namespace)
            and all(one.admits(workload.labels.get(one.key)) for one in requirements)
        )
        return sorted(found, key=lambda workload: workload.name)


def name_workloads(manifests: Sequence[WorkloadManifest], default: str, problems: Problems) -> Workloads:
    """`default` is the namespace of each manifest that names none."""
    uses = Counter(manifest.metadata.name for manifest in manifests)
    named: dict[str, Workload] = {}
    for manifest in manifests:
        own, namespace = manifest.metadata.name, manifest.metadata.namespace or default
        name, at = own if uses[own] == 1 else f"{namespace}-{own}", manifest.metadata.origin.at("name")
        if name in named:
            summary = f"{named[name].origin.place} is also called {own!r}"
            problems.error(at, summary, "remove or rename one of the two", rule="duplicate-document")
        elif name != own:
            summary = f"several workloads are called {own!r}, so this one becomes {name!r}"
            problems.warn(at, summary, "convert one namespace at a time, to keep the names", rule="renamed")
        if manifest.kind == "Deployment":
            for node in filter(None, map(manifest.spec.origin.get, ("ordinals", "volumeClaimTemplates"))):
                problems.error(node, "a Deployment has no such key", "use a StatefulSet", rule="unknown-key")
        labels = {_REVISION_LABELS[manifest.kind]: name}
        with problems.gathered():
            labels |= read_labels(manifest.spec.template.metadata.labels)
        named[name] = Workload(name=name, namespace=namespace, labels=labels, spec=manifest.spec, origin=at)
    return Workloads(named.values())
