"""What the result of every command has in common."""

from attrs import frozen

from hostspread.findings.finding import Finding


@frozen(kw_only=True)
class Report:
    findings: tuple[Finding, ...]

    @property
    def errors(self) -> tuple[Finding, ...]:
        """The findings that make the command exit with 1."""
        return tuple(finding for finding in self.findings if finding.severity == "error")

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))
