"""Tells which of a workload's resources the inventory already counts, so that none is counted twice."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from hostspread.findings import Finding, counted, listed, new_finding
from hostspread.model.catalog import Flavor
from hostspread.model.group import Group
from hostspread.model.inventory import BALANCER_KINDS, Inventory
from hostspread.model.server import Server, ServerChange
from hostspread.placement.workload import GIGABYTES, Claim, Workload


def reconcile(workload: Workload, inventory: Inventory) -> tuple[Workload, dict[str, Server]]:
    """Return the workload with the actions that follow, and the existing server for each address."""
    if workload.planned:
        by_id = {each.id: each for each in inventory.servers or () if each.id}
        by_name = _match_by_name([each for each in workload.servers if each.id], inventory, with_ids=False)
        found = {each.address: by_id[each.id] for each in workload.servers if each.id in by_id}
        elsewhere = _notice({address: each for address, each in found.items() if each.other_project})
        return evolve(workload, findings=(*workload.findings, *elsewhere)), by_name | found
    deployed = _match_by_name(list(workload.servers), inventory, with_ids=True)
    groups = _existing_groups(workload, deployed, inventory)
    servers = [_as_found(each, deployed.get(each.address), groups) for each in workload.servers]
    projects = {each.other_project for each in deployed.values()} or {None}
    matched = set(map(id, deployed.values()))
    stacks = {each.stack for each in servers if each.stack}
    for number, each in enumerate(inventory.servers or ()):
        if each.stack in stacks and each.other_project in projects and id(each) not in matched:
            deployed[address := f"{each.name} (removed, {number})"] = each
            servers.append(
                Server(address=address, name=each.name, id=each.id, change=ServerChange(action="delete"))
            )
    removed = [deployed[each.address].name for each in servers if each.change.action == "delete"]
    existing = {*groups, *(each.address for each in servers if each.change.action != "create")}
    claims = _kept(workload.claims, existing, inventory.existing, {s.address: s for s in servers})
    claims = tuple(_as_held(claims, inventory.holds))
    kept = {claim.address for claim in claims if claim.action == "keep"}
    return evolve(
        workload,
        servers=tuple(servers),
        claims=claims,
        volumes=tuple(each for each in workload.volumes if each.address not in kept),
        findings=(*workload.findings, *_notice(deployed, removed)),
    ), deployed


def _match_by_name(servers: list[Server], inventory: Inventory, *, with_ids: bool) -> dict[str, Server]:
    """Within one project: the inventory's own, or else the only other that has servers of these names."""
    projects: dict[str | None, dict[tuple[object, object], list[Server]]] = defaultdict(dict)
    keys = {each.address: (each.name, each.stack) for each in servers}
    wanted = {*keys.values(), *((name, None) for name, _ in keys.values())}
    for existing_server in inventory.servers or ():
        key = existing_server.name, existing_server.stack
        if key in wanted and (with_ids or not existing_server.id):
            projects[existing_server.other_project].setdefault(key, []).append(existing_server)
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
    own = set(inventory.existing.get("server_groups", [group.name for group in known.values()]))
    names = Counter(group.name for group in known.values())
    by_name = {
        group.name: key for key, group in known.items() if group.name in own and names[group.name] == 1
    }
    found: dict[str, str] = {}
    for server in workload.servers:
        if (group := server.known_group) and not group.id:
            existing_server = deployed.get(server.address)
            key = (
                (existing_server and existing_server.group_key)
                or found.get(group.key)
                or by_name.get(group.name)
            )
            if key and _essence(known.get(key, group)) == _essence(group):
                found[group.key] = key
    return found


def _essence(group: Group) -> object:
    return group.name, group.policy, group.max_per_host


def _as_found(server: Server, existing_server: Server | None, groups: Mapping[str, str]) -> Server:
    group = server.known_group
    if group and group.key in groups:
        server = evolve(server, group=(group := evolve(group, id=groups[group.key])))
    if existing_server is None:
        return server
    moved = (
        server.spec.known_zone and existing_server.live.zone and server.spec.zone != existing_server.live.zone
    )
    regrouped = existing_server.group_key and group and existing_server.group_key not in (group.id, group.key)
    if existing_server.live.failed_to_boot or moved or regrouped:
        return evolve(server, id=existing_server.id, change=ServerChange(action="replace"))
    resized = isinstance(server.spec.flavor, Flavor) and existing_server.spec.flavor_name not in (
        None,
        server.spec.flavor.name,
    )
    return evolve(server, id=existing_server.id, change=ServerChange(resized=resized, before=existing_server))


def _kept(
    claims: tuple[Claim, ...],
    existing: set[str],
    resources: Mapping[str, tuple[str, ...]],
    servers: Mapping[str, Server],
) -> tuple[Claim, ...]:
    """A resource with a name exists if the name does. One without is taken to, if all that it uses does."""
    names = {kind: Counter(some) for kind, some in resources.items()}
    for claim in claims:
        if claim.name and names.get(claim.kind, Counter())[claim.name] > 0:
            names[claim.kind][claim.name] -= 1
            existing.add(claim.address)
    # An inventory of version 1 does not list the parts of load balancers.
    unlisted = {
        claim.address for claim in claims if claim.kind in BALANCER_KINDS and claim.kind not in resources
    }
    named = [c for c in claims if (c.name and c.address not in unlisted) or c.address in servers]
    new_blocks = {claim.block for claim in named if claim.address not in existing}
    old_blocks = {claim.block for claim in named if claim.address in existing}
    any_deployed = any(server.change.action != "create" for server in servers.values())
    for claim in claims:
        nameless = (not claim.name or claim.address in unlisted) and claim.address not in servers
        if (
            nameless
            and new_blocks.isdisjoint(claim.uses)
            and (any_deployed or not old_blocks.isdisjoint(claim.uses))
        ):
            existing.add(claim.address)
    return tuple(
        evolve(claim, action="keep", before=claim.after) if claim.address in existing else claim
        for claim in claims
    )


def _as_held(claims: tuple[Claim, ...], holds: Mapping[str, Mapping[str, int]]) -> Iterator[Claim]:
    """A volume has the size that the inventory gives it. What a group or port does not hold yet is new."""
    held = {
        claim.address: holds[claim.kind][claim.name] - claim.after.get("neutron.security_group_rule", 0)
        for claim in claims
        if claim.action == "keep" and claim.name and claim.name in holds.get(claim.kind, ())
    }
    for claim in claims:
        if claim.kind == "volumes" and claim.address in held:
            sizes = {name: held[claim.address] for name in claim.after if name.startswith(GIGABYTES)}
            yield evolve(claim, before={**claim.before, **sizes})
        elif claim.action == "keep" and claim.holder and claim.holder in held:
            held[claim.holder] -= 1
            yield claim if held[claim.holder] >= 0 else evolve(claim, action="create", before={})
        else:
            yield claim


def _notice(deployed: Mapping[str, Server], removed: Sequence[str] = ()) -> list[Finding]:
    if not deployed:
        return []
    project = next(iter(deployed.values())).other_project
    outcome = (
        f" in another project, {project}, whose quotas and other resources it does not describe"
        if project
        else ", so what is found by name is not counted again"
    )
    return [
        new_finding(
            "already-deployed",
            f"the inventory lists {counted(len(deployed), 'server')} of this stack{outcome}",
            "take the inventory with --project for the project that you deploy to"
            if project
            else "to judge a change exactly, replacements included, check its plan",
            severity="warning" if project else "info",
            details=(f"not in the configuration, so taken to be deleted: {listed(removed)}",)
            if removed
            else (),
        )
    ]
