"""Converts one resource: through the registry to a nested template, a group or a plain type."""

from attrs import evolve

from hostspread.files import Node
from hostspread.findings import suggest
from hostspread.model.intent import PROTECTED

from . import groups
from .conversion import Conversion
from .language.computed import is_computed
from .language.parameters import type_of
from .language.sources import is_file
from .language.values import Fault, Value, is_broken, shown, size_of, texts_in
from .plan import VOLUME, Entry, Planned
from .resource import Definition, HeatResource, Outcome, failed
from .stack import Stack
from .types import external, table


def convert(conversion: Conversion, resource: Definition) -> Outcome:
    conversion.make_room(resource, 1)
    conversion.definitions += 1
    conversion.plan.converted.add(resource.path)
    first = len(conversion.plan.entries)
    name, mention = resource.registry.resolve(resource.type, resource.path[-1], resource.node.at("type"))
    name, heat = table.current_name(name), HeatResource(resource, conversion.plan, conversion.problems)
    if is_file(name):
        outcome = _nested(conversion, resource, name, mention)
    elif name in groups.TYPES and (name != table.AUTOSCALING or conversion.initial_size):
        outcome = groups.TYPES[name](conversion, heat)
        heat.finish()
    else:
        outcome = _plain(name, heat, initial_size=conversion.initial_size)
        conversion.characters += size_of(resource.properties) or 0
        conversion.make_room(resource)
    _apply_policies(heat, conversion.plan.entries[first:])
    outcome.done = outcome.done or resource.after
    return outcome


def _plain(name: str, heat: HeatResource, *, initial_size: bool) -> Outcome:
    settings = heat.definition.settings
    if initial_size and table.drives_scaling(name):
        summary = f"{name} is left out, as groups keep their initial size"
        heat.problems.warn(heat.node, summary, "remove it, and what reads it", rule="fixed-size")
        return Outcome(heat.stand_in_id, other=lambda *_: "")
    if name not in table.TYPES:
        raise table.refusal(name, heat.node)
    if name == "OS::Heat::None":  # it takes any property
        return table.TYPES[name](heat)
    if is_broken([heat.values, settings.get("external_id")]):
        return failed()
    if "external_id" in settings:
        return external.existing(name, heat, settings["external_id"])
    outcome = table.TYPES[name](heat)
    heat.finish()
    if heat.plan.left_out:
        _warn_of_left_out(heat)
    outcome.done = heat.made
    if "metadata" in settings:
        summary = "a resource's own metadata is served by Heat, and has no effect"
        fix = "remove it; for Nova's metadata, move it under properties"
        heat.problems.warn(heat.node.at("metadata"), summary, fix, rule="not-converted")
    return outcome


def _warn_of_left_out(heat: HeatResource) -> None:
    """The plan would pass, and the apply fail or the server boot with an id for its user data."""
    for key, value in heat.values.items():
        for path in filter(None, map(heat.plan.left_out.get, texts_in(value))):
            summary = f"{key} holds a made-up id, as {path[-1]!r} is of the type OS::Heat::None"
            heat.warn(key, summary, "remove the reference, or name something that exists", "made-up-id")


def _apply_policies(heat: HeatResource, made: list[Entry]) -> None:
    settings, problems = heat.definition.settings, heat.problems
    if "update_policy" in settings:
        summary = (
            "Terraform does not work in batches: of update_policy, only a group's min_in_service is kept"
        )
        fix = "apply disruptive changes with `hostspread roll`"
        problems.warn(heat.node.at("update_policy"), summary, fix, rule="not-converted")
    policy, node = str(settings.get("deletion_policy", "delete")).lower(), heat.node.at("deletion_policy")
    if policy in ("retain", "snapshot"):
        for planned in made:
            if isinstance(planned, Planned) and not planned.data and planned.kind != "terraform_data":
                planned.lifecycle["prevent_destroy"] = True
                if planned.kind == VOLUME:  # this mark outlasts the volume's definition
                    planned.arguments["metadata"] = {PROTECTED: "true"} | planned.arguments.get(
                        "metadata", {}
                    )
        summary = f"Terraform cannot {policy} a resource on deletion, so it will refuse to destroy this one"
        fix = "before a destroy, take it out of the state with `terraform state rm`"
        problems.warn(node, summary, fix, rule="kept-resource")
    elif policy != "delete" and not is_broken(settings["deletion_policy"]):
        problems.error(node, "this is not a deletion policy", "use Delete, Retain or Snapshot")


def _nested(conversion: Conversion, resource: Definition, file: str, mention: Node) -> Outcome:
    template, node = conversion.sources.template(file, mention), resource.node.at("properties")
    if "external_id" in resource.settings:
        raise Fault("a nested template cannot be external", "put external_id on the resources within it")
    given = {}
    for name, value in resource.properties.items():
        if (declared := template.parameters.get(name)) is None:
            summary, fix = f"{file} has no parameter {shown(name)}", suggest(name[:200], template.parameters)
            conversion.problems.error(node.at(name), summary, fix, rule="unknown-key")
            continue
        default = declared.get("default")
        if value is None and default and default.value and not resource.is_member:
            summary = f"null takes the default of {name!r} here, where Heat would pass an empty value"
            fix = "give the value that you mean, or leave the property out"
            conversion.problems.warn(node, summary, fix, rule="null-property")
        is_list = type_of(declared) == "comma_delimited_list"
        given[name] = _flattened(value) if is_list else value, node.at(name)
    parent = evolve(resource, registry=resource.registry.within(resource.path[-1], mention))
    return Stack(conversion, template, given, parent).convert()


def _flattened(value: Value) -> Value:
    """Heat hands a list down as text with commas, so an item with a comma becomes two."""
    if not isinstance(value, list) or is_broken(value):
        return value
    if value and all(isinstance(item, dict) for item in value):
        value = [f".member.{n}.{key}={item[key]}" for n, item in enumerate(value) for key in item]
    items = ["" if item is None else item for item in value]
    return items if is_computed(items) else ",".join(map(str, items))
