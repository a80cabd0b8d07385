"""What a run has begun and not finished, kept in the cloud so that a rerun on any machine finds it.

The marks are tags on a member's ports, which outlive a replaced server and show in no plan.
"""

from collections.abc import Iterable
from contextlib import suppress

from hostspread.cloud.errors import Forbidden, NotFound
from hostspread.cloud.neutron import Neutron, Port
from hostspread.model.intent import PREFIX
from hostspread.model.server import Server
from hostspread.operations.roll.engine.roster import Roster
from hostspread.operations.roll.engine.waiting import Waiter

ROLLING = PREFIX + "rolling"
"""From when `--before` has passed until `--after` has."""
DRAINED = PREFIX + "drained:"
"""With a backend's id. It tells what a roll turned off from what somebody else did."""


def begun_servers(ports: Iterable[Port]) -> frozenset[str]:
    """The ids of the servers that a run has begun to change and not finished."""
    return frozenset(port.server_id for port in ports if port.server_id and ROLLING in port.tags)


class Marks:
    def __init__(self, roster: Roster, waiter: Waiter) -> None:
        self._roster, self._waiter = roster, waiter
        self.ports: dict[str, list[Port]] = {}
        """By region."""
        self._marks: dict[str, set[str]] = {}
        """By address. These hold even where a server has no port that can be tagged."""

    def look(self) -> None:
        roster = self._roster
        with self._waiter.awaiting("Neutron's list of ports"):
            self.ports = self._waiter.retried(
                lambda: {
                    region: Neutron(roster.cloud, region).ports(roster.project_id)
                    for region in roster.regions
                }
            )
        for server in roster.servers.values():
            for port in self.ports_of(server):
                self.of(server).update(tag for tag in port.tags if tag.startswith((ROLLING, DRAINED)))

    def ports_of(self, server: Server) -> list[Port]:
        return [port for port in self.ports.get(server.region, ()) if server.id == port.server_id != ""]

    def of(self, server: Server) -> set[str]:
        return self._marks.setdefault(server.address, set())

    def drained(self, server: Server) -> set[str]:
        return {mark.removeprefix(DRAINED) for mark in self.of(server) if mark.startswith(DRAINED)}

    def add(self, server: Server, *marks: str) -> None:
        self.of(server).update(marks)
        for port in self.ports_of(server):
            for mark in sorted(self.of(server) - port.tags):
                self._tag(server, port, mark, present=True)

    def clear(self, server: Server) -> None:
        for port in self.ports_of(server):
            for mark in sorted(self.of(server)):
                self._tag(server, port, mark, present=False)
        self.of(server).clear()

    def _tag(self, server: Server, port: Port, mark: str, *, present: bool) -> None:
        neutron = Neutron(self._roster.cloud, server.region)
        with suppress(Forbidden, NotFound), self._waiter.awaiting("Neutron to tag a port"):
            self._waiter.retried(lambda: (neutron.tag if present else neutron.untag)(port.id, mark))
