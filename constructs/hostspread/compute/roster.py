"""The names and zones of a pool's members."""

import re
from collections.abc import Callable, Mapping, Sequence

from hostspread.model.addresses import member_name
from hostspread.model.dns import HOST_NAME_LENGTH, host_name
from hostspread.model.zones import member_numbers, zone_of
from hostspread.provider import checks, is_token

from .member import Member, Parts

LARGEST_POOL = 100_000


class Roster:
    """Members are called `<first id>-<number>`, and nothing about one depends on how many there are."""

    def __init__(
        self,
        parts: Parts,
        *,
        server_name: str,
        zones: Sequence[str],
        member_zones: Mapping[str, str] | None,
        member_names: Mapping[str, str] | Callable[[Member], str] | None,
        first: int,
    ) -> None:
        self._parts, self._site = parts, parts.site
        self._stem, self._server_name = parts.site.first_path[-1], server_name
        self._first = checks.whole(self._site, "first_number", first, least=0)
        self._zones = checks.texts(self._site, "zones", zones)
        if len(self._zones) > 1 and any(map(is_token, self._zones)):
            # A token's text is an accident of the program, so sorting by it would move members.
            raise self._site.refusal(
                "zones holds a token among several zones",
                "name them in plain text, or place members with member_zones",
            )
        pins = checks.mapping(self._site, "member_zones", member_zones, str)
        self._pins = {
            self._number("member_zones", name): checks.text(self._site, "zone", zone)
            for name, zone in pins.items()
        }
        self._name_of = self._naming(member_names)
        self._members: dict[int, Member] = {}

    def members(self, count: int, retired: Sequence[str]) -> list[Member]:
        checks.whole(self._site, "count", count, least=0, most=LARGEST_POOL)
        gone = {member.number for member in self.named("retired", retired)}
        members = [self._member(number) for number in member_numbers(count, first=self._first, retired=gone)]
        if self._name_of or (members and len(members[-1].server_name) > HOST_NAME_LENGTH):
            self._warn_of_shared_host_name(members)
        return members

    def named(self, what: str, names: Sequence[str]) -> list[Member]:
        return [self._member(self._number(what, name)) for name in checks.texts(self._site, what, names)]

    def _member(self, number: int) -> Member:
        if number not in self._members:
            zone = self._pins.get(number) or (zone_of(number, self._zones) if self._zones else None)
            server_name = checks.text(self._site, "name", f"{self._server_name}-{number}")
            member = self._members[number] = Member(
                self._parts,
                name=member_name(self._stem, number),
                number=number,
                server_name=server_name,
                zone=zone,
            )
            if self._name_of:
                chosen = checks.text(self._site, f"the name of {member.name}", self._name_of(member))
                member.server_name = checks.name(self._site, chosen)
        return self._members[number]

    def _naming(
        self, given: Mapping[str, str] | Callable[[Member], str] | None
    ) -> Callable[[Member], str] | None:
        if given is None or callable(given):
            return given
        if not isinstance(given, Mapping):
            # Taking a name out of a list would rename the members after it, and delete the last one.
            raise self._site.refusal(
                f"member_names is a {type(given).__name__}",
                f'say which member has which name, as in {{"{self._stem}-{self._first}": "ada"}}',
            )
        texts = checks.mapping(self._site, "member_names", given, str)
        names = {self._number("member_names", member): name for member, name in texts.items()}
        return lambda member: names.get(member.number, member.server_name)

    def _warn_of_shared_host_name(self, members: Sequence[Member]) -> None:
        seen: dict[str, Member] = {}
        for member in members:
            name = "" if is_token(member.server_name) else host_name(member.server_name)
            if name and (other := seen.setdefault(name, member)) is not member:
                self._site.warn(
                    "shared-host-name",
                    f"{other.name} and {member.name} both get the host name {name}",
                    f"set name or member_names so that names differ within {HOST_NAME_LENGTH} characters, "
                    "and in more than case or punctuation",
                )
                return

    def _number(self, what: str, name: str) -> int:
        match = re.fullmatch(rf"{re.escape(self._stem)}-(0|[1-9][0-9]*)", name)
        if not match or int(match[1]) < self._first:
            raise self._site.refusal(
                f"{what} names {name!r}, which cannot be a member of this pool",
                f"use names such as {self._stem}-{self._first} and {self._stem}-{self._first + 1}",
            )
        return int(match[1])
