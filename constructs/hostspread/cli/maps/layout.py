"""What both maps show, in the order that they show it."""

from collections import defaultdict
from typing import Literal

from attrs import evolve, frozen

from hostspread.findings import in_order
from hostspread.health.audited import AuditedPool, AuditedServer, AuditReport, Loss

Tone = Literal["good", "warning", "error", "plain"]
MOST_POOLS, MOST_SERVERS = 30, 300
"""What a terminal can hold of a whole cloud."""


@frozen
class Cell:
    text: str
    tone: Tone = "plain"


_HOST_NOTES = {
    "disabled": Cell("disabled", "warning"),
    "silent": Cell("not answering", "error"),
    "fenced": Cell("down", "error"),
}


@frozen
class Row:
    """A line of the table of pools. `colour` is what its members wear on the map."""

    colour: int
    cells: tuple[Cell, ...]


@frozen
class Member:
    server: AuditedServer
    colour: int | None


@frozen
class Host:
    label: str
    members: tuple[Member, ...]
    notes: tuple[Cell, ...]
    """The policies that this host goes against, and whether it is down, disabled or taken as lost."""
    real: bool = True


@frozen
class Map:
    zones: dict[str, list[Host]]
    pools: list[Row]
    lose: str = ""
    """What `--lose` names. Each row then ends in a cell for it."""


def lay_out(report: AuditReport) -> Map:
    colours: dict[str, int] = {}
    for colour, pool in sorted(enumerate(report.pools), key=lambda each: each[1].kind == "pool"):
        colours |= dict.fromkeys(pool.members, colour)
    notes = _notes(report)
    placed: dict[tuple[str, str], list[Member]] = defaultdict(list)
    for server in sorted(report.servers, key=lambda each: in_order(each.name)):
        zone = (server.zone or "zone unknown") if server.host else ""
        placed[zone, server.host_label].append(Member(server, colours.get(server.id)))
    zones = defaultdict(list)
    for (zone, host), members in sorted(placed.items(), key=lambda each: _position(each[0][0], each[1])):
        zones[zone or "not placed"].append(Host(host, tuple(members), tuple(notes[host]), real=bool(host)))
    rows = [Row(colour, _cells(pool, report)) for colour, pool in enumerate(report.pools)]
    return Map(dict(zones), rows, " and ".join(report.lose))


def most_affected(report: AuditReport) -> AuditReport:
    """The pools that are worst off, with their members. A small cloud is kept whole."""
    if len(report.pools) <= MOST_POOLS and len(report.servers) <= MOST_SERVERS:
        return report

    def spare(pool: AuditedPool) -> tuple[bool, int]:
        loss = pool.after_loss or pool.worst_host
        left = loss.left if loss else pool.up
        return left == len(pool.members), left - pool.needed

    pools = sorted(report.pools, key=spare)[:MOST_POOLS]
    members = {member for pool in pools for member in pool.members}
    servers = tuple(server for server in report.servers if server.id in members)
    groups = tuple(group for group in report.groups if not members.isdisjoint(group.members))
    return evolve(report, pools=tuple(pools), servers=servers, groups=groups)


def _position(zone: str, members: list[Member]) -> tuple[object, ...]:
    first = members[0].server
    named = not (first.host or "").startswith(first.host_label)  # a hash gives no useful order
    return not zone, in_order(zone), in_order(first.host_label if named else first.name)


def _notes(report: AuditReport) -> dict[str, dict[Cell, None]]:
    """By the host's label, as each project has its own hash for a host."""
    labels = {server.host: server.host_label for server in report.servers}
    notes: dict[str, dict[Cell, None]] = defaultdict(dict)
    for group in report.groups:
        soft = group.policy.startswith("soft-")
        note = Cell("soft policy unmet", "warning") if soft else Cell("policy broken", "error")
        for host in group.hosts_against_policy:
            notes[labels[host]][note] = None
    for server in report.servers:
        if server.host_state in _HOST_NOTES:
            notes[server.host_label][_HOST_NOTES[server.host_state]] = None
        if server.lost:
            notes[server.host_label][Cell("taken as lost", "warning")] = None
    return notes


def _cells(pool: AuditedPool, report: AuditReport) -> tuple[Cell, ...]:
    size = len(pool.members)
    tone: Tone = "error" if pool.up < pool.needed else "warning" if pool.up < size else "plain"
    return (
        Cell(pool.name if report.project == pool.project else f"{pool.project}: {pool.name}"),
        Cell(", ".join(pool.policies) or "none"),
        Cell(f"{pool.up} of {size}", tone),
        Cell(str(pool.needed)),
        _outcome(pool.worst_host, pool),
        _outcome(pool.worst_zone, pool),
        *([_outcome(pool.after_loss, pool, failing="error")] if report.lose else []),
    )


def _outcome(loss: Loss | None, pool: AuditedPool, failing: Tone = "warning") -> Cell:
    if loss is None:
        return Cell("unknown", "warning") if pool.up or not pool.complete else Cell("down", "error")
    return (
        Cell(f"holds: {loss.left} left", "good")
        if loss.survives
        else Cell(f"fails: {loss.left} left", failing)
    )
