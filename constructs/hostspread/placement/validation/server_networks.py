"""What Nova refuses of the networks and ports of a server, and what it or the provider ignores there."""

from collections.abc import Iterator

from hostspread.findings import Finding
from hostspread.model.limits import UUID
from hostspread.placement.creation_order import bit_for_each
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.faults import MAY_BE_REFUSED, NEVER_SETTLES, REFUSED, fault, repeats
from hostspread.terraform.attributes import Attributes, Reference
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import BALANCER, NETWORK, PORT_ATTACHMENT, SECURITY_GROUP, SERVER


def faults(apply: Apply) -> Iterator[Finding]:
    closed = [each for each in apply.inventory.networks or () if each.external and each.shared is False]
    closed_keys = {key for each in closed for key in (each.name, each.id)}
    for server in apply.new(SERVER):
        blocks = server.after.known_blocks("network")
        for block in blocks:
            yield from _of_block(apply, server, block)
            if block.known_text("name") in closed_keys or block.known_text("uuid") in closed_keys:
                summary = "only an administrator may put a server on an external network that is not shared"
                yield fault(server, summary, "use a floating IP", "network", rule=MAY_BE_REFUSED)
        yield from _security_groups(apply, server, blocks)
        yield from _without_dhcp(apply, server, blocks)
        # A plan shows no network and a `dynamic` block over an unknown value alike.
        if _names_none(server) and not server.is_unknown("network") and (key := _newer_api(server.after)):
            summary = f"with `{key}`, the provider uses a version of Nova's API that requires a network"
            yield fault(server, summary, 'add a `network` block, or network_mode = "auto"', key)
    fix = "give each server a port of its own"
    yield from repeats(_port_users(apply), "its port is also given to {other}", fix, "network")
    waits = []
    for user, network in _needing_subnets(apply):
        if subnets := apply.subnets(network):
            waits.append((user, subnets))
        elif network and subnets is not None:
            yield fault(user, f"{network.address} has no subnet, so it gives no address", "add one")
    yield from _ambiguous(apply)
    yield from apply.races(waits, "a network with no subnet yet gives no address")


def _ambiguous(apply: Apply) -> Iterator[Finding]:
    """A server that names no network gets the project's only one."""
    made = apply.index.made(NETWORK)
    others = {each.name for each in apply.inventory.networks or () if not each.external}
    servers = [
        each for each in apply.new(SERVER) if _names_none(each) or each.after.text("network_mode") == "auto"
    ]
    if not servers or len(made) + len(others - {each.after.known_text("name") for each in made}) < 2:
        return
    awaited = apply.workload.order.before(bit_for_each(each.address for each in made))
    for server in (each for each in servers if each.address not in apply.existing):
        summary = "the server names no network, and Nova does not choose among several"
        rule = REFUSED if awaited[server.address].bit_count() > 1 else MAY_BE_REFUSED
        yield fault(server, summary, 'add a `network` block, or set network_mode = "none"', rule=rule)


def _of_block(apply: Apply, server: Resource, block: Attributes) -> Iterator[Finding]:
    if not any(map(block.is_set, ("uuid", "name", "port"))):
        yield fault(server, "a `network` block has no `uuid`, `name` or `port`", "set one", "network")
    port = apply.managed(block, "port")
    if (port or block.known_text("port")) and block.known_text("fixed_ip_v4"):
        fix = "give the address on the port"
        yield fault(server, "Nova refuses `fixed_ip_v4` with `port`", fix, "network")
    if port and port.action != "keep" and port.after.known_text("device_id"):
        yield fault(port, "Nova refuses a port that has a `device_id`", "remove it", "device_id")
    if not block.is_set("port") and block.known_text("fixed_ip_v6"):
        fix = "give the address on a port, and use that"
        yield fault(server, "the provider never sends `fixed_ip_v6`", fix, "network", rule=NEVER_SETTLES)


def _security_groups(apply: Apply, server: Resource, blocks: list[Attributes]) -> Iterator[Finding]:
    key = "security_groups"
    given = server.after.texts(key) if key in server.after else None
    by_id = isinstance(given, Reference) and given.id_of == SECURITY_GROUP
    names = given if isinstance(given, list) else []
    if by_id or any(map(UUID.fullmatch, names)):
        summary = "Nova reports `security_groups` by name, and these are ids"
        yield fault(server, summary, "give their names", key, rule=NEVER_SETTLES)
    if not by_id and not set(names) - {"default"}:
        return
    ports = [apply.managed(block, "port") or block.known_text("port") for block in blocks]
    if (ports and all(ports)) or server.after.text("network_mode") == "none":
        summary = "Nova puts `security_groups` only on ports that it makes, and it makes none here"
        yield fault(server, summary, "set `security_group_ids` on the ports instead", key, rule=NEVER_SETTLES)
    for block in blocks:
        network = None if block.is_set("port") else _network_of(apply, block)
        if network and network.after.flag("port_security_enabled") is False:
            summary = f"{network.address} has no port security, so Nova refuses `security_groups`"
            yield fault(server, summary, "remove them, or give the server a port on that network", key)


def _without_dhcp(apply: Apply, server: Resource, blocks: list[Attributes]) -> Iterator[Finding]:
    subnets: list[Resource] = []
    for block in blocks:
        port = apply.managed(block, "port")
        found = apply.subnets_of(port) if port else apply.subnets(_network_of(apply, block))
        if found is None or any(each.after.flag("enable_dhcp") is not False for each in found):
            return
        subnets += found
    if subnets and not server.after.flag("config_drive"):
        summary = "the server has no DHCP and no config drive, so it gets no address, key or user data"
        fix = f"set config_drive = true, or enable DHCP on {subnets[0].address}"
        yield fault(server, summary, fix, rule="unconfigured-guest")


def _needing_subnets(apply: Apply) -> Iterator[tuple[Resource, Resource | None]]:
    """Each new resource that must get an address from a network, and names none of its subnets."""
    for server in apply.new(SERVER):
        for block in server.after.known_blocks("network"):
            port = apply.managed(block, "port")
            if not port and not block.known_text("port"):
                yield server, _network_of(apply, block)
            elif port and not port.after.is_set("fixed_ip") and not port.after.flag("no_fixed_ip"):
                yield port, apply.network(port.after)
    for balancer in apply.new(BALANCER):
        if not balancer.after.is_set("vip_subnet_id"):
            yield balancer, apply.network(balancer.after, "vip_network_id")
    for attachment in apply.new(PORT_ATTACHMENT):
        if not attachment.after.is_set("port_id"):
            yield attachment, apply.network(attachment.after)


def _network_of(apply: Apply, block: Attributes) -> Resource | None:
    """For a `network` block that gives no port."""
    named = apply.index.named(block.text("name"), NETWORK)
    return apply.network(block, "uuid") or (named if named and named.managed else None)


def _names_none(server: Resource) -> bool:
    return not (server.after.blocks("network") or server.after.text("network_mode"))


def _newer_api(values: Attributes) -> str | None:
    if values.known_texts("tags"):
        return "tags"
    return "volume_type" if values.of_blocks("block_device", "volume_type") else None


def _port_users(apply: Apply) -> Iterator[tuple[str | None, Resource]]:
    for server in apply.index.made(SERVER):
        for block in server.after.known_blocks("network"):
            yield apply.identity(block, "port"), server
    for attachment in apply.new(PORT_ATTACHMENT):  # once attached, the server's state may list the port too
        yield apply.identity(attachment.after, "port_id"), attachment
