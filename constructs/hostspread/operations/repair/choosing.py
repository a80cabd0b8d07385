"""Turns what is wrong with a project into the fewest remedies, each the gentlest that is allowed."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from hostspread.findings import Finding, in_order, new_finding
from hostspread.health.rules import misplaced
from hostspread.model.group import Group
from hostspread.model.pool import Pool
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.operations.repair import requests
from hostspread.operations.repair.remedy import Means, Remedy, Wishes
from hostspread.operations.roll.engine import Settings, power, verdicts
from hostspread.operations.roll.engine.roster import pools_of
from hostspread.operations.roll.engine.serving import FAILS_HEALTH, FAILS_MONITOR, FAILS_READY

_AT_REST = "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED"
Choice = Remedy | Finding
"""A finding says why a fault is left as it is."""


def choose(
    project: Project, pools: Sequence[Pool], means: Means, wishes: Wishes, settings: Settings
) -> tuple[list[Remedy], list[Finding]]:
    """Members that are down come back first, so that their pools can spare those that must move."""
    servers = sorted(project.servers.values(), key=lambda server: in_order(server.name))
    members = {member.key for pool in pools for member in pool.members} | wishes.begun
    cures = {
        server.key: cure
        for server in servers
        if (cure := _cure(server, project, means, wishes, is_member=server.key in members))
    }
    # One that cannot be cured cannot be moved either.
    settled = {key for key, cure in cures.items() if isinstance(cure, Finding) or cure.leaves_host}
    moves: dict[str, Choice] = {}
    for server in servers:
        if wishes.drain.takes(server) and server.key not in settled:
            off = evolve(
                server, spec=evolve(server.spec, stays_off=not server.live.up and server.key not in cures)
            )
            moves[server.key] = _move(
                off, f"{server.live.host_label} is being drained", project, means, drain=True
            )
    for group in sorted(project.groups.values(), key=lambda each: not each.hard):
        if not _is_waived(group, settings):
            for server in _movers(group, project, settled | moves.keys(), wishes):
                moves[server.key] = _move(server, _why(server, group), project, means)
    for move in (each for each in moves.values() if isinstance(each, Remedy) and each.way == "shelve"):
        if (
            move.server.live.shown_status == "SHUTOFF" and not move.server.live.missing_volumes
        ):  # it is started as it lands
            cures.pop(move.server.key, None)
    choices = [*cures.values(), *moves.values()]
    remedies = sorted((each for each in choices if isinstance(each, Remedy)), key=lambda r: _turn(r, wishes))
    safe, refusals = _rehearsed(remedies, servers, settings)
    return safe, [*(each for each in choices if isinstance(each, Finding)), *refusals]


def _cure(
    server: Server, project: Project, means: Means, wishes: Wishes, *, is_member: bool
) -> Choice | None:
    concerned = is_member or wishes.drain.takes(server)
    if server.live.host_state == "silent" and (concerned or server.address in wishes.replace):
        return requests.to_fence(server, project)
    if server.address in wishes.replace:
        return Remedy(server, "replace", "--replace asks for it")
    if server.live.host_state == "fenced" and concerned:
        if means.evacuate:
            return Remedy(server, "evacuate", "its host is dead and fenced")
        if server.address in means.replace:
            return Remedy(server, "replace", "its host is dead and fenced")
        return requests.to_evacuate(server, project)
    if not is_member or server.live.reliable or server.spec.stays_off:
        return None
    if server.live.shown_status == "MISSING" or server.live.failed_to_boot:
        reason = "it does not exist" if server.live.shown_status == "MISSING" else "it never booted"
        if server.address in means.replace:
            return Remedy(server, "replace", reason)
        summary = f"only Terraform can make {server.name} again, and it must, because {reason}"
        fix = "run `hostspread repair STACK_FOLDER`, with the folder that manages it"
        return new_finding("cannot-repair", summary, fix, server.address)
    if server.live.shown_status in (FAILS_READY, FAILS_HEALTH, FAILS_MONITOR):
        return None if server.key in wishes.begun else requests.to_look_at_host(server, project)
    if server.live.shown_status == "ERROR" or (
        server.live.shown_status == "ACTIVE" and server.live.guest not in ("running", None)
    ):
        return Remedy(server, "reboot", f"it is {server.live.condition}")
    if server.live.shown_status in _AT_REST or (
        server.live.shown_status == "ACTIVE" and server.live.missing_volumes
    ):
        lacks = "".join(f", and lacks volume {volume}" for volume in server.live.missing_volumes)
        return Remedy(server, "revive", f"it is {server.live.shown_status}{lacks}")
    summary = f"{server.name} is {server.live.condition}, so somebody or something is at work on it"
    return new_finding("cannot-repair", summary, "let that end, and run repair again", server.address)


def _movers(group: Group, project: Project, leaving: set[str], wishes: Wishes) -> Iterator[Server]:
    hosts = [[each for each in guests if each.id not in leaving] for guests in misplaced(group, project)]
    if not group.apart:
        hosts.sort(key=lambda guests: (len(guests), any(each.address in wishes.last for each in guests)))
        yield from (server for guests in hosts[:-1] for server in guests)
        return
    for guests in hosts:
        guests.sort(
            key=lambda s: (
                s.address not in wishes.last,
                not s.live.ephemeral_gb,
                not s.live.up,
                in_order(s.name),
            )
        )
        yield from guests[group.max_per_host :]


def _move(server: Server, reason: str, project: Project, means: Means, *, drain: bool = False) -> Choice:
    group = server.known_group
    if drain and group and group.policy == "affinity" and len(group.members) > 1:
        summary = (
            f"{server.name} must share a host with the rest of group {group.name}, so it cannot move alone"
        )
        return new_finding("cannot-repair", summary, "plan an outage for the whole group", server.address)
    if means.migrate:
        return Remedy(server, "migrate", reason)
    if server.live.ephemeral_gb:
        return requests.to_migrate(server, project, f"{reason}, and shelving would wipe its ephemeral disk")
    if server.spec.stays_off:
        return requests.to_migrate(server, project, f"{reason}, and shelving would start it")
    return Remedy(server, "shelve", reason)


def _why(server: Server, group: Group) -> str:
    fault = (
        f"shares host {server.live.host_label} with another member"
        if group.apart
        else "is apart from the rest"
    )
    return f"it {fault} of {group.policy} group {group.name}"


def _is_waived(group: Group, settings: Settings) -> bool:
    finding = new_finding("policy-broken" if group.hard else "soft-policy-unmet", "", "", f"group {group.id}")
    return any(waiver.covers(finding) for waiver in settings.waivers)


def _turn(remedy: Remedy, wishes: Wishes) -> tuple[bool, ...]:
    """What needs no host goes before what does, as the first that finds none stops the run."""
    server = remedy.server
    needs_host = remedy.leaves_host or server.live.shown_status == "SHELVED_OFFLOADED"
    harms = remedy.way == "migrate" or (remedy.way != "revive" and server.live.up)
    return harms, harms and server.address in wishes.last, needs_host


def _rehearsed(
    remedies: Sequence[Remedy], servers: Sequence[Server], settings: Settings
) -> tuple[list[Remedy], list[Finding]]:
    """Leave out each remedy whose server no pool could spare, had those before it gone well."""
    moment, safe, refusals = {server.address: server for server in servers}, [], list[Finding]()
    for remedy in remedies:
        server = moment[remedy.server.address]
        pools = pools_of(moment.values(), settings.options) if remedy.way != "revive" else []
        pools = verdicts.at_risk(pools, keeps_running=remedy.way == "migrate")
        found = list(verdicts.cannot_spare(pools, [server.address] * power.may_run(server), {}))
        if refused := [each for each in found if not any(w.covers(each) for w in settings.waivers)]:
            refusals += (
                evolve(each, details=(f"so {server.address} is left as it is", *each.details))
                for each in refused
            )
        else:
            safe.append(remedy)
            moment[server.address] = remedy.server.applied()
    return safe, refusals
