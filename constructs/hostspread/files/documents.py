"""YAML and JSON files as trees of located values.

The tree is built from libyaml's events, so a limit stops the parser as soon as it is passed. No message
quotes a line, which may hold a password.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml
from attrs import evolve

from hostspread.files import limits
from hostspread.files.disk import FilePath, read_text
from hostspread.files.duplicate_keys import contradictions, repeated
from hostspread.files.node import Node, Scalar
from hostspread.files.plain_json import parse_json
from hostspread.files.problems import Problems
from hostspread.files.syntax import (
    QUOTE_IT,
    RENDER_IT,
    RETYPE_IT,
    STRAY_NO_BREAK_SPACE,
    syntax_error,
    too_deep,
)
from hostspread.findings import input_error

Steps = tuple[str | int, ...]

_CORE = "tag:yaml.org,2002:"
_TYPED = {f"{_CORE}{name}" for name in ("null", "bool", "int", "float")}
_TEXT = {"!", f"{_CORE}str", f"{_CORE}timestamp"}
_LONGEST_NUMBER = 100  # longer runs of digits are text, and base 60 takes quadratic time
_loader: Any = yaml.SafeLoader("")
_ESCAPES = re.compile(r"\\\\|(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")


def read_documents(path: FilePath, *, keep_repeats: bool = False) -> list[Node]:
    """Every document of a YAML or JSON file, but for empty ones.

    A key that is repeated with another value is refused. With `keep_repeats` it is only marked, for a caller
    that skips much of the file and asks for the `contradictions` in the rest.
    """
    return parse_documents(read_text(path), str(path), keep_repeats=keep_repeats)


def read_document(path: FilePath, *, keep_repeats: bool = False) -> Node:
    """The only document of a file. An empty file gives a null node."""
    first, *others = read_documents(path, keep_repeats=keep_repeats) or [Node(None, str(path), 1)]
    if others:
        summary = "a second document starts here, in a file that takes one"
        raise others[0].error(summary, "remove the `---` line, or split the file", rule="bad-syntax")
    return first


def parse_documents(text: str, file: str, *, keep_repeats: bool = False) -> list[Node]:
    """Like `read_documents`, for text that is already in memory. `file` names it in messages."""
    is_json = file.lower().endswith(".json")
    builder = _Builder(_join_surrogates(text) if is_json else text, file)
    documents: list[Node] = []
    with builder.problems.gathered():
        try:
            documents = [document for document in builder.documents() if document.value is not None]
        except yaml.YAMLError as error:
            if is_json:
                parse_json(text, file)  # raises a message that speaks of JSON
            raise syntax_error(error, text, file) from None
    for document in () if keep_repeats else documents:
        builder.problems.add(*contradictions(document))
    builder.problems.raise_errors()
    return documents


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _join_surrogates(text: str) -> str:
    """JSON is YAML, but for the pair of escapes in which it writes a character such as an emoji."""
    return _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"') if found["pair"] else found[0], text)


class _Builder:
    def __init__(self, text: str, file: str) -> None:
        self.problems = Problems()
        self._file = file
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, Node] = {}
        self._written = self._aliased = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._anchors.clear()
                yield self._node(event, (), None)

    def _node(self, event: Any, path: Steps, line: int | None) -> Node:
        line = line or _line(event)
        self._written += 1
        self._hold_limits(line, len(path))
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, path, line)
        elif isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), Node(None, self._file, line, path))
        else:
            items = self._mapping(path) if isinstance(event, yaml.MappingStartEvent) else self._list(path)
            node = Node(items, self._file, line, path)
            if event.tag not in (None, "!", f"{_CORE}map", f"{_CORE}seq"):
                self._refuse_tag(node)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: yaml.ScalarEvent, path: Steps, line: int) -> Node:
        self._refuse_stray_space(event)
        try:
            return Node(_read_scalar(event), self._file, line, path, event.value)
        except ValueError:
            self._refuse_tag(node := Node(None, self._file, line, path))
            return node

    def _refuse_stray_space(self, event: yaml.ScalarEvent) -> None:
        if "\xa0" in event.value and not event.style and STRAY_NO_BREAK_SPACE.match(event.value):
            summary, fix = "a no-break space stands where YAML wants a space", f"{RETYPE_IT}; {QUOTE_IT}"
            raise input_error(f"{self._file}:{_line(event)}", summary, fix, rule="bad-syntax")

    def _refuse_tag(self, node: Node) -> None:
        summary = "a value that starts with `!` is a YAML tag, and this one cannot be read"
        self.problems.error(node, summary, f"remove the tag; {QUOTE_IT}", rule="bad-syntax")

    def _list(self, path: Steps) -> list[Node]:
        items: list[Node] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._node(event, (*path, len(items)), None))
        return items

    def _mapping(self, path: Steps) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._key(event, path)
            value = self._node(next(self._events), (*path, key), _line(event))
            if key == "<<" and not getattr(event, "style", ""):
                merged |= self._merge(value, path)
            else:
                own[key] = repeated(own[key], value) if key in own else value
        return merged | own

    def _key(self, event: Any, path: Steps) -> str:
        if isinstance(event, yaml.ScalarEvent) and not event.anchor:
            self._refuse_stray_space(event)
            return str(event.value)
        if isinstance(event, yaml.CollectionStartEvent):
            key = Node(None, self._file, _line(event), path)
        else:
            key = self._node(event, path, None)
        if key.spelling is None:
            fix = f"fill in any {{{{ placeholder }}}}; {RENDER_IT}; {QUOTE_IT}"
            raise key.error("a list or mapping is used as a key", fix, rule="bad-syntax")
        return key.spelling

    def _merge(self, value: Node, path: Steps) -> dict[str, Node]:
        """The entries that a `<<` key brings in. Of several mappings, the first wins."""
        merged: dict[str, Node] = {}
        for source in value.value if isinstance(value.value, list) else [value]:
            for key, item in source.as_mapping().items():
                if key not in merged:
                    merged[key] = self._copy(item, (*path, key), value)
        return merged

    def _alias(self, anchor: str, here: Node) -> Node:
        if anchor not in self._anchors:
            summary = (
                "a value that starts with `*` is an alias, and no complete `&` anchor above has its name"
            )
            self.problems.error(here, summary, f"fill in any placeholder; {QUOTE_IT}", rule="bad-syntax")
            return here
        return evolve(self._copy(self._anchors[anchor], here.path, here), line=here.line)

    def _copy(self, node: Node, path: Steps, alias: Node) -> Node:
        """The same value at another path. It keeps its lines, as they are where it can be corrected."""
        self._aliased += 1 + len(node.spelling or "") // limits.ALIASED_TEXT_UNIT
        self._hold_limits(alias.line, len(path))
        value = node.value
        if isinstance(value, dict):
            self._aliased += sum(map(len, value)) // limits.ALIASED_TEXT_UNIT
            value = {key: self._copy(item, (*path, key), alias) for key, item in value.items()}
        elif isinstance(value, list):
            value = [self._copy(item, (*path, n), alias) for n, item in enumerate(value)]
        return Node(value, node.file, node.line, path, node.spelling, node.contradicts)

    def _hold_limits(self, line: int | None, depth: int) -> None:
        if depth > limits.MAX_DEPTH:
            raise too_deep(f"{self._file}:{line}")
        if self._written > limits.MAX_VALUES:
            summary = f"the file holds more than the limit of {limits.MAX_VALUES:,} values"
            raise input_error(f"{self._file}:{line}", summary, "split it", rule="too-large")
        if self._aliased > limits.MAX_ALIASED_VALUES:
            summary = f"aliases copy more than the limit of {limits.MAX_ALIASED_VALUES:,} values"
            raise input_error(f"{self._file}:{line}", summary, "use fewer aliases", rule="too-large")


def _read_scalar(event: yaml.ScalarEvent) -> Scalar:
    """YAML 1.1 as Heat reads it, where dates stay text. Raises `ValueError` for a tag that does not suit."""
    text: str = event.value
    if event.tag in _TEXT:
        return text
    tag = event.tag or _loader.resolve(yaml.ScalarNode, text[: _LONGEST_NUMBER + 1], event.implicit)
    if tag in _TYPED and len(text) <= _LONGEST_NUMBER:
        try:
            value: Scalar = _loader.yaml_constructors[tag](_loader, yaml.ScalarNode(tag, text))
            return value
        except (ValueError, LookupError):
            pass  # such as `0x_`, which only looks like a number
    if event.tag:
        raise ValueError(event.tag)
    return text
