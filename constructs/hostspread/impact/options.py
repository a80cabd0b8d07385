"""What the user declares beside a plan."""

from collections.abc import Iterable, Mapping, Sequence
from shlex import quote

from attrs import frozen

from hostspread.findings.rule_list import Severity
from hostspread.model.intent import Quorum
from hostspread.model.quorums import Pattern, StatedQuorum, read_quorums


@frozen(kw_only=True)
class GuardOptions:
    quorums: Sequence[StatedQuorum] = ()
    may_destroy: Sequence[Pattern] = ()
    may_move: bool = False
    """To another project or region."""
    may_copy: bool = False

    @classmethod
    def of(cls, quorum: Mapping[str, Quorum] | None, allow_destroy: Iterable[str]) -> "GuardOptions":
        names = [allow_destroy] if isinstance(allow_destroy, str) else allow_destroy
        return cls(quorums=read_quorums(quorum), may_destroy=list(map(Pattern, names)))

    def verdict(self, address: str, names: Iterable[str], advice: str) -> tuple[str, Severity]:
        """The fix and the severity for a loss that is an error unless `--allow-destroy` names it."""
        if self.allows(address, *names):
            return "nothing to do: it is allowed", "info"
        return f"{advice} pass --allow-destroy {quote(address)}", "error"

    def allows(self, *names: str) -> bool:
        return any(pattern.covers(filter(None, names)) for pattern in self.may_destroy)
