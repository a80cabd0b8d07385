"""A workload's affinity terms and spread constraints, in one form."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

from attrs import frozen

from hostspread.files import Problems

from .schema import PodTerm, Requirement, Spread
from .workloads import Workload, Workloads

Domain = Literal["host", "zone", "region"]

TOPOLOGY_KEYS: dict[str, Domain] = {
    "kubernetes.io/hostname": "host",
    "topology.kubernetes.io/zone": "zone",
    "topology.kubernetes.io/region": "region",
    "failure-domain.beta.kubernetes.io/zone": "zone",
    "failure-domain.beta.kubernetes.io/region": "region",
}
_BY_REVISION = "its keys are compared once, on the templates; servers have no revisions"
_NO_TAINTS = "the zones that count are always those that the workload may use"
_REFINEMENTS = {
    "matchLabelKeys": _BY_REVISION,
    "mismatchLabelKeys": _BY_REVISION,
    "namespaceSelector": "it sees only these files, and any label but a namespace's name is taken to "
    "mean the workload's own namespace",
    "nodeAffinityPolicy": _NO_TAINTS,
    "nodeTaintsPolicy": _NO_TAINTS,
}
_NAMESPACE_NAME = "kubernetes.io/metadata.name"
REQUIRED = 1000
"""The weight of a hard rule; a preference has 100 at most."""


@frozen(eq=False)
class Rule:
    """That a workload's replicas keep apart from some pods, or together with them."""

    owner: Workload
    selected: Sequence[Workload]
    """The workloads that it is about. The owner may be one."""
    term: PodTerm | Spread
    domain: Literal["host", "zone"]
    together: bool
    weight: int

    @property
    def spread(self) -> Spread | None:
        return self.term if isinstance(self.term, Spread) else None

    @property
    def hard(self) -> bool:
        return self.weight == REQUIRED

    @cached_property
    def on_itself(self) -> bool:
        return self.owner in self.selected

    @cached_property
    def others(self) -> list[Workload]:
        return [workload for workload in self.selected if workload is not self.owner]

    @property
    def title(self) -> str:
        """Such as "web's required anti-affinity by host"."""
        if self.spread:
            return f"{self.owner.name}'s spread over {self.domain}s"
        strength, kind = "required" if self.hard else "preferred", "" if self.together else "anti-"
        return f"{self.owner.name}'s {strength} {kind}affinity by {self.domain}"


def rules_of(owner: Workload, among: Workloads, keys: Mapping[str, Domain], problems: Problems) -> list[Rule]:
    rules = []
    for term, together, weight in _terms(owner):
        selected = _selected(owner, term, among, problems)
        domain = keys.get(key := term.topology_key)
        if domain is None:
            summary = f"this rule is lost: OpenStack has nothing that {key!r} stands for"
            fix = f"if it names a zone or a host, give -p {key}=zone or -p {key}=host"
            problems.warn(term.origin.at("topologyKey"), summary, fix, rule="no-counterpart")
        elif not selected:
            summary = f"this rule is lost: it selects no pod of these files, not even {owner.name}'s own"
            namespace = owner.namespace
            fix = f"add the workload that it means, or check its labels and the namespace, {namespace!r}"
            problems.warn(term.origin, summary, fix, rule="selects-nothing")
        elif domain != "region":
            rules.append(Rule(owner, selected, term, domain=domain, together=together, weight=weight))
        elif not together:
            summary = "this rule is lost: every server goes to the stack's one region"
            problems.warn(term.origin, summary, "make a stack for each region", rule="no-counterpart")
    return rules


def _terms(owner: Workload) -> Iterator[tuple[PodTerm | Spread, bool, int]]:
    affinity = owner.pod.affinity
    for terms, together in ((affinity.pod_anti_affinity, False), (affinity.pod_affinity, True)):
        yield from ((term, together, REQUIRED) for term in terms.required)
        yield from ((one.pod_affinity_term, together, one.weight) for one in terms.preferred)
    for spread in owner.pod.topology_spread_constraints:
        yield spread, False, REQUIRED if spread.when_unsatisfiable == "DoNotSchedule" else 100


def _selected(
    owner: Workload, term: PodTerm | Spread, among: Workloads, problems: Problems
) -> list[Workload]:
    for key, note in _REFINEMENTS.items():
        if (node := term.origin.get(key)) and node.value != []:
            summary = f"{key} has no counterpart: {note}"
            problems.warn(node, summary, "check that the result is what you want", rule="approximated")
    if term.label_selector is None:
        return []
    requirements = list(term.label_selector.requirements)
    mismatched = term.mismatch_label_keys if isinstance(term, PodTerm) else ()
    for key in owner.labels.keys() & {*term.match_label_keys, *mismatched}:
        operator: Literal["In", "NotIn"] = "NotIn" if key in mismatched else "In"
        own = frozenset([owner.labels[key]])
        requirements.append(Requirement(key=key, operator=operator, values=own, origin=term.origin))

    def within(namespace: str) -> bool:
        if isinstance(term, Spread) or not (term.namespaces or term.namespace_selector):
            return namespace == owner.namespace
        if namespace in term.namespaces or term.namespace_selector is None:
            return namespace in term.namespaces
        return all(
            one.admits(namespace) if one.key == _NAMESPACE_NAME else namespace == owner.namespace
            for one in term.namespace_selector.requirements
        )

    return among.matching(requirements, within, at=term.origin)
