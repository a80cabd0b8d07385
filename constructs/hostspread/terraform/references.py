"""Follows the references in a plan's configuration, through module variables and outputs.

A plan lists what each expression refers to, but neither the expression itself, nor locals, nor the
content of `dynamic` blocks. What passes through those cannot be followed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hostspread.model.addresses import KEY, without_keys, written_key
from hostspread.terraform.attributes import Step
from hostspread.terraform.json_shapes import Json, each, expect, optional
from hostspread.terraform.resource import Resource

_STEP = re.compile(rf'([^.\[\]"]+)({KEY.pattern})?')

Part = tuple[str, str]
"""A name, and the key after it as it is written, such as `("db", "[0]")`."""


class PlanConfiguration:
    """The `configuration` of a plan: each block, module call and output, by its address.

    `module` is a module's instance, with its keys. What the plan does not show reads as empty.
    """

    def __init__(self, plan: Json, file: str) -> None:
        self.place = f"{file}: .configuration"
        self._outputs: dict[str, dict[str, Json]] = {}
        self._calls: dict[str, Json] = {}
        self._blocks: dict[tuple[str, str], Json] = {}
        configuration = optional(plan, "configuration", dict, f"{file}: ")
        self._add("", optional(configuration, "root_module", dict, self.place))

    def block(self, module: str, name: str) -> Json:
        return self._blocks.get((without_keys(module), name), {})

    def call(self, module: str) -> Json:
        return self._calls.get(without_keys(module), {})

    def outputs(self, module: str) -> dict[str, Json]:
        return self._outputs.get(without_keys(module), {})

    def _add(self, path: str, module: Json) -> None:
        place = f"{self.place}, {path or 'root_module'}"
        self._outputs[path] = optional(module, "outputs", dict, place)
        for name, output in self._outputs[path].items():
            expect(output, dict, f"{place}.outputs.{name}")
        for block in each(module, "resources", dict, place):
            self._blocks[path, optional(block, "address", str, f"{place}.resources")] = block
        for name, call in optional(module, "module_calls", dict, place).items():
            child = f"{path}.module.{name}".removeprefix(".")
            self._calls[child] = expect(call, dict, f"{place}.module_calls.{name}")
            optional(call, "expressions", dict, f"{place}.module_calls.{name}")
            self._add(child, optional(call, "module", dict, f"{place}.module_calls.{name}"))


class _User(NamedTuple):
    """The instance of a resource or module in which `each` and `count.index` are read."""

    key: str = ""
    siblings: int = 0
    for_each: Any = None


class References:
    def __init__(self, blocks: PlanConfiguration, resources: Iterable[Resource]) -> None:
        self._blocks, self._place = blocks, blocks.place
        self._instances: dict[tuple[str, str], dict[str, Resource]] = defaultdict(dict)
        self._children: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._contents: dict[str, dict[Resource | str, None]] = defaultdict(dict)
        self._uses: dict[tuple[str, str], set[str]] = {}
        for resource in resources:
            if resource.action != "delete":
                self._contents[resource.module][resource] = None
                self._instances[resource.module, resource.local_name][written_key(resource.index)] = resource
        for module in {module for module, _ in self._instances}:
            while module:
                parent, name, key = _split(module)
                self._children[parent, name][key] = module
                self._contents[parent][module] = None
                module = parent

    def sources(self, resource: Resource, *path: Step) -> list[Resource] | None:
        """The instances that the value at a path may come from. None if the plan does not show them all."""
        block = self._blocks.block(resource.module, resource.local_name)
        if (expression := _expression_at(block, path)) is None:
            return [] if block and (len(path) == 1 or _is_written_out(resource, block, path[0])) else None
        siblings = len(self._instances.get((resource.module, resource.local_name), ()))
        user = _User(written_key(resource.index), siblings, block.get("for_each_expression"))
        found = dict.fromkeys(self._follow(expression, resource.module, user, set()))
        return None if None in found else [source for source in found if source]

    def is_one_id(self, resource: Resource, *path: Step) -> bool:
        """Whether the value at a path refers to nothing but the `id` of one resource."""
        expression = _expression_at(self._blocks.block(resource.module, resource.local_name), path)
        texts = list(self._texts(expression))
        return len(texts) == 1 and texts[0].startswith("openstack_") and texts[0].endswith(".id")

    def used_by(self, resource: Resource) -> set[str]:
        """The blocks that it refers to, as far as they can be followed."""
        if (key := (resource.module, resource.local_name)) not in self._uses:
            block = self._blocks.block(*key)
            found = self._follow(block.get("expressions"), resource.module, _User(), set())
            self._uses[key] = {source.block for source in found if source}
        return self._uses[key]

    def within_reach(self, module: str) -> list[Resource]:
        """Every instance that a value in a module could come from, whatever it passes through."""
        variables = self._blocks.call(module).get("expressions") or {}
        given = [found for name in variables for found in self._follow_variable(module, name, set())]
        if module and None in given:
            given += self.within_reach(_split(module)[0])
        return [*dict.fromkeys([*self._inside(module), *filter(None, given)])]

    def _inside(self, module: str) -> Iterator[Resource]:
        for child in self._contents.get(module, ()):
            yield from self._inside(child) if isinstance(child, str) else [child]

    def dependencies(self) -> dict[str, set[str]]:
        """What waits for what. The nodes are instances' addresses, and blocks, variables and outputs."""
        graph: dict[str, set[str]] = {}
        pending = []
        for (module, name), instances in self._instances.items():
            block = self._blocks.block(module, name)
            parts = [block.get(key) for key in ("expressions", "count_expression", "for_each_expression")]
            graph[f"start {module} {name}"] = {f"start {module}"}
            pending.append((f"start {module} {name}", module, parts, block))
            graph[f"end {module} {name}"] = {resource.address for resource in instances.values()}
            graph |= {resource.address: {f"start {module} {name}"} for resource in instances.values()}
            graph.setdefault(f"end {module}", set()).add(f"end {module} {name}")
        for (parent, called), children in self._children.items():
            for module in children.values():
                call = self._blocks.call(module)
                graph[f"start {module}"] = {f"start {parent}"}
                graph.setdefault(f"end {parent} module.{called}", set()).add(f"end {module}")
                graph.setdefault(f"end {parent}", set()).add(f"end {module}")
                expansion = [call.get("count_expression"), call.get("for_each_expression")]
                pending.append((f"start {module}", parent, expansion, call))
                for name, given in optional(call, "expressions", dict, self._place).items():
                    pending.append((f"var {module} {name}", parent, [given], {}))
                for name, output in self._blocks.outputs(module).items():
                    node = f"output {parent} {called}.{name}"
                    pending.append((node, module, [output.get("expression")], output))
        for node, module, expressions, block in pending:
            waits = graph.setdefault(node, set())
            for text in [*self._texts(expressions), *each(block, "depends_on", str, self._place)]:
                waits.update(self._nodes(text, module))
        return graph

    def _nodes(self, text: str, module: str) -> list[str]:
        match _parts(text):
            case [("var", _), (name, _), *_]:
                return [f"var {module} {name}"]
            case [("module", _), (name, _), (output, _), *_]:
                return [f"output {module} {name}.{output}"]
            case [(kind, _), (name, key), *_]:
                return [self._awaited(module, f"{kind}.{name}", key)]
        return []

    def _awaited(self, module: str, name: str, key: str) -> str:
        """A reference waits for a whole block, but with its key written out, for that instance alone."""
        instance = self._instances.get((module, name), {}).get(key) if key else None
        return instance.address if instance else f"end {module} {name}"

    def _follow(
        self, expression: Any, module: str, user: _User, seen: set[Part]
    ) -> Iterator[Resource | None]:
        """Yields None for a reference that cannot be followed."""
        texts = list(self._texts(expression))
        indexed = user if "count.index" in texts or "each.key" in texts else None
        for text in texts:
            if (module, text) in seen:
                continue
            seen.add((module, text))
            match _parts(text):
                case [("var", _), (name, _), *_] if module:
                    yield from self._follow_variable(module, name, seen)
                case [("each", _), ("key", _)] | [("var" | "count" | "path" | "terraform", _), *_]:
                    pass
                case [("each", _), *_]:
                    found = list(self._follow(user.for_each, module, user, seen))
                    yield from [one for one in found if one and written_key(one.index) == user.key] or found
                case [("local", _), *_]:
                    yield None
                case [("module", _), (name, key), *rest]:
                    for child in _chosen(self._children.get((module, name), {}), key, indexed):
                        for output, body in self._blocks.outputs(child).items():
                            if not rest or rest[0][0] == output:
                                yield from self._follow(body.get("expression"), child, _User(), seen)
                case [(kind, _), (name, key), *_]:
                    yield from _chosen(self._instances.get((module, f"{kind}.{name}"), {}), key, indexed)

    def _follow_variable(self, module: str, variable: str, seen: set[Part]) -> Iterator[Resource | None]:
        parent, name, key = _split(module)
        call = self._blocks.call(module)
        user = _User(key, len(self._children.get((parent, name), ())), call.get("for_each_expression"))
        return self._follow((call.get("expressions") or {}).get(variable), parent, user, seen)

    def _texts(self, expression: Any) -> Iterator[str]:
        """Terraform lists `a.b[0].id`, then `a.b[0]`, then `a.b`: only the first of each run counts."""
        if isinstance(expression, list):
            for item in expression:
                yield from self._texts(item)
        elif isinstance(expression, dict) and "references" in expression:
            previous = ""
            for text in each(expression, "references", str, self._place):
                if not previous.startswith((f"{text}.", f"{text}[")):
                    yield text
                previous = text
        elif isinstance(expression, dict) and "constant_value" not in expression:
            yield from self._texts(list(expression.values()))


