"""Follows the references in a plan's configuration, through module variables and outputs.

A plan lists what each expression refers to, but neither the expression itself, nor locals, nor the
content of `dynamic` blocks. What passes through those cannot be followed.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from hostspread.terraform.plan import Change, Plan, Step
from hostspread.terraform.shapes import each, expect, optional

_KEY = r'\[(?:\d{1,9}|"(?:[^"\\]|\\.)*")\]'
_STEP = re.compile(rf'([^.\[\]"]+)({_KEY})?')
_HIDDEN = "local", "each"

Part = tuple[str, str]
"""A name, and the key after it as it is written, such as `("db", "[0]")`."""


class References:
    def __init__(self, plan: Plan) -> None:
        self._place = f"{plan.file}: .configuration"
        configuration = optional(plan.raw, "configuration", dict, f"{plan.file}: ")
        self._modules: dict[str, dict[str, Any]] = {}
        self._calls: dict[str, dict[str, Any]] = {}
        self._blocks: dict[tuple[str, str], dict[str, Any]] = {}
        self._index("", optional(configuration, "root_module", dict, self._place))
        self._instances: dict[tuple[str, str], dict[str, Change]] = defaultdict(dict)
        self._children: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for change in plan.changes:
            if change.action != "delete":
                self._instances[change.module, _local_name(change)][_key(change.index)] = change
        for module in {module for module, _ in self._instances}:
            while module:
                parent, name, key = _split(module)
                self._children[parent, name][key] = module
                module = parent

    def sources(self, change: Change, *path: Step) -> list[Change] | None:
        """The instances that the value at a path may come from. None if the plan does not show them all."""
        expression: Any = self._block(change.module, _local_name(change)).get("expressions")
        for step in path:
            if isinstance(expression, dict) and "references" in expression:
                break  # an argument is one expression, however deep its value
            steps = dict(enumerate(expression)) if isinstance(expression, list) else expression
            expression = steps.get(step) if isinstance(steps, dict) else None
        if expression is None:
            return None
        found = dict.fromkeys(self._follow(expression, change.module, change, set()))
        return None if None in found else [source for source in found if source]

    def dependencies(self) -> dict[str, set[str]]:
        """What waits for what. The nodes are instances' addresses, and blocks, variables and outputs."""
        graph: dict[str, set[str]] = {}
        pending = []
        for (module, name), instances in self._instances.items():
            block = self._block(module, name)
            parts = [block.get(key) for key in ("expressions", "count_expression", "for_each_expression")]
            graph[f"start {module} {name}"] = {f"start {module}"}
            pending.append((f"start {module} {name}", module, parts, block))
            graph[f"end {module} {name}"] = {change.address for change in instances.values()}
            graph |= {change.address: {f"start {module} {name}"} for change in instances.values()}
            graph.setdefault(f"end {module}", set()).add(f"end {module} {name}")
        for (parent, _), children in self._children.items():
            for module in children.values():
                call = self._calls.get(without_keys(module), {})
                graph[f"start {module}"] = {f"start {parent}"}
                graph.setdefault(f"end {parent}", set()).add(f"end {module}")
                expansion = [call.get("count_expression"), call.get("for_each_expression")]
                pending.append((f"start {module}", parent, expansion, call))
                for name, given in optional(call, "expressions", dict, self._place).items():
                    pending.append((f"var {module} {name}", parent, [given], {}))
                for name, output in self._outputs(module).items():
                    pending.append((f"output {module} {name}", module, [output.get("expression")], output))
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
                return [
                    f"output {child} {output}" for child in self._children.get((module, name), {}).values()
                ]
            case [("module", _), (name, _)]:
                return [f"end {child}" for child in self._children.get((module, name), {}).values()]
            case [("data", _), (kind, _), (name, _), *_]:
                return [f"end {module} data.{kind}.{name}"]
            case [(kind, _), (name, _), *_]:
                return [f"end {module} {kind}.{name}"]
        return []

    def _follow(
        self, expression: Any, module: str, user: Change, seen: set[tuple[str, str]]
    ) -> Iterator[Change | None]:
        """Yields None for a reference that cannot be followed."""
        texts = list(self._texts(expression))
        indexed = any(text in ("count.index", "each.key") for text in texts)
        for text in texts:
            if (module, text) in seen:
                continue
            seen.add((module, text))
            match _parts(text):
                case [("var", _), (name, _), *_] if module:
                    given = self._calls.get(without_keys(module), {}).get("expressions") or {}
                    yield from self._follow(given.get(name), _split(module)[0], user, seen)
                case [("each", _), ("key", _)] | [("var" | "count" | "path" | "terraform", _), *_]:
                    pass
                case [("each", _), *_] if module == user.module:
                    over = self._block(module, _local_name(user)).get("for_each_expression")
                    found = list(self._follow(over, module, user, seen))
                    same = [source for source in found if source and source.index == user.index]
                    yield from same or found
                case [(kind, _), *_] if kind in _HIDDEN:
                    yield None
                case [("module", _), (name, key), *rest]:
                    for child in _chosen(self._children.get((module, name), {}), key):
                        for output, body in self._outputs(child).items():
                            if not rest or rest[0][0] == output:
                                yield from self._follow(body.get("expression"), child, user, seen)
                case [("data", _), (kind, _), (name, key), *_]:
                    yield from self._of_block(module, f"data.{kind}.{name}", key, user, indexed)
                case [(kind, _), (name, key), *_]:
                    yield from self._of_block(module, f"{kind}.{name}", key, user, indexed)

    def _of_block(self, module: str, name: str, key: str, user: Change, indexed: bool) -> list[Change]:
        """`other[each.key]` shows only as `other` and `each.key`: blocks with the same keys pair off."""
        instances = self._instances.get((module, name), {})
        own = self._instances.get((user.module, _local_name(user)), {})
        if not key and indexed and len(instances) == len(own) and _key(user.index) in instances:
            key = _key(user.index)
        return _chosen(instances, key)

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

    def _index(self, path: str, module: dict[str, Any]) -> None:
        place = f"{self._place}, {path or 'root_module'}"
        self._modules[path] = optional(module, "outputs", dict, place)
        for name, output in self._modules[path].items():
            expect(output, dict, f"{place}.outputs.{name}")
        for block in each(module, "resources", dict, place):
            self._blocks[path, optional(block, "address", str, f"{place}.resources")] = block
        for name, call in optional(module, "module_calls", dict, place).items():
            child = f"{path}.module.{name}".removeprefix(".")
            self._calls[child] = expect(call, dict, f"{place}.module_calls.{name}")
            optional(call, "expressions", dict, f"{place}.module_calls.{name}")
            self._index(child, optional(call, "module", dict, f"{place}.module_calls.{name}"))

    def _block(self, module: str, name: str) -> dict[str, Any]:
        return self._blocks.get((without_keys(module), name), {})

    def _outputs(self, module: str) -> dict[str, dict[str, Any]]:
        return self._modules.get(without_keys(module), {})


@lru_cache(maxsize=4096)
def without_keys(address: str) -> str:
    """`module.db[0].server.a["x"]` is an instance of the block `module.db.server.a`."""
    return re.sub(_KEY, "", address)


def _parts(text: str) -> list[Part]:
    return _STEP.findall(text)


def _split(module: str) -> tuple[str, str, str]:
    """A module instance's parent, and its own name and key."""
    *above, (name, key) = _parts(module) or [("", "")]
    return ".".join(map("".join, above[:-1])), name, key


def _local_name(change: Change) -> str:
    return f"{'data.' * (change.mode == 'data')}{change.type}.{change.name}"


def _key(index: Step | None) -> str:
    return "" if index is None else f"[{json.dumps(index, ensure_ascii=False)}]"


def _chosen(by_key: dict[str, Any], key: str) -> list[Any]:
    return [by_key[key]] if key in by_key else list(by_key.values())
