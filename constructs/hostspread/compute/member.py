"""One server of a pool, as the rest of a program sees it."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeAlias, TypeVar

from hostspread.network.addresses import read_address
from hostspread.network.link import Link
from hostspread.network.own_addresses import own_address
from hostspread.provider import Site, expression, quote, typed

from .batch import Batch

T = TypeVar("T")
U = TypeVar("U")

MAIN = ""
"""The key of a server's first port."""


class Parts:
    """What has been declared so far for the members of one instance or pool."""

    def __init__(self, site: Site, *, single: bool) -> None:
        self.site, self.single = site, single
        self.links: dict[str, Link] = {}
        self.ports: dict[str, Batch] = {}
        self.given_addresses: dict[str, Mapping[Member, str | None]] = {}
        self.floating_ips: list[Batch] = []
        self.root_volumes: Batch | None = None
        self.data_volumes: dict[str, Batch] = {}
        self.attachments: dict[str, Batch] = {}
        self.servers: Batch | None = None
        self.founders: tuple[Member, ...] = ()


class Member:
    """One server. Its addresses come from its ports, so they can go into any member's user data.

    Attributes:
        name: Its name within the pool, such as `db-0`. It never changes, even if the pool is renamed.
        number: The number that ends its name.
        server_name: Its name in the cloud, such as `prod-db-0`, and so its host name.
        zone: Its availability zone, or `None` where Nova chooses.
    """

    def __init__(self, parts: Parts, *, name: str, number: int, server_name: str, zone: str | None) -> None:
        self._parts = parts
        self.name, self.number, self.server_name, self.zone = name, number, server_name, zone

    def __repr__(self) -> str:
        return f"<Member {self.name}>"

    @property
    def founders(self) -> tuple["Member", ...]:
        """The members that its pool names as `founders`."""
        if not self._parts.founders:
            fix = f'name the first members on the pool, as in founders=["{self.name}"]'
            raise self._parts.site.refusal("member.founders is read, but the pool names no founders", fix)
        return self._parts.founders

    @property
    def address(self) -> str:
        """The fixed address of its first port."""
        return self._address(MAIN)

    @property
    def extra_addresses(self) -> Mapping[str, str]:
        """The fixed address of each of its `extra_ports`."""
        return {port: self._address(port) for port in self._parts.ports if port != MAIN}

    @property
    def floating_ip(self) -> str:
        """Its floating address, or the first of several."""
        address = self._declared(self._floating, "floating IP", "set floating_ip").ref(self, "address")
        return self._named(address, "floating-ip")

    @property
    def port_id(self) -> str:
        return self._port(MAIN).ref(self, "id")

    @property
    def volume_ids(self) -> Mapping[str, str]:
        """The id of each of its `data_volumes`, from which a guest can find the disk."""
        return {name: volumes.ref(self, "id") for name, volumes in self._parts.data_volumes.items()}

    @property
    def id(self) -> str:
        """Its id in Nova."""
        return self._server().ref(self, "id")

    @property
    def resource(self) -> typed.ComputeInstanceV2:
        """The typed `ComputeInstanceV2` beneath. A plain pool shares one, unless `separate_resources`."""
        return self._server().resource(self).as_typed(typed.ComputeInstanceV2)

    @property
    def _floating(self) -> Batch | None:
        return next((batch for batch in self._parts.floating_ips if self in batch), None)

    def _address(self, port: str) -> str:
        ports = self._port(port)
        address = self._parts.links[port].address_of(partial(ports.ref, self))
        if given := self._parts.given_addresses[port][self]:
            return self._named(self._as_given(given, address), port, "address", formerly=address)
        return self._named(address, port, "address")

    def _as_given(self, given: str, reported: str) -> str:
        """After an edit, a plan still shows the old address as `reported`. Naming it keeps the order."""
        site = self._parts.site
        code = f"[{quote(str(read_address(site, 'address', given) or given))}, {reported}][0]"
        return site.ledger.shared(code, lambda: expression(code))

    def _named(self, address: str, *words: str, formerly: str | None = None) -> str:
        member = "" if self._parts.single else str(self.number)
        return own_address(self._parts.site, address, "-".join(filter(None, [member, *words])), formerly)

    def _port(self, port: str) -> Batch:
        return self._declared(self._parts.ports.get(port), "port yet", "work from its number or zone")

    def _server(self) -> Batch:
        return self._declared(self._parts.servers, "server yet", "use its address or server_name here")

    def _declared(self, batch: Batch | None, what: str, fix: str) -> Batch:
        if batch is None or self not in batch:
            raise self._parts.site.refusal(f"member {self.name} has no {what}", fix)
        return batch


PerMember: TypeAlias = T | Callable[[Member], T]
"""One value for every member, or a function that gives each its own."""


def value_for(member: Member, value: PerMember[T]) -> T:
    return value(member) if callable(value) else value


def values_for(members: Iterable[Member], value: PerMember[T], read: Callable[[T], U]) -> dict[Member, U]:
    """Each member's value, as `read` gives it. One that they all share is read once."""
    if callable(value):
        return {member: read(value(member)) for member in members}
    return dict.fromkeys(members, read(value))
