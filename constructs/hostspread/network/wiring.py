"""Dependencies that Neutron enforces and no attribute shows to Terraform."""

from collections import defaultdict
from collections.abc import Hashable

from hostspread.provider import Resource, Site

# Things are matched by the text of their ids, so pass the same token for the same resource each time.
# The two sides may be declared in either order.


def subnet_added(subnet: Resource, *, network_id: str) -> None:
    _wiring(subnet.site).provide(("subnets", network_id), subnet)


def needs_subnets(resource: Resource, *, network_id: str) -> None:
    """A port, server or router gateway gets no address on a network that has no subnet yet."""
    _wiring(resource.site).need(("subnets", network_id), resource)


def interface_added(interface: Resource, *, subnet_id: str | None = None) -> None:
    for key in {subnet_id, None}:
        _wiring(interface.site).provide(("route", key), interface)


def needs_route(resource: Resource, *, subnet_id: str | None = None) -> None:
    """A floating IP can be bound only while a router joins its subnet. With no subnet, wait for every one."""
    _wiring(resource.site).need(("route", subnet_id), resource)


class _Wiring:
    def __init__(self) -> None:
        self._providers: dict[Hashable, list[Resource]] = defaultdict(list)
        self._users: dict[Hashable, list[Resource]] = defaultdict(list)

    def provide(self, key: Hashable, provider: Resource) -> None:
        self._providers[key].append(provider)
        for user in self._users[key]:
            user.depend_on(provider)

    def need(self, key: Hashable, user: Resource) -> None:
        self._users[key].append(user)
        user.depend_on(*self._providers[key])


def _wiring(site: Site) -> _Wiring:
    return site.ledger.shared(_Wiring, _Wiring)
