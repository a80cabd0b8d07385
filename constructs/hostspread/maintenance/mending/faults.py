"""Turns what is wrong with a project into the fewest tasks, each the gentlest that is allowed.

It touches only what was declared or asked for.
"""

from collections.abc import Iterator

from attrs import field, frozen

from hostspread.findings import Finding, in_order, new_finding
from hostspread.health.losses import Lost
from hostspread.health.rules import misplaced
from hostspread.maintenance.core.goal import Effect, Goal, Task, Way
from hostspread.maintenance.core.verdicts import locked
from hostspread.maintenance.mending import requests
from hostspread.model.group import Group
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.model.status_advice import explain

_AT_REST = "SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED"
_WAYS: dict[Way, tuple[Effect, str]] = {
    "revive": ("starts", "brought back"),
    "reboot": ("restarts", "restarted"),
    "evacuate": ("restarts", "evacuated, which wipes its local disks unless the hosts share their storage"),
    "apply": ("restarts", "replaced through Terraform"),
    "migrate": ("moves", "moved by migration"),
    "shelve": ("restarts", "moved by shelving, which stops it for a while"),
}
_WITH_FOLDER = "run `hostspread repair STACK_FOLDER`, with the folder that manages it"

Choice = Task | Finding
"""A finding says why a fault is left as it is."""


@frozen(kw_only=True)
class Scope:
    """What the user asks for, and what the credentials allow. The sets hold addresses."""

    drain: Lost = field(factory=Lost)
    replace: frozenset[str] = frozenset()
    last: frozenset[str] = frozenset()
    may_migrate: bool = False
    may_evacuate: bool = False
    managed: frozenset[str] = frozenset()
    """The servers of the stack's folder."""
    foreign: frozenset[str] = frozenset()
    """Those outside the folder or `--stack`, which are here only because they share a group or a balancer."""
    planned: bool = False
    """Whether the folder's plan has told which of them are meant to be off."""


def choose(project: Project, goal: Goal, scope: Scope) -> tuple[list[Task], list[Finding]]:
    servers = sorted(project.servers.values(), key=lambda server: in_order(server.name))
    own = [server for server in servers if server.address not in scope.foreign]
    cures = {server.key: cure for server in own if (cure := _cure(server, project, goal, scope))}
    # One that cannot be cured cannot be moved either.
    settled = {key for key, cure in cures.items() if isinstance(cure, Finding) or _leaves_host(cure)}
    moves: dict[str, Choice] = {}
    for server in (each for each in own if scope.drain.takes(each) and each.key not in settled):
        moves[server.key] = _move(server, f"{server.live.host_label} is being drained", project, scope)
    for group in [] if scope.drain else sorted(project.groups.values(), key=lambda each: not each.hard):
        if not _is_waived(group, goal):
            movers = _movers(group, project, settled | moves.keys(), scope)
            for server in (each for each in movers if each.address not in scope.foreign):
                moves[server.key] = _move(server, _why(server, group), project, scope)
    for key, move in moves.items():
        live = project.servers[key].live
        is_shelved = isinstance(move, Task) and move.way == "shelve"
        if is_shelved and key not in cures and not live.may_serve:
            reason = "it is off, and shelving would start it"
            moves[key] = requests.to_migrate(project.servers[key], project, reason)
        elif is_shelved and live.status == "SHUTOFF" and not live.missing_volumes:
            del cures[key]  # it is started as it lands
    by_address = {server.address: server for server in servers}
    choices = [
        locked(project.servers[key]) if project.servers[key].live.locked else choice
        for key, choice in (*cures.items(), *moves.items())
    ]
    tasks = [each for each in choices if isinstance(each, Task)]
    tasks.sort(key=lambda task: _turn(task, by_address[task.address]))
    return tasks, list(dict.fromkeys(each for each in choices if isinstance(each, Finding)))


def _cure(server: Server, project: Project, goal: Goal, scope: Scope) -> Choice | None:
    live, begun = server.live, server.address in goal.resumed
    is_member = begun or bool(goal.pools_of([server.address]))
    asked_for = server.address in scope.replace
    if not asked_for and not (scope.drain.takes(server) if scope.drain and not begun else is_member):
        return None
    if live.host_state == "silent":
        return requests.to_fence(server, project)
    if asked_for:
        return _task(server, "apply", "--replace asks for it", scope)
    if live.host_state == "fenced":
        if scope.may_evacuate:
            return _task(server, "evacuate", "its host is dead and fenced", scope)
        if server.address in scope.managed:
            return _task(server, "apply", "its host is dead and fenced", scope)
        return requests.to_evacuate(server, project)
    # A drain moves a server as it is.
    if (scope.drain and not begun) or live.reliable or live.failed_test or server.spec.stays_off:
        return None
    if live.missing or live.failed_to_boot:
        reason = "it does not exist" if live.missing else "it never booted"
        if server.address in scope.managed:
            return _task(server, "apply", reason, scope)
        summary = f"only Terraform can make {server.name} again, and it must, because {reason}"
        return new_finding("cannot-repair", summary, _WITH_FOLDER, server.address)
    return _cure_in_place(server, goal, scope)


