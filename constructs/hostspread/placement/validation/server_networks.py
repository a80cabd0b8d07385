"""What Nova refuses of the networks and ports of a server, and what it or the provider ignores there."""

from collections.abc import Collection, Iterator

from hostspread.model.inventory import Inventory
from hostspread.model.limits import UUID, Refusal
from hostspread.placement.creation_order import Order
from hostspread.placement.validation.arguments import MAY_BE_REFUSED, NEVER_SETTLES, Fault, repeats
from hostspread.placement.validation.layout import Layout
from hostspread.placement.validation.waits import Wait, awaited
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    BALANCER,
    NETWORK,
    PORT,
    PORT_ATTACHMENT,
    SECURITY_GROUP,
    SERVER,
)


def faults(layout: Layout, inventory: Inventory | None) -> Iterator[Fault]:
    networks = (inventory and inventory.networks) or ()
    closed = {
        key for each in networks if each.external and each.shared is False for key in (each.name, each.id)
    }
    for server in layout.index.made(SERVER, only_new=True):
        blocks = server.after.known_blocks("network")
        for block in blocks:
            yield from _of_block(server, block, layout)
            if block.known_text("name") in closed or block.known_text("uuid") in closed:
                summary = "only an administrator may put a server on an external network that is not shared"
                yield Fault(server, "network", Refusal(summary, "use a floating IP"), MAY_BE_REFUSED)
        yield from _security_groups(server, blocks, layout)
        yield from _without_dhcp(server, blocks, layout)
        # A plan shows no network and a `dynamic` block over an unknown value alike.
        if _names_none(server) and not server.is_unknown("network") and (key := _newer_api(server.after)):
            summary = f"with `{key}`, the provider uses a version of Nova's API that requires a network"
            yield Fault(server, key, Refusal(summary, 'add a `network` block, or network_mode = "auto"'))
    for user, other in repeats(_port_users(layout.index)):
        refusal = Refusal(f"its port is also given to {other.address}", "give each server a port of its own")
        yield Fault(user, "network", refusal)
    for user, network in _needing_subnets(layout):
        if layout.subnets(network) == []:
            yield Fault(
                user, "", Refusal(f"{network.address} has no subnet, so it gives no address", "add one")
            )


def waits(layout: Layout) -> Iterator[Wait]:
    for user, network in _needing_subnets(layout):
        yield Wait(user, layout.subnets(network) or (), "a network with no subnet yet gives no address")


def ambiguous(
    index: Index, inventory: Inventory | None, order: Order, existing: Collection[str]
) -> Iterator[Fault]:
    """A server that names no network gets the project's only one."""
    made = index.made(NETWORK)
    others = {each.name for each in (inventory and inventory.networks) or () if not each.external}
    if len(made) + len(others - {each.after.known_text("name") for each in made}) < 2:
        return
    servers = [
        each
        for each in index.made(SERVER, only_new=True)
        if each.address not in existing and (_names_none(each) or each.after.text("network_mode") == "auto")
    ]
    refusal = Refusal(
        "the server names no network, and Nova does not choose among several",
        'add a `network` block, or set network_mode = "none"',
    )
    for server, count in zip(servers, awaited(servers, [made] * len(servers), order), strict=True):
        yield Fault(server, "", refusal) if count > 1 else Fault(server, "", refusal, MAY_BE_REFUSED)


def _of_block(server: Resource, block: Attributes, layout: Layout) -> Iterator[Fault]:
    if not any(map(block.is_set, ("uuid", "name", "port"))):
        yield Fault(
            server, "network", Refusal("a `network` block has no `uuid`, `name` or `port`", "set one")
        )
    port = layout.find(block.text("port"), PORT)
    if (port or block.known_text("port")) and block.known_text("fixed_ip_v4"):
        refusal = Refusal("Nova refuses `fixed_ip_v4` with `port`", "give the address on the port")
        yield Fault(server, "network", refusal)
    if port and port.action != "keep" and port.after.known_text("device_id"):
        yield Fault(port, "device_id", Refusal("Nova refuses a port that has a `device_id`", "remove it"))
    if not block.is_set("port") and block.known_text("fixed_ip_v6"):
        refusal = Refusal(
            "the provider never sends `fixed_ip_v6`", "give the address on a port, and use that"
        )
        yield Fault(server, "network", refusal, NEVER_SETTLES)


