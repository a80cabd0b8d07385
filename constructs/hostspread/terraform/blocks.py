"""The `configuration` of a plan: each block, module call and output, by its address."""

from typing import Any

from hostspread.model.addresses import without_keys
from hostspread.terraform.shapes import each, expect, optional

Json = dict[str, Any]


class Blocks:
    """`module` is a module's instance, with its keys. What the plan does not show reads as empty."""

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
