"""Servers that stand in for each other, and how many of them must be up."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from attrs import evolve, frozen

from hostspread.findings import input_error, suggest
from hostspread.placement.intent import Intent, MinUp


@frozen
class Pattern:
    """A name or a Terraform address as typed in a flag. `*` stands for any text, and nothing else is special.

    An address also covers everything below it: `module.db` covers `module.db[0].a.b`.
    """

    text: str

    def names(self, names: Iterable[str]) -> bool:
        wildcard = re.sub(r"[?[]", r"[\g<0>]", self.text)
        return any(fnmatchcase(name, wildcard) for name in names)

    def covers(self, names: Iterable[str]) -> bool:
        return self.names(part for name in names for part in _with_parents(name))


def _with_parents(name: str) -> list[str]:
    is_address = name.startswith(("module.", "openstack_"))
    return [name, *(name[: end.start()] for end in re.finditer(r"[.[]", name) if is_address)]


@frozen
class Need:
    """A minimum that was declared on the command line. It takes the place of the one in metadata."""

    pattern: Pattern
    min_up: MinUp
    must_match: bool = True
    """A mistyped name would otherwise switch the protection off without a word."""


@frozen(kw_only=True)
class Cohort:
    """A pool, a server group, the instances of one Terraform resource, or the servers that a flag picks."""

    kind: Literal["pool", "group", "resource", "servers"]
    name: str
    members: tuple[str, ...]
    """Server ids in a cloud, addresses in a plan."""
    minimums: frozenset[MinUp] = frozenset({1})
    """Members can disagree while their metadata changes. The strictest counts."""
    aliases: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    def needed(self, size: int) -> int:
        return max(Intent(stack="", pool=self.name, min_up=each).needed(size) for each in self.minimums)


def pool(members: Sequence[tuple[str, Intent]]) -> Cohort:
    """Make the cohort of servers whose metadata names one pool. A member may come with several intents."""
    intents = [intent for _, intent in members]
    names = [f"{each.stack}/{each.pool}" if each.stack else each.pool for each in intents]
    return Cohort(
        kind="pool",
        name=names[0],
        members=tuple(dict(members)),
        minimums=frozenset(each.min_up for each in intents),
        aliases=tuple({*names, *(each.pool for each in intents)}),
    )


def settle(
    cohorts: Iterable[Cohort], needs: Sequence[Need], names: Mapping[str, Sequence[str]]
) -> list[Cohort]:
    """Apply the declared needs, and fold cohorts that have the same members into the first of them.

    A need that names no cohort makes one, from the servers that it matches by any of their `names`.
    """
    settled: dict[frozenset[str], Cohort] = {}
    for cohort in cohorts:
        first = settled.setdefault(key := frozenset(cohort.members), cohort)
        if first is not cohort:
            settled[key] = evolve(first, aliases=(*first.aliases, cohort.name, *cohort.aliases))
    for need in needs:
        keys = [key for key, each in settled.items() if need.pattern.names((each.name, *each.aliases))]
        if not keys:
            members = tuple(member for member, known_as in names.items() if need.pattern.covers(known_as))
            if not members and need.must_match:
                fix = suggest(need.pattern.text, [each.name for each in settled.values()] or names)
                fix = fix if names else "remove the flag: there are no servers here"
                raise input_error(None, f"{need.pattern.text!r} matches no pool, group or server", fix)
            keys = [frozenset(members)]
            settled.setdefault(keys[0], Cohort(kind="servers", name=need.pattern.text, members=members))
        settled |= {key: evolve(settled[key], minimums=frozenset({need.min_up})) for key in keys}
    return list(settled.values())
