"""Puts the rules together: projects in, their findings and the health of their pools out."""

from collections.abc import Sequence

from attrs import evolve

from hostspread.findings import Finding, in_order
from hostspread.health.audited import AuditedPool
from hostspread.health.blind_spots import blind_spots
from hostspread.health.commands import Commands
from hostspread.health.copies import judge_copies
from hostspread.health.grouping import judge_grouping
from hostspread.health.losses import Lost, judge_loss
from hostspread.health.pool_health import pool_health
from hostspread.health.rules import judge
from hostspread.model.minimums import Minimum
from hostspread.model.pool import Pool, find_pools, require_matches
from hostspread.model.project import Project


def judge_projects(
    projects: Sequence[Project],
    minimums: Sequence[Minimum],
    lost: Lost,
    run: Commands,
    *,
    with_state: bool = False,
) -> tuple[list[Finding], list[AuditedPool]]:
    findings: list[Finding] = []
    audited: list[AuditedPool] = []
    for project, pools in zip(projects, pools_of(projects, minimums), strict=True):
        health = [pool_health(pool, project, lost) for pool in pools]
        own = *judge(project, health, run), *judge_grouping(project, run), *judge_copies(project)
        own += tuple(judge_loss(project, health, lost, run))
        findings += (in_project(each, project, run) for each in own)
        audited += health
    return [*blind_spots(projects, sizes_known=with_state or not audited), *findings], audited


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


def in_project(finding: Finding, project: Project, run: Commands) -> Finding:
    """Among all projects, a finding's place begins with its own."""
    if not run.all_projects:
        return finding
    return evolve(finding, place=", ".join(filter(None, [f"project {project.name}", finding.place])))
