"""Which servers Terraform is sure to create before which. Sets of servers are the bits of an integer."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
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

    def before(self, addresses: Sequence[str], marks: Sequence[int] | None = None) -> list[int]:
        """For each address, the bits of those that it waits for; or the union of their `marks`."""
        return _inherit(self._sorted, self._needs, addresses, marks)

    def after(self, addresses: Sequence[str]) -> list[int]:
        """For each address, the bits of those that wait for it."""
        return _inherit(self._sorted[::-1], self._needed_by, addresses, None)


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(indexes: Collection[int]) -> int:
    return sum(1 << index for index in indexes)


def _inherit(
    nodes: list[str],
    parents: Mapping[str, Collection[str]],
    addresses: Sequence[str],
    marks: Sequence[int] | None,
) -> list[int]:
    own = {address: marks[n] if marks else 1 << n for n, address in enumerate(addresses)}
    inherited: dict[str, int] = {}
    passed_on: dict[str, int] = {}
    for node in nodes:
        mask = 0
        for parent in parents.get(node, ()):
            mask = mask | passed_on[parent] if mask else passed_on[parent]  # shared, where it can be
        inherited[node] = mask
        passed_on[node] = mask | own[node] if node in own else mask
    return [inherited.get(address, 0) for address in addresses]
