"""What hostspread has to say about a topology or an input, as data."""

from collections.abc import Iterable

from attrs import frozen

from hostspread.findings.rule_list import Severity, rules


@frozen(kw_only=True)
class Finding:
    """One thing worth knowing, with what to do about it."""

    rule: str
    """A stable id, such as `too-few-hosts`. `hostspread explain` lists them all."""
    severity: Severity
    summary: str
    fix: str
    place: str | None = None
    """A Terraform address, a construct's path, or `file:line` and a path within the file."""
    details: tuple[str, ...] = ()
    """Lines of evidence, such as the hosts left after each scheduling rule."""

    def __attrs_post_init__(self) -> None:
        if self.rule not in rules():
            raise ValueError(f"there is no rule {self.rule!r}: `hostspread explain` lists them all")

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.rule}]: {self.summary}", self.place, *self.details]
        return "\n  ".join([*filter(None, lines), f"fix: {self.fix}"])


class FindingsError(Exception):
    """A command or function cannot do its work. `findings` says why."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))


class InputError(FindingsError, ValueError):
    """An argument, file or setting that cannot be used. `findings` holds every fault that was seen."""


class CloudUnavailable(FindingsError):
    """The cloud is down, busy or failing, so the same call may work later. `findings` says what failed."""


def new_finding(
    rule: str,
    summary: str,
    fix: str,
    place: str | None = None,
    details: Iterable[str] = (),
    severity: Severity | None = None,
) -> Finding:
    """Without `severity`, it has the usual one of its rule."""
    severity = severity or rules()[rule].severities[0]
    return Finding(
        rule=rule, severity=severity, summary=summary, fix=fix, place=place, details=tuple(details)
    )


def not_known(place: str | None, what: str, reason: str, fix: str, *, rule: str = "unknown-value") -> Finding:
    return new_finding(rule, f"{what} is unknown, because {reason}", fix, place)


def input_error(place: str | None, summary: str, fix: str, *, rule: str = "bad-input") -> InputError:
    """The error for a single fault."""
    return InputError(new_finding(rule, summary, fix, place, severity="error"))


def read_in_part(summary: str) -> CloudUnavailable:
    """The error for a list that the cloud broke off."""
    return CloudUnavailable(new_finding("cloud-error", summary, "try again when the cloud is well"))
