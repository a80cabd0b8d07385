"""How to reach each server: at its floating IP, or else at a fixed address through a bastion."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from ipaddress import ip_address

from attrs import frozen

from hostspread.findings import input_error, suggest
from hostspread.model.limits import Address
from hostspread.model.server import Server

_NAMED_AS_BASTION = re.compile(r"bastion|(?<![a-z])jump", re.IGNORECASE)


@frozen
class Route:
    address: Address
    is_public: bool = False
    bastion: Server | None = None


def find_routes(servers: Sequence[Server], bastion: str | bool) -> dict[str, Route]:
    """By id, for each server that has an address."""
    direct = {server.id: route for server in servers if (route := _direct_route(server))}
    given = _named(bastion, servers, direct) if isinstance(bastion, str) else None
    candidates = [
        server
        for server in servers
        if server.id in direct
        and direct[server.id].is_public
        and (server.live.floating_ips or _is_named(server))
    ]
    holders = Counter(address for server in servers for address in _addresses(server.live.fixed_ips))
    routes, likeliest = dict(direct), cache(partial(_likeliest, candidates))
    for server in servers:
        if bastion and not server.live.floating_ips and (fixed := _addresses(server.live.fixed_ips)):
            is_ambiguous = any(holders[address] > 1 for address in fixed)
            through = given or likeliest(server.stack, is_ambiguous=is_ambiguous)
            if through and through is not server:
                routes[server.id] = Route(_nearest(fixed, through), bastion=through)
    return routes


def _direct_route(server: Server) -> Route | None:
    floating, fixed = _addresses(server.live.floating_ips), _addresses(server.live.fixed_ips)
    public = [address for address in fixed if address.is_global]  # Nova lists them by network, public or not
    address = next(iter(floating or public or fixed), None)
    return Route(address, is_public=bool(floating) or address.is_global) if address else None


def _named(name: str, servers: Sequence[Server], direct: dict[str, Route]) -> Server:
    found = [server for server in servers if name in server.names]
    if not found:
        raise input_error(
            "--bastion", f"there is no server {name!r}", suggest(name, [s.name for s in servers])
        )
    if len(found) > 1:
        fix = f"give the id of one: {', '.join(server.id for server in found)}"
        raise input_error("--bastion", f"{len(found)} servers are called {name!r}", fix)
    if found[0].id not in direct:
        raise input_error("--bastion", f"the server {name!r} has no address", "choose another")
    return found[0]


def _likeliest(candidates: Sequence[Server], stack: str | None, *, is_ambiguous: bool) -> Server | None:
    """Two networks may use one address. Only its own stack's bastion is then sure to lead to a server."""
    own = [each for each in candidates if stack and each.stack == stack]
    shared = [] if is_ambiguous else [each for each in candidates if _is_named(each) or not each.stack]

    def rank(each: Server) -> tuple[bool, ...]:
        is_named, is_own = _is_named(each), each.stack == stack
        return is_own and is_named, is_own and not each.intent, is_named, is_own, each.live.up

    return max(own + shared, key=rank, default=None)


def _is_named(server: Server) -> bool:
    return bool(_NAMED_AS_BASTION.search(server.name))


def _nearest(addresses: Sequence[Address], bastion: Server) -> Address:
    """Of a server on several networks, the address most like one of the bastion's own."""
    theirs = _addresses(bastion.live.fixed_ips)

    def distance(address: Address) -> tuple[int, int]:
        gaps = [int(address) ^ int(other) for other in theirs if other.version == address.version]
        return (address.version, min(gaps)) if gaps else (7, 0)

    return min(addresses, key=distance)


def _addresses(texts: Iterable[str]) -> list[Address]:
    """IPv4 first. Other text is dropped, as is an IPv6 zone, which could hold anything."""
    addresses = []
    for text in texts:
        with suppress(ValueError):
            addresses.append(ip_address(text.partition("%")[0]))
    return sorted(addresses, key=lambda address: address.version)
