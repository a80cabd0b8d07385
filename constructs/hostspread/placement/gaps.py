"""Findings about what is not known. Any of them keeps the verdict from being `fits`."""

from collections.abc import Sequence

from hostspread.findings import Finding

USE_A_PLAN = "give check a plan from `terraform show -json`, or write the value out"


def gap(
    place: str | None, what: str, reason: str, fix: str = USE_A_PLAN, *, rule: str = "unknown-value"
) -> Finding:
    summary = f"{what} is unknown, because {reason}"
    return Finding(rule=rule, severity="warning", summary=summary, fix=fix, place=place)


def listed(names: Sequence[str], most: int = 4) -> str:
    """`a, b, c, d and 6 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
