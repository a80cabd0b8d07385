"""Which resources Terraform is sure to create before which. Sets of them are the bits of an integer."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from hostspread.findings import input_error, listed


class Order:
    def __init__(self, dependencies: Mapping[str, Collection[str]]) -> None:
        self._needs = dependencies
        self._needed_by: dict[str, list[str]] = defaultdict(list)
        for node, needs in dependencies.items():
            for need in needs:
                self._needed_by[need].append(node)
        try:
            self._sorted = list(TopologicalSorter(dependencies).static_order())
        except CycleError as error:
            names = [*dict.fromkeys(node.split()[-1] for node in error.args[1])]
            summary = f"these wait for each other: {listed(names)}"
            raise input_error(names[0], summary, "remove one of the references", rule="cycle") from None

    def before(self, marks: Mapping[str, int]) -> Mapping[str, int]:
        """For any address, the union of the marks of those that it waits for."""
        return _inherit(self._sorted, self._needs, marks)

    def after(self, marks: Mapping[str, int]) -> Mapping[str, int]:
        """For any address, the union of the marks of those that wait for it."""
        return _inherit(reversed(self._sorted), self._needed_by, marks)


def bit_for_each(addresses: Iterable[str]) -> dict[str, int]:
    return {address: 1 << number for number, address in enumerate(dict.fromkeys(addresses))}


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(indexes: Iterable[int]) -> int:
    return sum(1 << index for index in indexes)


def _inherit(
    nodes: Iterable[str], parents: Mapping[str, Collection[str]], marks: Mapping[str, int]
) -> dict[str, int]:
    inherited: dict[str, int] = defaultdict(int)
    passed_on: dict[str, int] = {}
    for node in nodes if marks else ():
        mask = 0
        for parent in parents.get(node, ()):
            mask = mask | passed_on[parent] if mask else passed_on[parent]  # shared, where it can be
        inherited[node] = mask
        passed_on[node] = mask | marks[node] if node in marks else mask
    return inherited
