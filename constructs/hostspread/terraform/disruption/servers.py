"""Each server of a plan: whom it stands with, and what takes it down."""

import re
from collections import Counter
from collections.abc import Iterator

from attrs import evolve

from hostspread.placement.disruption import (
    MISSING,
    NEW,
    CloudChange,
    Harm,
    Outage,
    PlannedGroup,
    PlannedServer,
)
from hostspread.placement.intent import POOL, STACK, Intent
from hostspread.terraform.disruption import causes
from hostspread.terraform.disruption.resources import (
    GROUP,
    NETWORK,
    PORT,
    SERVER,
    Resources,
    Values,
    after,
    before,
    is_destroyed,
    is_edited,
    label,
)
from hostspread.terraform.disruption.storage import root_disk
from hostspread.terraform.plan import Change
from hostspread.terraform.references import without_keys

# Terraform shows all of these as updates in place.
_IN_PLACE: dict[Harm, tuple[str, ...]] = {
    "rebuilt": ("image_name", "image_id", "personality"),
    "resized": ("flavor_name", "flavor_id"),
    "stopped": ("power_state",),
}
_OFF = ("shutoff", "paused", "shelved_offloaded")
_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')


def planned_groups(resources: Resources) -> dict[str, PlannedGroup]:
    """A group that the plan has only a sensitive id of goes by a member's address."""
    groups = {
        key: PlannedGroup(name=f"of {server.address}")
        for server in reversed([*resources.of(SERVER)])
        if server.is_sensitive("scheduler_hints")
        for side in (before, after)
        if (key := _group_in(side(server)))
    }
    for group in resources.of(f"data.{GROUP}", GROUP):
        names = [name for side in (before, after) if (name := side(group).text("name"))]
        name = names[0] if names and not group.is_sensitive("name") else group.address
        groups[_group_key(group)] = PlannedGroup(name=name, aliases=(group.address, *names))
    return groups


def planned_servers(resources: Resources) -> Iterator[PlannedServer]:
    changes = list(resources.of(SERVER))
    listed = {
        member: before(g).text("id") for g in resources.of(GROUP) for member in before(g).texts("members")
    }
    intents, siblings = _intents(changes), _siblings(changes)
    for change in changes:
        drift = resources.drift.get(change.address)
        vanished = drift if drift and is_destroyed(drift) and not change.before else None
        old, new = before(vanished or change), after(change)
        edits = _edits(change)
        outages = _outages(change, edits, resources)
        status = (old.text("power_state") or "active").upper() if old.raw else NEW
        yield PlannedServer(
            address=label(change),
            id=old.text("id"),
            name=old.text("name") or new.text("name"),
            region=old.text("region"),
            status=MISSING if vanished else status,
            stays_off=new.text("power_state").lower() in _OFF,
            intents=intents[change],
            group=listed.get(old.text("id")) or _group_in(old),
            next_group=_group_in(new) or _awaited_group(change, resources),
            siblings=siblings[change.address],
            outages=outages,
            root_disk=root_disk(change, "rebuilt" in edits, resources),
            cloud_changes=() if status == "ERROR" else tuple(_cloud_changes(change, edits, resources)),
        )


def _group_in(server: Values) -> str | None:
    return next(iter(server.of_blocks("scheduler_hints", "group")), None)


def _awaited_group(server: Change, resources: Resources) -> str | None:
    """A group that the plan creates has no id yet, so only the configuration shows who joins it.

    A local or a `dynamic` block hides that, and then the group is known only if it is the sole new one.
    """
    if not server.before or not server.is_unknown("scheduler_hints"):
        return None
    sources = resources.references.sources(server, "scheduler_hints", 0, "group")
    if sources is None:
        sources = [group for group in resources.of(GROUP) if "create" in group.actions]
    groups = [source for source in sources if source.type == GROUP]
    return _group_key(groups[0]) if len(groups) == 1 else None


def _group_key(group: Change) -> str:
    return before(group).text("id") or group.address


def is_started(server: Change) -> bool:
    return is_edited(server, "power_state") and after(server).text("power_state").lower() == "active"


def takes_down(server: Change) -> bool:
    """Whether a server's own change is an outage."""
    return is_destroyed(server) or bool(_edits(server))


