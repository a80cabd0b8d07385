"""Carries out a roll, between Terraform, the cloud and the user's health command."""

from hostspread.cli.report import printable
from hostspread.findings import Finding


class Stopped(Exception):
    """The roll goes no further."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    @classmethod
    def by(cls, rule: str, summary: str, fix: str, *details: str, place: str | None = None) -> "Stopped":
        return cls(
            Finding(rule=rule, severity="error", summary=summary, fix=fix, details=details, place=place)
        )


def say(line: str = "") -> None:
    print(printable(line), flush=True)
