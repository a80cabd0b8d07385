"""Makes the plans of a run, and says why there may be none."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial

from attrs import evolve, frozen

from hostspread.cloud.connection import connect
from hostspread.cloud.credentials import provider_variables
from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.findings import Finding, InputError
from hostspread.impact.task_consent import roll_variables
from hostspread.maintenance.core.progress import TRIES
from hostspread.maintenance.core.verdicts import not_active
from hostspread.maintenance.plans.edits import edited_files
from hostspread.maintenance.port_tags import read_record
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Stopped, terraform_failed
from hostspread.maintenance.waiting import PAUSE_SECONDS, Waiter
from hostspread.model.status_advice import BLOCKS_TERRAFORM
from hostspread.projects.stack_folder import StackFolder
from hostspread.terraform.binary import SavedPlan, Terraform, TerraformError, terraform_in
from hostspread.terraform.sources import Variables

# Terraform's own words for a workspace that cannot be rolled, what they mean, and the way to do it.
_REFUSALS = {
    "workspaces with a VCS connection": (
        "the Terraform Cloud workspace is tied to version control, and takes no apply from the command line",
        "change one member in each commit and let `hostspread guard` judge each run's plan; "
        "or disconnect the workspace from version control, roll, and connect it again",
    ),
    "Saving a generated plan is currently not supported": (
        "this backend cannot save a plan",
        "use a `cloud` block with Terraform 1.6 or later, or set the workspace's execution mode to local",
    ),
}


class LeftInMidChange(Stopped):
    """The provider cannot read a server that an earlier run began, so that member must be finished first."""


@frozen
class Planner:
    terraform: Terraform
    waiter: Waiter
    settings: Settings
    stack: StackFolder

    @cached_property
    def edited(self) -> Mapping[str, str]:
        """The files that let members go in any order."""
        return edited_files(self.stack.configuration, in_order=())

    def first_plan(self, replace: Iterable[str] = ()) -> SavedPlan:
        """Its failure is bad input, unless the cause may pass."""
        try:
            return self.plan(replace=replace, preview=True)
        except TerraformError as error:
            if isinstance(failure := _failure(error), Stopped):
                raise failure from None
            begun, causes = _ask_nova(self.settings, error.said)
            raise (LeftInMidChange if begun else InputError)(*failure.findings, *causes) from None

    def plan(
        self,
        targets: Iterable[str] = (),
        replace: Iterable[str] = (),
        *,
        in_order: Collection[str] | None = (),
        preview: bool = False,
        refresh: bool = True,
    ) -> SavedPlan:
        """A `preview` is never applied. `in_order` is as for `edited_files`."""
        edited = self.edited if in_order == () else edited_files(self.stack.configuration, in_order=in_order)
        consent = roll_variables(self.settings.options, self.settings.waivers, preview=preview)
        terraform = evolve(self.terraform, environment={**self.terraform.environment, **consent})
        plan = partial(terraform.plan, list(targets), sorted(replace), edited, refresh=refresh)
        self.waiter.awaits(f"{self.terraform.program} plan")
        for _ in range(TRIES - 1):  # planning changes nothing, so it is safe to try again
            try:
                return plan()
            except TerraformError as error:
                if not error.may_pass:
                    raise
                self.announce_retry(error)
        return plan()

    def plan_as_written(self) -> SavedPlan:
        return self.plan(in_order=None)

    def announce_retry(self, error: TerraformError) -> None:
        self.waiter.note(f"trying again, after: {error.lines[0]}")
        time.sleep(PAUSE_SECONDS)


@contextmanager
def planner_in(
    stack: StackFolder, program: str, variables: Variables, settings: Settings, waiter: Waiter
) -> Iterator[Planner]:
    """Its settings have the stack's own cloud, region and policies."""
    cloud = settings.cloud or stack.provider_setting("cloud")
    settings = evolve(settings, cloud=cloud, region=stack.provider_setting("region"), stacks=[stack])
    with terraform_in(
        stack.path,
        program,
        variables=variables.options(),
        environment=provider_variables(settings.cloud, settings.region),
        progress=waiter.note,
        lock_seconds=settings.limits.brief,
        silence_seconds=settings.limits.cloud,
    ) as terraform:
        waiter.stage(f"Planning {stack.path}")
        waiter.awaits(f"{program} init")
        try:
            terraform.init()
        except TerraformError as error:
            raise _failure(error) from None
        yield Planner(terraform, waiter, settings, stack)


def _failure(error: TerraformError) -> Stopped | InputError:
    for words, (summary, fix) in _REFUSALS.items():
        if words in error.said:
            return Stopped.by("cannot-roll", summary, fix)
    return (Stopped if error.may_pass or error.locked else InputError)(terraform_failed(error))


def _ask_nova(settings: Settings, said: str) -> tuple[bool, list[Finding]]:
    """Nova tells bad credentials from a server that the provider cannot refresh. Is that one begun?"""
    try:
        with connect(settings.cloud, settings.region) as connection:
            blamed = [server for server in Nova(connection).servers().values() if server.id in said]
            ports = Neutron(connection).ports_of([server.id for server in blamed])
    except InputError as error:
        return False, list(error.findings)
    blocking = (server for server in blamed if server.live.status in BLOCKS_TERRAFORM)
    return read_record(ports).begun, [not_active(server) for server in blocking]