def _cure_in_place(server: Server, goal: Goal, scope: Scope) -> Choice | None:
    live, begun = server.live, server.address in goal.resumed
    if live.missing_volumes and not set(live.missing_volumes) <= set(server.spec.attachments):
        volumes = ", ".join(live.missing_volumes)
        summary = f"{server.name} seems to lack volume {volumes}, but only its name says so"
        fix = f"{_WITH_FOLDER}; or attach it yourself with `openstack server add volume {server.id} ID`"
        return new_finding("cannot-repair", summary, fix, server.address)
    if not live.task and live.status in _AT_REST and not begun and not _is_meant_to_run(server, goal, scope):
        summary = f"{server.name} is {live.status}, and nothing declares that it should run"
        fix = f"{_WITH_FOLDER}; or name its group with --quorum"
        return new_finding("cannot-repair", summary, fix, server.address)
    if live.missing_addresses:
        details, fix = explain(server)
        return new_finding("cannot-repair", f"{server.name} has lost a port", fix, server.address, details)
    crashed = live.status == "ACTIVE" and live.guest not in ("running", None)
    if not live.task and (live.status == "ERROR" or crashed):
        return _task(server, "reboot", f"it is {live.condition}", scope)
    if not live.task and (live.status in _AT_REST or (live.status == "ACTIVE" and live.missing_volumes)):
        lacks = "".join(f", and lacks volume {volume}" for volume in live.missing_volumes)
        return _task(server, "revive", f"it is {live.status}{lacks}", scope)
    if begun:  # Nova is still at what an earlier run asked of it
        return _task(server, "revive", "an earlier run left it in mid-change", scope)
    summary = f"{server.name} is {live.condition}, so somebody or something is at work on it"
    return new_finding("cannot-repair", summary, "let that end, and run repair again", server.address)


def _is_meant_to_run(server: Server, goal: Goal, scope: Scope) -> bool:
    flagged = any(pool.flagged for pool in goal.pools_of([server.address]))
    return bool(server.intent) or flagged or (scope.planned and server.address in scope.managed)


def _movers(group: Group, project: Project, leaving: set[str], scope: Scope) -> Iterator[Server]:
    def stays(server: Server) -> tuple[object, ...]:
        live = server.live
        fixed = live.locked or server.address in scope.foreign
        return fixed, server.address in scope.last, bool(live.ephemeral_gb), live.up

    hosts = [[each for each in guests if each.id not in leaving] for guests in misplaced(group, project)]
    if not group.apart:
        hosts.sort(key=lambda guests: (len(guests), any(each.address in scope.last for each in guests)))
        yield from (server for guests in hosts[:-1] for server in guests)
        return
    for guests in hosts:
        guests.sort(key=lambda server: in_order(server.name))
        yield from sorted(guests, key=stays, reverse=True)[group.max_per_host :]


def _move(server: Server, reason: str, project: Project, scope: Scope) -> Choice:
    group = server.known_group
    if scope.drain and group and group.policy == "affinity" and len(group.members) > 1:
        summary = f"{server.name} must share a host with all of group {group.name}, so it cannot move alone"
        return new_finding("cannot-repair", summary, "plan an outage for the whole group", server.address)
    if scope.may_migrate:
        return _task(server, "migrate", reason, scope)
    if server.live.ephemeral_gb:
        return requests.to_migrate(server, project, f"{reason}, and shelving would wipe its ephemeral disk")
    return _task(server, "shelve", reason, scope)


def _task(server: Server, way: Way, reason: str, scope: Scope) -> Task:
    """Each goes alone, as servers that move together can land on one host."""
    effect, fate = _WAYS[way]
    return Task(
        address=server.address,
        way=way,
        effect=effect,
        fate=fate,
        causes=(reason,),
        last=server.address in scope.last,
        alone=True,
    )


def _why(server: Server, group: Group) -> str:
    fault = f"shares host {server.live.host_label} with another member"
    return f"it {fault if group.apart else 'is apart from the rest'} of {group.policy} group {group.name}"


def _is_waived(group: Group, goal: Goal) -> bool:
    rule = "policy-broken" if group.hard else "soft-policy-unmet"
    return goal.is_waived(new_finding(rule, "", "", f"group {group.id}"))


def _leaves_host(task: Task) -> bool:
    return task.way not in ("revive", "reboot")


def _turn(task: Task, server: Server) -> tuple[bool, bool]:
    """What needs no host goes before what does, as the first that finds none stops the run."""
    return task.way != "revive", _leaves_host(task) or server.live.status == "SHELVED_OFFLOADED"
