"""Turns located values into frozen attrs classes. Nothing is dropped or coerced, and all faults come at once.

A field's type is `str` (the scalar as written), `int`, `float`, `bool`, a `Literal` of texts,
`tuple[T, ...]`, `list[T]`, `frozenset[T]`, `dict[str, T]`, `Mapping[str, T]`, another attrs class,
`T | None`, `Node` (left unread), `Any` (plain data), or `Annotated[T, Check(…)]`. A null value counts as a
missing key.

    field(metadata={"key": "authURL"})    a key that the converter's `spellings` cannot derive
    origin: Node                          receives the mapping itself, to locate later messages
    others: Mapping[str, Node]            receives the unknown keys, which are otherwise refused
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import attrs
from cattrs import BaseConverter

from hostspread.files.node import Node
from hostspread.files.problems import Problems
from hostspread.findings import suggest

T = TypeVar("T")
Spellings = Callable[[str], Iterable[str]]
Hook = Callable[[Node, Any], Any]


@attrs.frozen
class Check:
    """A condition on a value, for `Annotated`. `wanted` completes "expected …"."""

    holds: Callable[[Any], object]
    wanted: str


def at_least(low: float) -> Check:
    return Check(lambda number: number >= low, f"{low} or more")


def between(low: float, high: float) -> Check:
    return Check(lambda number: low <= number <= high, f"a number from {low} to {high}")


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


def strict_converter(spellings: Spellings = lambda name: [name]) -> BaseConverter:
    """A converter of `Node`s, on which a format can register hooks for its own types.

    `spellings` gives the keys that stand for a field, the usual one first: `lambda name: [camel_case(name)]`.
    """
    converter = BaseConverter()
    converter.register_structure_hook(str, lambda node, _: node.as_text())
    converter.register_structure_hook(int, lambda node, _: node.as_int())
    converter.register_structure_hook(float, lambda node, _: node.as_float())
    converter.register_structure_hook(bool, lambda node, _: node.as_bool())
    converter.register_structure_hook(Node, lambda node, _: node)
    converter.register_structure_hook_func(lambda kind: kind is Any, lambda node, _: node.plain())
    converter.register_structure_hook_factory(attrs.has, lambda kind: _record(kind, converter, spellings))
    generics: dict[Any, Callable[[Node, Any, BaseConverter], Any]] = {
        Literal: _choice,
        Annotated: _checked,
        **dict.fromkeys((tuple, list, frozenset), _collection),
        **dict.fromkeys((dict, Mapping), _mapping),
    }
    converter.register_structure_hook_func(
        lambda kind: get_origin(kind) in generics,
        lambda node, kind: generics[get_origin(kind)](node, kind, converter),
    )
    return converter


def structure(node: Node, kind: type[T], converter: BaseConverter | None = None) -> T:
    """Read a node as `kind`, or raise an `InputError` with every fault. By default keys are field names."""
    return (converter or _default_converter()).structure(node, kind)


_default_converter = cache(strict_converter)


def _choice(node: Node, kind: Any, _: BaseConverter) -> Any:
    choices = {str(choice): choice for choice in get_args(kind)}
    if (text := node.as_text()) not in choices:
        raise node.error(f"{node.shown} is not allowed here", suggest(text[:200], choices))
    return choices[text]


def _checked(node: Node, kind: Any, converter: BaseConverter) -> Any:
    inner, *checks = get_args(kind)
    value = converter.structure(node, inner)
    for check in checks:
        if isinstance(check, Check) and not check.holds(value):
            found = f", found {node.shown}" if node.spelling is not None else ""
            raise node.error(f"expected {check.wanted}{found}", f"give {check.wanted}")
    return value


def _collection(node: Node, kind: Any, converter: BaseConverter) -> Any:
    return get_origin(kind)(_each(dict(enumerate(node.as_list())), get_args(kind)[0], converter).values())


def _mapping(node: Node, kind: Any, converter: BaseConverter) -> Any:
    return _each(node.as_mapping(), get_args(kind)[1], converter)


def _each(nodes: Mapping[T, Node], kind: Any, converter: BaseConverter) -> dict[T, Any]:
    problems, values = Problems(), {}
    for key, node in nodes.items():
        with problems.gathered():
            values[key] = converter.structure(node, kind)
    problems.raise_errors()
    return values


def _record(kind: Any, converter: BaseConverter, spellings: Spellings) -> Hook:
    fields = {field.name: field for field in attrs.fields(attrs.resolve_types(kind)) if field.init}
    has_origin, has_others = (fields.pop(name, None) is not None for name in ("origin", "others"))
    keys = {
        name: [field.metadata["key"]] if "key" in field.metadata else list(spellings(name))
        for name, field in fields.items()
    }
    names = {key: name for name in fields for key in keys[name]}
    required = [name for name, field in fields.items() if field.default is attrs.NOTHING]

    def read(node: Node, _: Any) -> Any:
        problems = Problems()
        given: dict[str, Node] = {}
        others: dict[str, Node] = {}
        values: dict[str, Any] = {"origin": node} if has_origin else {}
        for key, item in node.as_mapping().items():
            if (name := names.get(key)) is None:
                others[key] = item
            elif name in given:
                summary = f"{key!r} repeats {given[name].path[-1]!r} in another spelling"
                problems.error(item, summary, "keep one of the two", rule="duplicate-key")
            elif item.value is not None:
                given[name] = item
                with problems.gathered():
                    values[fields[name].alias] = converter.structure(item, fields[name].type)
        if has_others:
            values["others"] = others
        else:
            for key, item in others.items():
                fix = suggest(key[:200], (spelled[0] for spelled in keys.values()))
                problems.error(item, f"unknown key {key!r}", fix, rule="unknown-key")
        for name in required:
            if name not in given:
                problems.error(node, f"{keys[name][0]!r} is missing", "add it", rule="missing-key")
        problems.raise_errors()
        return kind(**values)

    return read
