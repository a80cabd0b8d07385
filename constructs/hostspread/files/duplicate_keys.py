"""Keys that a mapping has twice. That is a fault only if the two values differ, and something reads them."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from hostspread.files.node import Node
from hostspread.findings import Finding


def repeated(earlier: Node, later: Node) -> Node:
    """The value of a key that is written again, marked if the two disagree."""
    return earlier if _agree(earlier, later) else evolve(later, contradicts=earlier.line)


def contradictions(node: Node, read: Sequence[str] = ("",)) -> Iterator[Finding]:
    """An error for each marked key on or below the paths that are `read`; by default, anywhere.

    A path is keys joined by dots, and passes through lists: `items.kind`.
    """
    if node.contradicts:
        summary = f"the key {node.path[-1]!r} is repeated, and has another value on line {node.contradicts}"
        fix = "keep one of the two; documents in one file need a `---` line between them"
        yield node.finding("error", summary, fix, rule="duplicate-key")
    if isinstance(node.value, list):
        for item in node.value:
            yield from contradictions(item, read)
    elif isinstance(node.value, dict):
        steps = [path.partition(".") for path in read]
        for key, item in node.value.items():
            if below := [rest for first, _, rest in steps if first in ("", key)]:
                yield from contradictions(item, below)


def _agree(one: Node, other: Node) -> bool:
    if one.contradicts or other.contradicts:
        return False
    match one.value, other.value:
        case dict(ours), dict(theirs):
            return ours.keys() == theirs.keys() and all(_agree(ours[key], theirs[key]) for key in ours)
        case list(ours), list(theirs):
            return len(ours) == len(theirs) and all(map(_agree, ours, theirs))
    return (one.value, one.spelling) == (other.value, other.spelling)
