"""The blocks of a Terraform file, to leave some out and change arguments. Nothing is evaluated here."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from hostspread.findings import input_error
from hostspread.terraform.deployment import PLAN_IT
from hostspread.terraform.sources import labelled

_PARSER = Parser(Language(tree_sitter_hcl.language()))
_LABELS = {"resource": 2, "data": 2, "ephemeral": 2, "action": 2}
_LABELS |= dict.fromkeys(("provider", "module", "variable", "output", "check"), 1)


class Block(Protocol):
    kind: str
    labels: list[str]

    def remove(self) -> None: ...

    def get(self, name: str) -> str:
        """The source of an argument or a nested block, or nothing."""

    def drop(self, name: str) -> None: ...

    def put(self, name: str, source: str) -> None:
        """Set an argument to an expression."""


class File(Protocol):
    blocks: list[Block]

    def edited(self) -> bytes: ...


def parse(text: str, path: Path) -> File:
    return _JsonFile(text, path) if path.suffix == ".json" else _HclFile(text, path)


class _HclFile:
    """What is left out keeps its lines, so that Terraform's messages point to the user's own."""

    def __init__(self, text: str, path: Path) -> None:
        self._source = text.encode()
        self.edits: dict[tuple[int, int], bytes] = {}
        root = _PARSER.parse(self._source).root_node
        if root.has_error:  # what cannot be read cannot be made safe to run
            raise input_error(
                str(path), "Terraform accepts this file, but hostspread cannot read it", PLAN_IT
            )
        self.blocks: list[Block] = [_HclBlock(node, self) for node in _entries(root) if node.type == "block"]

    def replace(self, node: Node, text: str) -> None:
        lines = self._source.count(b"\n", node.start_byte, node.end_byte) - text.count("\n")
        self.edits[node.start_byte, node.end_byte] = text.encode() + b"\n" * lines

    def edited(self) -> bytes:
        pieces, done = list[bytes](), 0
        for (start, end), text in sorted(self.edits.items()):
            pieces += self._source[done:start], text
            done = end
        return b"".join([*pieces, self._source[done:]])


class _HclBlock:
    def __init__(self, node: Node, file: _HclFile) -> None:
        self._node, self._file = node, file
        self._added: dict[str, str] = {}
        words = (each for each in node.children if each.type in ("identifier", "string_lit"))
        self.kind, *self.labels = (_text(each).strip('"') for each in words)

    def remove(self) -> None:
        self._file.replace(self._node, "")

    def get(self, name: str) -> str:
        found = self._named(name)
        return "\n".join(_text(each.children[-1] if each.type == "attribute" else each) for each in found)

    def drop(self, name: str) -> None:
        for entry in self._named(name):
            self._file.replace(entry, "")

    def put(self, name: str, source: str) -> None:
        if found := self._named(name):
            self._file.replace(found[0], f"{name} = {source}")
            return
        start, end = (each for each in self._node.children if each.type in ("block_start", "block_end"))
        on_one_line = start.start_point.row == end.start_point.row
        if on_one_line:  # such a block holds one argument at most
            self._file.replace(start, "{\n")
        self._added[name] = f"{name} = {source}\n"
        self._file.replace(end, "\n" * on_one_line + "".join(self._added.values()) + "}")

    def _named(self, name: str) -> list[Node]:
        return [each for each in _entries(self._node) if _text(each.children[0]) == name]


def _entries(node: Node) -> Iterator[Node]:
    bodies = (each for each in node.children if each.type == "body")
    return (each for body in bodies for each in body.children if each.type in ("block", "attribute"))


def _text(node: Node) -> str:
    return (node.text or b"").decode()


class _JsonFile:
    def __init__(self, text: str, path: Path) -> None:
        # Terraform merges the objects of a key that is repeated, as it does those of a list.
        roots = labelled(json.loads(text, object_pairs_hook=_merged), 0, str(path))
        self._blocks = [
            _JsonBlock(kind, labels, body)
            for _, root in roots
            for kind, value in root.items()
            if kind != "//"
            for labels, body in labelled(value, _LABELS.get(kind, 0), f"{path}: {kind}")
        ]
        self.blocks: list[Block] = list(self._blocks)

    def edited(self) -> bytes:
        return json.dumps([block.written() for block in self._blocks if not block.removed], indent=1).encode()


class _JsonBlock:
    def __init__(self, kind: str, labels: list[str], body: dict[str, Any]) -> None:
        self.kind, self.labels, self._body, self.removed = kind, labels, body, False

    def remove(self) -> None:
        self.removed = True

    def get(self, name: str) -> str:
        if name not in self._body:
            return ""
        value = self._body[name]
        if (
            isinstance(value, str)
            and value.startswith("${")
            and value.count("${") == 1
            and value.endswith("}")
        ):
            return value[2:-1]
        return value if name == "provider" else json.dumps(value)

    def drop(self, name: str) -> None:
        self._body.pop(name, None)

    def put(self, name: str, source: str) -> None:
        static = {"depends_on": [source.strip("[]")], "provider": source, "default": None}
        self._body[name] = json.loads(source) if name == "providers" else static.get(name, f"${{{source}}}")

    def written(self) -> Any:
        value: Any = self._body
        for word in reversed([self.kind, *self.labels]):
            value = {word: value}
        return value


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        parts = (found.get(key), value) if key in found and key != "//" else ()
        found[key] = [x for part in parts for x in (part if isinstance(part, list) else [part])] or value
    return found
