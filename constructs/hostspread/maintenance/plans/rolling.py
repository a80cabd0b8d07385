"""The goal of `roll`: every change in a plan."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.nova import Nova
from hostspread.health.reading import managed_servers
from hostspread.impact import adopted
from hostspread.impact.consent import with_consent
from hostspread.maintenance.act import Actor
from hostspread.maintenance.core.goal import Goal, Task
from hostspread.maintenance.core.view import View
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.applier import Applier
from hostspread.maintenance.plans.planner import LeftInMidChange, Planner
from hostspread.maintenance.plans.security_rules import new_rules, only_opens
from hostspread.maintenance.plans.situation import Situation
from hostspread.maintenance.plans.targets import obstacles
from hostspread.maintenance.plans.tasks import read_pools, read_tasks
from hostspread.maintenance.reports import RunReport
from hostspread.maintenance.services import Services
from hostspread.maintenance.session import Job, carry_out, propose, with_tasks
from hostspread.maintenance.settings import fenced_hosts, named
from hostspread.maintenance.stops import Stopped, stopping_on_failure
from hostspread.model.pool import find_pools, require_matches
from hostspread.model.project import Project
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
    asked_for = named("--replace", settings.replace, in_state, required=False)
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
    if saved.empty and not settings.replace and not Index(saved.plan).of(SERVER):
        return RunReport(findings=())
    # A consent that the user has set for the gate counts here too.
    options = with_consent(settings.options, saved.plan, datetime.now(UTC))
    planner = evolve(planner, settings=evolve(settings, options=options))
    with _connected(planner) as cloud:
        return _roll_plan(saved, asked_for, planner, cloud)


@contextmanager
def _connected(planner: Planner) -> Iterator["Connection"]:
    with connect(planner.settings.cloud) as cloud, stopping_on_failure():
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

    done = [address for address, member in view.members.items() if settings.has_replaced(member)]
    if not done:  # or else a name may be the id of a server that is gone
        named("--replace", settings.replace, situation.disruption.servers)
    for address in done:
        planner.waiter.note("an interrupted run of this command has replaced it already", address)
    # Nothing can be changed in place on a dead host.
    stranded = (each.server for each in view.members.values() if each.live.host_state == "fenced")
    in_place = [each.address for each in stranded if each.change.outages and each.change.action == "keep"]
    replace = asked_for.difference(done).union(adopted.edited(Index(saved.plan)), in_place)
    if replace != asked_for:
        situation = Situation.read(planner.first_plan(replace), services)
        observer, goal, view = _first_look(situation, planner, services)

    saved, disruption = situation.saved, situation.disruption
    last = named("--last", settings.last, disruption.servers)
    tasks = read_tasks(
        saved.plan,
        disruption,
        settings.options,
        last=last,
        unchained=bool(planner.edited),
        remote=saved.remote,
    )
    goal = with_tasks(goal, view, tasks, own={each.label for each in Index(saved.plan).of(SERVER)})
    unrecorded = _unrecorded(goal, [task for task in tasks if task.address not in asked_for], saved)
    goal = evolve(goal, replaced=done, unrecorded=unrecorded, has_rest=not saved.empty)
    first = _rules_to_add_first(saved, planner) if tasks else []
    applier = Applier(
        planner=planner,
        observer=observer,
        shown=situation,
        tasks=tasks,
        replace=replace,
        asked_for=asked_for,
        first=first,
    )
    job = Job.of(Actor(observer=observer, goal=goal, settings=settings, applier=applier), view)

    findings = [] if saved.empty else list(situation.harm(settings.options, services))
    proposal = _with_other_changes(propose([job], findings, settings), applier)
    if set(proposal.errors) - job.rehearsal.excused:
        return proposal
    return carry_out([job], proposal, settings)


def _finish_begun(planner: Planner, cloud: "Connection") -> RunReport:
    """Bring back the members that an earlier run left, with no plan."""
    servers, settings = managed_servers(planner.terraform.state()), planner.settings
    observer = Observer(Services(cloud, planner.waiter), servers)
    goal = settings.goal_for(find_pools(servers, settings.options.minimums))
    goal = with_tasks(goal, view := observer.survey(goal), (), own=view.members)
    job = Job.of(Actor(observer=observer, goal=goal, settings=settings), view)
    return carry_out([job], propose([job], (), settings), settings)


def _first_look(situation: Situation, planner: Planner, services: Services) -> tuple[Observer, Goal, View]:
    settings, servers = planner.settings, situation.disruption.servers
    minimums = settings.options.minimums
    require_matches(minimums, find_pools(servers, minimums), servers, situation.disruption.groups)
    project = Project(servers={server.key: server for server in servers})
    observer = Observer(services, servers, fenced_hosts(settings, [project], Nova(services.connection)))
    situation.brief(observer)
    goal = settings.goal_for(read_pools(servers, minimums))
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
