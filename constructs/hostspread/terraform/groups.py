"""The server group that a server's scheduler hints name."""

from typing import get_args

from attrs import evolve

from hostspread.findings import Finding, suggest
from hostspread.placement.topology import Group, Policy, Unknown
from hostspread.terraform.deployment import Attributes, Resource
from hostspread.terraform.index import GROUP, Index

_POLICIES: tuple[Policy, ...] = get_args(Policy)


class Groups:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._read: dict[Resource, Group | Unknown | None] = {}
        self.findings: list[Finding] = []

    def of(self, hints: list[Attributes] | Unknown) -> Group | Unknown | None:
        if isinstance(hints, Unknown):
            return hints
        ids = [each.text("group") for each in hints]
        if len(ids) > 1 and any(ids):
            reason = "the provider sends only one of several scheduler_hints blocks"
            return Unknown(reason, fix="merge them into one")
        group_id = ids[0] if ids else None
        if (source := self._index.owner(group_id, GROUP)) is None:
            return Group(key=group_id, name=group_id, id=group_id) if isinstance(group_id, str) else group_id
        if source not in self._read:
            self._read[source] = self._declared(source)
        return self._read[source]

    def _declared(self, source: Resource) -> Group | Unknown | None:
        values = source.after
        policies, rules, members = values.texts("policies"), values.blocks("rules"), values.texts("members")
        most = rules if isinstance(rules, Unknown) else rules[0].number("max_server_per_host") if rules else 1
        if isinstance(policies, Unknown):
            return policies
        if isinstance(most, Unknown):
            return most
        group = Group(
            key=source.address,
            name=values.known_text("name") or source.address,
            id=values.known_text("id"),
            members=frozenset(members if isinstance(members, list) else ()),
        )
        if not source.managed and not policies:
            return group
        for policy in _POLICIES:
            if policies == [policy]:
                most = max(most or 1, 1) if policy == "anti-affinity" else 1
                return evolve(group, policy=policy, max_per_host=most)
        summary = "a server group takes exactly one of Nova's policies"
        fix = suggest(" ".join(policies or ()), _POLICIES)
        self.findings.append(
            Finding(rule="bad-policy", severity="error", summary=summary, fix=fix, place=source.address)
        )
        return None
