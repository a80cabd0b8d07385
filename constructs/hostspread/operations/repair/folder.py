"""A stack's folder, for the remedies that only Terraform can carry out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from attrs import define, evolve

from hostspread.findings import Finding, InputError, new_finding
from hostspread.health.reading import managed_servers
from hostspread.impact.reading import read_disruption
from hostspread.impact.rules import other_harm
from hostspread.model.pool import find_pools
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.operations.repair.remedy import Remedy
from hostspread.operations.roll.engine import Action, Engine, Settings, Step, Waiter, power
from hostspread.operations.roll.first_plan import first_plan, open_planner
from hostspread.operations.roll.fit import fit
from hostspread.operations.roll.planner import Planner
from hostspread.operations.roll.rollout import Rollout
from hostspread.operations.roll.situation import read_situation
from hostspread.operations.roll.stops import Stopped, stop_on_errors, stopping_on_failure
from hostspread.operations.roll.targets import read_work
from hostspread.terraform.binary import Terraform
from hostspread.terraform.deployment import Deployment

if TYPE_CHECKING:
    from openstack.connection import Connection


@define
class Folder:
    planner: Planner
    cloud: str | None
    managed: list[Server]
    """From the state."""
    planned: Sequence[Server] = ()
    _shown: Deployment | None = None
    _replace: Sequence[str] = ()

    @classmethod
    def open(cls, terraform: Terraform, cloud: str | None, waiter: Waiter, settings: Settings) -> "Folder":
        planner = open_planner(terraform, waiter, settings)
        with stopping_on_failure():
            folder = cls(planner, cloud, managed_servers(terraform.state()))
        try:
            folder.planned = read_disruption(first_plan(planner, cloud, ()).plan).servers
        except (InputError, Stopped):  # a suspended member fails every plan, and needs no plan to be mended
            waiter.note("the plan fails, so it is not known which servers are meant to be off")
        return folder

    def narrowed(self, project: Project) -> Project:
        """Keep the folder's servers and their groups. A member that has left the state gets its address."""
        addresses = {server.address for server in self.managed}
        to_create = {each.name: each for each in self.planned if each.address not in addresses}
        off = {server.address for server in self.planned if server.spec.stays_off}
        servers = [
            evolve(each, address=to_create[each.name].address)
            if each.live.shown_status == "MISSING" and each.name in to_create
            else evolve(each, spec=evolve(each.spec, stays_off=each.address in off))
            for each in project.servers.values()
        ]
        own = [server.key for server in servers if server.address in self.addresses]
        return project.with_servers(servers).around(own)

    @property
    def addresses(self) -> frozenset[str]:
        return frozenset(server.address for server in (*self.managed, *self.planned))

    def steps(
        self, remedies: Sequence[Remedy], connection: "Connection", settings: Settings
    ) -> tuple[dict[str, Step], list[Finding]]:
        """By address, the step that replaces each of these servers, and the warnings about them."""
        waiter = self.planner.waiter
        self._replace = [
            each.server.address for each in remedies if each.server.live.shown_status != "MISSING"
        ]
        self._shown = plan = first_plan(self.planner, self.cloud, self._replace).plan
        work = read_work(plan, unchained=bool(self.planner.unchained))
        addresses = {remedy.server.address for remedy in remedies}
        with stopping_on_failure():
            whole, findings = read_situation(plan, connection, waiter)
            findings += _entangled(addresses, {key: each.pulls for key, each in work.items()})
            stop_on_errors(findings, settings.waivers)
            targets = [target for address in addresses for target in work[address].targets]
            part = self.planner.plan(targets, self._replace, preview=True).plan
            disruption, _ = read_situation(part, connection, waiter)
            pools = find_pools(disruption.servers, settings.options.minimums)
            findings += [
                *other_harm(disruption, settings.options, pools),
                *fit(part, disruption, connection, waiter),
            ]
        stop_on_errors(findings, settings.waivers)
        planned = {server.address: server for server in whole.servers}
        steps = {}
        for remedy in remedies:
            server = planned[remedy.server.address]
            causes = [
                outage.cause for outage in server.change.outages if outage.cause != "-replace asks for it"
            ]
            title = ", and ".join([str(remedy.step()), *causes])
            steps[server.address] = Step(servers=(server,), targets=work[server.address].targets, title=title)
        return steps, findings

    def preparer(self, engine: Engine) -> Callable[[Step], Action]:
        assert self._shown
        rollout = Rollout(shown=self._shown, planner=self.planner, engine=engine, replace=self._replace)

        def prepare(step: Step) -> Action:
            apply = rollout.prepare(step)

            def act() -> None:
                # A dead host detaches no volume. Nova can only forget the whole server.
                if (server := engine.roster.servers[step.servers[0].address]).live.host_state == "fenced":
                    power.delete(engine.roster.nova(server.region), server.id, engine.waiter)
                apply()

            return act

        return prepare

    def finish(self) -> list[Finding]:
        """Record the new servers in the outputs, which a plan for one member leaves as they were."""
        if (rest := self.planner.plan_as_written()).empty:
            return []
        changes = [one.summary for one in rest.plan.resources if one.pending]
        if self._shown and not changes:
            self.planner.terraform.apply(rest)
            return []
        summary, fix = "Terraform's plan is not empty", "apply it with `hostspread roll`"
        return [
            new_finding("plan-not-empty", summary, fix, None, changes or ["only outputs change"], "warning")
        ]


def _entangled(addresses: Collection[str], pulls: dict[str, frozenset[str]]) -> Iterator[Finding]:
    for address in addresses:
        if address not in pulls:
            fix = "take the state again from the folder that manages it"
            yield new_finding("cannot-repair", "Terraform's plan does not make this server", fix, address)
        elif pulls[address]:
            summary = (
                f"Terraform cannot replace this server without changing {', '.join(sorted(pulls[address]))}"
            )
            yield new_finding(
                "cannot-repair", summary, "use `hostspread roll`, which changes them in turn", address
            )
