"""Evaluates a folder of `*.tf.json` into a deployment, with no Terraform, Node or credentials."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from hostspread.findings import Finding, input_error
from hostspread.model.addresses import written_key
from hostspread.model.gate import GATE
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.deployment import PLAN_IT, Deployment
from hostspread.terraform.gate import Gate
from hostspread.terraform.json_shapes import mistyped
from hostspread.terraform.language.evaluation import Evaluator, Names, TooLarge
from hostspread.terraform.language.syntax import Unreadable, parse_template, references
from hostspread.terraform.language.values import Failure, NotYet, as_text, entries, listed
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER
from hostspread.terraform.sources import NO_VARIABLES, Variables, gather, labelled, variables
from hostspread.terraform.spelling import check_spelling
from hostspread.terraform.ungated import ungated

MAX_INSTANCES, MAX_SERVERS = 60_000, 10_000
"""In one configuration, after `count` and `for_each`."""


def from_configuration(
    name: str,
    files: Mapping[Path, Any],
    folder: Path,
    given: Variables = NO_VARIABLES,
    unknown_as: str | None = None,
) -> Deployment:
    """`files` holds the parsed JSON of each file. `unknown_as` fills the gaps in partly known text."""
    with limited(str(folder)):
        return _Module(files, folder, given, unknown_as).deployment(name)


class _Lazy(Mapping[str, Any]):
    """Computes each value when it is first read. Any key can be read; only `keys` are listed."""

    def __init__(self, compute: Callable[[str], Any], keys: Mapping[str, Any]) -> None:
        self._compute, self._keys = compute, keys
        self._values: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            self._values[key] = Unknown("it refers to itself")
            self._values[key] = self._compute(key)
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class _Module:
    def __init__(
        self, files: Mapping[Path, Any], folder: Path, given: Variables, unknown_as: str | None
    ) -> None:
        blocks = gather(files)
        self._blocks, self._gate = ungated(blocks), Gate(is_there=f"terraform_data.{GATE}" in blocks)
        self._variables = variables(self._blocks, folder, given)
        self._named = _Lazy(self._evaluate_name, {})
        self._evaluator = Evaluator(self._named.__getitem__, unknown_as)
        self._references = {name: _references(block.body) for name, block in self._blocks.items()}
        self._uses = {name: {used for used, _ in found} for name, found in self._references.items()}
        self._resources: dict[str, list[Resource]] = {}
        self._unread: list[Finding] = []
        self._instances = self._servers = 0

    def deployment(self, name: str) -> Deployment:
        for block in self._blocks:
            if block.startswith("module."):
                unknown = Unknown("only a plan shows it", fix=PLAN_IT)
                self._unread.append(unknown.finding(block, "what the module holds"))
            elif not block.startswith(("var.", "local.")):
                self._named[block]
        resources = [each for block in self._blocks for each in self._resources.get(block, ())]
        graph = self._dependencies({resource.address for resource in resources})
        return Deployment(
            name=name,
            planned=False,
            resources=resources,
            dependencies=lambda: graph,
            unread=self._unread,
            gate=self._gate,
        )

    def _dependencies(self, addresses: set[str]) -> dict[str, set[str]]:
        """A reference waits for a whole block, but with its key written out, for that instance alone."""

        def awaited(block: str, key: object) -> str:
            spellings = (block + written_key(str(key)), f"{block}[{key}]") if key is not None else ()
            return next(filter(addresses.__contains__, spellings), f"end {block}")

        graph: dict[str, set[str]] = {}
        for block, found in self._references.items():
            instances = [resource.address for resource in self._resources.get(block, ())]
            graph[f"start {block}"] = {
                awaited(used, key) for used, key in found if used in self._blocks and used != block
            }
            graph[f"end {block}"] = {f"start {block}", *instances}
            graph |= {address: {f"start {block}"} for address in instances}
        return graph

    def _evaluate_name(self, name: str) -> Any:
        """The value of a dotted name such as `local.a`; for the start of one, a mapping to go on with."""
        kind, _, rest = name.partition(".")
        if name.count(".") < (2 if kind == "data" else 1):
            return _Lazy(lambda step: self._named[f"{name}.{step}"], {})
        if kind in ("module", "path", "terraform"):
            return Unknown(f"only a plan shows {name}")
        if name not in self._blocks:
            return Unknown(f"{name} is not declared in the files that were read")
        if kind == "var":
            return self._variables[rest]
        if kind == "local":
            return self._evaluator.json(self._blocks[name].body, {})
        return self._expand(name)

    def _expand(self, block: str) -> Any:
        body, place = self._blocks[block].body, f"{self._blocks[block].place}: {block}"
        check_spelling(block, body, place)
        repeat = next((key for key in ("for_each", "count") if body.get(key) is not None), None)
        if repeat is None:
            self._reserve(1, block, place)
            return self._instance(block, "", {})
        value = self._evaluator.json(body[repeat], {})
        if isinstance(value, Unknown):
            if block.startswith("openstack_"):
                self._unread.append(value.finding(block, f"its `{repeat}`"))
            return value.plain()
        if repeat == "count":
            count = Attributes({"count": value}, place).number("count")
            if not isinstance(count, int) or count < 0:
                fix = "give a whole number that is not negative"
                raise input_error(f"{place}.count", "expected 0 or more", fix, rule="wrong-type")
            self._reserve(count, block, place)
            return [self._instance(block, f"[{n}]", {"count": {"index": n}}) for n in range(count)]
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = {item: item for item in value}
        if not isinstance(value, Mapping):
            raise mistyped(f"{place}.for_each", "a map or a set of text", value)
        self._reserve(len(value), block, place)
        return {
            key: self._instance(block, written_key(key), {"each": {"key": key, "value": item}})
            for key, item in entries(value)
        }

    def _reserve(self, count: int, block: str, place: str) -> None:
        self._instances += count
        if block.startswith(f"{SERVER}."):
            self._servers += count
        if self._instances > MAX_INSTANCES or self._servers > MAX_SERVERS:
            summary = f"the configuration holds more than the limit of {MAX_SERVERS:,} servers"
            summary += f" or {MAX_INSTANCES:,} resources"
            raise input_error(place, summary, "split it into several stacks", rule="too-large")

    def _instance(self, block: str, key: str, names: Names) -> Mapping[str, Any]:
        """Record one instance, and return it as other expressions see it."""
        body, address, kind = self._blocks[block].body, block + key, block.removeprefix("data.").split(".")[0]
        place = f"{self._blocks[block].place}: {address}"
        arguments = _Lazy(partial(self._argument, body, names, place), body)
        self._resources.setdefault(block, []).append(
            Resource(
                address=address,
                type=kind,
                name=block.rpartition(".")[2],
                managed=not block.startswith("data."),
                actions=("create",),
                after=Attributes(arguments, place),
                before=Attributes({}, place),
                provider=str(body.get("provider", "")).partition(".")[2],
                uses=self._uses[block],
            )
        )

        def attribute(name: str) -> Any:
            # The provider adds to nested blocks and maps, so only what it leaves alone is known.
            value = arguments[name] if name in body else None
            if value is not None and not _holds_a_map(value):
                return value
            reason = f"{address}.{name} is known only after apply"
            if name not in ("id", "flavor_id", "image_id", "vip_port_id"):
                return Unknown(reason)
            return Reference.to(address, kind, reason, id_of=kind if name == "id" else "")

        return _Lazy(attribute, dict.fromkeys(["id", *body]))

    def _argument(self, body: dict[str, Any], names: Names, place: str, key: str) -> Any:
        with limited(f"{place}.{key}"):
            value = self._evaluator.json(body.get(key), names)
            for (label,), dynamic in labelled(body.get("dynamic") or {}, 1, f"{place}.dynamic"):
                if label == key:
                    more = self._dynamic(label, dynamic, names, f"{place}.dynamic.{label}")
                    value = more if isinstance(more, Unknown) else [*listed(value), *more]
            return value

    def _dynamic(self, label: str, dynamic: dict[str, Any], names: Names, place: str) -> list[Any] | Unknown:
        over = self._evaluator.json(dynamic.get("for_each"), names)
        try:
            iterator = as_text(dynamic.get("iterator", label))
            turns = [{**names, iterator: {"key": key, "value": item}} for key, item in entries(over)]
        except NotYet as error:
            return error.unknown
        except Failure:
            raise mistyped(f"{place}.for_each", "a list or a map", over) from None
        contents = [content for _, content in labelled(dynamic.get("content"), 0, f"{place}.content")]
        return [self._evaluator.json(content, turn) for turn in turns for content in contents]


def _references(data: Any) -> set[tuple[str, object]]:
    """What a block refers to anywhere."""
    found: set[tuple[str, object]] = set()
    if isinstance(data, str) and "${" in data:
        with suppress(Unreadable):
            found.update(references(parse_template(data)))
    elif isinstance(data, list):
        found.update(*map(_references, data))
    elif isinstance(data, dict):
        for key, item in data.items():
            if key == "depends_on" and isinstance(item, list):
                item = [each if "${" in str(each) else f"${{{each}}}" for each in item]
            if key != "//" and isinstance(item, str | list | dict):
                found |= _references(item)
    return found


def _holds_a_map(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_a_map, value)))


@contextmanager
def limited(place: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        summary, fix = "values are nested too deeply", "flatten them"
        raise input_error(place, summary, fix, rule="too-deep") from None
    except TooLarge:
        summary = "an expression makes too large a value, or takes too many steps"
        raise input_error(place, summary, PLAN_IT, rule="too-large") from None
