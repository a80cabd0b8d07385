"""What both maps show, in the order that they show it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from attrs import frozen

from hostspread.placement.audit import misplaced
from hostspread.placement.census import Census, LiveServer
from hostspread.placement.standing import Loss, Standing, in_order

Tone = Literal["good", "warning", "error", "plain"]


@frozen
class Cell:
    text: str
    tone: Tone = "plain"


@frozen
class Row:
    """A line of the table of pools. `colour` is what its members wear on the map."""

    colour: int
    cells: tuple[Cell, ...]


@frozen
class Member:
    server: LiveServer
    colour: int | None


@frozen
class Host:
    label: str
    members: tuple[Member, ...]
    notes: tuple[Cell, ...]
    """The policies that this host goes against."""
    real: bool = True


@frozen
class Map:
    zones: dict[str, list[Host]]
    pools: list[Row]


def lay_out(census: Census, standings: Sequence[Standing]) -> Map:
    colours: dict[str, int] = {}
    for colour, standing in sorted(enumerate(standings), key=lambda each: each[1].cohort.kind == "pool"):
        colours |= dict.fromkeys(standing.cohort.members, colour)
    notes = _notes(census)
    placed: dict[tuple[str, str | None], list[Member]] = defaultdict(list)
    for server in sorted(census.servers.values(), key=lambda each: in_order(each.name)):
        zone = (server.zone or "zone unknown") if server.host else ""
        placed[zone, server.host].append(Member(server, colours.get(server.id)))
    zones = defaultdict(list)
    for (zone, host), members in sorted(placed.items(), key=lambda each: _position(each[0][0], each[1])):
        label = members[0].server.host_label
        zones[zone or "not placed"].append(Host(label, tuple(members), tuple(notes[host]), real=bool(host)))
    return Map(dict(zones), [Row(colour, _cells(standing)) for colour, standing in enumerate(standings)])


def _position(zone: str, members: list[Member]) -> tuple[object, ...]:
    return not zone, in_order(zone), in_order(members[0].server.host_name or members[0].server.name)


def _notes(census: Census) -> dict[str | None, list[Cell]]:
    notes: dict[str | None, list[Cell]] = defaultdict(list)
    for group in census.groups.values():
        soft = group.policy.startswith("soft-")
        note = Cell("soft policy unmet", "warning") if soft else Cell("policy broken", "error")
        for first, *_ in misplaced(group, census):
            if note not in notes[first.host]:
                notes[first.host].append(note)
    return notes


def _cells(standing: Standing) -> tuple[Cell, ...]:
    size = len(standing.servers)
    tone: Tone = "error" if standing.up < standing.needed else "warning" if standing.up < size else "plain"
    return (
        Cell(standing.cohort.name),
        Cell(", ".join(standing.policies) or "none"),
        Cell(f"{standing.up} of {size}", tone),
        Cell(str(standing.needed)),
        _outcome(standing.worst_host, standing),
        _outcome(standing.worst_zone, standing),
    )


def _outcome(loss: Loss | None, standing: Standing) -> Cell:
    if loss is None:
        return Cell("unknown", "warning") if standing.up or standing.unknown else Cell("down", "error")
    return (
        Cell(f"holds: {loss.left} left", "good")
        if loss.survives
        else Cell(f"fails: {loss.left} left", "warning")
    )
