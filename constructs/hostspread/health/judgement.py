"""Puts the rules together: projects in, their findings and the health of their pools out."""

from collections.abc import Sequence

from attrs import evolve

from hostspread.findings import Finding, in_order
from hostspread.health.audited import AuditedPool, Loss
from hostspread.health.blind_spots import blind_spots
from hostspread.health.commands import Commands
from hostspread.health.copies import judge_copies
from hostspread.health.grouping import judge_grouping
from hostspread.health.losses import Lost, judge_loss
from hostspread.health.rules import judge
from hostspread.model.pool import Pool, find_pools, require_matches
from hostspread.model.project import Project
from hostspread.model.quorums import StatedQuorum
from hostspread.model.server import by_group
from hostspread.model.zones import worst_loss


def judge_projects(
    projects: Sequence[Project],
    quorums: Sequence[StatedQuorum],
    lost: Lost,
    run: Commands,
    *,
    with_state: bool = False,
) -> tuple[list[Finding], list[AuditedPool]]:
    findings: list[Finding] = []
    audited: list[AuditedPool] = []
    for project, pools in zip(projects, pools_of(projects, quorums), strict=True):
        health = [_pool_health(pool, project, lost) for pool in pools]
        own = [
            *judge(project, health, run),
            *judge_grouping(project, run),
            *judge_copies(project),
            *judge_loss(project, health, lost, run),
        ]
        findings += (in_project(each, project, run) for each in own)
        audited += health
    return [*blind_spots(projects, sizes_known=with_state or not audited), *findings], audited


def pools_of(projects: Sequence[Project], quorums: Sequence[StatedQuorum]) -> list[list[Pool]]:
    """Each project's pools, by name."""
    found = [find_pools(list(project.servers.values()), quorums) for project in projects]
    require_matches(
        quorums,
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


def _pool_health(pool: Pool, project: Project, lost: Lost) -> AuditedPool:
    """What is up in it, and what one more failure would leave."""
    up = [server for server in pool.members if server.live.up]
    complete = not project.unread and all(
        each.live.health != "unknown" or each.live.host_is_down for each in pool.members
    )
    left = sum(not lost.takes(server) for server in up)
    hosts = {server.live.host: server.live.host_label for server in up}
    return AuditedPool(
        name=pool.name,
        kind=pool.kind,
        declared=pool.declared,
        members=tuple(server.key for server in sorted(pool.members, key=lambda each: in_order(each.name))),
        policies=tuple(sorted({group.policy or "none" for group in by_group(pool.members)})),
        up=len(up),
        needed=pool.needed,
        complete=complete,
        worst_host=_worst([server.live.host for server in up], pool.needed, hosts) if complete else None,
        worst_zone=_worst([server.live.zone for server in up], pool.needed, {}) if complete else None,
        after_loss=Loss(str(lost), left, left >= pool.needed) if lost and complete else None,
        project=project.name,
    )


def _worst(places: list[str | None], needed: int, labels: dict[str | None, str]) -> Loss | None:
    place, left = worst_loss(filter(None, places))
    return Loss(labels.get(place, place), left, left >= needed) if place and all(places) else None
