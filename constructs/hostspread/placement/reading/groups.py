"""The server groups whose policy cannot be used to schedule."""

from hostspread.findings import Finding, new_finding, suggest
from hostspread.model.group import Group
from hostspread.model.unknown import Unknown
from hostspread.terraform.groups import POLICIES, max_per_host
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import GROUP


class Policies:
    def __init__(self, index: Index) -> None:
        self.findings: list[Finding] = []
        self._unusable: dict[str, Unknown | None] = {}
        for source in [*index.data_sources(GROUP), *index.made(GROUP)]:
            policies, most = source.latest.texts("policies"), max_per_host(source.latest)
            if unknown := next((each for each in (policies, most) if isinstance(each, Unknown)), None):
                self._unusable[source.label] = unknown
            elif not isinstance(policies, Unknown) and (source.managed or policies):
                given = " ".join(policies or ())
                if given not in POLICIES:
                    self._unusable[source.label] = None
                    summary = "a server group takes exactly one of Nova's policies"
                    self.findings.append(
                        new_finding("bad-policy", summary, suggest(given, POLICIES), source.label)
                    )

    def usable(self, group: Group | Unknown | None) -> Group | Unknown | None:
        return self._unusable.get(group.key, group) if isinstance(group, Group) else group
