"""Tells which of a workload's resources the inventory already counts, so that none is counted twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve

from hostspread.findings import Finding, counted, listed, new_finding
from hostspread.model.catalog import Flavor
from hostspread.model.group import Group
from hostspread.model.inventory import BALANCER_KINDS, Inventory
from hostspread.model.server import Server, ServerChange
from hostspread.placement.workload import GIGABYTES, Claim, Workload
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import FLOATING_IP, PORT, SECURITY_GROUP, SECURITY_RULE

# These have no name, and are found through the resource that the argument gives.
_HOLDERS = {SECURITY_RULE: ("security_group_id", SECURITY_GROUP), FLOATING_IP: ("port_id", PORT)}


def reconcile(workload: Workload, inventory: Inventory) -> Workload:
    """The workload with its `deployed` servers. A configuration also gets the actions that follow."""
    listed_servers = inventory.servers or ()
    if workload.planned:
        by_id = {each.id: each for each in listed_servers if each.id}
        without_ids = [each for each in listed_servers if not each.id]
        by_name = _match_by_name([each for each in workload.servers if each.id], without_ids)
        found = {each.address: by_id[each.id] for each in workload.servers if each.id in by_id}
        elsewhere = _notice([each for each in found.values() if each.other_project])
        return evolve(workload, deployed=by_name | found, findings=(*workload.findings, *elsewhere))
    deployed = _match_by_name(workload.servers, listed_servers)
    groups = _existing_groups(workload, deployed, inventory)
    servers = [_as_found(each, deployed.get(each.address), groups) for each in workload.servers]
    projects = {each.other_project for each in deployed.values()} or {None}
    matched, stacks = set(map(id, deployed.values())), {each.stack for each in servers if each.stack}
    for number, each in enumerate(listed_servers):
        if each.stack in stacks and each.other_project in projects and id(each) not in matched:
            deployed[address := f"{each.name} (removed, {number})"] = each
            deletion = ServerChange(action="delete")
            servers.append(Server(address=address, name=each.name, id=each.id, change=deletion))
    removed = [each.name for each in servers if each.change.deleted]
    claims = tuple(_as_held(workload, _existing(workload, servers, groups, inventory), inventory))
    kept = {claim.address for claim in claims if claim.action == "keep"}
    return evolve(
        workload,
        servers=tuple(servers),
        deployed=deployed,
        claims=claims,
        volumes=tuple(each for each in workload.volumes if each.address not in kept),
        findings=(*workload.findings, *_notice(list(deployed.values()), removed)),
    )


def _match_by_name(servers: Iterable[Server], among: Iterable[Server]) -> dict[str, Server]:
    """Within one project: the inventory's own, or else the only other that has servers of these names."""
    projects: dict[str | None, dict[tuple[object, object], list[Server]]] = defaultdict(dict)
    keys = {each.address: (each.name, each.stack) for each in servers}
    wanted = {*keys.values(), *((name, None) for name, _ in keys.values())}
    for each in among:
        if (each.name, each.stack) in wanted:
            projects[each.other_project].setdefault((each.name, each.stack), []).append(each)
    named = next(iter(projects.values())) if len(projects) == 1 else projects[None]
    return {
        address: found.pop(0)
        for address, key in keys.items()
        if (found := named.get(key) or named.get((key[0], None)))
    }


def _existing_groups(
    workload: Workload, deployed: Mapping[str, Server], inventory: Inventory
) -> dict[str, str]:
    """The inventory's key for each of the workload's groups that has a member in it, or has its name."""
    known = {group.key: group for group in inventory.groups or ()}
    names = Counter(group.name for group in known.values())
    own = set(inventory.existing.get("server_groups", names))
    by_name = {each.name: key for key, each in known.items() if each.name in own and names[each.name] == 1}
    found: dict[str, str] = {}
    for server in workload.servers:
        if (group := server.known_group) and not group.id:
            by_member = deployed[server.address].group_key if server.address in deployed else None
            key = by_member or found.get(group.key) or by_name.get(group.name)
            if key and _settings(known.get(key, group)) == _settings(group):
                found[group.key] = key
    return found


