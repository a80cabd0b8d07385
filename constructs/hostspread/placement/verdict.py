"""Puts the rules together: one workload in, its verdict and findings out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from attrs import evolve

from hostspread.findings import Finding, Verdict, listed, not_known
from hostspread.findings.rule_list import rules
from hostspread.model.inventory import ZONE_KEY, Inventory
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.model.survival import guaranteed
from hostspread.model.unknown import Unknown
from hostspread.placement import assumed_filters, host_rules, name_resolution, quota, races, resilience
from hostspread.placement.already_deployed import reconcile
from hostspread.placement.amphorae import single_amphorae
from hostspread.placement.creation_order import Order
from hostspread.placement.refusals import refusals
from hostspread.placement.scheduler import judgement, setup
from hostspread.placement.stack_report import StackReport
from hostspread.placement.validation.requests import not_judged, validate
from hostspread.placement.workload import Workload

_LARGE = 100
_NO_HOSTS = not_known(
    None,
    "whether the servers fit",
    "the inventory lists no hosts, or has `hosts` or `aggregates` under `unknown`",
    "ask an administrator for `hostspread inventory`, or write the hosts in and take both out of `unknown`",
    rule="missing-fact",
)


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
    order, findings = Order(workload.dependencies), list[Finding]()
    if workload.spans_clouds:
        inventory, reason = None, "they use several providers or regions, and an inventory describes one"
        fix = "check a configuration that holds one region's servers"
        findings.append(not_known(None, "whether the servers fit", reason, fix, rule="not-modelled"))
    workload, deployed = in_cloud(workload, inventory, beside)
    if inventory:
        made = [a.metadata[ZONE_KEY] for a in workload.aggregates if ZONE_KEY in a.metadata]
        inventory = evolve(inventory, zones=inventory.zones and (*inventory.zones, *made))
        findings += name_resolution.missing_names(workload, name_resolution.with_names_of(beside, inventory))
    findings += [
        *workload.findings,
        *name_resolution.unknown_values(workload),
        *refusals(workload, inventory),
        *validate(workload, inventory, order),
    ]
    needs = quota.needs(workload, deployed, inventory)
    findings += quota.judge(needs, workload, inventory)
    if inventory and inventory.hosts is not None:
        is_misnamed = any(finding.rule == "unknown-name" for finding in findings)
        found = room_on_hosts(workload, inventory, deployed, order, parallelism, time_limit)
        findings += [each for each in found if each.rule != "no-host" or not is_misnamed]
    else:
        if parallelism > 1:
            findings += races.races(workload.scheduled, order, races.by_zone(workload.scheduled))
        if inventory and workload.scheduled:
            findings.append(_NO_HOSTS)
    servers = workload.remaining
    # With what the inventory says of their groups.
    resolved = {server.address: server.applied() for server in servers}
    pools = [evolve(pool, members=tuple(resolved[each.address] for each in pool.members)) for pool in pools]
    # With a group that is not known, a figure would assume that there is none.
    unsure = {server.address for server in servers if isinstance(server.group, Unknown)}
    pools = [pool for pool in pools if unsure.isdisjoint(member.address for member in pool.members)]
    survivals = [(pool, guaranteed(pool)) for pool in pools]
    findings += [finding for pair in survivals for finding in resilience.weaknesses(*pair)]
    findings += resilience.stray_volumes(servers, (inventory and inventory.zones) or ())
    findings += resilience.immovable(servers)
    findings += single_amphorae(workload.index)
    verdict = worst([verdict_of(findings), "fits" if inventory else "unknown"])
    assessment = StackReport(
        name=workload.name,
        verdict=verdict,
        servers=len(servers),
        hosts_needed=() if unsure else tuple(resilience.hosts_needed(servers)),
        pools=tuple(survival for _, survival in survivals),
        quotas=tuple(needs),
        not_judged=not_judged(workload),
    )
    return assessment, list(_merged(findings))


def in_cloud(
    workload: Workload, inventory: Inventory | None, beside: Sequence[Workload]
) -> tuple[Workload, dict[str, Server]]:
    """The workload with its names looked up, and those of its servers that exist, by address."""
    workload = name_resolution.resolve(
        workload, inventory and name_resolution.with_names_of(beside, inventory)
    )
    return reconcile(workload, inventory) if inventory else (workload, {})


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    return worst(rules()[finding.rule].verdict for finding in findings)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=get_args(Verdict).index, default="fits")


def room_on_hosts(
    workload: Workload,
    inventory: Inventory,
    deployed: Mapping[str, Server],
    order: Order,
    parallelism: int,
    time_limit: float | None,
) -> list[Finding]:
    """What fits on an inventory's assumed options must also fit on those that its aggregates suggest."""
    limit = time_limit or (10 if len(workload.scheduled) <= _LARGE else 2)
    findings = _with_hosts(workload, inventory, deployed, order, parallelism, limit)
    if verdict_of(findings) == "fits":
        stricter, suggested = assumed_filters.as_suggested(inventory, workload)
        found = _with_hosts(workload, stricter, deployed, order, parallelism, limit) if suggested else []
        doubts = [each for each in found if verdict_of([each]) != "fits"]
        findings += [assumed_filters.doubt(suggested, each) for each in doubts[:1]]
    return findings


def _with_hosts(
    workload: Workload,
    inventory: Inventory,
    deployed: Mapping[str, Server],
    order: Order,
    parallelism: int,
    time_limit: float,
) -> list[Finding]:
    cloud = host_rules.cloud_after(workload, inventory)
    findings = [
        *host_rules.survey(workload, cloud),
        *host_rules.own_aggregates(workload, inventory, cloud, order),
    ]
    unlocated = list(host_rules.unlocated(workload, cloud, deployed))
    findings += [*unlocated, *host_rules.unseen_members(workload, inventory, deployed)]
    findings += (unseen := list(host_rules.unseen_hosts(workload, inventory, cloud)))
    if not workload.scheduled or unseen or (unlocated and cloud.in_use):  # even a shortage cannot be proved
        return findings
    problem = setup.build(workload, cloud, order, inventory.servers or (), deployed)
    findings += judgement.judge(problem, time_limit)
    reach = {
        request.server.address: request.shape.mask for request in problem.requests if request.role == "new"
    }
    racing = races.races(workload.scheduled, order, lambda s: reach[s.address]) if parallelism > 1 else ()
    return findings + [
        evolve(each, severity="error") if each.rule == "group-race" else each for each in racing
    ]


def _merged(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Findings that differ only in their place become one."""
    places: dict[Finding, dict[str | None, None]] = {}
    for finding in findings:
        places.setdefault(evolve(finding, place=None), {})[finding.place] = None
    for finding, (first, *others) in places.items():
        also = [f"also {listed([str(place) for place in others], 10)}"] if others else []
        yield evolve(finding, place=first, details=(*also, *finding.details))
