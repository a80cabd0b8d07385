"""Evaluates the expressions and conditions of one template. A fault is recorded, and evaluation goes on."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from hostspread.files import Node, Problems
from hostspread.findings import InputError, suggest

from . import values
from .computed import is_computed
from .functions import Function, pure_functions
from .template import NEWTON, WALLABY, Template
from .values import ABSENT, BROKEN, Fault, Value, expected, located, too_late, usage

_FACADE = {"Metadata": "metadata", "DeletionPolicy": "deletion_policy", "UpdatePolicy": "update_policy"}
_IN_CONDITIONS = ("get_param", "equals", "not", "and", "or", "yaql", "contains")
_MAX_CONDITION_DEPTH = 50


class Scope(Protocol):
    """What the functions of a template can ask of the stack that it makes."""

    def parameter(self, name: str, *, revealed: bool) -> Value:
        """A hidden parameter is a token, unless it is `revealed` to settle a condition."""

    def reference(self, name: str) -> Value: ...
    def attribute(self, name: str, path: Sequence[Value]) -> Value: ...
    def file(self, name: str, mention: Node) -> str: ...
    def facade(self, key: str) -> Value: ...
    def zones(self) -> Value: ...


class Evaluator:
    def __init__(self, template: Template, scope: Scope, problems: Problems) -> None:
        self._template, self._scope, self._problems = template, scope, problems
        self._conditions: dict[str, Value] = {}
        self._settling: list[str] = []
        own: dict[str, Function] = {
            "get_param": self._get_param,
            "get_resource": self._get_resource,
            "get_attr": self._get_attr,
            "resource_facade": self._facade,
            "Ref": self._ref,
            "Fn::ResourceFacade": self._facade,
            "Fn::GetAZs": lambda _: scope.zones(),
        }
        self._functions = own | pure_functions(template.version)  # which has those that it has removed too
        self._in_conditions: dict[str, Function] = self._functions | {
            "get_param": lambda arguments: self._get_param(arguments, revealed=True),
            "equals": self._equals,
            "not": lambda condition: self._combine([condition], lambda answers: not answers[0]),
            "and": lambda conditions: self._combine(conditions, all),
            "or": lambda conditions: self._combine(conditions, any),
        }

    def value(self, node: Node | None) -> Value:
        value = None if node is None else self._evaluate(node, in_condition=False)
        return None if value is ABSENT else value

    def holds(self, condition: Node | None) -> Value:
        """True, False or `BROKEN`, for a name, an expression or a boolean. No condition at all holds."""
        if condition is None:
            return True
        with self._problems.gathered(), located(condition):
            return self._truth(self._evaluate(condition, in_condition=True))
        return BROKEN

    def references(self, node: Node) -> Iterator[str]:
        """The resources that an expression reads, leaving out the branches that `if` does not take."""
        if not isinstance(node.value, dict | list):
            return
        name, arguments = self._call(node, in_condition=False) or ("", node)
        if name == "if":
            with self._problems.gathered():
                if isinstance(branch := self._branch(arguments), Node):
                    yield from self.references(branch)
            return
        if name in ("get_resource", "get_attr", "Ref"):
            target = arguments.get(0) if name == "get_attr" else arguments
            if target and not any(self.references(target)) and isinstance(found := self.value(target), str):
                yield found
        for item in node.value.values() if isinstance(node.value, dict) else node.value:
            yield from self.references(item)

    def _call(self, node: Node, *, in_condition: bool) -> tuple[str, Node] | None:
        if not isinstance(node.value, dict) or len(node.value) != 1:
            return None
        [(name, arguments)] = node.value.items()
        functions = self._in_conditions if in_condition else self._functions
        if name == "if":
            is_function = self._template.version >= NEWTON
        else:
            is_function = name == "get_file" or name in functions
        return (name, arguments) if is_function else None

    def _evaluate(self, node: Node, *, in_condition: bool) -> Value:
        if call := self._call(node, in_condition=in_condition):
            try:
                return self._apply(*call, in_condition=in_condition)
            except InputError as error:
                self._problems.add(*error.findings)
            except Fault as fault:
                self._problems.error(call[1], fault.summary, fault.fix, rule=fault.rule)
            return BROKEN
        if isinstance(node.value, list):
            items = (self._evaluate(item, in_condition=in_condition) for item in node.value)
            return [item for item in items if item is not ABSENT]
        if isinstance(node.value, dict):
            items = (self._evaluate(item, in_condition=in_condition) for item in node.value.values())
            return {key: item for key, item in zip(node.value, items, strict=True) if item is not ABSENT}
        return node.value

    def _apply(self, name: str, node: Node, *, in_condition: bool) -> Value:
        if in_condition and name not in _IN_CONDITIONS:
            raise Fault(f"a condition cannot use {name}", f"use only {', '.join(_IN_CONDITIONS)}")
        if name == "if":
            branch = self._branch(node)
            return self._evaluate(branch, in_condition=False) if isinstance(branch, Node) else branch
        arguments = self._evaluate(node, in_condition=in_condition)
        if values.is_broken(arguments := None if arguments is ABSENT else arguments):
            return BROKEN
        if name == "get_file":
            return self._scope.file(_name(arguments, "a file"), node)
        return self._in_conditions[name](arguments) if in_condition else self._functions[name](arguments)

    def _branch(self, arguments: Node) -> Value:
        """The node that `if` chooses, or else a marker."""
        items = arguments.as_list()
        if len(items) != 3 and (len(items) != 2 or self._template.version < WALLABY):
            fix = "write [CONDITION, IF_TRUE, IF_FALSE]; only from wallaby may the last be left out"
            raise arguments.error(f"if has {len(items)} arguments", fix, rule="wrong-type")
        answer = self.holds(items[0])
        if answer is BROKEN:
            return BROKEN
        return items[1] if answer else next(iter(items[2:]), ABSENT)

    def _truth(self, condition: Value) -> Value:
        if condition is BROKEN or isinstance(condition, bool):
            return condition
        if is_computed(condition):
            raise too_late("a condition")
        if not isinstance(condition, str):
            raise expected("a boolean, or the name of a condition", condition)
        if condition not in self._template.conditions:
            raise values.unknown_name("condition", condition, self._template.conditions)
        if condition not in self._conditions:
            self._conditions[condition] = self._settle(condition)
        return self._conditions[condition]

    def _settle(self, name: str) -> Value:
        if name in self._settling:
            chain = " -> ".join([*self._settling[self._settling.index(name) :], name])
            raise Fault(f"conditions name each other in a cycle: {chain}", "remove one of the links", "cycle")
        if len(self._settling) >= _MAX_CONDITION_DEPTH:
            summary = f"conditions name each other deeper than the limit of {_MAX_CONDITION_DEPTH}"
            raise Fault(summary, "join them with one `and` or `or`", "too-deep")
        self._settling.append(name)
        answer = self.holds(self._template.conditions[name])
        self._settling.pop()
        return answer

    def _combine(self, conditions: Value, combine: Function) -> Value:
        if not isinstance(conditions, list) or not conditions:
            raise usage("[CONDITION, CONDITION]")
        answers = [self._truth(condition) for condition in conditions]
        return BROKEN if BROKEN in answers else combine(answers)

    def _equals(self, arguments: Value) -> Value:
        if not isinstance(arguments, list) or len(arguments) != 2:
            raise usage("[VALUE, VALUE]")
        if (answer := values.same(*arguments)) is None:
            raise too_late("a condition")
        return answer

    def _get_param(self, arguments: Value, *, revealed: bool = False) -> Value:
        name, *path = arguments if isinstance(arguments, list) and arguments else [arguments]
        return values.select(self._scope.parameter(_name(name, "a parameter"), revealed=revealed), path, "")

    def _get_resource(self, name: Value) -> Value:
        return self._scope.reference(_name(name, "a resource"))

    def _get_attr(self, arguments: Value) -> Value:
        if not isinstance(arguments, list) or not arguments:
            raise usage("[RESOURCE, ATTRIBUTE]")
        name, *path = arguments
        name = _name(name, "a resource")
        if path:
            path[0] = _name(path[0], "an attribute")
        return self._scope.attribute(name, path)

    def _ref(self, name: Value) -> Value:
        is_resource = _name(name, "a resource or parameter") in self._template.resources
        return self._get_resource(name) if is_resource else self._get_param(name)

    def _facade(self, key: Value) -> Value:
        name = _name(key, "a part of the parent resource")
        key = _FACADE.get(name, name)
        if key not in _FACADE.values():
            raise Fault(f"the parent resource has no {key[:200]!r}", suggest(key[:200], _FACADE.values()))
        return self._scope.facade(key)


def _name(value: Value, of_what: str) -> str:
    if is_computed(value):
        raise too_late(f"the name of {of_what}")
    if not isinstance(value, str | int):
        raise expected(f"the name of {of_what}", value)
    return str(value)
