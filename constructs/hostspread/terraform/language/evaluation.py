"""Evaluates expressions. Whatever cannot be evaluated is `Unknown`, and so is anything made from it."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from hostspread.model.unknown import Unknown
from hostspread.terraform.language.functions import FUNCTIONS, MAX_LENGTH
from hostspread.terraform.language.syntax import ITEM, Tree, Unreadable, parse_expression, parse_template
from hostspread.terraform.language.values import (
    Failure,
    NotYet,
    as_bool,
    as_int,
    as_list,
    as_number,
    as_text,
    entries,
    known,
    listed,
    wholly_known,
)

MAX_STEPS = 2_000_000
"""Turns of `for` expressions and splats, and items that functions walk, in one configuration."""
_SMALL, _ITEMS_IN_A_STEP = 100, 4
_READ_ONE_ITEM = "element", "length", "lookup"

Names = Mapping[str, Any]

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": math.fmod,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


class TooLarge(Exception):
    pass


class Evaluator:
    """`resolve` gives the value of a name that no `for`, `each` or `count` binds."""

    def __init__(self, resolve: Callable[[str], Any], unknown_as: str | None = None) -> None:
        self._resolve, self._steps, self._unknown_as = resolve, 0, unknown_as
        self._sizes: dict[int, tuple[int, Any]] = {}

    def json(self, data: Any, names: Names) -> Any:
        """Evaluate a value of a `*.tf.json` file, in which every string is a template."""
        try:
            if isinstance(data, str):
                return self._template(parse_template(data), names) if "{" in data else data
            if isinstance(data, dict):
                pairs = {as_text(self.json(key, names)): self.json(item, names) for key, item in data.items()}
                return self._bounded(pairs)
            if isinstance(data, list):
                return self._bounded([self.json(item, names) for item in data])
            return data
        except NotYet as error:
            return error.unknown
        except Unreadable:
            return Unknown("its expression cannot be read")
        except Failure:
            return Unknown("its expression ends in an error; see `terraform validate`")

    def _template(self, tree: Tree, names: Names) -> Any:
        if self._unknown_as is None or tree[0] != "template":
            return self.value(tree, names)
        pieces = (self.value(piece, names) for piece in tree[1:])
        return "".join(self._unknown_as if isinstance(one, Unknown) else as_text(one) for one in pieces)

    def value(self, tree: Tree, names: Names) -> Any:
        try:
            result = self._value(tree, names)
        except NotYet as error:
            return error.unknown.plain()
        return self._bounded(result)

    def _bounded(self, value: Any) -> Any:
        if (len(value) if isinstance(value, str) else self._size(value)) > MAX_LENGTH:
            raise TooLarge
        return value

    def _size(self, value: Any) -> int:
        """Its items at any depth. A list that holds another twice is cheap to make, and costly to walk."""
        if not isinstance(value, list | dict):
            return 1
        if id(value) in self._sizes:
            return self._sizes[id(value)][0]
        size = 1 + sum(map(self._size, value.values() if isinstance(value, dict) else value))
        if size > _SMALL:
            self._sizes[id(value)] = size, value  # kept alive, so that its id is not used again
        return size

    def _walk(self, *values: Any) -> None:
        """Count what an operation may have to look at."""
        self._spend(sum(map(self._size, values)) // _ITEMS_IN_A_STEP)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooLarge

    def _value(self, tree: Tree, names: Names) -> Any:
        match tree:
            case ("literal", value):
                return value
            case ("get", target, key):
                return _get(self.value(target, names), self.value(key, names))
            case ("name", name):
                return names[name] if name in names else self._resolve(name)
            case ("template", *pieces):
                return "".join([as_text(self.value(piece, names)) for piece in pieces])
            case ("list", *items):
                return [self.value(item, names) for item in items]
            case ("object", *pairs):
                return {as_text(self.value(key, names)): self.value(item, names) for key, item in pairs}
            case ("if", condition, yes, no):
                return self.value(yes if as_bool(self.value(condition, names)) else no, names)
            case ("unary", symbol, operand):
                value = self.value(operand, names)
                return not as_bool(value) if symbol == "!" else -as_number(value)
            case ("binary", "&&" | "||" as symbol, left, right):
                first = as_bool(self.value(left, names))
                return first if first == (symbol == "||") else as_bool(self.value(right, names))
            case ("binary", symbol, left, right):
                self._walk(*(operands := [self.value(left, names), self.value(right, names)]))
                return _operate(symbol, *operands)
            case ("splat", target, of_item):
                items = listed(known(self.value(target, names)))
                self._spend(len(items))
                return [self.value(of_item, {**names, ITEM: item}) for item in items]
            case ("call", name, expand, *arguments):
                return self._call(name, arguments, names, expand=expand)
        return self._for(tree, names)

    def _call(self, name: str, arguments: list[Tree], names: Names, *, expand: bool) -> Any:
        if name in ("try", "can"):
            for argument in arguments:
                try:
                    value = self.value(argument, names)
                except Failure:
                    continue
                return value if name == "try" or isinstance(value, Unknown) else True
            if name == "try":
                raise Failure
            return False
        if name not in FUNCTIONS:
            return Unknown(f"the function `{name}` is not evaluated")
        values = [self.value(argument, names) for argument in arguments]
        if name not in _READ_ONE_ITEM:
            self._walk(*values)
        try:
            return FUNCTIONS[name](*values[:-1], *(as_list(values[-1]) if expand else values[-1:]))
        except (TypeError, ValueError, LookupError, ArithmeticError, StopIteration):
            raise Failure from None

    def _for(self, tree: Tree, names: Names) -> Any:
        _, key_name, value_name, over, key, value, condition, grouped = tree
        pairs, turns = [], entries(self.value(over, names))
        self._spend(len(turns))
        for index, item in turns:
            inner = {**names, key_name: index, value_name: item}
            if as_bool(self.value(condition, inner)):
                pairs.append((as_text(self.value(key, inner)) if key else "", self.value(value, inner)))
        if key is None:
            return [item for _, item in pairs]
        groups: dict[str, list[Any]] = {}
        for name, item in pairs:
            groups.setdefault(name, []).append(item)
        if not grouped and len(groups) < len(pairs):
            raise Failure
        return groups if grouped else dict(pairs)


def constant(source: str, otherwise: object = None, resolve: Callable[[str], Any] = Unknown) -> Any:
    """The value of an expression, with `Unknown` for whatever it refers to. `otherwise` is for an error."""
    try:
        return Evaluator(resolve).value(parse_expression(source), {})
    except Failure:
        return otherwise


def _get(target: Any, key: Any) -> Any:
    try:
        if isinstance(known(target), list) and (index := as_int(key)) >= 0:
            return target[index]
        if isinstance(target, Mapping):
            return target[as_text(key)]
    except LookupError:
        pass
    raise Failure


def _operate(symbol: str, left: Any, right: Any) -> Any:
    if symbol in ("==", "!="):
        same = wholly_known(left) == wholly_known(right) and isinstance(left, bool) == isinstance(right, bool)
        return same == (symbol == "==")
    try:
        result = _ARITHMETIC[symbol](as_number(left), as_number(right))
    except (ArithmeticError, ValueError):
        raise Failure from None
    return result if isinstance(result, bool) else as_number(result)
