"""An audit of a project that a test has made up."""

from collections.abc import Sequence

from hostspread.health.audited import AuditReport
from hostspread.health.commands import Commands
from hostspread.health.losses import Lost
from hostspread.health.report import report_on
from hostspread.model.minimums import Minimum
from hostspread.model.project import Project


def audit_project(
    project: Project, minimums: Sequence[Minimum] = (), lost: Lost | None = None
) -> AuditReport:
    return report_on([project], minimums, lost or Lost(), Commands(), {})
