"""Makes the plans of a roll."""

import time
from collections.abc import Iterable, Mapping

from attrs import evolve, field, frozen

from hostspread.impact.task_consent import roll_variables
from hostspread.operations.roll.chains import with_gate_open
from hostspread.operations.roll.engine import Settings, Waiter, waiting
from hostspread.terraform.binary import SavedPlan, Terraform, TerraformError

TRIES = 3


@frozen
class Planner:
    terraform: Terraform
    waiter: Waiter
    unchained: Mapping[str, str]
    """The files that were edited to let members go in any order."""
    settings: Settings = field(factory=Settings)

    def plan(
        self, targets: Iterable[str] = (), replace: Iterable[str] = (), *, preview: bool = False
    ) -> SavedPlan:
        """A `preview` is never applied."""
        return self._plan(list(targets), list(replace), self.unchained, preview=preview)

    def plan_as_written(self) -> SavedPlan:
        return self._plan([], [], with_gate_open(self.terraform.folder), preview=False)

    def _plan(
        self, targets: list[str], replace: list[str], edited: Mapping[str, str], *, preview: bool
    ) -> SavedPlan:
        """Planning changes nothing, so it is safe to try again."""
        consent = roll_variables(self.settings.options, self.settings.waivers, preview=preview)
        terraform = evolve(self.terraform, environment={**self.terraform.environment, **consent})
        with self.waiter.awaiting(f"{self.terraform.program} plan"):
            for _ in range(TRIES - 1):
                try:
                    return terraform.plan(targets, replace, edited)
                except TerraformError as error:
                    if not error.may_pass:
                        raise
                    self.announce_retry(error)
            return terraform.plan(targets, replace, edited)

    def announce_retry(self, error: TerraformError) -> None:
        self.waiter.note(f"trying again, after: {error.lines[0]}")
        time.sleep(waiting.PAUSE_SECONDS)
