"""A stack's folder, for the remedies that only Terraform can carry out."""

from collections.abc import Sequence

from attrs import evolve, frozen

from hostspread.findings import Finding, InputError, new_finding
from hostspread.health.reading import managed_servers
from hostspread.impact.reading import read_disruption
from hostspread.impact.reading.causes import BY_REQUEST
from hostspread.maintenance.core.goal import Task
from hostspread.maintenance.observe import Observer
from hostspread.maintenance.plans.applier import Applier
from hostspread.maintenance.plans.planner import Planner
from hostspread.maintenance.plans.situation import Situation
from hostspread.maintenance.plans.targets import obstacles
from hostspread.maintenance.plans.tasks import read_tasks
from hostspread.maintenance.stops import Stopped, stopping_on_failure
from hostspread.model.project import Project
from hostspread.model.server import Server


@frozen
class Folder:
    planner: Planner
    managed: Sequence[Server]
    """From the state."""
    planned: Sequence[Server]
    """None, if the plan fails."""
    pending: Sequence[str] = ()

    @classmethod
    def read(cls, planner: Planner) -> "Folder":
        with stopping_on_failure():
            managed = managed_servers(planner.terraform.state())
        try:
            plan = planner.first_plan().plan
        except (InputError, Stopped):  # a suspended member fails every plan, and needs no plan to be mended
            planner.waiter.note("the plan fails, so it is not known which servers are meant to be off")
            return cls(planner, managed, ())
        pending = [each.summary for each in plan.resources if each.pending]
        return cls(planner, managed, read_disruption(plan).servers, pending)

    @property
    def addresses(self) -> frozenset[str]:
        return frozenset(server.address for server in (*self.managed, *self.planned))

    def narrowed(self, project: Project) -> Project:
        """Keep the folder's servers and their peers, with what it declares of each."""
        volumes = {server.address: server.spec.attachments for server in self.managed}
        planned = {server.address: server for server in self.planned}
        to_create = {each.name: each.address for each in self.planned if each.address not in volumes}
        servers = []
        for server in project.servers.values():
            address = to_create.get(server.name, server.address) if server.live.missing else server.address
            off = planned.get(address, server).spec.stays_off
            spec = evolve(server.spec, stays_off=off, attachments=volumes.get(address, ()))
            seen = evolve(server, address=address, spec=spec)
            servers.append(seen.expecting(spec.attachments) if address in volumes else seen)
        own = [server.key for server in servers if server.address in self.addresses]
        return evolve(project, servers={server.key: server for server in servers}).around(own)

    def replacing(self, tasks: Sequence[Task], observer: Observer, asked_for: frozenset[str]) -> Applier:
        """With these tasks as the plan has them."""
        planner, services = self.planner, observer.services
        replace = [task.address for task in tasks if not observer.members[task.address].live.missing]
        whole = Situation.read(planner.first_plan(replace), services)
        if errors := list(obstacles(whole.saved.plan, planner.terraform.program)):
            raise Stopped(*errors)
        whole.brief(observer)
        options, unchained = planner.settings.options, bool(planner.edited)
        found = read_tasks(whole.saved.plan, whole.disruption, options, unchained=unchained)
        planned = [_as_planned(task, found) for task in tasks]
        return Applier(
            planner=planner,
            observer=observer,
            shown=whole,
            tasks=planned,
            replace=replace,
            asked_for=asked_for,
            only_steps=True,
        )

    def harm(self, applier: Applier) -> list[Finding]:
        """That of the replacements alone."""
        targets = [target for task in applier.tasks for target in task.targets]
        saved = self.planner.plan(targets, applier.replace, preview=True)
        part = Situation.read(saved, applier.observer.services)
        return list(part.harm(self.planner.settings.options, applier.observer.services))

    def left_pending(self) -> list[Finding]:
        summary, fix = "Terraform's plan is not empty", "apply it with `hostspread roll`"
        return (
            [new_finding("plan-not-empty", summary, fix, None, self.pending, "warning")]
            if self.pending
            else []
        )


def _as_planned(task: Task, found: Sequence[Task]) -> Task:
    if not (planned := next((each for each in found if each.address == task.address), None)):
        summary = "Terraform's plan does not make this server"
        fix = "take the state again from the folder that manages it"
        raise Stopped.by("cannot-repair", summary, fix, place=task.address)
    if planned.pulls:
        summary = f"Terraform cannot replace this server without changing {', '.join(sorted(planned.pulls))}"
        fix = "use `hostspread roll`, which changes them in turn"
        raise Stopped.by("cannot-repair", summary, fix, place=task.address)
    causes = (*task.causes, *(cause for cause in planned.causes if cause != BY_REQUEST))
    return evolve(task, effect=planned.effect, action=planned.action, targets=planned.targets, causes=causes)
