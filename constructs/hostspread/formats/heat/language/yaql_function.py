"""The `yaql` function, through the yaql package.

yaql runs during conversion, and sees a token where a value is known only at apply. It may move and join
tokens, but any look inside one would give a wrong answer, so every yaql function is wrapped to refuse that.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from . import computed
from .computed import Deferred, hcl, is_computed
from .time_limit import time_limit
from .values import MAX_SIZE, Fault, Value, among, same, shown, usage

MAX_ITEMS, MAX_STEPS, MAX_BITS = 10_000, 200_000, 1024

_READING_MODULES = ("strings", "regex", "math", "date_time")
_ONLY_JOINING = ("#operator_+", "concat", "join", "str", "format", "isString", "isNumber", "isInteger")
_SEARCHING = ("#operator_in", "contains", "containsValue", "containsKey", "indexOf", "lastIndexOf")
_AT_APPLY = {"toUpper": "upper", "toLower": "lower", "trim": "trimspace"}


def yaql(arguments: Value) -> Value:
    match arguments:
        case {"expression": str(code), **others} if set(others) <= {"data"} and not is_computed(code):
            return _interpreter().evaluate(code, others.get("data", {}))
    raise usage("{expression: TEXT, data: VALUE}")


def _looks_inside(name: str) -> Fault:
    summary = f"yaql's {name.removeprefix('#operator_').lstrip('#*')} reads a value known only at apply"
    fix = "use a get_attr path, str_split, filter or repeat, which also work at apply"
    return Fault(summary, fix, "known-too-late")


class _Interpreter:
    def __init__(self) -> None:
        try:
            from yaql import YaqlFactory, create_context
            from yaql.language import contexts, conventions
        except ImportError:
            fix = "run: pip install 'hostspread[yaql]'"
            raise Fault("the yaql function needs the yaql package", fix, "missing-extra") from None

        guard = self._guard

        class Context(contexts.Context):  # type: ignore[misc]
            @staticmethod
            def _import_function_definition(definition: Any) -> Any:
                definition.payload = guard(definition.name, definition.payload)
                return definition

        self._steps = 0
        limits = {"yaql.limitIterators": MAX_ITEMS, "yaql.memoryQuota": MAX_SIZE}
        self._parse = cache(YaqlFactory().create(limits))
        self._context = create_context(context=Context(convention=conventions.CamelCaseConvention()))

    def evaluate(self, expression: str, data: Value) -> Value:
        self._steps = 0
        statement = None
        try:
            statement = self._parse(expression)
            with time_limit("the expression"):
                result = statement.evaluate({"data": data}, self._context.create_child_context())
        except Fault:
            raise
        except Exception as error:  # an expression can raise whatever Python can
            if "Deferred(" in str(error):
                raise _looks_inside("expression") from None
            summary = f"yaql failed with {type(error).__name__}"
            if statement is None:  # once it runs, its messages quote the data, which may be hidden
                summary += f": {shown(str(error))}"
            elif function := re.match(r'(Unknown|No) (function|method) "[^"]+"', str(error)):
                summary += f": {function[0]}"
            raise Fault(summary, "correct the expression, or its data") from None
        return _as_data(result)

    def _guard(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        reads = function.__module__.endswith(_READING_MODULES) and name not in _ONLY_JOINING

        def guarded(*arguments: Any, **named: Any) -> Any:
            self._steps += 1
            if self._steps > MAX_STEPS:
                summary = f"yaql took more than the limit of {MAX_STEPS:,} steps"
                raise Fault(summary, "simplify it", "too-large")
            _hold_growth(name, arguments)
            tokens = [item for item in arguments if isinstance(item, str | Deferred) and is_computed(item)]
            if tokens and name in _AT_APPLY and isinstance(tokens[0], str) and not any(arguments[1:]):
                return computed.text(f"{_AT_APPLY[name]}({hcl(tokens[0])})")
            if tokens and (reads or (name in ("str", "bool") and isinstance(tokens[0], Deferred))):
                raise _looks_inside(name)
            if name in ("*equal", "*not_equal") and same(*arguments) is None:
                raise _looks_inside(name)
            if name in _SEARCHING and not reads:
                arguments = tuple(list(item) if isinstance(item, Iterator) else item for item in arguments)
                value, items = arguments[:2] if name == "#operator_in" else arguments[1::-1]
                if among(value, list(items.values() if name == "containsValue" else items)) is None:
                    raise _looks_inside(name)
            return function(*arguments, **named)

        return guarded


_interpreter = cache(_Interpreter)


def _hold_growth(name: str, arguments: tuple[Any, ...]) -> None:
    """Python's whole numbers have no bound, so one step could take hours."""
    match name, arguments:
        case "pow", (int(base), int(exponent), *modulus) if not any(modulus):
            bits = (abs(base).bit_length() - 1) * exponent
        case "shiftBitsLeft", (int(), int(bits)):
            pass
        case "#operator_*", (int(left), int(right)):
            bits = (left * right).bit_length()
        case _:
            return
    if bits > MAX_BITS:
        summary = f"a number grows beyond the limit of {MAX_BITS:,} bits"
        raise Fault(summary, "use smaller numbers", "too-large")


def _as_data(result: Any) -> Value:
    """What Heat would store: JSON, where keys are text and sets are lists."""
    if isinstance(result, dict):
        keys = (key if isinstance(key, str) else json.dumps(key, default=str) for key in result)
        return dict(zip(keys, map(_as_data, result.values()), strict=True))
    if isinstance(result, set | frozenset):
        result = sorted(result, key=repr)
    if isinstance(result, list | tuple):
        return [_as_data(item) for item in result]
    return result if isinstance(result, str | int | float | Deferred | None) else str(result)
