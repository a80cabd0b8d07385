"""Applies the steps of a roll, and then the rest of the change."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from hostspread.cli.rolling import Stopped, say
from hostspread.cli.rolling.health import Health, not_active
from hostspread.cloud.census import Nova, with_statuses
from hostspread.findings import Finding
from hostspread.placement.disruption import MISSING, NEW, PlannedServer
from hostspread.placement.guard import Terms, guard
from hostspread.placement.steps import Step
from hostspread.placement.waivers import Waiver, waive
from hostspread.terraform.binary import SavedPlan, Terraform, TerraformError
from hostspread.terraform.disruption import read_disruption
from hostspread.terraform.targets import is_pending

if TYPE_CHECKING:
    from openstack.connection import Connection

_RESIZE = "a resize moves the server, so its zone needs another host with room that its group's policy allows"


@frozen(kw_only=True)
class Rollout:
    terraform: Terraform
    cloud: "Connection"
    terms: Terms
    waivers: Sequence[Waiver]
    health: Health

    def run(self, steps: Sequence[Step], relied_on: Sequence[PlannedServer]) -> None:
        if relied_on and self.health.command:
            say("Checking the members that are up to date")
            for server in relied_on:
                self.health.wait(Nova(self.cloud, server.region), server.id, server.address)
        for number, step in enumerate(steps, 1):
            say(f"Step {number} of {len(steps)}: {describe(step)}")
            self._apply(self.terraform.plan(step.targets), step.servers)
            ids = self.terraform.ids()
            for server in step.servers:
                if not server.deleted and not server.stays_off:
                    self.health.wait(Nova(self.cloud, server.region), ids[server.address], server.address)
        if not (rest := self.terraform.plan()).empty:
            say("Applying the rest, which takes no server down")
            self._apply(rest, ())
            rest = self.terraform.plan()
        if not rest.empty:
            changes = [
                f"{each.address}: {', '.join(each.actions)}" for each in rest.plan.changes if is_pending(each)
            ]
            summary = "everything was applied, yet the plan is still not empty"
            fix = f"run `{self.terraform.program} plan` to see the argument that never settles"
            raise Stopped.by("plan-not-empty", summary, fix, *changes or ["only outputs change"])

    def _apply(self, saved: SavedPlan, servers: Sequence[PlannedServer]) -> None:
        disruption = with_statuses(read_disruption(saved.plan), self.cloud)
        refuse(guard(disruption, self.terms), self.waivers)
        agreed = {server.address for server in servers if server.outages}
        if more := [each for each in disruption.servers if each.outages and each.address not in agreed]:
            details = [f"{server.address}: {server.outages[0]}" for server in more]
            summary = "this step would take down more than was shown"
            raise Stopped.by(
                "plan-changed", summary, "run roll again to see the steps as they are now", *details
            )
        try:
            self.terraform.apply(saved)
        except TerraformError as error:
            failed = failure(error, self.terraform)
            if any(outage.harm == "resized" for server in servers for outage in server.outages):
                failed = evolve(failed, details=(*failed.details, _RESIZE))
            raise Stopped(failed, *self._faults(servers)) from None

    def _faults(self, servers: Sequence[PlannedServer]) -> Iterable[Finding]:
        """Terraform says only that a server is in an unexpected state. Nova knows why."""
        ids = self.terraform.ids()
        for server in servers:
            live = Nova(self.cloud, server.region).census().servers.get(ids.get(server.address, ""))
            if live and live.status != "ACTIVE":
                yield not_active(live, server.address)


def refuse(findings: Sequence[Finding], waivers: Sequence[Waiver]) -> None:
    if errors := [finding for finding in waive(findings, waivers) if finding.severity == "error"]:
        raise Stopped(*errors)


def failure(error: TerraformError, terraform: Terraform) -> Finding:
    summary = f"{terraform.program} {error.command} failed"
    fix = "correct that, and run roll again"
    return Finding(rule="terraform-failed", severity="error", summary=summary, details=error.lines, fix=fix)


def describe(step: Step) -> str:
    return "; ".join(f"{server.address} is {_fate(server)}" for server in step.servers)


def _fate(server: PlannedServer) -> str:
    if server.outages:
        return ", and ".join(map(str, server.outages))
    return "created" if server.status in (NEW, MISSING) else "given a new attachment"
