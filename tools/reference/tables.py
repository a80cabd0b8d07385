"""Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Its lines and an empty one, or nothing if it has no rows."""
    if body := list(rows):
        for cells in heading, ["---"] * len(heading), *body:
            yield "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
        yield ""
