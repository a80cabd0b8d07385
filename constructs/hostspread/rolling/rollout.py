"""Applies the steps of a roll, and then the rest of the change."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from hostspread.cloud.census import Nova, with_statuses
from hostspread.cloud.connection import failures_explained
from hostspread.findings import Finding, InputError
from hostspread.placement.disruption import PlannedServer
from hostspread.placement.guard import guard
from hostspread.placement.steps import surprises
from hostspread.rolling.health import Health
from hostspread.rolling.proposal import Proposal
from hostspread.rolling.rules import only_opens
from hostspread.rolling.stops import Stopped, not_active, stop_on_errors, terraform_failed
from hostspread.terraform.binary import Progress, SavedPlan, Terraform, TerraformError
from hostspread.terraform.disruption import read_disruption
from hostspread.terraform.targets import is_pending

if TYPE_CHECKING:
    from openstack.connection import Connection

_RESIZE = "a resize moves the server, so its zone needs another host with room that its group's policy allows"


@frozen(kw_only=True)
class Rollout:
    proposal: Proposal
    terraform: Terraform
    cloud: "Connection"
    health: Health
    progress: Progress

    def run(self) -> None:
        steps = self.proposal.steps
        if self.proposal.new_rules and only_opens(
            (rules := self.terraform.plan(self.proposal.new_rules)).plan
        ):
            self.progress("Adding the new security group rules, which a changed member may need")
            self._apply(rules, ())
        if self.proposal.relied_on and self.health.command:
            self.progress("Checking the members that are up to date")
            for server in self.proposal.relied_on:
                self.health.wait(Nova(self.cloud, server.region), server.id, server.address)
        for number, step in enumerate(steps, 1):
            self.progress(f"Step {number} of {len(steps)}: {step}")
            self._apply(self.terraform.plan(step.targets), step.servers)
            ids = self.terraform.ids()
            for server in step.servers:
                if not server.deleted and not server.stays_off:
                    self.health.wait(Nova(self.cloud, server.region), ids[server.address], server.address)
        self._finish()

    def _finish(self) -> None:
        if not (rest := self.terraform.plan()).empty:
            self.progress("Applying the rest, which takes no server down")
            self._apply(rest, ())
            rest = self.terraform.plan()
        if not rest.empty:
            changes = [
                f"{each.address}: {', '.join(each.actions)}" for each in rest.plan.changes if is_pending(each)
            ]
            summary = "everything was applied, yet the plan is still not empty"
            fix = f"run `{self.terraform.program} plan` to see the argument that never settles"
            raise Stopped.by("plan-not-empty", summary, fix, *changes or ["only outputs change"])

    def _apply(self, saved: SavedPlan, shown: Sequence[PlannedServer]) -> None:
        disruption = with_statuses(read_disruption(saved.plan), self.cloud)
        if details := list(surprises(disruption, shown)):
            summary = "the plan for this step is not what was shown"
            fix = "run roll again to see the steps as they are now"
            raise Stopped.by("plan-changed", summary, fix, *details)
        findings = guard(disruption.as_part_of(self.proposal.whole), self.proposal.terms)
        stop_on_errors(findings, self.proposal.waivers)
        try:
            self.terraform.apply(saved)
        except TerraformError as error:
            failed = terraform_failed(error)
            resized = any(outage.harm == "resized" for server in shown for outage in server.outages)
            if resized and not _resize_refused(error):
                failed = evolve(failed, details=(*failed.details, _RESIZE))
            raise Stopped(failed, *self._faults(shown)) from None

    def _faults(self, servers: Sequence[PlannedServer]) -> Iterator[Finding]:
        """Terraform says only that a server is in an unexpected state. Nova knows why.

        Whatever failed the apply may fail these questions too, and must not hide Terraform's own words.
        """
        with suppress(TerraformError, InputError), failures_explained():
            ids = self.terraform.ids()
            for server in servers:
                live = Nova(self.cloud, server.region).census().servers.get(ids.get(server.address, ""))
                if live and live.status != "ACTIVE":
                    yield not_active(live, server.address)


def _resize_refused(error: TerraformError) -> bool:
    """Whether Nova gave a reason of its own, such as a quota or a smaller disk, before it sought a host."""
    return any("Error resizing" in line and "No valid host" not in line for line in error.lines)
