"""An audit of a project that a test has made up."""

from collections.abc import Sequence

from hostspread.health.audited import AuditReport
from hostspread.health.commands import Commands
from hostspread.health.losses import Lost
from hostspread.health.report import report_on
from hostspread.model.project import Project
from hostspread.model.quorums import StatedQuorum


def audit_project(
    project: Project, quorums: Sequence[StatedQuorum] = (), lost: Lost | None = None
) -> AuditReport:
    return report_on([project], quorums, lost or Lost(), Commands(), {})
