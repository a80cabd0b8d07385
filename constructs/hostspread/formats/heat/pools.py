"""The pools that a template's groups make, each with its quorum and its update policy."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from hostspread.model.notes import LONGEST_HOLD_SECONDS, UpdatePolicy

from .conversion import Conversion, Group
from .language.values import Value
from .plan import SERVER, Path, Planned
from .resource import Definition


def note_group(conversion: Conversion, group: Definition, rolling_update: Value) -> None:
    def number(key: str, pattern: str, otherwise: str) -> int | None:
        given = rolling_update.get(key) if isinstance(rolling_update, dict) else None
        if re.fullmatch(pattern, text := str(conversion.hidden.reveal(given)), re.ASCII):
            return math.ceil(float(text))
        if given is not None:
            summary = f"{key} is not a whole number that is known now, so {otherwise}"
            conversion.problems.warn(group.node, summary, "give a number of 0 or more", rule="not-converted")
        return None

    quorum = number("min_in_service", r"\d{1,9}(\.0)?", "the quorum is one server")
    batch = number("max_batch_size", r"\d{1,9}(\.0)?", "members change one at a time")
    pause = number("pause_time", r"\d{1,9}(\.\d+)?", "there is no pause")
    policy = UpdatePolicy(batch=batch or 1, hold_seconds=min(pause or 0, LONGEST_HOLD_SECONDS))
    conversion.groups[group.path] = Group(group.node, quorum, policy)


def assign_pools(conversion: Conversion) -> None:
    """Servers that a group makes from one definition stand in for each other.

    In nested groups, the innermost that states a quorum decides, or else the innermost.
    """
    servers: dict[Path, dict[Path, Planned]] = defaultdict(dict)
    for path, planned in conversion.plan.resources.items():
        if planned.kind == SERVER:
            for depth in range(len(path)):
                if path[:depth] in conversion.groups:
                    servers[path[:depth]][path] = planned
    for group in sorted(servers, key=lambda group: (conversion.groups[group].quorum is not None, len(group))):
        node, stated, policy = conversion.groups[group]
        for name, members in _pools(group, servers[group]):
            quorum = 1 if stated is None else min(stated, len(members))  # Heat caps it too
            if quorum == len(members):
                summary = f"min_in_service leaves none of the {quorum} servers to spare: Heat would add one "
                summary += "during an update, and `hostspread roll` does not"
                conversion.problems.warn(node, summary, "lower it, or add a member", rule="not-converted")
            for member in members:
                member.pool, member.update_policy = (name, quorum), policy


def _pools(group: Path, servers: dict[Path, Planned]) -> Iterator[tuple[str, list[Planned]]]:
    """Where a member has several servers, such as an application and its database, each kind is a pool."""
    depth = len(group)
    several = max(Counter(path[depth] for path in servers).values()) > 1
    pools: dict[Path, list[Planned]] = defaultdict(list)
    for path, server in servers.items():
        pools[group + path[depth + 1 :] if several else group].append(server)
    return (("/".join(path), members) for path, members in pools.items() if len(members) > 1)