def _expression_at(block: Json, path: tuple[Step, ...]) -> Any:
    """None if it is not set, or is within a `dynamic` block."""
    expression: Any = block.get("expressions")
    for step in path:
        if isinstance(expression, dict) and "references" in expression:
            break  # an argument is one expression, however deep its value
        steps = dict(enumerate(expression)) if isinstance(expression, list) else expression
        expression = steps.get(step) if isinstance(steps, dict) else None
    return expression


def _is_written_out(resource: Resource, block: Json, key: Step) -> bool:
    """Whether none of its nested blocks of one kind comes from a `dynamic` block."""
    written, planned = _expression_at(block, (key,)), resource.after.get(str(key))
    return isinstance(written, list) and isinstance(planned, list) and len(written) == len(planned)


def _parts(text: str) -> list[Part]:
    """`data` and the type after it count as one part, so a data source reads like a resource."""
    match parts := _STEP.findall(text):
        case [("data", _), (kind, _), *rest]:
            return [(f"data.{kind}", ""), *rest]
    return parts


def _split(module: str) -> tuple[str, str, str]:
    """A module instance's parent, and its own name and key."""
    *above, (name, key) = _parts(module) or [("", "")]
    return ".".join(map("".join, above[:-1])), name, key


def _chosen(by_key: dict[str, Any], key: str, indexed: _User | None) -> list[Any]:
    """`other[each.key]` shows only as `other` and `each.key`, so blocks with the same keys pair off."""
    if not key and indexed and indexed.siblings == len(by_key):
        key = indexed.key
    return [by_key[key]] if key in by_key else list(by_key.values())
