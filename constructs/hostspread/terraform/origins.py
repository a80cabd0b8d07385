"""Says where a plan's values come from, when they are unknown until apply."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from hostspread.model.addresses import without_last_key
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Reference, Step
from hostspread.terraform.references import PlanConfiguration, References
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import FLAVOR, IMAGE, SERVER, VOLUME_TYPE

_AFTER_APPLY = "it is known only after apply"
_HIDDEN = "it is known only after apply, and a plan does not show what passes through locals or `dynamic`"
_APPLY_FIRST = "apply what it comes from first, with -target, and plan again"
_OR_NULL = f"{_APPLY_FIRST}; if it is meant to be null, leave the argument out"
# The provider never fills these in, so one that is unknown as a whole comes from a `dynamic` block.
_NEVER_COMPUTED = ("block_device",), ("scheduler_hints",)
# What the provider fills in where it is null, and the type of resource whose id or name it would be.
_FILLED_IN = {
    **dict.fromkeys(("availability_zone", "hypervisor_hostname", "region"), ""),
    **dict.fromkeys(("image_id", "image_name"), IMAGE),
    **dict.fromkeys(("flavor_id", "flavor_name"), FLAVOR),
    "volume_type": VOLUME_TYPE,
}
_NEVER_NAMES = (
    "tls_",
    "random_password",
    "random_string",
    "random_id",
    "random_pet",
    "cloudinit_",
    "template_",
    "null_",
    "time_",
    "local_",
)

Used = Mapping[str, set[str]]
"""By the address of a resource or its block, the attributes that the changes read. Empty text is all."""


class Origins:
    """`resources` may still be growing: nothing looks at it until a value is asked for."""

    def __init__(self, blocks: PlanConfiguration, resources: Sequence[Resource], used: Used | None) -> None:
        self._blocks, self._resources, self._used = blocks, resources, used
        self._nulls: dict[tuple[str, str], bool] = {}
        self._within_reach: dict[str, Callable[[str], Sequence[str]]] = {}

    @cached_property
    def references(self) -> References:
        return References(self._blocks, self._resources)

    def of(self, number: int, path: tuple[Step, ...]) -> Unknown | None:
        resource = self._resources[number]
        sources = self.references.sources(resource, *path)
        if sources is None and len(path) == 1 and self._must_be_null(resource, str(path[0])):
            return None
        if sources is None or path in _NEVER_COMPUTED:
            fix = _OR_NULL if len(path) == 1 and sources is None else _APPLY_FIRST
            return Reference(_HIDDEN, lambda kind: self._reach(resource.module)(kind), fix=fix, traced=False)
        # With no source that is itself unknown, the argument is unset or null: the provider fills it in.
        if all(source.actions == ("no-op",) for source in sources):
            return None
        id_of = sources[0].type if self.references.is_one_id(resource, *path) else ""
        return Reference(_AFTER_APPLY, _by_type(sources), fix=_APPLY_FIRST, id_of=id_of)

    def _reach(self, module: str) -> Callable[[str], Sequence[str]]:
        if module not in self._within_reach:
            self._within_reach[module] = _by_type(filter(self._is_used, self.references.within_reach(module)))
        return self._within_reach[module]

    def _is_used(self, source: Resource) -> bool:
        names = source.address, without_last_key(source.address)
        return self._used is None or any(name in self._used for name in names)

    def _must_be_null(self, resource: Resource, argument: str) -> bool:
        """A null that passes through a local looks unknown. It is null if nothing unknown could give it."""
        if self._used is None or argument not in _FILLED_IN:
            return False
        if (resource.module, argument) not in self._nulls:
            reach = filter(self._is_used, self.references.within_reach(resource.module))
            self._nulls[resource.module, argument] = not any(self._may_give(each, argument) for each in reach)
        return self._nulls[resource.module, argument]

    def _may_give(self, source: Resource, argument: str) -> bool:
        used = self._used or {}
        read = used.get(source.address, set()) | used.get(without_last_key(source.address) or "", set())
        unknown = {name for name, mark in source.after.marks.items() if mark and (name in read or "" in read)}
        if not source.type.startswith("openstack_"):
            return bool(unknown) and not source.type.startswith(_NEVER_NAMES)
        if "availability_zones" in source.type or source.type == _FILLED_IN[argument]:
            return bool(unknown)
        return argument in unknown & read and source.type != SERVER


def _by_type(sources: Iterable[Resource]) -> Callable[[str], Sequence[str]]:
    """An unknown id can only be that of something whose id is unknown."""
    addresses = defaultdict(list)
    for source in sources:
        if source.after.get("id") is None:
            addresses[source.type].append(source.address)
    return addresses.__getitem__
