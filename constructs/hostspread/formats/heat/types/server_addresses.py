"""A server's addresses, in the shapes that Heat gives them: by the network's name, and by its id."""

from collections.abc import Callable
from functools import partial

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.computed import deferred, hcl
from hostspread.formats.heat.language.values import Value, View, as_index
from hostspread.formats.heat.plan import Source
from hostspread.formats.heat.request import Attributes, Request
from hostspread.formats.heat.types import attributes as neutron
from hostspread.formats.heat.types.server_networks import Nic

_MAC, _TYPE = "OS-EXT-IPS-MAC:mac_addr", "OS-EXT-IPS:type"
_ENTRY = {"addr": "", "version": 0, _MAC: "", _TYPE: "", "port": ""}


class _Interface:
    """`code` is the expression for its block on the server."""

    def __init__(self, heat: Request, server: Source, code: str, nic: Nic, part: str | None) -> None:
        self._heat, self._server, self.code, self._nic, self._part = heat, server, code, nic, part
        self._port = heat.plan.made("networking_port_v2", nic.port_id or "")

    def is_on(self, network: Value) -> bool:
        own = self._heat.plan.made("networking_network_v2", self._nic.network_id or "")
        return network in filter(None, [self._nic.network, self._nic.network_id, own and own.text("name")])

    def first(self) -> str:
        if self._port:
            return neutron.address(self._port, 0)
        return self._nic.fixed_ip or computed.text(
            f"coalesce({self.code}.fixed_ip_v4, {self.code}.fixed_ip_v6)"
        )

    def addresses(self) -> str:
        return f"concat({self._fixed()}, {hcl(self._floating())})" if self._floating() else self._fixed()

    def entries(self) -> str:
        """Heat lists floating addresses first here, and last in `networks`."""
        fixed = hcl(self._entry(computed.text("ip"), "fixed", self._port_id()))
        floating = [self._entry(ip, "floating", None) for ip in self._floating()]
        return f"flatten([{hcl(floating)}, [for ip in {self._fixed()} : {fixed}]])"

    def entry(self, index: int) -> Value:
        floating = self._floating()
        if index < len(floating):
            return self._entry(floating[index], "floating", None)
        if index > len(floating):
            return computed.select(deferred(self.entries(), [_ENTRY]), [index], None)

        def of_port(key: str) -> Value:
            return neutron.port(
                self._heat, self._port or self._heat.plan.source("port", self._port_id() or "")
            )[key]

        entry = self._entry(self.first(), "fixed", self._port_id)
        more = {key: partial(of_port, key) for key in ("subnets", "network")} if self._part else {}
        return View(lambda: entry, lambda key: (entry | more).get(str(key)))

    def _entry(self, ip: str, kind: str, port: Value) -> dict[str, Value]:
        version = deferred(f'(length(split(":", {hcl(ip)})) > 1 ? 6 : 4)', like=0)
        return {
            "addr": ip,
            "version": version,
            _MAC: computed.text(f"{self.code}.mac"),
            _TYPE: kind,
            "port": port,
        }

    def _fixed(self) -> str:
        if self._port:
            return self._port.code("all_fixed_ips")
        return f"compact([{self.code}.fixed_ip_v4, {self.code}.fixed_ip_v6])"

    def _floating(self) -> list[str]:
        return self._port.related["floating"] if self._port else self._nic.floating

    def _port_id(self) -> str | None:
        if self._nic.port_id or not self._part:
            return self._nic.port_id
        mac = computed.text(f"{self.code}.mac")
        return self._heat.read(
            "networking_port_v2", self._part, device_id=self._server.id, mac_address=mac
        ).id


def attributes(heat: Request, server: Source, nics: list[Nic]) -> Attributes:
    """With no `nics`, Nova chooses the networks, and only the apply can tell how many there are."""
    declared = [
        _Interface(heat, server, server.code(f"network[{n}]"), nic, f"port-{n}") for n, nic in enumerate(nics)
    ]

    def by_network(items: Callable[[_Interface], str], keys: tuple[str, ...] = ("name", "uuid")) -> str:
        def rows(one: _Interface) -> str:
            return ", ".join(f"[{one.code}.{key}, {items(one)}]" for key in keys)

        table = f"[{', '.join(map(rows, declared))}]"
        if not declared:
            each = rows(_Interface(heat, server, "nic", Nic(), None))
            table = f"concat([], [for nic in {server.code('network')} : [{each}]]...)"
        grouped = f"{{for row in {table} : row[0] => row[1]... if try(length(row[0]) > 0, false)}}"
        return f"{{for key, lists in {grouped} : key => flatten(lists)}}"

    def view(items: Callable[[_Interface], str], like: Value, at: Callable[[_Interface, int], Value]) -> View:
        def whole() -> Value:
            return deferred(by_network(items), {"": [like]})

        def on_network(key: Value) -> Value:
            match [one for one in declared if one.is_on(key)]:
                case [only]:
                    return View(lambda: deferred(items(only), [like]), lambda index: item(only, index))
            return computed.select(whole(), [key], None)

        def item(only: _Interface, key: Value) -> Value:
            index = as_index(key)
            found = at(only, index) if index is not None and index >= 0 else None
            return found or computed.select(deferred(items(only), [like]), [key], None)

        return View(whole, on_network)

    def first_address() -> str:
        """Heat takes it from the network whose name sorts last."""
        if len(declared) == 1:
            return declared[0].first()
        return computed.text(f'try(reverse(values({by_network(_Interface.addresses, ("name",))}))[0][0], "")')

    return {
        "first_address": first_address,
        "networks": view(_Interface.addresses, "", lambda only, index: None if index else only.first()),
        "addresses": view(_Interface.entries, _ENTRY, _Interface.entry),
    }
