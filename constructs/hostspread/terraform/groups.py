"""The server groups of a deployment, and the one that each server is in."""

from typing import get_args

from hostspread.model.group import Group, Policy
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import GROUP, SERVER

POLICIES: tuple[Policy, ...] = get_args(Policy)


class Groups:
    def __init__(self, index: Index) -> None:
        self._index = index
        sources = [*index.data_sources(GROUP), *index.of(GROUP)]
        self.after = {source: _group(source, source.latest) for source in sources}
        existing = [_group(each, each.before) if each.destroyed else self.after[each] for each in sources]
        self._by_id = {group.id: group for group in existing if group.id}
        self._by_member = {member: group for group in existing for member in group.members}
        # A group that is known only by a sensitive id goes by the address of its first member.
        for server in (each for each in index.of(SERVER) if each.is_sensitive("scheduler_hints")):
            for side in server.before, server.after:
                for key in side.of_blocks("scheduler_hints", "group"):
                    self._by_id.setdefault(key, Group(key=key, id=key, name=f"of {server.address}"))

    def all(self) -> list[Group]:
        return list(dict.fromkeys([*self.after.values(), *self._by_id.values()]))

    def before(self, server: Attributes) -> Group | None:
        """An imported server has no hints, but its group lists it."""
        if listed := self._by_member.get(server.known_text("id")):
            return listed
        return next(map(self._with_id, server.of_blocks("scheduler_hints", "group")), None)

    def joined_by(self, server: Attributes) -> Group | Unknown | None:
        """The group that a server's hints put it in when it is created."""
        if isinstance(hints := server.blocks("scheduler_hints"), Unknown):
            return hints
        ids = [each.text("group") for each in hints]
        if len(ids) > 1 and any(ids):
            reason = "the provider sends only one of several scheduler_hints blocks"
            return Unknown(reason, fix="merge them into one")
        group_id = ids[0] if ids else None
        if source := self._index.owner(group_id, GROUP):
            return self.after[source]
        return self._with_id(group_id) if isinstance(group_id, str) else group_id

    def _with_id(self, key: str) -> Group:
        return self._by_id.get(key) or Group(key=key, name=key, id=key)


def max_per_host(values: Attributes) -> int | Unknown | None:
    if isinstance(rules := values.blocks("rules"), Unknown):
        return rules
    return rules[0].number("max_server_per_host") if rules else 1


def _group(source: Resource, values: Attributes) -> Group:
    """Its policy is None unless the values give exactly one of Nova's."""
    policy = next((each for each in POLICIES if values.known_texts("policies") == [each]), None)
    most = max_per_host(values) if policy == "anti-affinity" else 1
    name = values.known_text("name")
    return Group(
        key=source.label,
        name=name if name and not source.is_sensitive("name") else source.address,
        id=values.known_text("id") or None,
        policy=policy,
        max_per_host=max(most, 1) if isinstance(most, int) else 1,
        members=tuple(values.known_texts("members")),
        aliases=tuple(filter(None, (side.known_text("name") for side in (source.before, source.after)))),
    )