def _edits(server: Change) -> dict[Harm, list[str]]:
    edits = {harm: [key for key in keys if is_edited(server, key)] for harm, keys in _IN_PLACE.items()}
    if after(server).text("power_state").lower() not in _OFF and not server.is_unknown("power_state"):
        del edits["stopped"]
    return {harm: keys for harm, keys in edits.items() if keys}


def _outages(server: Change, edits: dict[Harm, list[str]], resources: Resources) -> tuple[Outage, ...]:
    if is_destroyed(server):
        harm: Harm = "deleted" if server.action == "delete" else "replaced"
        return (Outage(harm=harm, cause=causes.why_destroyed(server, resources), source=server.address),)
    own = [
        Outage(harm=h, cause=causes.why_edited(server, keys), source=server.address)
        for h, keys in edits.items()
    ]
    lost = [(part, cause) for part in resources.parts(server) if (cause := why_lost(part))]
    return (*own, *(Outage(harm="cut off", cause=cause, source=part.address) for part, cause in lost))


def why_lost(part: Change) -> str | None:
    """How a server loses the use of a port, network, volume or attachment, if it does."""
    if is_destroyed(part):
        return causes.what_befalls(part)
    if (
        part.type in (PORT, NETWORK)
        and is_edited(part, "admin_state_up")
        and not part.after.get("admin_state_up")
    ):
        return f"admin_state_up of {part.address} is turned off"
    if part.type == PORT and part.actions == ("update",) and _loses_address(part):
        return f"fixed_ip of {part.address} changes"
    return None


def _loses_address(port: Change) -> bool:
    """Adding an address, or writing down the one that the port has, takes nothing away."""
    if is_edited(port, "no_fixed_ip") and port.after.get("no_fixed_ip"):
        return True
    if not is_edited(port, "fixed_ip"):
        return False
    old, new = before(port), after(port)
    subnets, addresses = (set(new.of_blocks("fixed_ip", key)) for key in ("subnet_id", "ip_address"))
    held = set(old.texts("all_fixed_ips") or old.of_blocks("fixed_ip", "ip_address"))
    all_pinned = bool(addresses) and len(addresses) == len(new.blocks("fixed_ip"))
    moves = not subnets.issuperset(old.of_blocks("fixed_ip", "subnet_id"))
    return port.is_unknown("fixed_ip") or moves or (all_pinned and not held <= addresses)


def _cloud_changes(
    server: Change, edits: dict[Harm, list[str]], resources: Resources
) -> Iterator[CloudChange]:
    arguments = [*causes.forcing(server), *edits.get("rebuilt", ()), *edits.get("resized", ())]
    found = [*causes.cloud_changes(server, arguments, resources)]
    for volume in resources.named_in(server, "block_device"):
        found += causes.cloud_changes(volume, causes.forcing(volume), resources)
    return iter(dict.fromkeys(found))


def _intents(servers: list[Change]) -> dict[Change, tuple[Intent, ...]]:
    """A pool whose name is sensitive on any member goes by that member's address."""
    found = {
        server: [
            i for side in (before, after) if (i := Intent.from_metadata(side(server).mapping("metadata")))
        ]
        for server in servers
    }
    hidden = {
        (intent.stack, intent.pool): server.address
        for server in reversed(servers)
        if server.is_sensitive("metadata", POOL) or server.is_sensitive("metadata", STACK)
        for intent in found[server]
    }

    def public(intent: Intent) -> Intent:
        address = hidden.get((intent.stack, intent.pool))
        return evolve(intent, stack="", pool=f"of {address}") if address else intent

    return {server: tuple(map(public, intents)) for server, intents in found.items()}


def _siblings(servers: list[Change]) -> dict[str, str | None]:
    """Drop an address's last key; where that leaves a server alone, as `count = 1` does, drop them all."""
    nearest: dict[str, str | None] = {}
    for server in servers:
        *_, last = None, *_KEY.finditer(server.address)
        nearest[server.address] = last and server.address[: last.start()] + server.address[last.end() :]
    sizes = Counter(nearest[address] for address in {server.address for server in servers if server.before})
    return {key: without_keys(key) if name and sizes[name] <= 1 else name for key, name in nearest.items()}
