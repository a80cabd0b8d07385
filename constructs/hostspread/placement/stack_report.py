"""What `check` says of one stack."""

from attrs import frozen

from hostspread.findings import Verdict
from hostspread.model.survival import Survival
from hostspread.placement.quota import QuotaNeed
from hostspread.placement.resilience import HostsNeeded


@frozen(kw_only=True)
class StackReport:
    """The verdict and the figures for one stack or plan."""

    name: str
    verdict: Verdict
    servers: int
    hosts_needed: tuple[HostsNeeded, ...]
    pools: tuple[Survival, ...]
    quotas: tuple[QuotaNeed, ...]
    not_judged: tuple[str, ...] = ()
    """The types of resource that the apply makes or changes, and that the verdict does not cover."""
