"""The result of `check`. The fields are the keys of `--format json`."""

from attrs import frozen

from hostspread.findings import Verdict
from hostspread.findings.report import Report
from hostspread.placement.verdict import StackReport


@frozen(kw_only=True)
class CheckReport(Report):
    verdict: Verdict
    """The worst of the stacks' verdicts. A waiver does not change it."""
    stacks: tuple[StackReport, ...]

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.findings), f"verdict: {self.verdict}"])
