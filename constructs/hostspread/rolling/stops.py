"""The ways in which a roll stops short."""

from collections.abc import Sequence
from typing import Self

from hostspread.findings import Finding
from hostspread.placement.census import LiveServer
from hostspread.placement.faults import explain
from hostspread.placement.waivers import Waiver, waive
from hostspread.terraform.binary import TerraformError


class Stopped(Exception):
    """The roll goes no further."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    @classmethod
    def by(cls, rule: str, summary: str, fix: str, *details: str, place: str | None = None) -> Self:
        return cls(
            Finding(rule=rule, severity="error", summary=summary, fix=fix, details=details, place=place)
        )


def stop_on_errors(findings: Sequence[Finding], waivers: Sequence[Waiver] = ()) -> None:
    if errors := [finding for finding in waive(findings, waivers) if finding.severity == "error"]:
        raise Stopped(*errors)


def terraform_failed(error: TerraformError) -> Finding:
    summary, fix = f"{error.program} {error.command} failed", "correct that, and run roll again"
    return Finding(rule="terraform-failed", severity="error", summary=summary, details=error.lines, fix=fix)


def not_active(server: LiveServer, place: str) -> Finding:
    details, fix = explain(server)
    summary = f"a server is in status {server.status}, not ACTIVE"
    return Finding(
        rule="member-not-active", severity="error", summary=summary, place=place, details=details, fix=fix
    )
