"""Numbers the members of a pool, and writes a value that may differ between them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from hostspread.model.addresses import Shape, label_of, member_name, member_part, shapes_for
from hostspread.model.siblings import numbers_in
from hostspread.model.zones import zone_of
from hostspread.operations.importing.machines import Machine
from hostspread.projects.source import Code, Joined, flat

_MOST_GAPS = 10


class Members:
    """An instance is a set of one, in which nothing differs."""

    def __init__(self, id: str, machines: Sequence[Machine], *, is_pool: bool) -> None:
        self.id, self.is_pool = id, is_pool
        numbers = [int(each.numbering.number) for each in machines if each.numbering]
        if len(set(numbers)) < len(machines) or max(numbers) - min(numbers) >= len(machines) + _MOST_GAPS:
            numbers = list(range(len(machines)))
        self.numbers = dict(sorted(zip(machines, numbers, strict=True), key=lambda pair: pair[1]))
        self.machines = list(self.numbers)
        ids = {each.id for each in machines}
        self.volume_keys = [
            key
            for key, volume in machines[0].volumes.items()
            if not volume.is_shared or set(volume.server_ids) == ids
        ]
        """Of its data volumes, without those that it shares with other servers."""
        self.stopped = [each for each in self.machines if each.server.live.status != "ACTIVE"]
        shapes = partial(
            shapes_for,
            single=not is_pool,
            grouped=any(each.group for each in machines),
            has_volumes=bool(machines[0].root or self.volume_keys),
        )
        # A stopped member's power state is set on a resource of its own.
        self.shapes = shapes(separate=bool(self.stopped))
        self.needs_separating = self.shapes != shapes(separate=False)

    def key(self, machine: Machine) -> str:
        return member_name(self.id, self.numbers[machine])

    def label(self, machine: Machine, shape: Shape, part: str = "") -> str:
        """What follows the type in the address of one of the member's resources."""
        label = label_of([self.id], member_part(shape, self.numbers[machine], part))
        return f'{label}["{self.key(machine)}"]' if shape == "together" else label

    def roster(self, stack: str) -> dict[str, object]:
        """The pool's arguments that say which members it has, where they are, and what they are called."""
        numbers = list(self.numbers.values())
        zones = sorted({each.zone for each in self.machines if each.zone})
        astray = [
            each for each, number in self.numbers.items() if zones and each.zone != zone_of(number, zones)
        ]
        retired = [member_name(self.id, n) for n in range(numbers[0], numbers[-1]) if n not in numbers]
        stems = {
            each.name.removesuffix(f"-{number}") if each.name.endswith(f"-{number}") else ""
            for each, number in self.numbers.items()
        }
        stem = stems.pop() if len(stems) == 1 else ""
        names = {self.key(each): each.name for each in self.machines}
        return {
            "count": len(numbers),
            "first_number": numbers[0] or None,
            "retired": retired or None,
            "name": stem if stem and stem != f"{stack}-{self.id}" else None,
            "member_names": None if stem else self._by_number(lambda each: each.name) or names,
            "zones": zones or None,
            "member_zones": {self.key(each): each.zone for each in astray} or None,
        }

    def each(self, value_of: Callable[[Machine], object], *, unique: bool = False) -> object:
        """One value for all, or a function. A new member gets the most usual value, or with `unique` none."""
        values = {machine: value_of(machine) for machine in self.machines}
        ((usual, count),) = Counter(map(flat, values.values())).most_common(1)
        if count == len(values) and not (unique and self.is_pool and usual != "None"):
            return values[self.machines[0]]
        if count == 1 and (numbered := self._by_number(value_of)):
            return numbered
        usual = "None" if unique else usual
        others = {self.key(machine): value for machine, value in values.items() if flat(value) != usual}
        look_up = ".get(member.name)" if usual == "None" else f".get(member.name, {usual})"
        return Joined("lambda member: ", others, look_up)

    def by_zone(self, value_of: Callable[[Machine], object]) -> object:
        """As a dict of zones where the value follows the zone."""
        pairs = {(machine.zone, value_of(machine)) for machine in self.machines}
        follows = len(pairs) == len({zone for zone, _ in pairs}) and len({value for _, value in pairs}) > 1
        return dict(sorted(pairs, key=str)) if follows else self.each(value_of)

    def _by_number(self, value_of: Callable[[Machine], object]) -> Code | None:
        """A function, if the values are one text with each member's number in it."""
        texts = [value_of(machine) for machine in self.machines]
        if not isinstance(texts[0], str) or isinstance(texts[0], Code):
            return None
        for before, digits, after in reversed(numbers_in(texts[0])):
            width = len(digits) if digits.startswith("0") else 0
            if texts == [f"{before}{str(number).zfill(width)}{after}" for number in self.numbers.values()]:
                start, end = _in_f_string(before), _in_f_string(after)
                number = f"member.number:0{width}" if width > 1 else "member.number"
                return Code(f'lambda member: f"{start}{{{number}}}{end}"') if texts[0].isprintable() else None
        return None


def _in_f_string(text: str) -> str:
    return flat(text)[1:-1].replace("{", "{{").replace("}", "}}")
