"""The first plan of a roll, and why there may be none that can be rolled."""

from collections.abc import Iterator

from hostspread.cloud import connection
from hostspread.cloud.census import Nova
from hostspread.findings import Finding, InputError
from hostspread.placement.faults import BLOCKS_TERRAFORM
from hostspread.rolling.stops import Stopped, not_active, stop_on_errors, terraform_failed
from hostspread.terraform.binary import SavedPlan, Terraform, TerraformError
from hostspread.terraform.targets import obstacles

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


def first_plan(terraform: Terraform, cloud: str | None) -> SavedPlan:
    try:
        terraform.init()
        whole = terraform.plan()
    except TerraformError as error:
        said = " ".join(" ".join(error.lines).split())
        for words, (summary, fix) in _REFUSALS.items():
            if words in said:
                raise Stopped.by("cannot-roll", summary, fix) from None
        causes = list(_causes(cloud, said)) if error.command == "plan" else []
        raise InputError(terraform_failed(error), *causes) from None
    stop_on_errors(list(obstacles(whole.plan, terraform.program)))
    return whole


def _causes(cloud: str | None, said: str) -> Iterator[Finding]:
    """Ask Nova directly: it tells bad credentials from a server that the provider cannot refresh."""
    try:
        with connection.connect(cloud) as opened:
            for server in Nova(opened).census().servers.values():
                if server.status in BLOCKS_TERRAFORM and server.id in said:
                    yield not_active(server, f"server {server.id}")
    except InputError as error:
        yield from error.findings
