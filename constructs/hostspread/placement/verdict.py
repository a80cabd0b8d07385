"""Puts the rules together: one workload in, its verdict and findings out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from attrs import evolve, frozen

from hostspread.findings import Finding, Verdict, listed, not_known
from hostspread.findings.rule_list import rules
from hostspread.model.inventory import ZONE_KEY, Inventory
from hostspread.model.pool import Pool
from hostspread.model.survival import Survival, guaranteed
from hostspread.model.unknown import Unknown
from hostspread.placement import assumed_filters, quota, races, resilience
from hostspread.placement.already_deployed import reconcile
from hostspread.placement.host_rules import on_hosts
from hostspread.placement.missing_names import missing_names, unknown_values
from hostspread.placement.name_resolution import resolve, with_names_of
from hostspread.placement.quota import QuotaNeed
from hostspread.placement.refusals import refusals
from hostspread.placement.resilience import HostsNeeded
from hostspread.placement.validation.requests import not_judged, validate
from hostspread.placement.workload import Workload

_MANY_SERVERS = 100


@frozen(kw_only=True)
class StackReport:
    """The verdict and the figures for one stack or plan."""

    name: str
    verdict: Verdict
    servers: int
    hosts_needed: tuple[HostsNeeded, ...]
    pools: tuple[Survival, ...]
    quotas: tuple[QuotaNeed, ...]
    not_judged: tuple[str, ...] = ()
    """The types of resource that the apply makes or changes, and that the verdict does not cover."""


def assess(
    workload: Workload,
    inventory: Inventory | None,
    pools: Sequence[Pool],
    *,
    beside: Sequence[Workload] = (),
    parallelism: int = 10,
    time_limit: float | None = None,
) -> tuple[StackReport, list[Finding]]:
    """`beside` are the project's other stacks, whose resources it may name."""
    findings = []
    if workload.spans_clouds:
        inventory, reason = None, "they use several providers or regions, and an inventory describes one"
        fix = "check a configuration that holds one region's servers"
        findings.append(not_known(None, "whether the servers fit", reason, fix, rule="not-modelled"))
    cloud = inventory or Inventory()
    workload = in_cloud(workload, cloud, beside) if inventory else resolve(workload, cloud)
    if cloud.zones:
        made = [each.metadata[ZONE_KEY] for each in workload.aggregates if ZONE_KEY in each.metadata]
        cloud = evolve(cloud, zones=(*cloud.zones, *made))
    if inventory:
        findings += missing_names(workload, with_names_of(beside, cloud))
    findings += [*workload.findings, *unknown_values(workload), *refusals(workload, cloud)]
    findings += validate(workload, cloud)
    needs = quota.needs(workload, cloud)
    findings += quota.judge(needs, workload, inventory)
    if cloud.hosts is None:
        findings += _without_hosts(workload, inventory, parallelism)
    else:
        is_misnamed = any(finding.rule == "unknown-name" for finding in findings)
        found = room_on_hosts(workload, cloud, parallelism, time_limit)
        findings += [each for each in found if each.rule != "no-host" or not is_misnamed]
    servers = workload.remaining
    # With a group that is not known, a figure would assume that there is none.
    resolved = {each.address: each.applied() for each in servers if not isinstance(each.group, Unknown)}
    survivals = []
    for pool in pools:
        if all(member.address in resolved for member in pool.members):
            pool = evolve(pool, members=tuple(resolved[member.address] for member in pool.members))
            survivals.append(guaranteed(pool))
            findings += resilience.weaknesses(pool, survivals[-1])
    findings += resilience.stray_volumes(servers, cloud.zones or ())
    findings += resilience.immovable(servers)
    findings += resilience.single_amphorae(workload.index)
    report = StackReport(
        name=workload.name,
        verdict=worst([verdict_of(findings), "fits" if inventory else "unknown"]),
        servers=len(servers),
        hosts_needed=tuple(resilience.hosts_needed(servers)) if len(resolved) == len(servers) else (),
        pools=tuple(survivals),
        quotas=tuple(needs),
        not_judged=not_judged(workload),
    )
    return report, list(_merged(findings))


def in_cloud(workload: Workload, inventory: Inventory, beside: Sequence[Workload]) -> Workload:
    """The workload with its names looked up, and with what exists of it already."""
    return reconcile(resolve(workload, with_names_of(beside, inventory)), inventory)


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    return worst(rules()[finding.rule].verdict for finding in findings)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=get_args(Verdict).index, default="fits")


def room_on_hosts(
    workload: Workload, inventory: Inventory, parallelism: int, time_limit: float | None
) -> list[Finding]:
    """What fits on an inventory's assumed options must also fit on those that its aggregates suggest."""
    seconds = time_limit or (10 if len(workload.scheduled) <= _MANY_SERVERS else 2)
    findings = on_hosts(workload, inventory, parallelism, seconds)
    if inventory.config_is_assumed and verdict_of(findings) == "fits":
        stricter, suggested = assumed_filters.as_suggested(inventory, workload)
        for finding in on_hosts(workload, stricter, parallelism, seconds) if suggested else ():
            if verdict_of([finding]) != "fits":
                return [*findings, assumed_filters.doubt(suggested, finding)]
    return findings


def _without_hosts(workload: Workload, inventory: Inventory | None, parallelism: int) -> Iterator[Finding]:
    if parallelism > 1:
        yield from races.races(workload, races.reach_by_zone(workload))
    if inventory and workload.scheduled:
        reason = "the inventory lists no hosts, or has `hosts` or `aggregates` under `unknown`"
        fix = "ask an administrator for `hostspread inventory`,"
        fix += " or write the hosts in and take both out of `unknown`"
        yield not_known(None, "whether the servers fit", reason, fix, rule="missing-fact")


def _merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Findings that differ only in their place become one."""
    places: dict[Finding, dict[str | None, None]] = {}
    for finding in findings:
        places.setdefault(evolve(finding, place=None), {})[finding.place] = None
    for finding, (first, *others) in places.items():
        also = [f"also {listed([str(place) for place in others], 10)}"] if others else []
        yield evolve(finding, place=first, details=(*also, *finding.details))
