"""One template with its parameters bound: the top one, or one use of a nested one."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter

from hostspread.files import Node
from hostspread.findings import suggest
from hostspread.formats.heat.conversion import Conversion, Definition
from hostspread.formats.heat.language import parameters
from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.language.evaluator import Evaluator
from hostspread.formats.heat.language.template import Template
from hostspread.formats.heat.language.values import BROKEN, Fault, Value, is_broken, located, select, shown
from hostspread.formats.heat.plan import Planned, label_of
from hostspread.formats.heat.request import UNREADABLE, Outcome, failed, stand_in_id

Given = Mapping[str, tuple[Value, Node]]
"""Values for parameters, each with where it was given."""

_MOST_DIRECT_WAITS = 50


class Stack:
    """The `Scope` of a template's functions. `parent` is the resource that nests it."""

    def __init__(self, conversion: Conversion, template: Template, given: Given, parent: Definition) -> None:
        self._conversion, self._template, self._parent = conversion, template, parent
        self._problems = conversion.problems
        self._evaluator = Evaluator(template, self, conversion.problems)
        self._parameters: dict[str, Value] = dict.fromkeys(template.parameters, BROKEN)
        for name in template.parameters:
            with self._problems.gathered():
                self._parameters[name] = self._bind(name, given.get(name))
        if not parent.path:
            conversion.plan.origin, conversion.plan.parameters = template.node, self._parameters
        self._outcomes: dict[str, Outcome] = {}
        self._absent: set[str] = set()
        self.outputs = {name: cache(partial(self._output, node)) for name, node in template.outputs.items()}

    def convert(self) -> Outcome:
        """Convert each resource after those that it reads or waits for."""
        waits = self._waits()
        try:
            order = list(TopologicalSorter(waits).static_order())
        except CycleError as error:
            names = error.args[1][::-1]
            summary = f"resources depend on each other in a cycle: {' -> '.join(names)}"
            fix = "remove one of these references or depends_on entries"
            self._problems.error(self._template.resources[names[0]], summary, fix, rule="cycle")
            self._outcomes, order = dict.fromkeys(waits, failed()), []
        for name in order:
            self._outcomes[name] = failed()
            with self._problems.gathered(), located(self._template.resources[name]):
                self._outcomes[name] = self._resource(name, waits[name])
        awaited = {first for names in waits.values() for first in names}
        done = [last for name in order if name not in awaited for last in self._outcomes[name].done]
        reference = self.outputs.get("OS::stack_id") or self.parameter("OS::stack_id", revealed=False)
        return Outcome(reference, self.outputs, members=self._outcomes, done=list(dict.fromkeys(done)))

    def parameter(self, name: str, *, revealed: bool) -> Value:
        conversion, path = self._conversion, self._parent.path
        if name in self._parameters:
            return conversion.hidden.reveal(self._parameters[name]) if revealed else self._parameters[name]
        if name == "OS::stack_name":
            return "-".join([conversion.stack_name, *path])
        if name == "OS::stack_id":
            return stand_in_id(conversion.stack_name, path)
        if name == "OS::project_id":
            return conversion.data("identity_auth_scope_v3", self._template.node, name="current").text(
                "project_id"
            )
        raise Fault(
            f"there is no parameter {shown(name)}", suggest(name[:200], self._parameters), "unknown-name"
        )

    def reference(self, name: str) -> Value:
        return select(self._outcome(name).reference, [])

    def attribute(self, name: str, path: Sequence[Value]) -> Value:
        try:
            return self._outcome(name).attribute(path)
        except Fault as fault:
            if fault.rule != UNREADABLE or not self._conversion.at_outputs:
                raise
            summary = f"{fault.summary}, so it is null in the outputs"
            self._problems.warn(self._template.resources[name], summary, fault.fix, rule=fault.rule)
            return None

    def file(self, name: str, mention: Node) -> str:
        return self._conversion.sources.text(name, mention)

    def facade(self, key: str) -> Value:
        if not self._parent.path:
            raise Fault("only a nested template has a parent resource", "convert the template that nests it")
        return self._parent.settings.get(key, "Delete" if key == "deletion_policy" else {})

    def zones(self) -> Value:
        return self._conversion.data("compute_availability_zones_v2", self._template.node).value(
            "names", [""]
        )

    def _bind(self, name: str, given: tuple[Value, Node] | None) -> Value:
        declared, nested = self._template.parameters[name], bool(self._parent.path)
        type_name, hidden = parameters.type_of(declared), parameters.is_hidden(declared)
        default = self._conversion.defaults.get(name) or declared.get("default")
        value, origin = given or (None, declared)
        if value is None and default:
            value, origin = default.plain(), default
        elif value is None and given:
            value = parameters.EMPTY[type_name]
        if value is None and (nested or not hidden):
            if blank := self._conversion.blank_defaults.get(name):
                summary = f"the parameter {name!r} is blank"
                raise blank.error(summary, "give it a value here", rule="missing-parameter")
            fix = (
                f"add it to the properties at {self._parent.node.place}" if nested else f"add -p {name}=VALUE"
            )
            raise declared.error(f"the parameter {name!r} has no value", fix, rule="missing-parameter")
        with located(origin):
            if is_broken(value):
                return value
            if value is not None:
                value = parameters.typed(type_name, value)
                parameters.check_constraints(name, declared, value, origin)
            if hidden and value not in ("", [], {}) and not is_computed(value):
                return self._conversion.hidden.hide(name, declared, value, self._parent.path)
        return value

    def _waits(self) -> dict[str, list[str]]:
        """Each resource whose condition holds, with those that must come before it."""
        present = {}
        for name, node in self._template.resources.items():
            answer = self._evaluator.holds(node.get("condition"))
            if answer is True:
                present[name] = node
            elif answer is BROKEN:
                self._outcomes[name] = failed()
            else:
                self._absent.add(name)
        waits = {}
        for name, node in present.items():
            parts = (part for key, part in node.as_mapping().items() if key != "condition")
            names = [
                *self._depends_on(node),
                *(one for part in parts for one in self._evaluator.references(part)),
            ]
            waits[name] = [first for first in dict.fromkeys(names) if first in present]
        # A network's subnets go early, so that the attributes of its ports can name them.
        return dict(
            sorted(
                waits.items(), key=lambda entry: present[entry[0]].text_at("type") != "OS::Neutron::Subnet"
            )
        )

    def _depends_on(self, resource: Node) -> list[str]:
        node = resource.at("depends_on")
        value = self._evaluator.value(resource.get("depends_on"))
        names = [
            str(name)
            for name in (value if isinstance(value, list) else [value])
            if name not in (None, BROKEN)
        ]
        for name in names:
            if name not in self._template.resources:
                fix = suggest(name[:200], self._template.resources)
                self._problems.error(node, f"there is no resource {shown(name)}", fix, rule="unknown-name")
        return names

    def _resource(self, name: str, waits: list[str]) -> Outcome:
        node, parent = self._template.resources[name], self._parent
        properties = self._evaluator.value(node.get("properties")) or {}
        if not isinstance(properties, dict) and properties is not BROKEN:
            raise node.at("properties").error("expected a map of properties", "write `name: value` lines")
        keys = ("metadata", "deletion_policy", "update_policy", "external_id")
        given = {key: self._evaluator.value(node.get(key)) for key in keys}
        if given["external_id"] == "":
            fix = "give the id of the resource that exists, or null to have one made"
            raise node.at("external_id").error("external_id is empty", fix)
        settings = {key: value for key, value in given.items() if value}
        after = [last for first in waits for last in self._gathered(first)]
        definition = Definition(
            path=(*parent.path, name),
            node=node,
            type=node.at("type").as_text(),
            properties=properties if isinstance(properties, dict) else {},
            registry=parent.registry,
            after=list(dict.fromkeys(after or parent.after)),
            settings=settings,
        )
        self._conversion.plan.converted.add(definition.path)
        return failed() if properties is BROKEN else self._conversion.convert(self._conversion, definition)

    def _gathered(self, name: str) -> list[Planned]:
        """What completes a resource. A large group gets one node, or waiting for it would be quadratic."""
        outcome = self._outcomes[name]
        if len(outcome.done) > _MOST_DIRECT_WAITS:
            label, origin = label_of((*self._parent.path, name)), self._template.resources[name]
            outcome.done = [
                Planned(kind="terraform_data", label=label, origin=origin, depends_on=outcome.done)
            ]
            self._conversion.plan.add(outcome.done[0])
        return outcome.done

    def _outcome(self, name: str) -> Outcome:
        if name in self._outcomes:
            return self._outcomes[name]
        if name in self._absent:
            summary = f"the resource {name!r} is left out by its condition"
            raise Fault(summary, "put this behind the same condition", "unknown-name")
        if name in self._template.resources:
            raise Fault(
                f"the name {name!r} comes from another resource", "write the name, or use a parameter"
            )
        fix = suggest(name[:200], self._template.resources)
        raise Fault(f"there is no resource {shown(name)}", fix, "unknown-name")

    def _output(self, node: Node) -> Value:
        answer = self._evaluator.holds(node.get("condition"))
        with located(node):
            value = self._evaluator.value(node.get("value")) if answer is True else answer or None
            is_broken(value)  # holds it to the limits
        return value
