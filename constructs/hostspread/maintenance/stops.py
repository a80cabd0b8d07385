"""The ways in which a run stops short."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from hostspread.cloud.connection import failures_explained
from hostspread.findings import Finding, FindingsError, new_finding
from hostspread.maintenance.reports import RunReport
from hostspread.terraform.binary import TerraformError
from hostspread.terraform.gate import refused_place

_BAD_INPUT = "bad-input", "wrong-project"


class Stopped(Exception):
    """What was being done has failed."""

    def __init__(self, *findings: Finding, may_pass: bool = False) -> None:
        super().__init__(*findings)
        self.findings, self.may_pass = findings, may_pass

    @classmethod
    def by(cls, rule: str, summary: str, fix: str, *details: str, place: str | None = None) -> Self:
        return cls(new_finding(rule, summary, fix, place, details=details))


class Interrupted(KeyboardInterrupt):
    def __init__(self, report: RunReport) -> None:
        super().__init__()
        self.report = report


@contextmanager
def stopping_on_failure(unless: Sequence[str] = _BAD_INPUT) -> Iterator[None]:
    """Once the credentials and the plan have proved good, a failure of the cloud or of Terraform is a stop.

    `unless` names the rules that still show bad input.
    """
    try:
        with failures_explained():
            yield
    except FindingsError as error:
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
    summary = f"{error.program} {error.command} failed"
    return new_finding("terraform-failed", summary, fix, details=error.lines)
