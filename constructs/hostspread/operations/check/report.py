"""The result of `check`. The fields are the keys of `--format json`."""

from attrs import frozen

from hostspread.findings import Verdict
from hostspread.findings.report import Report
from hostspread.model.survival import Survival
from hostspread.operations.check.quota import QuotaNeed
from hostspread.operations.check.resilience import HostsNeeded
from hostspread.operations.check.scheduler.problem import Odds


@frozen(kw_only=True)
class StackReport:
    """The verdict and the figures for one stack or plan."""

    name: str
    verdict: Verdict
    odds: Odds | None = None
    """With `may-fail`, where the hosts decide. Servers that race within a group are placed in turn."""
    servers: int
    hosts_needed: tuple[HostsNeeded, ...]
    pools: tuple[Survival, ...]
    quotas: tuple[QuotaNeed, ...]


@frozen(kw_only=True)
class CheckReport(Report):
    verdict: Verdict
    """The worst of the stacks' verdicts. A waiver does not change it."""
    stacks: tuple[StackReport, ...]

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.findings), f"verdict: {self.verdict}"])
