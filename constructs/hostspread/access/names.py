"""Names that Ansible and SSH take as plain text. The cloud's own may repeat, and may hold any character."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256

from hostspread.model.pool import Pool
from hostspread.model.server import Server

_MEANT_ALREADY = ("all", "ungrouped", "localhost", "none")
_LONGEST_ALIAS = 200


def host_aliases(servers: Sequence[Server], reserved: Iterable[str]) -> dict[str, str]:
    """By id. A name that needs no change keeps its spelling."""
    wanted = {server.id: (server.name, plain(server.name), plain(server.id)[:8]) for server in servers}
    return _distinct(wanted, [*_MEANT_ALREADY, *reserved])


def plain(name: str) -> str:
    """One word that is no option, pattern, template or IP address."""
    word = re.sub(r"[^A-Za-z0-9_.-]+", "-", name)[:_LONGEST_ALIAS].strip("-.") or "server"
    return f"server-{word}" if re.fullmatch(r"[\d.]+", word) else word


def ansible_groups(servers: Sequence[Server], pools: Sequence[Pool]) -> dict[str, list[Server]]:
    """Such as `stack_prod`, `pool_prod_db` and `zone_az1`."""
    members: dict[tuple[str, str], list[Server]] = defaultdict(list)
    for kind, names in (
        ("stack", [s.stack for s in servers]),
        ("zone", [s.live.zone for s in servers]),
    ):
        for server, name in zip(servers, names, strict=True):
            if name:
                members[f"{kind}_{name}", ""].append(server)
    for pool in pools:  # server groups may share a name
        key = pool.members[0].group_key if pool.kind == "group" else None
        members[f"pool_{pool.name}", key or ""] += pool.members
    wanted = {
        ascii(key): (
            key[0],
            re.sub(r"[^A-Za-z0-9_]", "_", key[0]),
            sha256(ascii(key).encode()).hexdigest()[:8],
        )
        for key in members
    }
    names_of = _distinct(wanted, (), joint="_")
    return dict(sorted((names_of[ascii(key)], found) for key, found in members.items()))


def _distinct(
    wanted: Mapping[str, tuple[str, str, str]], reserved: Iterable[str], joint: str = "-"
) -> dict[str, str]:
    """Each entry is a name as given, its plain form, and an ending for when others have that form too."""
    forms = Counter(form for _, form, _ in wanted.values())
    unchanged = Counter(form for given, form, _ in wanted.values() if given == form)
    taken = set(reserved)
    names = {
        key: form
        for key, (given, form, _) in wanted.items()
        if form not in taken and (unchanged if given == form else forms)[form] == 1
    }
    taken |= {*names.values()}
    for key, (_, form, ending) in wanted.items():
        while key not in names:
            if (form := f"{form}{joint}{ending}") not in taken:
                taken.add(names.setdefault(key, form))
    return names
