"""Puts the rules together: one workload in, its verdict and findings out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from attrs import evolve, frozen

from hostspread.findings import Finding
from hostspread.placement import hosts, lookups, quota, races, resilience
from hostspread.placement.existing import reconcile
from hostspread.placement.gaps import gap, listed
from hostspread.placement.inventory import ZONE_KEY, Inventory, Resident
from hostspread.placement.order import Order
from hostspread.placement.refusals import refusals
from hostspread.placement.scheduler import judgement, setup
from hostspread.placement.survival import Survival, guaranteed
from hostspread.placement.topology import pools
from hostspread.placement.workload import Workload

Verdict = Literal["fits", "may-fail", "unknown", "impossible"]

DECIDING_RULES: dict[Verdict, set[str]] = {
    "impossible": {
        *("no-host", "too-few-hosts", "affinity-impossible", "too-little-capacity", "no-placement"),
        *("unknown-name", "quota-exceeded", "below-image-minimum", "needs-boot-volume", "policy-disabled"),
        *("volume-zone-mismatch", "zone-conflict", "bad-policy", "bad-boot-order", "disk-shrinks"),
    },
    "unknown": {"no-inventory", "missing-fact", "unknown-value", "not-modelled"},
    "may-fail": {"may-strand", "undecided", "group-race", "aggregate-race", "quota-peak", "bad-extra-spec"},
}
"""The gravest verdict first. With no finding of these rules, the verdict is `fits`."""

_LARGE = 100
_NO_HOSTS = gap(
    None,
    "whether the servers fit",
    "the inventory lists no hosts, or has `hosts` or `aggregates` under `unknown`",
    "ask an administrator for `hostspread inventory`, or write the hosts in and take both out of `unknown`",
    rule="missing-fact",
)


@frozen(kw_only=True)
class Assessment:
    """The verdict and the figures for one stack or plan. The fields are the keys of `--format json`."""

    name: str
    verdict: Verdict
    servers: int
    hosts_needed: tuple[resilience.HostsNeeded, ...]
    pools: tuple[Survival, ...]
    quotas: tuple[quota.Need, ...]


def assess(
    workload: Workload, inventory: Inventory | None, *, parallelism: int = 10, time_limit: float | None = None
) -> tuple[Assessment, list[Finding]]:
    order, residents = Order(workload.dependencies), dict[str, Resident]()
    findings: list[Finding] = []
    if workload.spans_clouds:
        inventory, reason = None, "they use several providers or regions, and an inventory describes one"
        fix = "check a configuration that holds one region's servers"
        findings.append(gap(None, "whether the servers fit", reason, fix, rule="not-modelled"))
    workload = lookups.resolve(workload, inventory)
    if inventory:
        workload, residents = reconcile(workload, inventory)
        made = [a.metadata[ZONE_KEY] for a in workload.aggregates if ZONE_KEY in a.metadata]
        inventory = evolve(inventory, zones=inventory.zones and (*inventory.zones, *made))
        findings += lookups.missing_names(workload, inventory)
    findings += [*workload.findings, *lookups.unknown_values(workload), *refusals(workload, inventory)]
    needs = quota.needs(workload, residents, inventory)
    findings += quota.judge(needs, workload, inventory)
    if inventory and inventory.hosts is not None:
        limit = time_limit or (10 if len(workload.scheduled) <= _LARGE else 2)
        findings += _with_hosts(workload, inventory, residents, order, parallelism, limit, findings)
    else:
        if parallelism > 1:
            findings += races.races(workload.scheduled, order, races.by_zone(workload.scheduled))
        if inventory and workload.scheduled:
            findings.append(_NO_HOSTS)
    servers = workload.remaining
    survivals = [(pool, guaranteed(pool)) for pool in pools(servers)]
    findings += [finding for pair in survivals for finding in resilience.weaknesses(*pair)]
    findings += resilience.stray_volumes(servers, (inventory and inventory.zones) or ())
    findings += resilience.immovable(servers)
    assessment = Assessment(
        name=workload.name,
        verdict=worst([verdict_of(findings), "fits" if inventory else "unknown"]),
        servers=len(servers),
        hosts_needed=tuple(resilience.hosts_needed(servers)),
        pools=tuple(survival for _, survival in survivals),
        quotas=tuple(needs),
    )
    return assessment, list(_merged(findings))


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    rules = {finding.rule for finding in findings}
    return worst(verdict for verdict, deciding in DECIDING_RULES.items() if rules & deciding)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    given = set(verdicts)
    return next((verdict for verdict in DECIDING_RULES if verdict in given), "fits")


def _with_hosts(
    workload: Workload,
    inventory: Inventory,
    residents: Mapping[str, Resident],
    order: Order,
    parallelism: int,
    time_limit: float,
    so_far: list[Finding],
) -> list[Finding]:
    cloud = hosts.cloud_after(workload, inventory)
    findings = [*hosts.survey(workload, cloud), *hosts.own_aggregates(workload, inventory, cloud, order)]
    unlocated = list(hosts.unlocated(workload, cloud, residents))
    findings += [*unlocated, *hosts.unseen_members(workload, inventory, residents)]
    if not workload.scheduled or (unlocated and cloud.in_use):  # then even a shortage cannot be proved
        return findings
    problem = setup.build(workload, cloud, order, inventory.residents or (), residents)
    misnamed = {finding.place for finding in so_far if finding.rule == "unknown-name"}
    judged = judgement.judge(problem, time_limit)
    findings += [each for each in judged if each.rule != "no-host" or not misnamed]
    reach = {
        request.server.address: request.shape.mask for request in problem.requests if request.role == "new"
    }
    racing = (
        list(races.races(workload.scheduled, order, lambda s: reach[s.address])) if parallelism > 1 else []
    )
    hard = any(each.rule == "group-race" for each in racing) and verdict_of(findings) != "impossible"
    forecast = (judgement.simulated(problem),) if hard else ()
    return findings + [
        evolve(each, severity="error", details=each.details + forecast) if each.rule == "group-race" else each
        for each in racing
    ]


def _merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Findings that differ only in their place become one."""
    places: dict[Finding, dict[str | None, None]] = {}
    for finding in findings:
        places.setdefault(evolve(finding, place=None), {})[finding.place] = None
    for finding, (first, *others) in places.items():
        also = [f"also {listed([str(place) for place in others], 10)}"] if others else []
        yield evolve(finding, place=first, details=(*also, *finding.details))
