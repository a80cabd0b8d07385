"""What hostspread has to say about a topology or an input, as data."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

from attrs import frozen

Severity = Literal["error", "warning", "info"]


@frozen(kw_only=True)
class Finding:
    """One thing worth knowing, with what to do about it."""

    rule: str
    """A stable id, such as `too-few-hosts`."""
    severity: Severity
    summary: str
    fix: str
    place: str | None = None
    """A Terraform address, a construct's path, or `file:line` and a path within the file."""
    details: tuple[str, ...] = ()
    """Lines of evidence, such as the hosts left after each scheduling rule."""

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.rule}]: {self.summary}", self.place, *self.details]
        return "\n  ".join([*filter(None, lines), f"fix: {self.fix}"])


class InputError(ValueError):
    """An argument, file or setting that cannot be used. `findings` holds every fault that was seen."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))


def input_error(place: str | None, summary: str, fix: str, *, rule: str = "bad-input") -> InputError:
    """The error for a single fault."""
    return InputError(Finding(rule=rule, severity="error", summary=summary, fix=fix, place=place))


def suggest(given: object, allowed: Iterable[str]) -> str:
    """Word the fix for a value that is not among those allowed, leading with the nearest."""
    choices = list(allowed)
    listed = ", ".join(choices[:12]) + (f" and {len(choices) - 12} more" if len(choices) > 12 else "")
    by_case = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(str(given).casefold(), by_case, n=1)
    lead = f"did you mean {by_case[nearest[0]]!r}? " if nearest else ""
    return f"{lead}use one of: {listed}" if choices else "remove it: nothing is allowed here"
