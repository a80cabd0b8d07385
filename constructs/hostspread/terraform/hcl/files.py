"""The blocks of a Terraform file, to leave some out and change arguments. Nothing is evaluated here."""

import json
import re
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from tree_sitter import Node

from hostspread.files import parse_json
from hostspread.findings import InputError, input_error
from hostspread.terraform.deployment import PLAN_IT
from hostspread.terraform.language.values import listed
from hostspread.terraform.sources import LABELS, labelled
from hostspread.terraform.syntax_tree import Edits, SyntaxTree, descendants, entries

PROVIDER_PAIR = re.compile(r'([\w.-]+)"?\s*[=:]\s*"?([\w.-]+)')
"""An entry in a module's `providers`."""
_PLAIN_TEXT = ("default", "description", "type")  # in a variable's JSON, these are not templates

Editor = Callable[[SyntaxTree], Edits]


class Block(Protocol):
    kind: str
    labels: list[str]

    def remove(self) -> None: ...

    def get(self, name: str) -> str:
        """An argument or a nested block as it is written, or nothing."""

    def arguments(self) -> dict[str, str]:
        """Each as an expression in HCL."""

    def inner(self, name: str) -> list["Block"]: ...

    def drop(self, name: str) -> None: ...

    def put(self, name: str, source: str) -> None:
        """Set an argument to an expression."""


class File(Protocol):
    @property
    def blocks(self) -> Sequence[Block]: ...

    def rewritten(self, editor: Editor) -> "File":
        """With the editor's changes to every expression."""

    def edited(self) -> str: ...


def parse(text: str, path: Path) -> File:
    return _JsonFile(text, path) if path.suffix == ".json" else _HclFile(text, path)


