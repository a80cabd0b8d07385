"""Findings about what is not known. Any of them keeps the verdict from being `fits`."""

from collections.abc import Sequence

from hostspread.findings import Finding
from hostspread.placement.topology import Unknown


def gap(place: str | None, what: str, reason: str, fix: str, *, rule: str = "unknown-value") -> Finding:
    summary = f"{what} is unknown, because {reason}"
    return Finding(rule=rule, severity="warning", summary=summary, fix=fix, place=place)


def unresolved(place: str, what: str, value: Unknown) -> Finding:
    return gap(place, what, value.reason, value.fix)


def listed(names: Sequence[str], most: int = 4) -> str:
    """`a, b, c, d and 6 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
