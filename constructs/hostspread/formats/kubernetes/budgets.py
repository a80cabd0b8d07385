"""PodDisruptionBudgets, as each pool's quorum."""

from collections import Counter
from collections.abc import Sequence

from hostspread.files import Problems
from hostspread.findings import listed

from .schema import Budget
from .workloads import Workload, Workloads, names_of


def quorums(
    budgets: Sequence[Budget], among: Workloads, namespace: str, problems: Problems
) -> dict[Workload, int]:
    found: dict[Workload, int] = {}
    for budget in budgets:
        spec, covered = budget.spec, _covered(budget, among, budget.metadata.namespace or namespace, problems)
        total = sum(len(workload.numbers) for workload in covered)
        spare = _spare(budget, total, problems) if covered else 0
        shares = _shared_out(spare, covered)
        if len(covered) > 1 and 0 < spare < total:
            split = listed([f"{share} of {workload.name}" for workload, share in shares.items()], 5)
            summary = f"this budget lets {spare} of all {total} replicas be down, and is split into {split}"
            problems.warn(spec.origin, summary, "write a budget for each workload", rule="approximated")
        if again := [workload for workload in covered if workload in found]:
            summary = f"several budgets cover {names_of(again)}, and only the strictest is kept"
            problems.warn(spec.origin, summary, "keep one", rule="approximated")
        for workload, share in shares.items():
            found[workload] = max(found.get(workload, 0), len(workload.numbers) - share)
    return found


def _shared_out(spare: int, workloads: Sequence[Workload]) -> dict[Workload, int]:
    """Each pool is judged by itself, so the shares must add up to no more than the budget allows.

    They are dealt in turn, the largest workload first.
    """
    largest_first = sorted(workloads, key=lambda workload: -workload.spec.replicas)
    turns = [(turn, workload) for workload in largest_first for turn in range(workload.spec.replicas)]
    turns.sort(key=lambda pair: pair[0])
    dealt = Counter(workload for _, workload in turns[:spare])
    return {workload: dealt[workload] for workload in workloads}


def _covered(budget: Budget, among: Workloads, namespace: str, problems: Problems) -> list[Workload]:
    selector, covered = budget.spec.selector, []
    # An empty selector matches every pod of the namespace in policy/v1, and none before that.
    if selector and (selector.requirements or budget.api_version != "policy/v1beta1"):
        covered = among.matching(selector.requirements, namespace.__eq__, at=budget.spec.origin)
    if not covered:
        summary = "this budget is lost: it selects no workload of these files"
        fix = f"check its labels and its namespace, {namespace!r}"
        problems.warn(budget.spec.origin.at("selector"), summary, fix, rule="selects-nothing")
    return covered


def _spare(budget: Budget, total: int, problems: Problems) -> int:
    """How many of the pods may be down."""
    spec = budget.spec
    if spec.min_available and spec.max_unavailable:
        summary = "minAvailable and maxUnavailable are both set"
        problems.error(spec.origin.at("maxUnavailable"), summary, "keep one of the two")
    if spec.max_unavailable:
        return min(total, spec.max_unavailable.of(total))
    needed = spec.min_available.of(total) if spec.min_available else 0
    if needed > total > 0:
        summary = f"minAvailable is {needed}, but there are {total} replicas, so all of them must stay up"
        problems.warn(spec.origin.at("minAvailable"), summary, "lower it", rule="approximated")
    return max(0, total - needed)
