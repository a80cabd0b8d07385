"""What a plan does to load balancers, and which servers are behind each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from hostspread.impact.disruption import Backend, BalancerPool, Change
from hostspread.impact.reading.causes import destruction, edit, names_of, what_happens
from hostspread.impact.reading.edits import is_turned_off
from hostspread.impact.reading.servers import ip_addresses
from hostspread.model.server import Server
from hostspread.terraform import resource_types as types
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource

_NOUNS = {
    types.BALANCER: "a load balancer",
    types.LISTENER: "a load balancer's listener",
    types.BALANCER_POOL: "a load balancer's pool",
}


class Balancers:
    def __init__(self, index: Index, servers: Sequence[Server]) -> None:
        self._index, self._servers = index, servers
        self._parts = {key: each for each in index.of(*_NOUNS) if (key := each.before.known_text("id"))}
        self.down = {key for key, part in self._parts.items() if any(map(_goes_down, self._chain(part)))}
        """The ids of the balancers, listeners and pools that stop serving."""

    def losses(self) -> Iterator[Change]:
        """A part that goes down with its parent is not told again."""
        for part in filter(_goes_down, self._index.of(*_NOUNS)):
            parents, noun = self._chain(part)[1:], _NOUNS[part.type]
            if not any(map(_goes_down, parents)):
                names = self._names(part)
                if part.destroyed:
                    yield destruction(part, noun, names=names)
                else:
                    yield edit(part, ["admin_state_up"], f"{noun} is turned off", names=names)

    def pools(self) -> Iterator[BalancerPool]:
        """Those that stay. A pool that another configuration manages goes by its first member's block."""
        members: dict[str, list[Resource]] = defaultdict(list)
        for member in self._index.of(types.BALANCER_MEMBER, types.BALANCER_MEMBERS):
            if member.before and (key := member.before.known_text("pool_id")) not in self.down:
                members[key or member.block].append(member)
        for key, some in members.items():
            pool = self._parts.get(key)
            yield BalancerPool(
                address=pool.label if pool else some[0].block,
                names=self._names(pool) if pool else (key,),
                backends=tuple(backend for member in some for backend in self._backends(member)),
            )

    def _chain(self, part: Resource) -> list[Resource]:
        """A part, its listener and its balancer, as far as the plan has them."""
        listener = self._parts.get(part.before.known_text("listener_id"))
        ids = (each.before.known_text("loadbalancer_id") for each in (part, listener) if each)
        return list(filter(None, (part, listener, *map(self._parts.get, ids))))

    def _names(self, part: Resource) -> tuple[str, ...]:
        return tuple(name for each in self._chain(part) for name in names_of(each))

    def _backends(self, member: Resource) -> Iterator[Backend]:
        if member.type == types.BALANCER_MEMBER:
            found = [(member.label, member.before, _serves(member.after))]
        else:
            staying = {_endpoint(each) for each in member.after.known_blocks("member") if _serves(each)}
            hidden = member.after.marks.get("member") is True
            found = [
                (f"{member.label}.member[{number}]", each, hidden or _endpoint(each) in staying)
                for number, each in enumerate(member.before.known_blocks("member"))
            ]
        for address, values, stays in found:
            if _serves(values):
                loss = None if stays else "it is removed, turned off or given no weight"
                loss = what_happens(member) if member.destroyed else loss
                server = self._server(values, member.before.known_text("region"))
                yield Backend(
                    address=address,
                    server=server.address if server else None,
                    loss=None if server and server.change.outages else loss,
                )

    def _server(self, member: Attributes, region: str) -> Server | None:
        """Private ranges repeat, so an address alone may not tell."""
        subnet = self._index.by_id.get(member.known_text("subnet_id"))
        network = subnet.before.known_text("network_id") if subnet else ""
        found = {
            server.address: server
            for network_id, server in self._by_ip.get(member.known_text("address"), ())
            if _may_equal(network, network_id) and _may_equal(region, server.region)
        }
        return next(iter(found.values())) if len(found) == 1 else None

    @cached_property
    def _by_ip(self) -> dict[str, list[tuple[str, Server]]]:
        by_ip = defaultdict(list)
        for change, server in zip(self._index.of(types.SERVER), self._servers, strict=True):
            for network_id, address in ip_addresses(change, self._index):
                by_ip[address].append((network_id, server))
        return by_ip


def _goes_down(part: Resource) -> bool:
    return part.destroyed or is_turned_off(part)


def _serves(member: Attributes) -> bool:
    return member.get("admin_state_up") is not False and member.get("weight") != 0


def _endpoint(member: Attributes) -> tuple[str, str]:
    return member.known_text("address"), member.known_text("protocol_port")


def _may_equal(one: str, other: str) -> bool:
    return not one or not other or one == other
