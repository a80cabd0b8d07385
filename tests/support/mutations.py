"""Damages a valid file the ways that editing does, for property tests of readers."""

from hypothesis import strategies as st

VALUES = [
    *[
        "",
        "null",
        "[]",
        "{}",
        "[[]]",
        "[null]",
        "{a: b}",
        "true",
        "0",
        "-1",
        "2.5",
        "9" * 40,
        '""',
        "x",
        "é 一",
    ],
    *["*a", "&a", "!x", "'", "|", "${x}", "<x>", "\t", ".nan"],
]


@st.composite
def mutated(draw: st.DrawFn, text: str) -> str:
    """The text after one to three edits, each of one line."""
    lines = text.splitlines()
    for _ in range(draw(st.integers(1, 3))):
        index = draw(st.integers(0, len(lines) - 1))
        line, other = lines[index], draw(st.sampled_from(lines))
        key, cut = line.partition(":")[0], draw(st.integers(0, len(line)))
        edits = [
            f"{key}: {draw(st.sampled_from(VALUES))}",
            f"{key}:{other.partition(':')[2]}",
            "",
            f"{line}\n{other}",
            f"  {line}",
            line[:cut] + line[cut + 1 :],
            line[:cut],
        ]
        lines[index] = draw(st.sampled_from(edits))
    return "\n".join(lines) + "\n"
