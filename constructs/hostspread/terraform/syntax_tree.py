"""HCL as tree-sitter reads it. It is the one library that does."""

import re
from collections.abc import Iterator, Mapping

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

Edits = dict[tuple[int, int], str]
"""New text, by the range of bytes that it replaces."""

_LANGUAGE = Language(tree_sitter_hcl.language())
_EXPONENT = re.compile(rb"(?<![\w.])\d+[eE][-+]?\d+")


class SyntaxTree:
    def __init__(self, text: str) -> None:
        self.source = text.encode(errors="replace")
        # The grammar lacks numbers such as 1e3, so it is shown plain digits in their place.
        shown = _EXPONENT.sub(lambda number: b"1" * len(number[0]), self.source)
        self.root = Parser(_LANGUAGE).parse(shown).root_node

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def error_line(self) -> int | None:
        faults = (node for node in descendants(self.root) if node.is_error or node.is_missing)
        return line_of(next(faults, self.root)) if self.root.has_error else None

    def edited(self, edits: Mapping[tuple[int, int], str]) -> str:
        """An edit within another is left out. Lines keep their numbers, for Terraform's messages."""
        pieces, done = list[bytes](), 0
        for (start, end), text in sorted(edits.items(), key=lambda edit: (edit[0][0], -edit[0][1])):
            if start >= done:
                lost_lines = self.source.count(b"\n", start, end) - text.count("\n")
                pieces += self.source[done:start], text.encode(errors="replace"), b"\n" * lost_lines
                done = end
        return b"".join([*pieces, self.source[done:]]).decode()


def entries(node: Node) -> Iterator[Node]:
    """The blocks and arguments of a file or a block."""
    bodies = (each for each in node.children if each.type == "body")
    return (each for body in bodies for each in body.children if each.type in ("block", "attribute"))


def descendants(node: Node) -> Iterator[Node]:
    """In the order of the text."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.children)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
