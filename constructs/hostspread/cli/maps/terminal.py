"""The map for a terminal. Colour only repeats what the text says."""

from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from hostspread.cli.maps.layout import Cell, Host, Map, Member
from hostspread.cli.report import printable

POOL_COLOURS = ("dodger_blue1", "medium_purple1", "dark_cyan", "hot_pink", "chartreuse3", "light_salmon3")
TONES = {"good": "green", "warning": "yellow", "error": "bold red", "plain": ""}
HEADINGS = ("Pool", "Policy", "Up", "Quorum", "Host lost", "Zone lost")
_DOTS, _ASCII_DOTS = {True: "●", False: "○"}, {True: "*", False: "o"}  # by whether a server is up
_FRAME = 5  # a panel's border and padding, and the gap after it
_FOLDED = 30  # the least that a pool's name and policy can be folded into and still be read


def draw(layout: Map, console: Console) -> None:
    dots = _ASCII_DOTS if console.options.ascii_only else _DOTS
    zones = [(zone, list(_lines(hosts, dots))) for zone, hosts in layout.zones.items()]
    widths = [max(cell_len(zone) + 2, *(line.cell_len for line in lines)) for zone, lines in zones]
    width = min(max(widths, default=0) + _FRAME, console.width)
    across = max(console.width // max(width, 1), 1)
    for start in range(0, len(zones), across):
        row = zones[start : start + across]
        height = max(len(lines) for _, lines in row)
        grid = Table.grid(padding=(0, 1, 0, 0))
        grid.add_row(*(_panel(zone, lines + [Text()] * (height - len(lines)), width) for zone, lines in row))
        console.print(grid)
    if layout.pools:
        rows = []
        for pool in layout.pools:
            name, *cells = map(_cell, pool.cells)
            rows.append([Text.assemble((f"{dots[True]} ", _colour(pool.colour)), name), *cells])
        console.print()
        headings = [*HEADINGS, *([f"Without {printable(layout.lose)}"] if layout.lose else [])]
        console.print((_table if _fits(headings, rows, console.width) else _list)(headings, rows))
    if zones:
        console.print()


def _fits(headings: list[str], rows: list[list[Text]], width: int) -> bool:
    """Rich makes room by folding the names away to nothing, and then by cutting the figures."""
    columns = zip(headings, *rows, strict=True)
    name, policy, *figures = (max(cell_len(str(cell)) for cell in column) + 2 for column in columns)
    return min(name + policy, _FOLDED) + sum(figures) <= width


def _table(headings: list[str], rows: list[list[Text]]) -> Table:
    columns = [Column(Text(each), overflow="fold", no_wrap=each not in HEADINGS[:2]) for each in headings]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for row in rows:
        table.add_row(*row)
    return table


def _list(headings: list[str], rows: list[list[Text]]) -> Text:
    lines = []
    for name, *cells in rows:
        pairs = zip(headings[1:], cells, strict=True)
        lines += [name, *(Text.assemble(f"  {heading:<10} ", cell) for heading, cell in pairs)]
    return Text("\n").join(lines)


def _panel(zone: str, lines: list[Text], width: int) -> Panel:
    title = Text(printable(zone), "bold not dim")
    return Panel(Text("\n").join(lines), title=title, title_align="left", width=width - 1, border_style="dim")


def _lines(hosts: list[Host], dots: dict[bool, str]) -> Iterator[Text]:
    for host in hosts:
        if host.real:
            yield Text(f"host {printable(host.label)}", "dim")
        yield from (_member(member, dots) for member in host.members)
        yield from (Text(f" ! {note.text}", TONES[note.tone]) for note in host.notes)


def _member(member: Member, dots: dict[bool, str]) -> Text:
    server = member.server
    line = Text.assemble((f" {dots[server.up]} ", _colour(member.colour)), printable(server.name))
    if server.condition != "ACTIVE":
        line.append(
            f" {printable(server.condition)}", TONES["error" if server.status == "ERROR" else "warning"]
        )
    return line


def _cell(cell: Cell) -> Text:
    return Text(printable(cell.text), TONES[cell.tone])


def _colour(colour: int | None) -> str:
    return "grey58" if colour is None else POOL_COLOURS[colour % len(POOL_COLOURS)]
