"""`audit`: compare where servers really are with their groups and intent."""

from collections.abc import Mapping, Sequence
from functools import cache

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.nova import Nova
from hostspread.files import FilePath
from hostspread.findings import input_error
from hostspread.findings.waivers import read_waivers, waive
from hostspread.health.audited import AuditReport
from hostspread.health.commands import Commands
from hostspread.health.losses import find_places
from hostspread.health.reading import read_projects, servers_in_state
from hostspread.health.report import report_on
from hostspread.model.intent import MinUp
from hostspread.model.minimums import read_minimums


def audit(
    cloud: str | None = None,
    *,
    stack: str | None = None,
    state: FilePath | None = None,
    quorum: Mapping[str, MinUp] | None = None,
    waivers: Mapping[str, str] | None = None,
    lose: Sequence[str] = (),
    all_projects: bool = False,
) -> AuditReport:
    """Say where a project's servers really are, and what each pool survives. Needs `hostspread[cloud]`.

    `cloud` is an entry of clouds.yaml; without it, the `OS_*` variables apply. `stack` narrows the audit to
    one stack. `state` is a file from `terraform show -json`, which shows pools, groups and members that the
    cloud does not. `quorum` and `waivers` are as for `guard`. `lose` names hosts or zones, whose loss
    together no pool may fail. `all_projects` is for administrators. Bad input raises `InputError`, and a
    cloud that fails raises `CloudUnavailable`.
    """
    minimums, accepted = read_minimums(quorum), read_waivers(waivers)
    if state and all_projects:
        raise input_error("--state", "a state belongs to one project", "leave out --state or --all-projects")
    managed = servers_in_state(state) if state else []
    with connect(cloud) as connection:
        projects = read_projects(connection, managed, stack=stack, all_projects=all_projects)
        places = [lose] if isinstance(lose, str) else lose
        lost = find_places("--lose", places, projects, cache(Nova(connection).places))
        region = place_of(connection).region
    run = Commands(cloud=cloud, stack=stack, all_projects=all_projects)
    report = report_on(projects, minimums, lost, run, with_state=bool(state))
    return evolve(report, region=region, findings=tuple(waive(report.findings, accepted)))
