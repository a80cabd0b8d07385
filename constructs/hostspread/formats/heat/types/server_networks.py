"""A server's interfaces, the ports that some of them need, and their addresses."""

from collections.abc import Callable
from functools import partial

from attrs import field, frozen

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.computed import deferred, hcl, is_computed
from hostspread.formats.heat.language.values import Value, View, as_index
from hostspread.formats.heat.plan import NETWORK, PORT, Planned, Source
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.resource import Attributes, HeatResource
from hostspread.formats.heat.types import attributes, floating, ports

_MAC, _TYPE = "OS-EXT-IPS-MAC:mac_addr", "OS-EXT-IPS:type"
_ENTRY = {"addr": "", "version": 0, _MAC: "", _TYPE: "", "port": ""}


@frozen(kw_only=True)
class Nic:
    network: str | None = None
    """As the template gave it."""
    network_id: str | None = None
    port_id: str | None = None
    fixed_ip: str | None = None
    floating: list[str] = field(factory=list)
    """The floating addresses of an interface whose port Nova makes."""


def networks(heat: HeatResource) -> tuple[list[Nic], dict[str, Value]]:
    """The interfaces, and the server's arguments for them and for its security groups."""
    groups, entries = heat.texts("security_groups"), heat.blocks("networks")
    modes = [mode for entry in entries if (mode := entry.choice("allocate_network", ("auto", "none"), ""))]
    if modes and len(entries) > 1:
        heat.error(
            "networks", "allocate_network cannot be combined with other networks", "keep only one entry"
        )
    if modes or not entries:
        if isinstance(groups, list):
            groups = [heat.plan.name_of("security group", one) for one in groups]
        return [], {"network_mode": modes[0] if modes else None, "security_groups": groups}
    nics = [_nic(heat, entry, index, groups) for index, entry in enumerate(entries)]
    blocks = [
        {"port": nic.port_id} if nic.port_id else {"uuid": nic.network_id, "fixed_ip_v4": nic.fixed_ip}
        for nic in nics
    ]
    return nics, {"network": blocks}


def connect(heat: HeatResource, server: Planned, nics: list[Nic]) -> None:
    """Settle what follows from a server's interfaces, once it is planned."""
    arguments = server.arguments
    server.related["nics"] = list(nics)
    server.needs += [("subnets", nic.network_id) for nic in nics if nic.network_id and not nic.port_id]
    if not nics and arguments.get("network_mode") != "none":
        server.needs += [("subnets", one.id) for one in heat.plan.all_made(NETWORK)]
        if "tags" in arguments or any(disk.get("volume_type") for disk in arguments.get("block_device", ())):
            arguments["network_mode"] = "auto"  # at the microversion that these need, Nova wants it said
    own_ports = filter(None, (heat.plan.made(PORT, nic.port_id) for nic in nics))
    if any("no_fixed_ip" in port.arguments for port in own_ports):
        server.lifecycle["ignore_changes"] = ["network"]
        summary = "the provider loses track of a port with no address, so edits to networks will be ignored"
        heat.warn("networks", summary, "after such an edit, apply with -replace for this server")


def _nic(heat: HeatResource, entry: Properties, index: int, groups: Value) -> Nic:
    entry.unsupported("tag")
    network, subnet, address = entry.text("network", "uuid"), entry.text("subnet"), entry.text("fixed_ip")
    port_id, floating_id = heat.id_of("port", entry.text("port")), entry.text("floating_ip")
    extra, network_id = entry.block("port_extra_properties"), None
    if port_id:
        if groups:
            summary = "a server with a port of its own cannot have security_groups"
            heat.error("security_groups", summary, "move them to the port")
        if address:
            entry.error("fixed_ip", "an entry with a port cannot have a fixed_ip", "move it to the port")
        entry.no_effect("subnet", "the port decides")
        entry.no_effect("port_extra_properties", "the port decides")
        if extra:
            extra.values = {}
    elif not network and not subnet:
        entry.error("network", "an entry needs a network, a subnet or a port", "add one", "missing-key")
    else:
        network_id = heat.id_of("network", network)
        network_id = network_id or heat.plan.source("subnet", subnet or "").text("network_id")
        # The provider takes a server's own groups by name, which two stacks may share, and no IPv6 address.
        if subnet or extra or floating_id or groups or (address and (":" in address or is_computed(address))):
            port_id = ports.make_port(
                heat,
                f"port-{index}",
                extra or entry.within({}, entry.origin),
                name=f"{heat.path[-1]}-port-{index}" if subnet or extra else None,
                network_id=network_id,
                fixed_ip=[ports.fixed_ip(heat, subnet, address)],
                security_group_ids=ports.group_ids(heat, groups),
            ).id
    if port_id and floating_id:
        floating.associate(heat, f"floating-ip-{index}", floating_id, port_id, address)
    if port := heat.plan.made(PORT, port_id):
        network_id = port.arguments.get("network_id")
    return Nic(network=network, network_id=network_id, port_id=port_id, fixed_ip=address)


class _Interface:
    """`code` is the expression for its block on the server."""

    def __init__(self, heat: HeatResource, server: Source, code: str, nic: Nic, part: str | None) -> None:
        self._heat, self._server, self.code, self._nic, self._part = heat, server, code, nic, part
        self._port = heat.plan.made(PORT, nic.port_id)

    def is_on(self, network: Value) -> bool:
        own = self._heat.plan.made(NETWORK, self._nic.network_id)
        names = self._nic.network, self._nic.network_id, own.text("name") if own else None
        return network in filter(None, names)

    def first(self) -> str:
        if self._port:
            return attributes.address(self._port, 0)
        either = f"coalesce({self.code}.fixed_ip_v4, {self.code}.fixed_ip_v6)"
        return self._nic.fixed_ip or computed.text(either)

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
            port = self._port or self._heat.plan.source("port", self._port_id() or "")
            return attributes.port(self._heat, port)[key]

        entry = self._entry(self.first(), "fixed", self._port_id)
        more = {key: partial(of_port, key) for key in ("subnets", "network")} if self._part else {}
        return View(lambda: entry, lambda key: (entry | more).get(str(key)))

    def _entry(self, ip: str, kind: str, port: Value) -> dict[str, Value]:
        version = deferred(f'(length(split(":", {hcl(ip)})) > 1 ? 6 : 4)', like=0)
        return {"addr": ip, "version": version, _MAC: self._mac(), _TYPE: kind, "port": port}

    def _mac(self) -> str:
        return computed.text(f"{self.code}.mac")

    def _fixed(self) -> str:
        if self._port:
            return self._port.code("all_fixed_ips")
        return f"compact([{self.code}.fixed_ip_v4, {self.code}.fixed_ip_v6])"

    def _floating(self) -> list[str]:
        return self._port.related["floating"] if self._port else self._nic.floating

    def _port_id(self) -> str | None:
        if self._nic.port_id or not self._part:
            return self._nic.port_id
        return self._heat.data_source(PORT, self._part, device_id=self._server.id, mac_address=self._mac()).id


def addresses(heat: HeatResource, server: Source, nics: list[Nic]) -> Attributes:
    """The attributes that hold them, in Heat's shapes: by the network's name, and by its id.

    With no `nics`, Nova chooses the networks, and only the apply can tell how many there are.
    """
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
