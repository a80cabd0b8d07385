"""Tells apart the instances of one Terraform block that do different jobs."""

import re
from collections.abc import Iterator, Sequence

from hostspread.model.addresses import KEY
from hostspread.model.catalog import Flavor, Lookup
from hostspread.model.server import Server

_WORD = re.compile(r"[^\W\d_]{2,}")


def by_role(servers: Sequence[Server]) -> dict[str, list[Server]]:
    """Servers have one role if their keys start with the same word, or if they share a flavor.

    So `nfs` and `worker` with two flavors are apart, while `db-a` and `db-b` are together during a resize.
    """
    words = [" ".join(_first_words(server.address)) for server in servers]
    if len(set(words)) < 2 or not all(any(_flavors(server)) for server in servers):
        return {"": list(servers)}
    flavors: dict[str, set[str]] = {}
    for word, server in zip(words, servers, strict=True):
        flavors.setdefault(word, set()).update(filter(None, _flavors(server)))
    roles: dict[str, set[str]] = {}  # by their first word, the flavors of each
    role_of: dict[str, str] = {}
    for word, own in flavors.items():
        first, *merged = [role for role, others in roles.items() if own & others] or [word]
        roles.setdefault(first, set()).update(own, *map(roles.pop, merged))
        role_of |= {each: first for each, role in role_of.items() if role in merged} if merged else {}
        role_of[word] = first
    found: dict[str, list[Server]] = {}
    for word, server in zip(words, servers, strict=True):
        found.setdefault(role_of[word], []).append(server)
    return found


def _first_words(address: str) -> Iterator[str]:
    return (word[0] for key in KEY.findall(address) if (word := _WORD.search(key)))


def _flavors(server: Server) -> Iterator[str | None]:
    """Its names and ids, before and after a plan."""
    for side in server.now, server:
        if isinstance(side.spec.flavor, Flavor | Lookup):
            yield from (side.spec.flavor.name, side.spec.flavor.id)
