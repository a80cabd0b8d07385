"""`audit`: compare where servers really are with their groups and intent."""

from collections.abc import Mapping, Sequence
from functools import cache

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.nova import Nova
from hostspread.files import FilePath
from hostspread.findings import Finding, in_order, input_error
from hostspread.findings.waivers import read_waivers, waive
from hostspread.health.audited import AuditedGroup, AuditedPool, AuditedServer
from hostspread.health.blind_spots import blind_spots
from hostspread.health.commands import Commands
from hostspread.health.grouping import judge_grouping
from hostspread.health.losses import Lost, find_places, judge_loss
from hostspread.health.pool_health import pool_health
from hostspread.health.reading import read_projects, servers_in_state
from hostspread.health.rules import judge, misplaced
from hostspread.model.group import Group
from hostspread.model.intent import MinUp
from hostspread.model.minimums import Minimum, read_minimums
from hostspread.model.pool import Pool, find_pools, require_matches
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.operations.audit.report import AuditReport

_NOTHING, _PLAIN = Lost(), Commands()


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
    together no pool may fail. `all_projects` is for administrators. Bad input, or a cloud that fails, raises
    `InputError`.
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
    report = audit_projects(projects, minimums, lost, run, with_state=bool(state))
    return evolve(report, region=region, findings=tuple(waive(report.findings, accepted)))


def audit_project(project: Project, minimums: Sequence[Minimum] = (), lost: Lost = _NOTHING) -> AuditReport:
    return audit_projects([project], minimums, lost)


def audit_projects(
    projects: Sequence[Project],
    minimums: Sequence[Minimum] = (),
    lost: Lost = _NOTHING,
    run: Commands = _PLAIN,
    *,
    with_state: bool = False,
) -> AuditReport:
    findings: list[Finding] = []
    audited: list[AuditedPool] = []
    for project, pools in zip(projects, pools_of(projects, minimums), strict=True):
        health = [pool_health(pool, project, lost) for pool in pools]
        own = *judge(project, health, run), *judge_grouping(project, run)
        own += tuple(judge_loss(project, health, lost, run))
        findings += (_in_project(each, project) for each in own) if run.all_projects else own
        audited += health
    return AuditReport(
        findings=(*blind_spots(projects, sizes_known=with_state or not audited), *findings),
        project="" if run.all_projects else projects[0].name,
        complete=all(project.complete for project in projects),
        servers=tuple(_server(each, one, lost) for one in projects for each in one.servers.values()),
        groups=tuple(_group(each, one) for one in projects for each in one.groups.values()),
        pools=tuple(audited),
        lose=lost.names,
    )


def pools_of(projects: Sequence[Project], minimums: Sequence[Minimum]) -> list[list[Pool]]:
    """Each project's pools, by name."""
    found = [find_pools(list(project.servers.values()), minimums) for project in projects]
    require_matches(
        minimums,
        [pool for pools in found for pool in pools],
        [server for project in projects for server in project.servers.values()],
        [group for project in projects for group in project.groups.values()],
    )
    return [sorted(pools, key=lambda pool: in_order(pool.name)) for pools in found]


def _in_project(finding: Finding, project: Project) -> Finding:
    return evolve(finding, place=", ".join(filter(None, [f"project {project.name}", finding.place])))


def _server(server: Server, project: Project, lost: Lost) -> AuditedServer:
    return AuditedServer(
        id=server.key,
        name=server.name,
        status=server.live.shown_status,
        up=server.live.up,
        zone=server.live.zone,
        host=server.live.host,
        host_label=server.live.host_label,
        condition=server.live.condition,
        host_state=server.live.host_state,
        lost=lost.takes(server),
        project=project.name,
    )


def _group(group: Group, project: Project) -> AuditedGroup:
    return AuditedGroup(
        id=group.key,
        name=group.name,
        policy=group.policy or "none",
        max_server_per_host=None if group.max_is_assumed else group.max_per_host,
        members=group.members,
        hosts_against_policy=tuple(servers[0].live.host or "" for servers in misplaced(group, project)),
        project=project.name,
    )
