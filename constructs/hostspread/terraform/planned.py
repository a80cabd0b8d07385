"""A plan as a deployment: values that are unknown until apply point at where they come from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hostspread.placement.gaps import gap
from hostspread.placement.topology import Unknown
from hostspread.terraform.deployment import Attributes, Deployment, Reference, Resource
from hostspread.terraform.plan import Change, Plan, Step
from hostspread.terraform.references import References, without_keys
from hostspread.terraform.shapes import each

_AFTER_APPLY = "it is known only after apply"
_HIDDEN = "it is known only after apply, and a plan does not show what passes through locals or `dynamic`"
_APPLY_FIRST = "apply what it comes from first, with -target, and plan again"
_OR_NULL = f"{_APPLY_FIRST}; if it is meant to be null, leave the argument out"
# The provider never fills these in, so one that is unknown as a whole comes from a `dynamic` block.
_NEVER_COMPUTED = ("block_device",), ("scheduler_hints",)


def from_plan(plan: Plan) -> Deployment:
    references = References(plan)

    @cache
    def within_reach(module: str) -> Callable[[str], Sequence[str]]:
        return _by_type(references.within_reach(module))

    def origin(change: Change, path: tuple[Step, ...]) -> Unknown | None:
        sources = references.sources(change, *path)
        if sources is None or path in _NEVER_COMPUTED:
            fix = _OR_NULL if len(path) == 1 and sources is None else _APPLY_FIRST
            return Reference(_HIDDEN, lambda kind: within_reach(change.module)(kind), fix=fix)
        # With no source that is itself unknown, the argument is unset or null: the provider fills it in.
        if all(source.actions == ("no-op",) for source in sources):
            return None
        return Reference(_AFTER_APPLY, _by_type(sources), fix=_APPLY_FIRST)

    resources = []
    for change in plan.changes:
        address = f"{change.address} (deposed {change.deposed})" if change.deposed else change.address
        resources.append(
            Resource(
                address=address,
                block=without_keys(change.address),
                type=change.type,
                managed=change.mode != "data",
                action=change.action,
                after=Attributes(_After(change, origin), f"{plan.file}: {address}"),
                before=Attributes(change.before, f"{plan.file}: {address}"),
                provider=references.alias(change),
                written=references.written(change),
            )
        )
    deferred = each(plan.raw, "deferred_changes", dict, f"{plan.file}: ")
    return Deployment(
        name=Path(plan.file).name,
        planned=True,
        resources=resources,
        dependencies=references.dependencies(),
        gaps=[gap(plan.file, "part of the plan", "it is deferred", "plan again") for _ in deferred[:1]],
    )


def _by_type(sources: Iterable[Change]) -> Callable[[str], Sequence[str]]:
    """An unknown id can only be that of something whose id is unknown."""
    addresses = defaultdict(list)
    for source in sources:
        if source.after.get("id") is None:
            addresses[source.type].append(source.address)
    return addresses.__getitem__


class _After(Mapping[str, Any]):
    """A change's values with its unknown ones put back in, each argument when it is first read."""

    def __init__(self, change: Change, origin: Callable[[Change, tuple[Step, ...]], Unknown | None]) -> None:
        marks = change.raw.get("after_unknown")
        self._change, self._origin, self._marks = change, origin, marks if isinstance(marks, dict) else {}

    def __getitem__(self, key: str) -> Any:
        return self._merge(self._change.after.get(key), self._marks.get(key), (key,))

    def __iter__(self) -> Iterator[str]:
        return iter(self._change.after | self._marks)

    def __len__(self) -> int:
        return len(self._change.after | self._marks)

    def _merge(self, value: Any, marks: Any, path: tuple[Step, ...]) -> Any:
        if marks is True:
            return self._origin(self._change, path)
        if isinstance(marks, dict) and isinstance(value, dict):
            return value | {key: self._merge(value.get(key), marks[key], (*path, key)) for key in marks}
        if isinstance(marks, list) and isinstance(value, list) and len(marks) == len(value):
            return [self._merge(item, marks[n], (*path, n)) for n, item in enumerate(value)]
        return value
