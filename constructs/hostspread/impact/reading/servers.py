"""What takes each server of a plan down."""

from collections.abc import Iterator

from attrs import evolve

from hostspread.impact.reading import causes
from hostspread.impact.reading.edits import is_turned_off
from hostspread.impact.reading.storage import root_disk
from hostspread.model.group import Group
from hostspread.model.intent import POWERED_OFF
from hostspread.model.outage import CloudChange, Harm, Outage
from hostspread.model.server import Server
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Reference
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import GROUP, NETWORK, PORT, PORT_ATTACHMENT
from hostspread.terraform.servers import named_flavor, read_servers

# Terraform shows all of these as updates in place.
_IN_PLACE: dict[Harm, tuple[str, ...]] = {
    "rebuilt": ("image_name", "image_id", "personality"),
    "resized": ("flavor_name", "flavor_id"),
    "stopped": ("power_state",),
}


def with_outages(index: Index, groups: Groups) -> Iterator[Server]:
    for resource, server in read_servers(index, groups):
        edits = _edits(resource)
        change = evolve(
            server.change,
            outages=_outages(resource, edits, index),
            root_disk=root_disk(resource, "rebuilt" in edits, index),
            cloud_changes=() if server.live.status == "ERROR" else _cloud_changes(resource, edits, index),
        )
        spec = evolve(server.spec, flavor=named_flavor(resource.latest))
        yield evolve(server, group=_awaited_group(server.group, index, groups), spec=spec, change=change)


def ip_addresses(server: Resource, index: Index) -> Iterator[tuple[str, str]]:
    """Each address that a server has before the apply, after the id of its network."""
    for network in server.before.known_blocks("network"):
        for key in "fixed_ip_v4", "fixed_ip_v6":
            if address := network.known_text(key).strip("[]"):
                yield network.known_text("uuid"), address
    for part in index.parts(server):
        old = part.before
        if part.type in (PORT, PORT_ATTACHMENT):
            held = old.known_texts("all_fixed_ips") if part.type == PORT else [old.known_text("fixed_ip")]
            yield from ((old.known_text("network_id"), address) for address in held if address)


def _awaited_group(group: Group | Unknown | None, index: Index, groups: Groups) -> Group | Unknown | None:
    """A `dynamic` block may hide the hints altogether. To be safe, take the only new group in reach."""
    source = index.owner(group, GROUP) if isinstance(group, Reference) else None
    return groups.after[source] if source else group


def is_started(server: Resource) -> bool:
    return server.is_edited("power_state") and server.after.known_text("power_state").lower() == "active"


def takes_down(server: Resource) -> bool:
    """Whether a server's own change is an outage."""
    return server.destroyed or bool(_edits(server))


def _edits(server: Resource) -> dict[Harm, list[str]]:
    edits = {harm: [key for key in keys if server.is_edited(key)] for harm, keys in _IN_PLACE.items()}
    will_be_off = server.after.known_text("power_state").lower() in POWERED_OFF
    if not will_be_off and not server.is_unknown("power_state"):
        del edits["stopped"]
    return {harm: keys for harm, keys in edits.items() if keys}


def _outages(server: Resource, edits: dict[Harm, list[str]], index: Index) -> tuple[Outage, ...]:
    if server.destroyed:
        harm: Harm = "deleted" if server.action == "delete" else "replaced"
        return (Outage(address=server.label, harm=harm, cause=causes.why_destroyed(server, index)),)
    harms = [(harm, causes.why_edited(server, keys)) for harm, keys in edits.items()]
    harms += [("cut off", cause) for part in index.parts(server) if (cause := why_lost(part))]
    return tuple(Outage(address=server.label, harm=harm, cause=cause) for harm, cause in harms)


def why_lost(part: Resource) -> str | None:
    """How a server loses the use of a port, network, volume or attachment, if it does."""
    if part.destroyed:
        return causes.what_befalls(part)
    if part.type in (PORT, NETWORK) and is_turned_off(part):
        return f"admin_state_up of {part.address} is turned off"
    if part.type == PORT and part.actions == ("update",) and _loses_address(part):
        return f"fixed_ip of {part.address} changes"
    return None


def _loses_address(port: Resource) -> bool:
    """Adding an address, or writing down the one that the port has, takes nothing away."""
    if port.is_edited("no_fixed_ip") and port.after.get("no_fixed_ip"):
        return True
    if not port.is_edited("fixed_ip"):
        return False
    old, new = port.before, port.after
    subnets, addresses = (set(new.of_blocks("fixed_ip", key)) for key in ("subnet_id", "ip_address"))
    held = set(old.known_texts("all_fixed_ips") or old.of_blocks("fixed_ip", "ip_address"))
    all_pinned = bool(addresses) and len(addresses) == len(new.known_blocks("fixed_ip"))
    moves = not subnets.issuperset(old.of_blocks("fixed_ip", "subnet_id"))
    return port.is_unknown("fixed_ip") or moves or (all_pinned and not held <= addresses)


def _cloud_changes(server: Resource, edits: dict[Harm, list[str]], index: Index) -> tuple[CloudChange, ...]:
    arguments = [*causes.forcing(server), *edits.get("rebuilt", ()), *edits.get("resized", ())]
    found = [*causes.cloud_changes(server, arguments, index)]
    for volume in index.named_in(server, "block_device"):
        found += causes.cloud_changes(volume, causes.forcing(volume), index)
    return tuple(dict.fromkeys(found))
