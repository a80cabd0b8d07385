"""The types that stand for several resources."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice

from attrs import evolve

from hostspread.files import Node
from hostspread.formats.heat.conversion import Conversion, Definition
from hostspread.formats.heat.language.values import BROKEN, Fault, Value, is_broken, located, substitute
from hostspread.formats.heat.pools import note_group
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.request import Outcome, failed, stand_in_id
from hostspread.formats.heat.types import AUTOSCALING


def resource_group(conversion: Conversion, group: Definition, properties: Properties) -> Outcome:
    if "count" in properties.values:  # the number of members would give it away in any case
        properties.values["count"] = conversion.hidden.reveal(properties.values["count"])
    size = properties.known("count", properties.integer("count"))
    conversion.make_room(group, size or 0)
    index = properties.known("index_var", properties.text("index_var")) or "%index%"
    properties.choice("removal_policies_mode", ("append", "update"), "append")  # alike, with no earlier list
    policies = (
        [] if is_broken(properties.values.get("removal_policies")) else properties.blocks("removal_policies")
    )
    skipped = {
        name for one in policies for name in one.known("resource_list", one.texts("resource_list")) or ()
    }
    names = islice((name for name in map(str, count()) if name not in skipped), 1 if size is None else size)
    policy = group.settings.get("update_policy")
    note_group(conversion, group, policy.get("rolling_update") if isinstance(policy, dict) else None)
    outcome = _alike(conversion, group, properties.block("resource_def", required=True), list(names), index)
    outcome.attributes = {**outcome.attributes, "removed_rsrc_list": sorted(skipped)}
    _add_member_attributes(outcome, by_name="attributes")
    return failed() if group.properties.get("count") is BROKEN else outcome


def autoscaling_group(conversion: Conversion, group: Definition, properties: Properties) -> Outcome:
    least, most, wanted = (
        properties.known(key, properties.integer(key, required=key != "desired_capacity"))
        for key in ("min_size", "max_size", "desired_capacity")
    )
    size = (least or 0) if wanted is None else wanted
    if None not in (least, most) and not least <= size <= most:
        properties.error(
            "min_size",
            f"the initial size, {size}, is not from min_size to max_size",
            "set desired_capacity between those two",
        )
    conversion.make_room(group, size)
    properties.integer("cooldown")
    note_group(conversion, group, properties.mapping("rolling_updates"))
    summary = f"{AUTOSCALING} is built at its initial size, {size}; it will not scale, or update in batches"
    conversion.problems.warn(group.node, summary, "to resize it, set desired_capacity", rule="fixed-size")
    outcome = _alike(
        conversion, group, properties.block("resource", required=True), list(map(str, range(size)))
    )
    outcome.attributes = {**outcome.attributes, "current_size": size}
    _add_member_attributes(outcome, by_name="outputs", in_order="outputs_list")
    return outcome


def resource_chain(conversion: Conversion, chain: Definition, properties: Properties) -> Outcome:
    type_names = properties.known("resources", properties.texts("resources")) or []
    shared = properties.mapping("resource_properties")
    node = properties.place("resources")
    members = [_member(chain, str(n), node.at(n), name, shared) for n, name in enumerate(type_names)]
    outcome = _converted(conversion, chain, members, in_turn=not properties.flag("concurrent"))
    _add_member_attributes(outcome, by_name="attributes")
    return outcome


TYPES: dict[str, Callable[[Conversion, Definition, Properties], Outcome]] = {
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
        made = _member(group, name, pattern.node, type_name, own)
        return evolve(made, settings={"metadata": metadata}) if metadata else made

    return _converted(conversion, group, map(member, names), more_alike=len(names) - 1)


def _member(
    group: Definition, name: str, node: Node, type_name: str, properties: dict[str, Value]
) -> Definition:
    return Definition(
        path=(*group.path, name),
        node=node,
        type=type_name,
        properties=properties,
        is_member=True,
        registry=group.registry.within(group.path[-1]),
        after=group.after,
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
        stand_in_id(conversion.stack_name, group.path),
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
