"""The operators of a flavor's extra specs, and the resources and traits that it asks for."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from math import ceil
from typing import Any

from hostspread.model.catalog import Flavor
from hostspread.model.inventory import CLASSES, DISK, RAM, VCPUS

_NUMERIC: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
}
_TEXTUAL: dict[str, Callable[[Any, Any], bool]] = {
    "s==": operator.eq,
    "s!=": operator.ne,
    "s<": operator.lt,
    "s<=": operator.le,
    "s>": operator.gt,
    "s>=": operator.ge,
    "<in>": operator.contains,
}

# Each narrows the hosts by something that an inventory does not hold. Images spell `hw:a` as `hw_a`.
_NOT_MODELLED = re.compile(
    r"hw[:_](numa_|cpu_policy|cpu_thread_policy|cpu_realtime|cpu_dedicated_mask|emulator_threads_policy"
    r"|mem_page_size|mem_encryption|pmem|tpm_|maxphysaddr_|pci_numa_|viommu_model|virtio_packed_ring"
    r"|ephemeral_encryption|firmware_stateless|emulation_architecture|sound_model)"
    r"|os[:_]secure_boot|pci_passthrough:|accel:|(resources|trait)[^:]+:|resources:PCPU"
    r"|img_hv_requested_version"
)
_ASKS_NOTHING = {"shared", "false", "disabled", "optional"}


def matches(offered: str, wanted: str) -> bool:
    """Whether one value of an aggregate meets an extra spec. Raises `ValueError` where Nova would."""
    symbol, *operands = wanted.split() or [""]
    if symbol == "<or>":
        return offered in operands[::2]
    if symbol == "<all-in>":
        return bool(operands) and all(each in offered for each in operands)
    if symbol in _NUMERIC:
        return bool(operands) and _NUMERIC[symbol](float(offered), float(operands[0]))
    if symbol in _TEXTUAL:
        return bool(operands) and _TEXTUAL[symbol](offered, operands[0])
    return offered == wanted


def for_aggregates(flavor: Flavor) -> dict[str, str]:
    """The specs that AggregateInstanceExtraSpecsFilter reads: its own scope, and those with none."""
    return {
        key.removeprefix("aggregate_instance_extra_specs:"): value
        for key, value in flavor.extra_specs.items()
        if ":" not in key or key.startswith("aggregate_instance_extra_specs:")
    }


def demand(flavor: Flavor, *, boots_from_volume: bool, image_policy: str | None = None) -> dict[str, int]:
    """What Placement is asked for, by resource class. `image_policy` is the image's `hw_cpu_policy`."""
    disk = (0 if boots_from_volume else flavor.disk_gb) + flavor.ephemeral_gb + ceil(flavor.swap_mb / 1024)
    amounts = {VCPUS: flavor.vcpus, RAM: flavor.ram_mb, DISK: disk}
    policy = flavor.extra_specs.get("hw:cpu_policy", image_policy)
    if policy in ("dedicated", "mixed") or flavor.extra_specs.get("resources:PCPU", "0") != "0":
        del amounts[VCPUS]  # pinned CPUs come from elsewhere, and are not modelled
    for key, value in flavor.extra_specs.items():
        if key.startswith("resources:") and value.isdecimal() and len(value) < 10:
            name = key.removeprefix("resources:")
            amounts[CLASSES.get(name, name)] = int(value)
    return {name: amount for name, amount in amounts.items() if amount}


def traits(specs: Mapping[str, str], kind: str) -> set[str]:
    """Those that are `required`, or `forbidden`."""
    return {
        key.removeprefix("trait:")
        for key, value in specs.items()
        if key.startswith("trait:") and value == kind
    }


def not_modelled(specs: Mapping[str, str]) -> Iterator[str]:
    return (
        key for key, value in specs.items() if _NOT_MODELLED.match(key) and value.lower() not in _ASKS_NOTHING
    )
