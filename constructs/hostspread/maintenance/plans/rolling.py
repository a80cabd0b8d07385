"""The goal of `roll`: every change in a plan."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.credentials import known_cloud
from hostspread.cloud.nova import Nova
from hostspread.health.reading import managed_servers
from hostspread.impact import adopted
from hostspread.impact.consent import with_consent, with_new_quorums
from hostspread.maintenance.act import Actor
from hostspread.maintenance.core.goal import Goal, Task
from hostspread.maintenance.core.membership import is_first_deployment, with_membership
from hostspread.maintenance.core.verdicts import locked
from hostspread.maintenance.core.view import View
from hostspread.maintenance.names import matching
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.applier import Applier
from hostspread.maintenance.plans.planner import LeftInMidChange, Planner
from hostspread.maintenance.plans.restores import Restores, unusable_sources
from hostspread.maintenance.plans.security_rules import new_rules, only_opens
from hostspread.maintenance.plans.situation import Situation
from hostspread.maintenance.plans.targets import obstacles
from hostspread.maintenance.plans.tasks import read_pools, read_tasks, with_restarts, with_restores
from hostspread.maintenance.reports import RunReport
from hostspread.maintenance.services import Services
from hostspread.maintenance.session import Job, carry_out, propose, with_tasks
from hostspread.maintenance.stops import Stopped, stopping_on_failure
from hostspread.model.pool import find_pools, require_matches
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.terraform.binary import SavedPlan
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import SERVER

if TYPE_CHECKING:
    from openstack.connection import Connection


def roll_stack(planner: Planner) -> RunReport:
    settings = planner.settings
    with stopping_on_failure():
        in_state = planner.terraform.servers() if settings.replace else ()
    # A name may be that of a member which a killed run has taken out of the state.
    asked_for = matching("--replace", settings.replace, in_state)
    try:
        saved = planner.first_plan(asked_for)
    except LeftInMidChange:
        with _connected(planner) as cloud:
            report = _finish_begun(planner, cloud)
        if not report.resumed:
            raise
        if not report.finished:
            return report
        saved = planner.first_plan(asked_for)
    if saved.empty and not (settings.replace or settings.restart) and not Index(saved.plan).of(SERVER):
        return RunReport(findings=())
    planner = evolve(
        planner,
        settings=evolve(
            settings,
            cloud=settings.cloud or known_cloud(saved.plan.cloud),
            region=settings.region or saved.plan.region,
            # A consent that the user has set for the gate counts here too.
            options=with_consent(
                with_new_quorums(settings.options, saved.plan), saved.plan, datetime.now(UTC)
            ),
        ),
    )
    with _connected(planner) as cloud:
        return _roll_plan(saved, asked_for, planner, cloud)


@contextmanager
def _connected(planner: Planner) -> Iterator["Connection"]:
    with connect(planner.settings.cloud, planner.settings.region) as cloud, stopping_on_failure():
        planner.waiter.note(f"in {place_of(cloud)}")
        yield cloud


def _roll_plan(
    saved: SavedPlan, asked_for: frozenset[str], planner: Planner, cloud: "Connection"
) -> RunReport:
    """`saved` is the whole plan, with the members that `--replace` names."""
    settings, services = planner.settings, Services(cloud, planner.waiter)
    if errors := list(obstacles(saved.plan, planner.terraform.program)):
        raise Stopped(*errors)
    situation = Situation.read(saved, services)
    observer, goal, view = _first_look(situation, planner, services)

    replaced = [address for address, member in view.members.items() if settings.has_replaced(member)]
    if not replaced:  # or else a name may be the id of a server that is gone
        settings.names.servers("--replace", settings.replace, situation.disruption.servers)
    restarted = [address for address, member in view.members.items() if settings.has_restarted(member)]
    for what, addresses in ("replaced", replaced), ("restarted", restarted):
        for address in addresses:
            planner.waiter.note(f"an interrupted run of this command has {what} it already", address)
    # Nothing can be changed in place on a dead host.
    stranded = (each.server for each in view.members.values() if each.live.host_state == "fenced")
    in_place = [each.address for each in stranded if each.change.outages and each.change.action == "keep"]
    replace = asked_for.difference(replaced).union(adopted.edited(Index(saved.plan)), in_place)
    sources = planner.stack.notes.volume_sources
    restores = Restores.find(saved.plan, sources)
    if replace != asked_for or restores.pending:
        situation = Situation.read(planner.first_plan([*replace, *restores.pending]), services)
        observer, goal, view = _first_look(situation, planner, services)

    saved, own = situation.saved, {each.label for each in Index(situation.saved.plan).of(SERVER)}
    to_restart = [each for each in _to_restart(situation, planner, own) if each.address not in restarted]
    tasks = with_restores(_tasks(situation, planner, to_restart), restores.pending)
    tasks = with_membership(tasks, view, goal)
    goal = with_tasks(goal, view, tasks, own)
    edits = [task for task in tasks if task.address not in asked_for and task.way == "apply"]
    goal = evolve(
        goal,
        done_earlier=[*replaced, *restarted],
        unrecorded=_unrecorded(goal, edits, saved),
        has_rest=not saved.empty,
    )
    is_first = is_first_deployment(view) and all(task.founds for task in tasks)
    applier = Applier(
        planner=planner,
        observer=observer,
        shown=situation,
        tasks=tasks,
        replace=replace,
        asked_for=asked_for,
        first=_rules_to_add_first(saved, planner) if tasks and not is_first else [],
        restores=restores,
        is_first_deployment=is_first,
    )
    restarting = {each.address for each in to_restart}
    actor = Actor(observer=observer, goal=goal, settings=settings, applier=applier, to_restart=restarting)
    job = Job.of(actor, view)

    findings = [locked(each) for each in to_restart if each.live.locked and not each.change.outages]
    if not saved.empty:
        findings += situation.harm(settings.options, services, restores.pending)
        findings += situation.gone_without_leaving(planner.stack)
        findings += unusable_sources(saved.plan, sources, services)
    proposal = _with_other_changes(propose([job], findings, settings), applier)
    proposal = evolve(proposal, changed_outputs=tuple(saved.plan.changed_outputs))
    if set(proposal.errors) - job.rehearsal.excused:
        return proposal
    return carry_out([job], proposal, settings)


def _tasks(situation: Situation, planner: Planner, to_restart: Sequence[Server]) -> list[Task]:
    saved, disruption, settings = situation.saved, situation.disruption, planner.settings
    last = settings.names.servers("--last", settings.last, disruption.servers)
    tasks = read_tasks(
        saved.plan,
        disruption,
        settings.options,
        last=last,
        unchained=bool(planner.edited),
        remote=saved.remote,
    )
    return with_restarts(tasks, to_restart, last)


def _to_restart(situation: Situation, planner: Planner, own: Collection[str]) -> Iterator[Server]:
    servers, settings = (
        [each for each in situation.disruption.servers if each.address in own],
        planner.settings,
    )
    named = settings.names.servers("--restart", settings.restart, servers)
    for server in (each for each in servers if each.address in named):
        if server.spec.stays_off:
            planner.waiter.note("is declared to be off, so it is not restarted", server.address)
        elif not server.change.deleted:
            yield server


def _finish_begun(planner: Planner, cloud: "Connection") -> RunReport:
    """Bring back the members that an earlier run left, with no plan."""
    servers, settings = managed_servers(planner.terraform.state()), planner.settings
    observer = Observer(Services(cloud, planner.waiter), servers)
    goal = settings.goal_for(find_pools(servers, settings.options.quorums))
    goal = with_tasks(goal, view := observer.survey(goal), (), own=view.members)
    job = Job.of(Actor(observer=observer, goal=goal, settings=settings), view)
    return carry_out([job], propose([job], (), settings), settings)


def _first_look(situation: Situation, planner: Planner, services: Services) -> tuple[Observer, Goal, View]:
    settings, servers = planner.settings, situation.disruption.servers
    quorums = settings.options.quorums
    pools = find_pools(servers, quorums)
    for quorum in quorums:
        with settings.names.looking_up("--quorum", quorum.pattern.text):
            require_matches([quorum], pools, servers, situation.disruption.groups)
    project = Project(servers={server.key: server for server in servers})
    fenced = settings.names.fenced_hosts(settings.fenced, [project], Nova(services.connection))
    observer = Observer(services, servers, fenced)
    situation.brief(observer)
    goal = settings.goal_for(read_pools(servers, quorums))
    return observer, goal, observer.survey(goal)


def _unrecorded(goal: Goal, edits: Sequence[Task], saved: SavedPlan) -> frozenset[str]:
    """A port that Nova makes goes with its server, and takes the record along."""
    servers = Index(saved.plan).of(SERVER)
    bare = (each.label for each in servers if not each.latest.of_blocks("network", "port"))
    return goal.with_peers([task.address for task in edits]).intersection(bare)


def _rules_to_add_first(saved: SavedPlan, planner: Planner) -> list[str]:
    """Those that cannot be applied alone come with the step that needs them, and are shown so."""
    rules = new_rules(saved.plan)
    return rules if rules and only_opens(planner.plan(rules, preview=True).plan) else []


def _with_other_changes(proposal: RunReport, applier: Applier) -> RunReport:
    targeted = {*applier.first, *(target for task in applier.tasks for target in task.targets)}
    pending = [each for each in applier.shown.saved.plan.resources if each.pending]
    if not pending and not applier.shown.saved.empty:
        return evolve(
            proposal, others=("no resource changes; only outputs, imports or the gate's record do",)
        )
    return evolve(
        proposal,
        first=tuple(f"{address}: create" for address in applier.first),
        others=tuple(each.summary for each in pending if each.address not in targeted),
    )
