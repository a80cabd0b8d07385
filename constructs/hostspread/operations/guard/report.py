"""The result of `guard`. The fields are the keys of `--format json`."""

from typing import Literal

from attrs import frozen

from hostspread.findings.report import Report
from hostspread.model.outage import Outage
from hostspread.model.pool import PoolKind


@frozen(kw_only=True)
class GuardedPool:
    """A pool at the worst moment of an apply, when everything that the plan takes down is down at once."""

    name: str
    kind: PoolKind
    declared: bool
    """False if it is only a guess that its members stand in for each other."""
    members: tuple[str, ...]
    """The addresses of those that exist, less those that may be destroyed."""
    left: int
    needed: int


@frozen(kw_only=True)
class GuardReport(Report):
    statuses_from: Literal["cloud", "plan"]
    """What told which members are down already."""
    outages: tuple[Outage, ...]
    pools: tuple[GuardedPool, ...]
    not_judged: tuple[str, ...] = ()
    """The addresses of what changes and was not judged, other providers' resources included."""
    project: str = ""
    regions: tuple[str, ...] = ()
    """Where the cloud was asked. Both are empty if it was not."""
