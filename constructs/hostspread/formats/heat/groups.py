"""The types that stand for several resources."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice

from attrs import evolve

from hostspread.files import Node

from .conversion import Conversion
from .language.values import BROKEN, Fault, Value, is_broken, located, substitute
from .pools import note_group
from .properties import Properties
from .resource import Definition, HeatResource, Outcome, failed
from .types.table import AUTOSCALING


def resource_group(conversion: Conversion, heat: HeatResource) -> Outcome:
    group = heat.definition
    if "count" in heat.values:  # the number of members would give it away in any case
        heat.values["count"] = conversion.hidden.reveal(heat.values["count"])
    size = heat.known("count", heat.integer("count"))
    conversion.make_room(group, size or 0)
    index = heat.known("index_var", heat.text("index_var")) or "%index%"
    heat.choice("removal_policies_mode", ("append", "update"), "append")  # alike, with no earlier list
    skipped: set[str] = set()
    if not is_broken(heat.values.get("removal_policies")):
        for removal in heat.blocks("removal_policies"):
            skipped.update(removal.known("resource_list", removal.texts("resource_list")) or ())
    names = islice((name for name in map(str, count()) if name not in skipped), 1 if size is None else size)
    policy = group.settings.get("update_policy")
    note_group(conversion, group, policy.get("rolling_update") if isinstance(policy, dict) else None)
    outcome = _alike(conversion, group, heat.block("resource_def", required=True), list(names), index)
    outcome.attributes = {**outcome.attributes, "removed_rsrc_list": sorted(skipped)}
    _add_member_attributes(outcome, by_name="attributes")
    return failed() if group.properties.get("count") is BROKEN else outcome


def autoscaling_group(conversion: Conversion, heat: HeatResource) -> Outcome:
    least, most = (heat.known(key, heat.integer(key, required=True)) for key in ("min_size", "max_size"))
    wanted = heat.known("desired_capacity", heat.integer("desired_capacity"))
    group, size = heat.definition, (least or 0) if wanted is None else wanted
    if None not in (least, most) and not least <= size <= most:
        summary = f"the initial size, {size}, is not from min_size to max_size"
        heat.error("min_size", summary, "set desired_capacity between those two")
    conversion.make_room(group, size)
    heat.integer("cooldown")
    note_group(conversion, group, heat.mapping("rolling_updates"))
    summary = f"{AUTOSCALING} is built at its initial size, {size}; it will not scale"
    conversion.problems.warn(group.node, summary, "to resize it, set desired_capacity", rule="fixed-size")
    outcome = _alike(conversion, group, heat.block("resource", required=True), list(map(str, range(size))))
    outcome.attributes = {**outcome.attributes, "current_size": size}
    _add_member_attributes(outcome, by_name="outputs", in_order="outputs_list")
    return outcome


def resource_chain(conversion: Conversion, heat: HeatResource) -> Outcome:
    type_names = heat.known("resources", heat.texts("resources")) or []
    chain, shared, node = heat.definition, heat.mapping("resource_properties"), heat.place("resources")
    members = [_member(chain, str(n), node.at(n), name, shared) for n, name in enumerate(type_names)]
    outcome = _converted(conversion, chain, members, in_turn=not heat.flag("concurrent"))
    _add_member_attributes(outcome, by_name="attributes")
    return outcome


TYPES: dict[str, Callable[[Conversion, HeatResource], Outcome]] = {
    "OS::Heat::ResourceGroup": resource_group,
    "OS::Heat::ResourceChain": resource_chain,
    AUTOSCALING: autoscaling_group,
}


def _alike(
    conversion: Conversion, group: Definition, pattern: Properties | None, names: list[str], index: str = ""
) -> Outcome:
    """Members made from one definition, where `index` stands for each one's name."""
    if pattern is None:
        return failed()
    type_name = pattern.known("type", pattern.required("type"))
    properties, metadata = pattern.mapping("properties"), pattern.mapping("metadata")
    if not type_name or pattern.values.get("properties") is BROKEN:
        return failed()

    # Found once, as another property may be a list with an item for each member.
    indexed = {
        key: value
        for key, value in properties.items()
        if index and substitute(value, {index: ""}, keys=False) != value
    }

    def member(name: str) -> Definition:
        own = properties | substitute(indexed, {index: name}, keys=False)
        made = _member(group, name, pattern.origin, type_name, own)
        return evolve(made, settings={"metadata": metadata}) if metadata else made

    return _converted(conversion, group, map(member, names), more_alike=len(names) - 1)


def _member(group: Definition, name: str, node: Node, type_name: str, given: dict[str, Value]) -> Definition:
    return Definition(
        path=(*group.path, name),
        node=node,
        type=type_name,
        properties=given,
        is_member=True,
        registry=group.registry.within(group.path[-1]),
    )


def _converted(
    conversion: Conversion,
    group: Definition,
    members: Iterable[Definition],
    *,
    more_alike: int = 0,
    in_turn: bool = False,
) -> Outcome:
    outcomes: dict[str, Outcome] = {}
    before, after = conversion.size, group.after
    for member in members:
        name = member.path[-1]
        outcomes[name] = failed()
        with conversion.problems.gathered(), located(member.node):
            outcomes[name] = conversion.convert(conversion, evolve(member, after=after))
        if len(outcomes) == 1:
            conversion.make_room(group, more_alike, like_those_since=before)
        if in_turn:
            after = outcomes[name].done
    references = {name: outcome.reference for name, outcome in outcomes.items()}
    return Outcome(
        conversion.plan.stand_in_id(group.path),
        {"refs": list(references.values()), "refs_map": references},
        members=outcomes,
        done=list(dict.fromkeys(last for outcome in outcomes.values() for last in outcome.done)),
    )


def _add_member_attributes(group: Outcome, *, by_name: str, in_order: str | None = None) -> None:
    """Any attribute of the members is one of the group's: a list, or after the key `by_name` a map."""

    def of_members(name: str, path: Sequence[Value]) -> Value:
        inner = list(path) if name in (by_name, in_order) else [name, *path]
        if not inner or not isinstance(inner[0], str):
            raise Fault(f"{name} needs the name of an attribute of the members", "add it to the path")
        found = {key: member.attribute(inner) for key, member in group.members.items()}
        return found if name == by_name else list(found.values())

    if group.reference is not BROKEN:
        group.other = of_members
