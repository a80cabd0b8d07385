"""The goal of `repair`: every project as it was declared, or a host with no server."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from hostspread.cloud.keystone import roles
from hostspread.cloud.nova import Nova
from hostspread.findings import Finding
from hostspread.findings.finding import read_in_part
from hostspread.findings.waivers import mark_waived
from hostspread.health.commands import Commands
from hostspread.health.judgement import judge_projects, pools_of
from hostspread.health.losses import Lost, find_places
from hostspread.health.reading import read_projects
from hostspread.maintenance.act import Actor
from hostspread.maintenance.core.goal import Task
from hostspread.maintenance.mending import requests
from hostspread.maintenance.mending.faults import Scope, choose
from hostspread.maintenance.mending.folder import Folder
from hostspread.maintenance.mending.remedies import Remedies
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.situation import stale_attachments
from hostspread.maintenance.reports import RunReport
from hostspread.maintenance.services import Services
from hostspread.maintenance.session import Job, carry_out, propose, with_tasks
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import Waiter
from hostspread.model.pool import Pool
from hostspread.model.project import Project
from hostspread.model.server import Server

if TYPE_CHECKING:
    from openstack.connection import Connection

_ACTIONS = {"revive": "start", "reboot": "restart"} | dict.fromkeys(("evacuate", "migrate", "shelve"), "move")
"""What the user's commands are told of each of Nova's ways."""


@frozen(kw_only=True)
class Repair:
    connection: "Connection"
    settings: Settings
    waiter: Waiter
    folder: Folder | None
    stack: str | None
    all_projects: bool
    drain: Sequence[str]
    shelve: bool

    def run(self) -> RunReport:
        projects, settings = self._read(self.folder), self.settings
        scope = self._scope(projects)
        fenced = settings.names.fenced_hosts(settings.fenced, projects, Nova(self.connection))
        jobs, left = {}, list[Finding]()
        for project, pools in zip(projects, pools_of(projects, settings.options.quorums), strict=True):
            if not scope.drain or any(map(scope.drain.takes, project.servers.values())):
                jobs[project.name], unmended = self._job(project, pools, scope, fenced)
                left += unmended
        proposal = propose(list(jobs.values()), left, settings)
        if any(finding.rule == "no-test" for finding in proposal.errors):
            return proposal  # or else a second run would take down what this one may not
        report = carry_out(list(jobs.values()), proposal, settings)
        if report.unfinished or (not report.acted and any(job.acts for job in jobs.values())):
            return report
        findings = list(report.findings)
        for project in (each for each in projects if each.name in jobs):
            findings = list(_with_requests(findings, project, jobs[project.name]))
        findings += self._still_wrong(report, told={finding.place for finding in findings})
        return evolve(report, findings=tuple(mark_waived(list(dict.fromkeys(findings)), settings.waivers)))

    def _read(self, folder: Folder | None) -> list[Project]:
        managed = folder.managed if folder else ()
        projects = read_projects(self.connection, managed, stack=self.stack, all_projects=self.all_projects)
        if unread := [reason for project in projects for reason in project.unread]:
            raise read_in_part(unread[0])
        projects = [folder.narrowed(each) if folder else each for each in projects]
        return [_with_readable_addresses(each, in_full=self.all_projects) for each in projects]

    def _scope(self, projects: Sequence[Project]) -> Scope:
        """By Nova's default policy. A cloud that differs refuses the request, and nothing is lost."""
        servers = [server for project in projects for server in project.servers.values()]
        managed, held = self.folder.addresses if self.folder else frozenset(), roles(self.connection)
        own = [server for server in servers if server.address in managed]
        return Scope(
            drain=find_places("--drain", self.drain, projects, cache(Nova(self.connection).places)),
            replace=self.settings.names.servers("--replace", self.settings.replace, own),
            last=self.settings.names.servers("--last", self.settings.last, servers),
            may_migrate=not self.shelve and not held.isdisjoint(("admin", "manager")),
            may_evacuate="admin" in held,
            managed=managed,
            foreign=frozenset(server.address for server in servers if not self._is_own(server)),
            planned=bool(self.folder and self.folder.planned),
        )

    def _job(
        self, project: Project, pools: Sequence[Pool], scope: Scope, fenced: Sequence[str]
    ) -> tuple[Job, list[Finding]]:
        """With the findings about what it leaves."""
        settings, servers = self.settings, list(project.servers.values())
        other_project = next((server.other_project for server in servers), None)
        observer = Observer(Services(self.connection, self.waiter, other_project), servers, fenced)
        goal = settings.goal_for(pools)
        view = observer.survey(goal)
        goal = with_tasks(goal, view, (), own=view.members.keys() - scope.foreign)
        done = [each for each in scope.replace if settings.has_replaced(view[each])]
        project = project.with_servers(member.server for member in view.members.values())
        tasks, left = choose(project, goal, evolve(scope, replace=scope.replace.difference(done)))

        applier = None
        if self.folder and (replacements := [task for task in tasks if task.way == "apply"]):
            applier = self.folder.replacing(replacements, observer, scope.replace)
            harm = mark_waived(self.folder.harm(applier), settings.waivers)
            if errors := [finding for finding in harm if finding.severity == "error"]:
                raise Stopped(*errors)
            planned = {task.address: task for task in applier.tasks}
            tasks = [planned[each.address] if each.way == "apply" else each for each in tasks]
            left += harm
        if not scope.drain:
            members = [each for each in project.servers.values() if goal.pools_of([each.address])]
            left += stale_attachments(members, observer.services)
        _keep_off(tasks, observer)
        tasks = [evolve(task, action=task.action or _ACTIONS[task.way]) for task in tasks]
        goal = evolve(goal, tasks=tasks, done_earlier=done, has_rest=bool(applier))
        remedies = Remedies(observer, scope.drain)
        actor = Actor(observer=observer, goal=goal, settings=settings, applier=applier, remedies=remedies)
        return Job.of(actor, observer.view(fresh=view.fresh)), left

    def _is_own(self, server: Server) -> bool:
        in_folder = not self.folder or server.address in self.folder.addresses
        return in_folder and self.stack in (None, server.stack)

    def _still_wrong(self, report: RunReport, told: set[str | None]) -> list[Finding]:
        folder = Folder.read(self.folder.planner) if self.folder and report.acted else self.folder
        projects = self._read(folder)
        run = Commands(cloud=self.settings.cloud, stack=self.stack, all_projects=self.all_projects)
        servers = (server for project in projects for server in project.servers.values())
        explained = {f"server {server.id}" for server in servers if server.address in told}
        found, _ = judge_projects(projects, self.settings.options.quorums, Lost(), run)
        return [
            *(each for each in found if each.severity != "info" and each.place not in explained),
            *(folder.left_pending() if folder else ()),
        ]