def _settings(group: Group) -> object:
    return group.name, group.policy, group.max_per_host


def _as_found(server: Server, running: Server | None, groups: Mapping[str, str]) -> Server:
    group, spec = server.known_group, server.spec
    if group and group.key in groups:
        server = evolve(server, group=(group := evolve(group, id=groups[group.key])))
    if running is None:
        return server
    moved = spec.known_zone and running.live.zone and spec.zone != running.live.zone
    regrouped = running.group_key and group and running.group_key not in (group.id, group.key)
    if running.live.failed_to_boot or moved or regrouped:
        return evolve(server, id=running.id, change=ServerChange(action="replace"))
    resized = isinstance(spec.flavor, Flavor) and running.spec.flavor_name not in (None, spec.flavor.name)
    return evolve(server, id=running.id, change=ServerChange(resized=resized, before=running))


def _existing(
    workload: Workload, servers: Sequence[Server], groups: Iterable[str], inventory: Inventory
) -> set[str]:
    """A resource with a name exists if the name does. One without is taken to, if all that it uses does."""
    running = {each.address for each in servers if each.change.action != "create"}
    existing, server_addresses = {*groups, *running}, {each.address for each in servers}
    unmatched = Counter((kind, name) for kind, names in inventory.existing.items() for name in names)
    named: list[Resource] = []
    nameless: list[Resource] = []
    for claim in workload.claims:
        if claim.name and unmatched[claim.kind, claim.name] > 0:
            unmatched[claim.kind, claim.name] -= 1
            existing.add(claim.address)
        # An inventory of version 1 does not list the parts of load balancers.
        is_unlisted = claim.kind in BALANCER_KINDS and claim.kind not in inventory.existing
        is_named = (claim.name and not is_unlisted) or claim.address in server_addresses
        (named if is_named else nameless).append(workload.index.at(claim.address))
    new_blocks = {each.block for each in named if each.address not in existing}
    old_blocks = {each.block for each in named if each.address in existing}
    for each in nameless:
        if new_blocks.isdisjoint(each.uses) and (running or not old_blocks.isdisjoint(each.uses)):
            existing.add(each.address)
    return existing


def _as_held(workload: Workload, existing: set[str], inventory: Inventory) -> Iterator[Claim]:
    """A volume has the size that the inventory gives it. What a group or port does not hold yet is new."""
    held = {
        claim.address: inventory.holds[claim.kind][claim.name]
        - claim.after.get("neutron.security_group_rule", 0)
        for claim in workload.claims
        if claim.address in existing and claim.name and claim.name in inventory.holds.get(claim.kind, ())
    }
    for claim in workload.claims:
        is_there = claim.address in existing
        if is_there and (holder := _holder(workload, claim.address)) in held:
            held[holder] -= 1
            is_there = held[holder] >= 0
        sizes = {}
        if claim.kind == "volumes" and claim.address in held:
            sizes = {name: held[claim.address] for name in claim.after if name.startswith(GIGABYTES)}
        yield evolve(claim, action="keep", before={**claim.after, **sizes}) if is_there else claim


def _holder(workload: Workload, address: str) -> str:
    """The address of a rule's security group, or of a floating IP's port."""
    if (resource := workload.index.at(address)).type not in _HOLDERS:
        return ""
    key, kind = _HOLDERS[resource.type]
    holder = workload.index.owner(resource.after.text(key), kind)
    return holder.address if holder else ""


def _notice(deployed: Sequence[Server], removed: Sequence[str] = ()) -> Iterator[Finding]:
    summary = f"the inventory lists {counted(len(deployed), 'server')} of this stack"
    details = [f"not in the configuration, so taken to be deleted: {listed(removed)}"] if removed else []
    if deployed and (project := deployed[0].other_project):
        summary += f" in another project, {project}, whose quotas and other resources it does not describe"
        fix = "take the inventory with --project for the project that you deploy to"
        yield new_finding("already-deployed", summary, fix, details=details, severity="warning")
    elif deployed:
        summary += ", so what is found by name is not counted again"
        fix = "to judge a change exactly, replacements included, check its plan"
        yield new_finding("already-deployed", summary, fix, details=details)
