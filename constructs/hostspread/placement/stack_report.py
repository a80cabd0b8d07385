"""What `check` says of one stack."""

from attrs import frozen

from hostspread.findings import Verdict
from hostspread.model.survival import Survival
from hostspread.placement.quota import QuotaNeed
from hostspread.placement.resilience import HostsNeeded
from hostspread.placement.scheduler.problem import Odds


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
