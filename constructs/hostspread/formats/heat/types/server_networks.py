"""A server's interfaces, and the ports that some of them need."""

from attrs import field, frozen

from hostspread.formats.heat.language.computed import Deferred, is_computed
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import Planned
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.request import Request
from hostspread.formats.heat.types import floating, ports
from hostspread.formats.heat.types.neutron import NO_ARGUMENT


@frozen(kw_only=True)
class Nic:
    network: str | None = None
    """As the template gave it."""
    network_id: str | None = None
    port_id: str | None = None
    fixed_ip: str | None = None
    floating: list[str] = field(factory=list)
    """The floating addresses of an interface whose port Nova makes."""


def networks(heat: Request) -> tuple[list[Nic], dict[str, Value]]:
    """The interfaces, and the server's arguments for them and for its security groups."""
    p = heat.properties
    groups, entries = p.texts("security_groups"), p.blocks("networks")
    modes = [mode for entry in entries if (mode := entry.choice("allocate_network", ("auto", "none"), ""))]
    if modes and len(entries) > 1:
        p.error("networks", "allocate_network cannot be combined with other networks", "keep only one entry")
    if modes or not entries:
        names = (
            groups
            if isinstance(groups, Deferred)
            else [heat.plan.name_of("security group", one) for one in groups or ()]
        )
        return [], {"network_mode": modes[0] if modes else None, "security_groups": names}
    nics = [_nic(heat, entry, index, groups) for index, entry in enumerate(entries)]
    blocks = [
        {"port": nic.port_id} if nic.port_id else {"uuid": nic.network_id, "fixed_ip_v4": nic.fixed_ip}
        for nic in nics
    ]
    return nics, {"network": blocks}


def connect(heat: Request, server: Planned, nics: list[Nic]) -> None:
    """Settle what follows from a server's interfaces, once it is planned."""
    arguments = server.arguments
    server.related["nics"] = list(nics)
    server.needs += [("subnets", nic.network_id) for nic in nics if nic.network_id and not nic.port_id]
    if not nics and arguments.get("network_mode") != "none":
        server.needs += [("subnets", one.id) for one in heat.plan.all_made("networking_network_v2")]
        if "tags" in arguments or any(disk.get("volume_type") for disk in arguments.get("block_device", ())):
            arguments["network_mode"] = "auto"  # at the microversion that these need, Nova wants it said
    own_ports = filter(None, (heat.plan.made("networking_port_v2", nic.port_id or "") for nic in nics))
    if any("no_fixed_ip" in port.arguments for port in own_ports):
        server.lifecycle["ignore_changes"] = ["network"]
        summary = "the provider loses track of a port with no address, so edits to networks will be ignored"
        heat.properties.warn("networks", summary, "after such an edit, apply with -replace for this server")


def _nic(heat: Request, entry: Properties, index: int, groups: Value) -> Nic:
    entry.unsupported("tag", NO_ARGUMENT)
    network, subnet, address = entry.text("network", "uuid"), entry.text("subnet"), entry.text("fixed_ip")
    port_id, floating_id = heat.id_of("port", entry.text("port")), entry.text("floating_ip")
    extra, network_id = entry.block("port_extra_properties"), None
    if port_id:
        if groups:
            summary = "a server with a port of its own cannot have security_groups"
            heat.properties.error("security_groups", summary, "move them to the port")
        if address:
            entry.error("fixed_ip", "an entry with a port cannot have a fixed_ip", "move it to the port")
        entry.no_effect("subnet", "the port decides")
        entry.no_effect("port_extra_properties", "the port decides")
        if extra:
            extra.values = {}
    elif not network and not subnet:
        entry.error("network", "an entry needs a network, a subnet or a port", "add one", "missing-key")
    else:
        network_id = heat.id_of("network", network) or heat.plan.source("subnet", subnet or "").text(
            "network_id"
        )
        # The provider takes a server's own groups by name, which two stacks may share, and no IPv6 address.
        if subnet or extra or floating_id or groups or (address and (":" in address or is_computed(address))):
            port_id = ports.make_port(
                heat,
                f"port-{index}",
                extra or entry.within({}, entry.node),
                name=f"{heat.path[-1]}-port-{index}" if subnet or extra else None,
                network_id=network_id,
                fixed_ip=[ports.fixed_ip(heat, subnet, address)],
                security_group_ids=ports.group_ids(heat, groups),
            ).id
    if port_id and floating_id:
        floating.associate(heat, f"floating-ip-{index}", floating_id, port_id, address)
    if port := heat.plan.made("networking_port_v2", port_id or ""):
        network_id = port.arguments.get("network_id")
    return Nic(network=network, network_id=network_id, port_id=port_id, fixed_ip=address)
