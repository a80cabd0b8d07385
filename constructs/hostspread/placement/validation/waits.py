"""What must exist before a resource, though none of the resource's arguments has to refer to it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from hostspread.model.limits import Refusal
from hostspread.placement.creation_order import Order, mask_of
from hostspread.placement.validation.arguments import Fault
from hostspread.terraform.resource import Resource


class Wait(NamedTuple):
    user: Resource
    one_of: Sequence[Resource]
    reason: str


def faults(waits: Iterable[Wait], order: Order, existing: Collection[str]) -> Iterator[Fault]:
    def is_new(resource: Resource) -> bool:
        return resource.action != "keep" and resource.address not in existing

    open_waits = [
        each
        for each in waits
        if each.user.address not in existing and each.one_of and all(map(is_new, each.one_of))
    ]
    counts = awaited([each.user for each in open_waits], [each.one_of for each in open_waits], order)
    for (user, (first, *_), reason), count in zip(open_waits, counts, strict=True):
        if not count:
            refusal = Refusal(
                f"it may be created before {first.address}: {reason}", f"make it depend on {first.address}"
            )
            yield Fault(user, "", refusal, "creation-race")


def awaited(users: Sequence[Resource], needs: Sequence[Sequence[Resource]], order: Order) -> list[int]:
    """For each user, how many of its needs Terraform is sure to create first."""
    if not users:
        return []
    numbers = {each: n for n, each in enumerate(dict.fromkeys(each for some in needs for each in some))}
    marks = [1 << number for number in numbers.values()] + [0] * len(users)
    masks = order.before([each.address for each in (*numbers, *users)], marks)[len(numbers) :]
    return [
        (mask & mask_of({numbers[each] for each in some})).bit_count()
        for mask, some in zip(masks, needs, strict=True)
    ]
