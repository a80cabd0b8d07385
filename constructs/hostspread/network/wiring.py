"""Dependencies that Neutron enforces and no attribute shows to Terraform."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from hostspread.provider import Resource, Site

T = TypeVar("T")


class Watchlist(Generic[T]):
    """Shows each item to each watcher, whichever of the two the program declares first."""

    def __init__(self) -> None:
        self._items: list[T] = []
        self._watchers: list[Callable[[T], None]] = []

    def add(self, item: T) -> None:
        self._items.append(item)
        for watcher in self._watchers:
            watcher(item)

    def watch(self, watcher: Callable[[T], None]) -> None:
        self._watchers.append(watcher)
        for item in self._items:
            watcher(item)


def subnet_added(subnet: Resource, *, network_id: str) -> None:
    _resources(subnet.site, "subnets", network_id).add(subnet)


def needs_subnets(resource: Resource, *, network_id: str) -> None:
    """A port, server or router gateway gets no address on a network that has no subnet yet."""
    _resources(resource.site, "subnets", network_id).watch(resource.depend_on)


def interface_added(interface: Resource, *, subnet_id: str | None = None) -> None:
    for key in {subnet_id, None}:
        _resources(interface.site, "route", key).add(interface)


def needs_route(resource: Resource, *, subnet_id: str | None = None) -> None:
    """A floating IP can be bound only while a router joins its subnet. With no subnet, wait for every one."""
    _resources(resource.site, "route", subnet_id).watch(resource.depend_on)


def _resources(site: Site, what: str, id: Hashable) -> Watchlist[Resource]:
    """Things are matched by the text of their ids, so pass the same token for the same resource each time."""
    return site.ledger.shared((Watchlist, what, id), Watchlist[Resource])