def quoted(text: str) -> str:
    """As an expression."""
    return json.dumps(text, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")


def _not_hcl(place: str) -> InputError:
    fix = f"correct it: `terraform validate` says more. If Terraform accepts it, {PLAN_IT}"
    return input_error(place, "this cannot be read as HCL", fix, rule="bad-syntax")


class _HclFile:
    def __init__(self, text: str, path: Path) -> None:
        self.tree, self._path = SyntaxTree(text if text.endswith("\n") else text + "\n"), path
        self.edits: Edits = {}
        if line := self.tree.error_line():  # what cannot be read cannot be made safe to run
            raise _not_hcl(f"{path}:{line}")
        nodes = (node for node in entries(self.tree.root) if node.type == "block")
        self.blocks = [_HclBlock(node, self) for node in nodes]

    def rewritten(self, editor: Editor) -> File:
        tree = _HclFile(self.edited(), self._path).tree
        return _HclFile(tree.edited(editor(tree)), self._path)

    def edited(self) -> str:
        return self.tree.edited(self.edits)


class _HclBlock:
    def __init__(self, node: Node, file: _HclFile) -> None:
        self._node, self._file, self._text = node, file, file.tree.text
        self._added: dict[str, str] = {}
        words = (each for each in node.children if each.type in ("identifier", "string_lit"))
        self.kind, *self.labels = (self._text(each).strip('"') for each in words)

    def remove(self) -> None:
        self._file.edits[self._node.byte_range] = ""

    def get(self, name: str) -> str:
        found = (each.children[-1] if each.type == "attribute" else each for each in self._named(name))
        return "\n".join(map(self._text, found))

    def arguments(self) -> dict[str, str]:
        found = (each for each in entries(self._node) if each.type == "attribute")
        return {self._text(each.children[0]): self._text(each.children[-1]) for each in found}

    def inner(self, name: str) -> list[Block]:
        return [_HclBlock(each, self._file) for each in self._named(name) if each.type == "block"]

    def drop(self, name: str) -> None:
        self._file.edits |= {entry.byte_range: "" for entry in self._named(name)}

    def put(self, name: str, source: str) -> None:
        edits = self._file.edits
        if found := self._named(name):
            edits[found[0].byte_range] = f"{name} = {source}"
            return
        start, end = (each for each in self._node.children if each.type in ("block_start", "block_end"))
        self._added[name] = f"{name} = {source}\n"
        edits[end.byte_range] = "".join(self._added.values()) + "}"
        if start.start_point[0] == end.start_point[0]:  # such a block holds one argument at most
            edits[start.byte_range] = "{\n"
            edits[end.byte_range] = "\n" + edits[end.byte_range]

    def _named(self, name: str) -> list[Node]:
        return [each for each in entries(self._node) if self._text(each.children[0]) == name]


class _JsonFile:
    def __init__(self, text: str, path: Path) -> None:
        self._path = path
        try:
            # Terraform merges the objects of a key that is repeated, as it does those of a list.
            data = json.loads(text, object_pairs_hook=_merged)
        except ValueError:
            data = parse_json(text, str(path))  # which says what is wrong
        self.blocks = [
            _JsonBlock(kind, labels, body)
            for _, root in labelled(data, 0, str(path))
            for kind, value in root.items()
            if kind != "//"
            for labels, body in labelled(value, LABELS.get(kind, 0), f"{path}: {kind}")
        ]

    def rewritten(self, editor: Editor) -> File:
        copy = _JsonFile(self.edited(), self._path)
        for block in copy.blocks:
            for name, value in block.body.items():
                if name == "depends_on" and block.kind != "locals":
                    edited = self._edit(f"{name} = ", block.arguments()[name], "\n", editor)
                    block.body[name] = [each for each in edited[1:-1].split(",\n") if each]
                elif name != "//" and not (block.kind == "variable" and name in _PLAIN_TEXT):
                    block.body[name] = self._templates(value, editor)
        return copy

    def _templates(self, value: Any, editor: Editor) -> Any:
        if isinstance(value, dict):
            return {
                self._templates(key, editor): self._templates(item, editor) for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._templates(item, editor) for item in value]
        if isinstance(value, str) and _is_template(value):
            opening, closing = _heredoc()
            return self._edit(f"value = {opening}", value, closing, editor)
        return value

    def _edit(self, before: str, text: str, after: str, editor: Editor) -> str:
        tree = SyntaxTree(before + text + after)
        if tree.error_line():
            raise _not_hcl(str(self._path))
        return tree.edited(editor(tree))[len(before) : -len(after)]

    def edited(self) -> str:
        return json.dumps([block.written() for block in self.blocks if not block.removed], indent=1)


class _JsonBlock:
    def __init__(self, kind: str, labels: list[str], body: dict[str, Any]) -> None:
        self.kind, self.labels, self.body, self.removed = kind, labels, body, False

    def remove(self) -> None:
        self.removed = True

    def get(self, name: str) -> str:
        return json.dumps(self.body[name], ensure_ascii=False) if name in self.body else ""

    def arguments(self) -> dict[str, str]:
        """JSON does not tell a nested block from an argument, so it has both, unless one is `dynamic`."""
        plain = (name for name in self.body if name != "//" and '"dynamic":' not in self.get(name))
        found = {name: _as_hcl(self.body[name]) for name in plain}
        if isinstance(names := self.body.get("depends_on"), list):
            bare = (str(each).removeprefix("${").removesuffix("}") for each in names)
            found["depends_on"] = "[" + ",\n".join(bare) + "]"
        return found

    def inner(self, name: str) -> list[Block]:
        found = labelled(self.body.get(name) or [], int(name == "dynamic"), name)
        return [_JsonBlock(name, labels, body) for labels, body in found]

    def drop(self, name: str) -> None:
        self.body.pop(name, None)

    def put(self, name: str, source: str) -> None:
        match name:
            case "depends_on":
                self.body[name] = [source.strip("[]")]
            case "provider":
                self.body[name] = source
            case "providers":
                self.body[name] = dict(PROVIDER_PAIR.findall(source))
            case "default" | "source":
                self.body[name] = json.loads(source)
            case _:
                self.body[name] = f"${{{source}}}"

    def written(self) -> Any:
        value: Any = self.body
        for word in reversed([self.kind, *self.labels]):
            value = {word: value}
        return value


def _is_template(text: str) -> bool:
    return "${" in text or "%{" in text


def _heredoc() -> tuple[str, str]:
    """Between these, HCL reads a template as it reads a string of JSON."""
    marker = f"END{secrets.token_hex(8)}"
    return f"<<{marker}\n", f"\n{marker}\n"


def _as_hcl(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_hcl, value))}]"
    if isinstance(value, dict):
        pairs = (f"({_as_hcl(key)}) = {_as_hcl(item)}" for key, item in value.items() if key != "//")
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str) or not _is_template(value):
        return json.dumps(value, ensure_ascii=False)
    opening, closing = _heredoc()
    tree = SyntaxTree(f"value = {opening}{value}{closing}")
    first = next((node for node in descendants(tree.root) if node.type == "template_interpolation"), None)
    if first and tree.text(first).strip() == value:  # alone, it keeps its type
        return f"({value[2:-1].strip('~')}\n)"
    return f'trimsuffix({opening}{value}{closing}, "\\n")'


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = listed(found[key]) + listed(value) if key in found and key != "//" else value
    return found
