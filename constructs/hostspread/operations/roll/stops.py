"""The ways in which a roll stops short."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from hostspread.cloud.connection import failures_explained
from hostspread.findings import Finding, InputError, new_finding
from hostspread.findings.waivers import Waiver, waive
from hostspread.model.server import Server
from hostspread.model.status_advice import explain
from hostspread.terraform.binary import TerraformError
from hostspread.terraform.gate import refused_place


class Stopped(Exception):
    """The roll goes no further."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    @classmethod
    def by(cls, rule: str, summary: str, fix: str, *details: str, place: str | None = None) -> Self:
        return cls(new_finding(rule, summary, fix, place, details=details))


def stop_on_errors(findings: Sequence[Finding], waivers: Sequence[Waiver] = ()) -> None:
    if errors := [finding for finding in waive(findings, waivers) if finding.severity == "error"]:
        raise Stopped(*errors)


@contextmanager
def stopping_on_failure(unless: Sequence[str] = ()) -> Iterator[None]:
    """Once the input has proved good, a failure of the cloud or of Terraform is a stop.

    `unless` names the rules that still show bad input.
    """
    try:
        with failures_explained():
            yield
    except InputError as error:
        if error.findings[0].rule in unless:
            raise
        raise Stopped(*error.findings) from None
    except TerraformError as error:
        raise Stopped(terraform_failed(error)) from None


def terraform_failed(error: TerraformError) -> Finding:
    if rule := refused_place(error.said):
        summary, fix = "the stack's gate stopped the plan", "do what the lines above say"
        return new_finding(rule, summary, fix, details=error.lines)
    fix = "remove the cause that the lines above give, and run the command again"
    if error.may_pass:
        fix = "the cloud or the network is in trouble: run the command again later"
    elif error.locked:
        fix = f"wait for the other run; if it is dead, free the state with `{error.program} force-unlock ID`"
    return new_finding(
        "terraform-failed", f"{error.program} {error.command} failed", fix, details=error.lines
    )


def not_active(server: Server, place: str) -> Finding:
    details, fix = explain(server)
    summary = f"a server is in status {server.live.condition}"
    summary += ", not ACTIVE" if server.live.shown_status != "ACTIVE" else ""
    return new_finding("member-not-active", summary, fix, place, details=details)
