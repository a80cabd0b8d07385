"""Accepting a finding on purpose, with the reason kept beside it."""

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve, frozen

from hostspread.findings.finding import Finding, input_error, new_finding


@frozen
class Waiver:
    """`target` is a rule id, which covers each of its findings, or `RULE@PLACE`, which covers one."""

    target: str
    reason: str

    def __attrs_post_init__(self) -> None:
        if not self.reason.strip():
            raise input_error(self.target, "a waiver has no reason", "say why the finding is acceptable")

    def covers(self, finding: Finding) -> bool:
        return self.target in (finding.rule, f"{finding.rule}@{finding.place}")


def read_waivers(reasons: Mapping[str, str] | None) -> list[Waiver]:
    """From the `waivers` argument of a public function."""
    return [Waiver(*each) for each in (reasons or {}).items()]


def mark_waived(findings: Sequence[Finding], waivers: Iterable[Waiver]) -> list[Finding]:
    """Lower each waived finding to `info`."""
    result = list(findings)
    for waiver in waivers:
        for index, finding in enumerate(findings):
            if waiver.covers(finding):
                details = (*finding.details, f"waived: {waiver.reason}")
                result[index] = evolve(finding, severity="info", details=details)
    return result


def waive(findings: Sequence[Finding], waivers: Sequence[Waiver]) -> list[Finding]:
    """Mark the waived findings, and warn of any waiver that covers nothing."""
    result = mark_waived(findings, waivers)
    for waiver in waivers:
        if not any(map(waiver.covers, findings)):
            summary = f"no finding matches the waiver {waiver.target!r}"
            fix = "remove it, or write it as RULE or RULE@PLACE, as a finding shows them"
            result.append(new_finding("unused-waiver", summary, fix))
    return result
