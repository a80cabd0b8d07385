"""`repair`: mend what `audit` finds, one member at a time, through `roll`'s engine."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.keystone import roles
from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.findings import Finding, input_error
from hostspread.findings.waivers import mark_waived
from hostspread.health.commands import Commands
from hostspread.health.judgement import judge_projects, pools_of
from hostspread.health.losses import Lost, find_places
from hostspread.health.reading import managed_servers, read_projects
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.operations.repair.actions import Actions
from hostspread.operations.repair.choosing import choose
from hostspread.operations.repair.folder import Folder
from hostspread.operations.repair.remedy import Means, Remedy, Wishes
from hostspread.operations.roll.engine import Account, Action, Engine, Settings, Step, Waiter, power
from hostspread.operations.roll.engine.marks import begun_servers
from hostspread.operations.roll.first_plan import named, require_found, require_single
from hostspread.operations.roll.proposal import Proposal
from hostspread.operations.roll.stops import stopping_on_failure
from hostspread.terraform.binary import Terraform

if TYPE_CHECKING:
    from openstack.connection import Connection


@frozen(kw_only=True)
class Request:
    cloud: str | None = None
    stack: str | None = None
    all_projects: bool = False
    drain: Sequence[str] = ()
    fenced: Sequence[str] = ()
    shelve: bool = False


def repair(
    request: Request,
    terraform: Terraform | None,
    settings: Settings,
    *,
    approve: Callable[[Proposal], None],
    waiter: Waiter,
    account: Account,
) -> list[Finding]:
    """Return what is still wrong afterwards. A repair that stops, or is not approved, raises `Stopped`."""
    if terraform and request.all_projects:
        raise input_error(
            "--all-projects", "a stack's folder belongs to one project", "leave one of them out"
        )
    if settings.replace and not terraform:
        raise input_error("--replace", "only Terraform can replace a server", "name the stack's folder too")
    folder = Folder.open(terraform, request.cloud, waiter, settings) if terraform else None
    with connect(request.cloud) as connection:
        waiter.note(f"in {place_of(connection)}")
        run = _Run(request, connection, folder, waiter, account)
        with stopping_on_failure(unless=["bad-input"]):
            return run.mend(settings, approve)


@frozen
class _Run:
    request: Request
    connection: "Connection"
    folder: Folder | None
    waiter: Waiter
    account: Account

    def mend(self, settings: Settings, approve: Callable[[Proposal], None]) -> list[Finding]:
        begun = self._settle_earlier_run()
        projects = self._read(self.folder.managed if self.folder else ())
        places = cache(Nova(self.connection).places)
        drain = find_places("--drain", self.request.drain, projects, places)
        settings = evolve(settings, fenced=self._fenced(projects, places))
        projects = [self._tested(project, settings) for project in projects]
        wishes, means = self._wishes(projects, settings, drain, begun), self._means()
        work, left, notes = [], list[Finding](), list[Finding]()
        for project, pools in zip(projects, pools_of(projects, settings.options.minimums), strict=True):
            remedies, unmended = choose(project, pools, means, wishes, settings)
            left += unmended
            if remedies or not begun.isdisjoint(project.servers):
                steps, warnings = self._steps(remedies, settings)
                work.append((project, steps))
                notes += warnings
        if all_steps := [step for _, steps in work for step in steps]:
            approve(Proposal(steps=all_steps, findings=mark_waived([*left, *notes], settings.waivers)))
        self.account.waiting = [step.servers[0].address for step in all_steps]
        for project, steps in work:
            self._carry_out(project, steps, settings, drain)
        return [*left, *self._still_wrong(settings, told={finding.place for finding in left})]

    def _read(self, managed: Sequence[Server]) -> list[Project]:
        request = self.request
        projects = read_projects(
            self.connection, managed, stack=request.stack, all_projects=request.all_projects
        )
        if unread := [reason for project in projects for reason in project.unread]:
            raise input_error(None, unread[0], "try again when the cloud is well", rule="cloud-error")
        projects = [self.folder.narrowed(each) if self.folder else each for each in projects]
        return [_with_readable_addresses(each, in_full=request.all_projects) for each in projects]

    def _settle_earlier_run(self) -> frozenset[str]:
        nova, own = (
            Nova(self.connection),
            None if self.request.all_projects else self.connection.current_project_id,
        )
        begun = begun_servers(Neutron(self.connection).ports(own))
        for server_id in begun:
            power.settle(nova, server_id, self.waiter)
        return begun

    def _fenced(self, projects: Sequence[Project], places: Callable[[], set[str]]) -> tuple[str, ...]:
        hosts = find_places("--fenced", self.request.fenced, projects, places).names
        for server in (each for project in projects for each in project.servers.values()):
            if server.live.zone in hosts or (
                server.live.host_label in hosts and server.live.host_state in ("up", "disabled")
            ):
                summary = (
                    f"{server.live.zone} is a zone"
                    if server.live.zone in hosts
                    else f"{server.live.host_label} is alive"
                )
                raise input_error("--fenced", summary, "name only a host that the operator has powered off")
        return hosts

    def _tested(self, project: Project, settings: Settings) -> Project:
        """With what the user's tests and `--fenced` add to the cloud's word."""
        if not (settings.ready or settings.health or settings.fenced):
            return project
        engine = Engine(self.connection, project.servers.values(), settings, self.waiter, self.account)
        return project.with_servers(engine.survey(every_pool=True))

    def _wishes(
        self, projects: Sequence[Project], settings: Settings, drain: Lost, begun: frozenset[str]
    ) -> Wishes:
        servers = [server for project in projects for server in project.servers.values()]
        own = [server for server in servers if self.folder and server.address in self.folder.addresses]
        last, self.account.replaced = named(settings.last, servers), named(settings.replace, own)
        require_found("--last", last, servers)
        require_found("--replace", self.account.replaced, own)
        require_single(self.account.replaced)
        return Wishes(
            drain=drain, replace=_all(self.account.replaced.values()), last=_all(last.values()), begun=begun
        )

    def _means(self) -> Means:
        """By Nova's default policy. A cloud that differs refuses the request, and nothing is lost."""
        held = roles(self.connection)
        return Means(
            migrate=not self.request.shelve and not held.isdisjoint(("admin", "manager")),
            evacuate="admin" in held,
            replace=self.folder.addresses if self.folder else frozenset(),
        )

    def _steps(
        self, remedies: Sequence[Remedy], settings: Settings
    ) -> tuple[dict[Step, Remedy], list[Finding]]:
        replacements = [remedy for remedy in remedies if remedy.way == "replace"]
        planned, warnings = (
            self.folder.steps(replacements, self.connection, settings)
            if self.folder and replacements
            else ({}, [])
        )
        steps = {
            planned[each.server.address] if each.way == "replace" else each.step(): each for each in remedies
        }
        return steps, warnings

    def _carry_out(
        self, project: Project, steps: dict[Step, Remedy], settings: Settings, drain: Lost
    ) -> None:
        servers = {server.address: server for server in project.servers.values()}
        for step in steps:
            address, planned = step.servers[0].address, step.servers[0]
            servers[address] = evolve(
                servers[address],
                id=planned.id,
                change=evolve(servers[address].change, outages=planned.change.outages),
                spec=planned.spec,
            )
        successors = self.folder.planner.terraform.servers if self.folder else list
        engine = Engine(self.connection, servers.values(), settings, self.waiter, self.account, successors)

        def prepare(step: Step) -> Action:
            if self.folder and steps[step].way == "replace":
                return self.folder.preparer(engine)(step)
            return Actions(engine, steps[step], drain)

        engine.run(list(steps), prepare)
        engine.conclude()

    def _still_wrong(self, settings: Settings, told: set[str | None]) -> list[Finding]:
        request, folder = self.request, self.folder
        projects = self._read(managed_servers(folder.planner.terraform.state()) if folder else ())
        run = Commands(cloud=request.cloud, stack=request.stack, all_projects=request.all_projects)
        found, _ = judge_projects(projects, settings.options.minimums, Lost(), run)
        explained = {
            f"server {each.id}" for one in projects for each in one.servers.values() if each.address in told
        }
        return [
            *(each for each in found if each.severity != "info" and each.place not in explained),
            *(folder.finish() if folder and folder.planned else ()),
        ]


def _with_readable_addresses(project: Project, *, in_full: bool) -> Project:
    """A server that Terraform does not manage goes by its name, where that is its own."""
    uses = Counter(server.name for server in project.servers.values())

    def address(server: Server) -> str:
        name = server.name if uses[server.name] == 1 else f"{server.name} ({server.id})"
        return f"{project.name}/{name}" if in_full else name

    servers = [
        evolve(each, address=address(each)) if each.key == each.address else each
        for each in project.servers.values()
    ]
    return evolve(project, servers={}).with_servers(servers)


def _all(lists: Iterable[Iterable[str]]) -> frozenset[str]:
    return frozenset(each for some in lists for each in some)
