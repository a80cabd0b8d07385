"""The result of `audit`. The fields are the keys of `--format json`."""

from attrs import frozen

from hostspread.findings.report import Report
from hostspread.health.audited import AuditedGroup, AuditedPool, AuditedServer


@frozen(kw_only=True)
class AuditReport(Report):
    project: str
    """Empty for an audit of all projects."""
    complete: bool
    """False if the cloud did not answer for everything."""
    servers: tuple[AuditedServer, ...]
    groups: tuple[AuditedGroup, ...]
    pools: tuple[AuditedPool, ...]
    lose: tuple[str, ...] = ()
    region: str = ""
