"""What every part of hostspread reports in: findings, their rules, waivers, and shared wording."""

from hostspread.findings.finding import (
    CloudUnavailable,
    Finding,
    FindingsError,
    InputError,
    input_error,
    new_finding,
    not_known,
)
from hostspread.findings.rule_list import Severity, Verdict
from hostspread.findings.wording import counted, in_order, listed, suggest

__all__ = [
    "CloudUnavailable",
    "Finding",
    "FindingsError",
    "InputError",
    "Severity",
    "Verdict",
    "counted",
    "in_order",
    "input_error",
    "listed",
    "new_finding",
    "not_known",
    "suggest",
]
