"""One template with its parameters bound: the top one, or one use of a nested one."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter

from hostspread.files import Node
from hostspread.findings import suggest

from .conversion import Conversion
from .language import parameters
from .language.computed import is_computed
from .language.evaluator import Evaluator
from .language.template import Template
from .language.values import BROKEN, Fault, Value, is_broken, located, select, shown, unknown_name
from .plan import Planned, label_of
from .resource import UNREADABLE, Definition, Outcome, failed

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
            return conversion.plan.default_name(path)
        if name == "OS::stack_id":
            return conversion.plan.stand_in_id(path)
        if name == "OS::project_id":
            return self._data_source("identity_auth_scope_v3", name="current").text("project_id")
        raise unknown_name("parameter", name, self._parameters)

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
        return self._data_source("compute_availability_zones_v2").value("names", [""])

    def _data_source(self, kind: str, **arguments: Value) -> Planned:
        return self._conversion.plan.data_source(kind, "current", self._template.node, **arguments)

    def _bind(self, name: str, given: tuple[Value, Node] | None) -> Value:
        declared, nested = self._template.parameters[name], bool(self._parent.path)
        type_name, hidden = parameters.type_of(declared), parameters.is_hidden(declared)
        default = self._conversion.environment.parameter_defaults.get(name) or declared.get("default")
        value, origin = given or (None, declared)
        if value is None and default:
            value, origin = default.plain(), default
        elif value is None and given:
            value = parameters.EMPTY[type_name]
        if value is None and (nested or not hidden):
            if blank := self._conversion.environment.blanks.get(name):
                summary = f"the parameter {name!r} is blank"
                raise blank.error(summary, "give it a value here", rule="missing-parameter")
            place = self._parent.node.place
            fix = f"add it to the properties at {place}" if nested else f"add -p {name}=VALUE"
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
            names = self._depends_on(node)
            for key, part in node.as_mapping().items():
                if key != "condition":
                    names += self._evaluator.references(part)
            waits[name] = [first for first in dict.fromkeys(names) if first in present]
        # A network's subnets go early, so that the attributes of its ports can name them.
        order = sorted(waits, key=lambda name: present[name].text_at("type") != "OS::Neutron::Subnet")
        return {name: waits[name] for name in order}

    def _depends_on(self, resource: Node) -> list[str]:
        node = resource.at("depends_on")
        value = self._evaluator.value(resource.get("depends_on"))
        listed = value if isinstance(value, list) else [value]
        names = [str(name) for name in listed if name not in (None, BROKEN)]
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
        after = [last for first in waits for last in self._completion(first)]
        definition = Definition(
            path=(*parent.path, name),
            node=node,
            type=node.at("type").as_text(),
            properties=properties if isinstance(properties, dict) else {},
            registry=parent.registry,
            after=list(dict.fromkeys(after or parent.after)),
            settings=settings,
        )
        return failed() if properties is BROKEN else self._conversion.convert(self._conversion, definition)

    def _completion(self, name: str) -> list[Planned]:
        """What completes a resource. A large group gets one node, or waiting for it would be quadratic."""
        outcome = self._outcomes[name]
        if len(outcome.done) > _MOST_DIRECT_WAITS:
            label, origin = label_of((*self._parent.path, name)), self._template.resources[name]
            joint = Planned(kind="terraform_data", label=label, origin=origin, depends_on=outcome.done)
            self._conversion.plan.add(joint)
            outcome.done = [joint]
        return outcome.done

    def _outcome(self, name: str) -> Outcome:
        if name in self._outcomes:
            return self._outcomes[name]
        if name in self._absent:
            summary = f"the resource {name!r} is left out by its condition"
            raise Fault(summary, "put this behind the same condition", "unknown-name")
        if name in self._template.resources:
            summary = f"the name {name!r} comes from another resource"
            raise Fault(summary, "write the name, or use a parameter")
        raise unknown_name("resource", name, self._template.resources)

    def _output(self, node: Node) -> Value:
        answer = self._evaluator.holds(node.get("condition"))
        if answer is not True:
            return BROKEN if answer is BROKEN else None
        with located(node):
            value = self._evaluator.value(node.get("value"))
            is_broken(value)  # holds it to the limits
        return value
