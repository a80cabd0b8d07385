"""Findings as Markdown, for a comment or a job's summary. Users' text stays text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from hostspread.findings.finding import Finding
from hostspread.findings.wording import printable

MOST_DETAILS, LONGEST_LINE = 20, 2000
_SIGNS = re.compile(r"[\\`*_\[\]|~#$]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]")


def escaped(text: str) -> str:
    """An invisible joiner after `@` and `#` keeps a name from calling a user or linking to an issue."""
    if len(short := text.strip()) > LONGEST_LINE:
        short = f"{short[:LONGEST_LINE]} …"
    plain = html.escape(_SIGNS.sub(r"\\\g<0>", printable(short)), quote=False)
    return re.sub(r"(?<!\w)@|#(?=\d)", r"\g<0>&#8288;", plain)


def heading(finding: Finding) -> str:
    return f"**{finding.severity}** `{finding.rule}`: {escaped(finding.summary)}"


def evidence(finding: Finding) -> Iterator[str]:
    """A list that ends with the fix."""
    for line in filter(None, (finding.place, *finding.details[:MOST_DETAILS])):
        yield f"- {escaped(line)}"
    if more := finding.details[MOST_DETAILS:]:
        yield f"- and {len(more)} more"
    yield f"- **Fix:** {escaped(finding.fix)}"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield _row(heading)
    yield "|" + " --- |" * len(heading)
    yield from map(_row, rows)


def _row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(escaped(str(cell)) for cell in cells)} |"
