"""Matches the names in flags with servers and hosts. A mistyped one is refused, as it would do nothing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from attrs import define, field

from hostspread.cloud.nova import Nova
from hostspread.findings import InputError, input_error, suggest
from hostspread.health.losses import find_places
from hostspread.model.project import Project
from hostspread.model.quorums import Pattern
from hostspread.model.server import Server


@define
class Names:
    across_stacks: bool = False
    """In a release, a name needs to be known to only one of the stacks. `refuse_unknown` then comes last."""
    _errors: dict[tuple[str, str], InputError | None] = field(factory=dict, init=False)

    @contextmanager
    def looking_up(self, flag: str, name: str) -> Iterator[None]:
        try:
            yield
            self._errors[flag, name] = None
        except InputError as error:
            if not self.across_stacks:
                raise
            self._errors.setdefault((flag, name), error)

    def refuse_unknown(self) -> None:
        if error := next(filter(None, self._errors.values()), None):
            raise error

    def servers(self, flag: str, given: Sequence[str], servers: Sequence[Server]) -> frozenset[str]:
        """The addresses that a flag stands for."""
        for name in given:
            with self.looking_up(flag, name):
                if not matching(flag, [name], servers):
                    fix = suggest(name, (server.name or server.address for server in servers))
                    raise input_error(flag, f"there is no server {name!r}", fix)
        return matching(flag, given, servers)

    def fenced_hosts(self, given: Iterable[str], projects: Sequence[Project], nova: Nova) -> list[str]:
        """As the map labels them."""
        hosts, places = list[str](), cache(nova.places)
        for name in given:
            with self.looking_up("--fenced", name):
                hosts += find_places("--fenced", [name], projects, places).names
        fix = "name only a host that the operator has powered off"
        for live in (server.live for project in projects for server in project.servers.values()):
            if live.zone in hosts:
                raise input_error("--fenced", f"{live.zone} is a zone", fix)
            if live.host_label in hosts and live.host_state in ("up", "disabled"):
                raise input_error("--fenced", f"{live.host_label} is alive", fix)
        return hosts


def matching(flag: str, given: Iterable[str], servers: Sequence[Server]) -> frozenset[str]:
    """Their addresses. A doubtful `--replace` is refused."""
    found: set[str] = set()
    for name in given:
        addresses = [each.address for each in servers if Pattern(name).names(each.names)]
        if flag == "--replace" and len(addresses) > 1 and "*" not in name:
            fix = f"give one of their addresses: {', '.join(addresses)}"
            raise input_error(flag, f"{len(addresses)} servers are called {name!r}", fix)
        found.update(addresses)
    return frozenset(found)
