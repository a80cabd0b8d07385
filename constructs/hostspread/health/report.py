"""Makes the report of an audit: projects in, findings and figures out."""

from collections.abc import Sequence

from hostspread.health.audited import AuditedBalancer, AuditedGroup, AuditedServer, AuditReport
from hostspread.health.balancers import as_balancers_see
from hostspread.health.commands import Commands
from hostspread.health.judgement import in_project, judge_projects
from hostspread.health.losses import Lost
from hostspread.health.readiness import Outcomes, as_tests_see, judge_tests
from hostspread.health.rules import misplaced
from hostspread.model.backends import Balancer
from hostspread.model.group import Group
from hostspread.model.project import Project
from hostspread.model.quorums import StatedQuorum
from hostspread.model.server import Server


def report_on(
    projects: Sequence[Project],
    quorums: Sequence[StatedQuorum],
    lost: Lost,
    run: Commands,
    outcomes: Outcomes,
    *,
    with_state: bool = False,
) -> AuditReport:
    projects = [as_balancers_see(as_tests_see(project, outcomes), outcomes) for project in projects]
    findings, pools = judge_projects(projects, quorums, lost, run, with_state=with_state)
    findings += (in_project(each, one, run) for one in projects for each in judge_tests(one, outcomes))
    return AuditReport(
        findings=tuple(findings),
        project="" if run.all_projects else projects[0].name,
        complete=all(project.complete for project in projects),
        servers=tuple(_server(each, one, lost) for one in projects for each in one.servers.values()),
        groups=tuple(_group(each, one) for one in projects for each in one.groups.values()),
        pools=tuple(pools),
        balancers=tuple(_balancer(each, one) for one in projects for each in one.balancers),
        lose=lost.names,
    )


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


def _balancer(balancer: Balancer, project: Project) -> AuditedBalancer:
    return AuditedBalancer(
        id=balancer.id,
        name=balancer.name,
        up=balancer.enabled and not balancer.errors,
        backends=len(balancer.backends),
        backends_up=sum(backend.serves for backend in balancer.backends),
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
