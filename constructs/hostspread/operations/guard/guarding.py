"""Reads a plan, asks the cloud how its servers run, and applies the rules."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.credentials import has_credentials, known_cloud
from hostspread.files import FilePath
from hostspread.findings.waivers import read_waivers, waive
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading import read_disruption
from hostspread.impact.rules import judge, left_up, plain_apply, staying
from hostspread.impact.statuses import with_statuses
from hostspread.model.intent import Quorum
from hostspread.model.pool import find_pools, require_matches
from hostspread.operations.guard.report import GuardedPool, GuardReport
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.plan import parse_plan, read_plan


def guard(
    plan: FilePath | Mapping[str, Any],
    *,
    quorum: Mapping[str, Quorum] | None = None,
    allow_destroy: Iterable[str] = (),
    cloud: str | None = None,
    offline: bool = False,
    waivers: Mapping[str, str] | None = None,
) -> GuardReport:
    """Say whether a plan leaves enough of each pool up. Bad input raises `InputError`.

    `plan` is a file from `terraform show -json`, or the same as plain data. `quorum` maps the name of a pool,
    a group or some servers to `"majority"`, or to the number that must be up. `allow_destroy` names what the
    plan may delete. Unless `offline`, the cloud is asked which members are down: the entry of clouds.yaml
    that `cloud` or else the plan names, or the one in the `OS_*` variables.
    `waivers` maps `RULE` or `RULE@PLACE` to the reason.
    """
    options = GuardOptions.of(quorum, allow_destroy)
    parsed = parse_plan(dict(plan), "plan") if isinstance(plan, Mapping) else read_plan(Path(plan))
    cloud = cloud if offline else cloud or known_cloud(parsed.cloud)
    report = guard_plan(parsed, options, GuardOptions(), cloud=cloud, offline=offline)
    return evolve(report, findings=tuple(waive(report.findings, read_waivers(waivers))))


def guard_plan(
    plan: Deployment, own: GuardOptions, carried: GuardOptions, *, cloud: str | None, offline: bool
) -> GuardReport:
    """`carried` options come from another command, which has checked their names against the whole change."""
    options = evolve(
        carried,
        quorums=[*own.quorums, *carried.quorums],
        may_destroy=[*own.may_destroy, *carried.may_destroy],
    )
    disruption = read_disruption(plan)
    project, regions = "", set[str]()
    if live := has_credentials(cloud) and not offline:
        with connect(cloud, plan.region) as connection:
            disruption = with_statuses(disruption, connection)
            place = place_of(connection)
        project = place.project
        regions = {server.region or place.region for server in disruption.servers} or {place.region}
    pools = find_pools(disruption.servers, options.quorums)
    require_matches(own.quorums, pools, disruption.servers, disruption.groups)
    findings = [*judge(disruption, options, pools), *plain_apply(disruption, options, pools)]
    return GuardReport(
        findings=tuple(findings),
        statuses_from="cloud" if live else "plan",
        project=project,
        regions=tuple(sorted(regions)),
        outages=tuple(outage for server in disruption.servers for outage in server.change.outages),
        not_judged=(*(change.address for change in disruption.not_judged), *disruption.other_providers),
        pools=tuple(
            GuardedPool(
                name=pool.name,
                kind=pool.kind,
                declared=pool.declared,
                members=tuple(member.address for member in pool.members),
                left=left_up(pool),
                needed=pool.needed,
            )
            for pool in staying(disruption, options, pools)
        ),
    )
