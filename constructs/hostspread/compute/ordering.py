"""Creates the members of a server group in turn.

Nova does not count requests that are in flight, and Terraform sends ten at a time, so members created
together pick the same host: a hard policy then ends in ERROR, and a soft one is silently broken.
"""

from collections import defaultdict

from hostspread.provider import Resource, is_token


class CreationOrder:
    """Chains one group's members with `depends_on`.

    Zones share no hosts, so each has its own chain. An affinity policy, or a member with no zone, makes one
    chain of them all. A member waits only for those that joined before it, so joining in an order that agrees
    with the members' references cannot make a cycle.

    Args:
        policy: The group's policy, if it is known.
        at_once: How many members of a chain may be created together; `None` for no chains.
    """

    def __init__(self, policy: str | None, at_once: int | None = 1) -> None:
        self._at_once = at_once
        self._one_chain = policy in ("affinity", "soft-affinity")
        self._members: list[Resource] = []
        self._by_zone: dict[str, list[Resource]] = defaultdict(list)

    def join(self, server: Resource, zone: str | None) -> None:
        if not self._one_chain and (not zone or is_token(zone)):
            self._one_chain = True
            for position in range(len(self._members)):
                self._link(self._members, position)
        self._members.append(server)
        self._by_zone[zone or ""].append(server)
        chain = self._members if self._one_chain else self._by_zone[zone or ""]
        self._link(chain, len(chain) - 1)

    def _link(self, chain: list[Resource], position: int) -> None:
        if self._at_once and position >= self._at_once:
            chain[position].depend_on(chain[position - self._at_once])
