"""Environment files: parameter values, and the registry that maps one resource type to another."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, Self

from attrs import evolve, field, frozen

from hostspread.files import Node, Problems
from hostspread.findings import suggest

from .parameters import typed
from .sources import is_file
from .template import Template, check_keys, entries
from .values import located

_STRATEGIES = "parameter_merge_strategies"
_VALUES = ("parameters", "parameter_defaults")
SECTIONS = (*_VALUES, "resource_registry", _STRATEGIES, "encrypted_param_names", "event_sinks")
_NEEDS_HEAT = ("hooks", "restricted_actions")


@frozen
class Registry:
    """What `resource_registry` says, as one stack sees it."""

    types: dict[str, Node] = field(factory=dict)
    resources: dict[str, Node] = field(factory=dict)
    """Entries for single resources: by name or pattern, and nested as the stacks are."""

    def resolve(self, type_name: str, name: str, mention: Node) -> tuple[str, Node]:
        """Follow the mappings to a file or a built-in type, and give the node that names it."""
        seen = [type_name]
        while (entry := self._entry(type_name, name)) is not None:
            key, mention = entry
            target = mention.as_text()
            if key.endswith("*") and target.endswith("*"):
                target = target[:-1] + type_name[len(key) - 1 :]
            if target == type_name or is_file(target):
                return target, mention
            if target in seen or len(seen) > 100:
                summary = f"resource_registry maps types in a cycle: {' -> '.join([*seen[:5], target])}"
                raise mention.error(summary, "map one of them to a file or a built-in type", rule="cycle")
            seen.append(type_name := target)
        return type_name, mention

    def within(self, name: str, used: Node | None = None) -> "Registry":
        """The registry of the stack nested under a name. A wrapper does not see the entry that chose it."""
        types = {key: node for key, node in self.types.items() if node is not used}
        return Registry(types, self._own(name))

    def _own(self, name: str) -> dict[str, Node]:
        matching = sorted((key for key in self.resources if fnmatchcase(name, key)), key=name.__eq__)
        nested = (self.resources[key].value for key in matching)
        return {key: node for found in nested if isinstance(found, dict) for key, node in found.items()}

    def _entry(self, type_name: str, name: str) -> tuple[str, Node] | None:
        if (own := self._own(name).get(type_name)) and own.value is not None:
            return type_name, own
        matching = [key for key, node in self.types.items() if _maps(key, node, type_name)]
        # Heat takes the first in alphabetical order, so a wildcard beats an exact name.
        return (min(matching), self.types[min(matching)]) if matching else None


def _maps(key: str, target: Node, type_name: str) -> bool:
    """Whether an entry applies to a type. A wildcard does not catch the type that it maps to."""
    if key.endswith("*") and type_name.startswith(key[:-1]) and type_name != target.value:
        return True
    return key == type_name


@frozen(kw_only=True)
class Environment:
    parameters: dict[str, Node]
    """For the top template only."""
    parameter_defaults: dict[str, Node]
    """For every template that declares them."""
    blanks: dict[str, Node]
    """Entries of `parameter_defaults` with no value, which Heat passes over."""
    registry: Registry

    @classmethod
    def merged(cls, files: Iterable[Node], template: Template, problems: Problems) -> Self:
        """Later files win, unless `parameter_merge_strategies` says otherwise."""
        values: dict[str, dict[str, Node]] = {section: {} for section in _VALUES}
        types: dict[str, Node] = {}
        strategies: dict[str, Node] = {}
        blanks: dict[str, Node] = {}
        for file in files:
            check_keys(file, SECTIONS)
            strategies |= entries(file, _STRATEGIES)
            for section, known in values.items():
                for name, node in entries(file, section).items():
                    strategy = strategies.get(name) or strategies.get("default")
                    if node.value is None:
                        if section == "parameter_defaults":
                            blanks[name] = node
                        continue
                    if name in known and strategy and name in template.parameters:
                        node = _merge(known[name], node, template.parameters[name], strategy)
                    known[name] = node
            types = _register(types, entries(file, "resource_registry"))
            for node in _settings_for_heat(file):
                summary = f"{node.path[-1]} needs a running Heat, and has no effect"
                problems.warn(node, summary, "remove it", rule="not-converted")
        resources = types.pop("resources", None)
        registry = Registry(types, resources.as_mapping() if resources else {})
        return cls(**values, blanks=blanks, registry=registry)


def _register(known: dict[str, Node], added: dict[str, Node]) -> dict[str, Node]:
    """A null entry removes a mapping, or with a wildcard several."""
    if "base_url" in added:
        fix = "download the templates, and name the copies"
        raise added["base_url"].error("nothing is fetched from a base_url", fix, rule="remote-file")
    for key, node in added.items():
        if node.value is None:
            known = {name: entry for name, entry in known.items() if not fnmatchcase(name, key)}
        else:
            known[key] = node
    return known


def _settings_for_heat(file: Node) -> Iterator[Node]:
    yield from filter(None, [file.get("event_sinks"), file.get("encrypted_param_names")])
    waiting = [file.get("resource_registry", "resources")]
    while waiting:
        if (node := waiting.pop()) and isinstance(node.value, dict):
            yield from (item for key, item in node.value.items() if key in _NEEDS_HEAT)
            waiting += node.value.values()


def _merge(old: Node, new: Node, declared: Node, strategy: Node) -> Node:
    allowed = ("overwrite", "merge", "deep_merge")
    if strategy.as_text() not in allowed:
        raise strategy.error(f"{strategy.shown} is not a merge strategy", suggest(strategy.shown, allowed))
    if strategy.value == "overwrite":
        return new
    with located(new):
        first, second = (typed(declared.text_at("type") or "", node.plain()) for node in (old, new))
    if isinstance(second, bool):
        raise strategy.error("booleans cannot be merged", "use overwrite for this parameter")
    merged = _added(first, second, deep=strategy.value == "deep_merge")
    return evolve(Node.of(merged, new.file, new.line), path=new.path)


def _added(old: Any, new: Any, *, deep: bool) -> Any:
    match old, new:
        case dict(), dict():
            changed = {key: value for key, value in new.items() if value is not None}
            if deep:
                joined = (key for key, value in changed.items() if isinstance(value, dict | list | str))
                changed |= {key: _added(old.get(key), new[key], deep=True) for key in joined}
            return old | changed
        case (list(), list()) | (str(), str()) | (int() | float(), int() | float()):
            return old + new
    return new