def _keep_off(tasks: Iterable[Task], observer: Observer) -> None:
    """A server that is off, and is only moved, is not started afterwards."""
    cured = {task.address for task in tasks if task.way != "migrate"}
    for task in tasks:
        member = observer.members[task.address]
        if task.address not in cured and not member.live.may_serve and not member.record.begun:
            observer.expect_off(task.address)


def _with_requests(findings: Iterable[Finding], project: Project, job: Job) -> Iterable[Finding]:
    """A member that only fails `--ready` may be on a dead host, which a tenant cannot see."""
    members, seen = job.actor.observer.members, set()
    for finding in findings:
        if (
            finding.place in members
            and finding.rule == "not-ready"
            and finding.place not in job.actor.goal.touched
        ):
            yield requests.to_look_at_host(members[finding.place].server, project)
        elif finding.rule != "member-left-down" or finding.place not in seen:
            yield finding
        seen.add(finding.place)


def _with_readable_addresses(project: Project, *, in_full: bool) -> Project:
    """A server that Terraform does not manage goes by its name, where that is its own."""
    uses = Counter(server.name for server in project.servers.values())

    def address(server: Server) -> str:
        name = server.name if uses[server.name] == 1 else f"{server.name} ({server.id})"
        return f"{project.name}/{name}" if in_full else name

    unmanaged = (each for each in project.servers.values() if each.id and each.id in each.address)
    return project.with_servers(evolve(server, address=address(server)) for server in unmanaged)