def _security_groups(server: Resource, blocks: list[Attributes], layout: Layout) -> Iterator[Fault]:
    key = "security_groups"
    given = server.after.texts(key) if key in server.after else None
    by_id = isinstance(given, Reference) and given.id_of == SECURITY_GROUP
    names = given if isinstance(given, list) else []
    if by_id or any(map(UUID.fullmatch, names)):
        refusal = Refusal("Nova reports `security_groups` by name, and these are ids", "give their names")
        yield Fault(server, key, refusal, NEVER_SETTLES)
    if not by_id and not set(names) - {"default"}:
        return
    ports = [layout.find(each.text("port"), PORT) or each.known_text("port") for each in blocks]
    if (ports and all(ports)) or server.after.text("network_mode") == "none":
        summary = "Nova puts `security_groups` only on ports that it makes, and it makes none here"
        yield Fault(
            server, key, Refusal(summary, "set `security_group_ids` on the ports instead"), NEVER_SETTLES
        )
    for block in (each for each in blocks if not each.is_set("port")):
        network = layout.network_of_block(block)
        if network and network.after.flag("port_security_enabled") is False:
            summary = f"{network.address} has no port security, so Nova refuses `security_groups`"
            yield Fault(
                server, key, Refusal(summary, "remove them, or give the server a port on that network")
            )


def _without_dhcp(server: Resource, blocks: list[Attributes], layout: Layout) -> Iterator[Fault]:
    subnets: list[Resource] = []
    for block in blocks if not server.after.flag("config_drive") else ():
        port = layout.find(block.text("port"), PORT)
        found = layout.subnets_of(port) if port else layout.subnets(layout.network_of_block(block))
        if found is None or any(each.after.flag("enable_dhcp") is not False for each in found):
            return
        subnets += found
    if subnets:
        summary = "the server has no DHCP and no config drive, so it gets no address, key or user data"
        fix = f"set config_drive = true, or enable DHCP on {subnets[0].address}"
        yield Fault(server, "", Refusal(summary, fix), "unconfigured-guest")


def _needing_subnets(layout: Layout) -> Iterator[tuple[Resource, Resource]]:
    """Each new resource that must get an address from a network, and names none of its subnets."""
    index, found = layout.index, list[tuple[Resource, Resource | None]]()
    for server in index.made(SERVER, only_new=True):
        for block in server.after.known_blocks("network"):
            if not (port := layout.find(block.text("port"), PORT)):
                found.append((server, None if block.known_text("port") else layout.network_of_block(block)))
            elif not port.after.is_set("fixed_ip") and not port.after.flag("no_fixed_ip"):
                found.append((port, layout.network(port.after.text("network_id"))))
    for kind, key, instead in (
        (BALANCER, "vip_network_id", "vip_subnet_id"),
        (PORT_ATTACHMENT, "network_id", "port_id"),
    ):
        users = (each for each in index.made(kind, only_new=True) if not each.after.is_set(instead))
        found += [(user, layout.network(user.after.text(key))) for user in users]
    return ((user, network) for user, network in found if network)


def _names_none(server: Resource) -> bool:
    return not (server.after.blocks("network") or server.after.text("network_mode"))


def _newer_api(values: Attributes) -> str | None:
    if values.known_texts("tags"):
        return "tags"
    return "volume_type" if values.of_blocks("block_device", "volume_type") else None


def _port_users(index: Index) -> Iterator[tuple[str | None, Resource]]:
    for server in index.made(SERVER):
        for network in server.after.known_blocks("network") if "network" in server.after else ():
            yield index.identity(network.text("port"), PORT), server
    for attachment in index.made(PORT_ATTACHMENT):
        if attachment.action != "keep":  # once it is attached, the server's state may list the port too
            yield index.identity(attachment.after.text("port_id"), PORT), attachment
