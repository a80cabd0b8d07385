"""What every part of hostspread reports in: findings, their rules, waivers, and shared wording."""

from hostspread.findings.finding import Finding, InputError, input_error, new_finding, not_known
from hostspread.findings.rules import Severity, Verdict
from hostspread.findings.wording import counted, in_order, listed, suggest

__all__ = [
    "Finding",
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
