"""Picks the part of a whole cloud's audit that a terminal can hold."""

from attrs import evolve

from hostspread.health.audited import AuditedPool
from hostspread.operations.audit.report import AuditReport

MOST_POOLS, MOST_SERVERS = 30, 300


def most_affected(report: AuditReport) -> AuditReport:
    """The pools that are worst off, with their members. A small cloud is kept whole."""
    if len(report.pools) <= MOST_POOLS and len(report.servers) <= MOST_SERVERS:
        return report

    def spare(pool: AuditedPool) -> tuple[bool, int]:
        loss = pool.after_loss or pool.worst_host
        left = loss.left if loss else pool.up
        return left == len(pool.members), left - pool.needed

    pools = sorted(report.pools, key=spare)[:MOST_POOLS]
    members = {member for pool in pools for member in pool.members}
    servers = tuple(server for server in report.servers if server.id in members)
    groups = tuple(group for group in report.groups if not members.isdisjoint(group.members))
    return evolve(report, pools=tuple(pools), servers=servers, groups=groups)
