"""Which servers of a template stand in for each other: those that one group makes from one definition."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hostspread.formats.heat.conversion import Conversion, Definition
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import SERVER, Path, Planned


def note_group(conversion: Conversion, group: Definition, rolling_update: Value) -> None:
    """Keep a group's `min_in_service`, which is None if it states none that can be used."""
    given = rolling_update.get("min_in_service") if isinstance(rolling_update, dict) else None
    text = str(conversion.hidden.reveal(given)).removesuffix(".0")
    usable = text.isdecimal() and len(text) < 10
    if given is not None and not usable:
        summary = "min_in_service is not a whole number that is known now, so the minimum is one server"
        conversion.problems.warn(group.node, summary, "give a number of 0 or more", rule="not-converted")
    conversion.groups[group.path] = group.node, int(text) if usable else None


def assign_pools(conversion: Conversion) -> None:
    """In nested groups, the innermost that states a minimum decides, or else the innermost."""
    servers: dict[Path, dict[Path, Planned]] = defaultdict(dict)
    for path, planned in conversion.plan.resources.items():
        if planned.kind == SERVER:
            for depth in range(len(path)):
                if path[:depth] in conversion.groups:
                    servers[path[:depth]][path] = planned
    for group in sorted(servers, key=lambda group: (conversion.groups[group][1] is not None, len(group))):
        node, stated = conversion.groups[group]
        for name, members in _pools(group, servers[group]):
            min_up = 1 if stated is None else min(stated, len(members))  # Heat caps it too
            if min_up == len(members):
                summary = f"min_in_service leaves none of the {min_up} servers to spare: Heat would add one "
                summary += "during an update, and `hostspread roll` does not"
                conversion.problems.warn(node, summary, "lower it, or add a member", rule="not-converted")
            for member in members:
                member.pool = name, min_up


def _pools(group: Path, servers: dict[Path, Planned]) -> Iterator[tuple[str, list[Planned]]]:
    """Where a member has several servers, such as an application and its database, each kind is a pool."""
    depth = len(group)
    several = max(Counter(path[depth] for path in servers).values()) > 1
    pools: dict[Path, list[Planned]] = defaultdict(list)
    for path, server in servers.items():
        pools[group + path[depth + 1 :] if several else group].append(server)
    return (("/".join(path), members) for path, members in pools.items() if len(members) > 1)
