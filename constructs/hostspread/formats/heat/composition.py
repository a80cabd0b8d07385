"""Converts one resource: through the registry to a nested template, a group or a plain type."""

from attrs import evolve

from hostspread.files import Node
from hostspread.findings import suggest
from hostspread.formats.heat import groups, types
from hostspread.formats.heat.conversion import Conversion, Definition
from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.language.parameters import type_of
from hostspread.formats.heat.language.sources import is_file
from hostspread.formats.heat.language.values import Fault, Value, is_broken, shown, size_of
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.request import Outcome, Request
from hostspread.formats.heat.stack import Stack


def convert(conversion: Conversion, resource: Definition) -> Outcome:
    conversion.make_room(resource, 1)
    conversion.definitions += 1
    first = len(conversion.plan.entries)
    name, mention = resource.registry.resolve(resource.type, resource.path[-1], resource.node.at("type"))
    name = types.current_name(name)
    values = {
        key: one for key, one in resource.properties.items() if one is not None or not resource.is_member
    }
    properties = Properties(values, resource.node.at("properties"), conversion.problems)
    if is_file(name):
        outcome = _nested(conversion, resource, name, mention)
    elif name in groups.TYPES and (name != types.AUTOSCALING or conversion.initial_size):
        outcome = groups.TYPES[name](conversion, resource, properties)
        properties.finish()
    else:
        request = Request(
            plan=conversion.plan,
            problems=conversion.problems,
            stack_name=conversion.stack_name,
            path=resource.path,
            node=resource.node,
            properties=properties,
            after=resource.after,
        )
        outcome = types.convert(name, request, resource.settings, initial_size=conversion.initial_size)
        conversion.characters += size_of(values) or 0
        conversion.make_room(resource)
    types.apply_settings(
        conversion.plan.entries[first:], resource.settings, resource.node, conversion.problems
    )
    outcome.done = outcome.done or resource.after
    return outcome


def _nested(conversion: Conversion, resource: Definition, file: str, mention: Node) -> Outcome:
    template, node = conversion.sources.template(file, mention), resource.node.at("properties")
    if "external_id" in resource.settings:
        raise Fault("a nested template cannot be external", "put external_id on the resources within it")
    given = {}
    for name, value in resource.properties.items():
        if name not in template.parameters:
            fix = suggest(name[:200], template.parameters)
            conversion.problems.error(
                node.at(name), f"{file} has no parameter {shown(name)}", fix, rule="unknown-key"
            )
        else:
            if (
                value is None
                and not resource.is_member
                and (default := template.parameters[name].get("default"))
                and default.value
            ):
                summary = f"null takes the default of {name!r} here, where Heat would pass an empty value"
                fix = "give the value that you mean, or leave the property out"
                conversion.problems.warn(node, summary, fix, rule="null-property")
            listed = type_of(template.parameters[name]) == "comma_delimited_list"
            given[name] = _flattened(value) if listed else value, node.at(name)
    parent = evolve(resource, registry=resource.registry.within(resource.path[-1], mention))
    return Stack(conversion, template, given, parent).convert()


def _flattened(value: Value) -> Value:
    """Heat hands a list down as text with commas, so an item with a comma becomes two."""
    if not isinstance(value, list) or is_broken(value):
        return value
    if value and all(isinstance(item, dict) for item in value):
        value = [
            f".member.{n}.{key}={item}" for n, entries in enumerate(value) for key, item in entries.items()
        ]
    if is_computed(value):
        return ["" if item is None else item for item in value]
    return ",".join("" if item is None else str(item) for item in value)
