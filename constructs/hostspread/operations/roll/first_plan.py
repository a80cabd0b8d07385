"""The first plan of a roll, and why there may be none that can be rolled."""

from collections.abc import Mapping, Sequence

from hostspread.cloud.connection import connect
from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.findings import Finding, InputError, input_error, suggest
from hostspread.model.minimums import Pattern
from hostspread.model.server import Server
from hostspread.model.status_advice import BLOCKS_TERRAFORM
from hostspread.operations.roll.chains import without_chains
from hostspread.operations.roll.engine import Settings, Waiter, power
from hostspread.operations.roll.engine.marks import begun_servers
from hostspread.operations.roll.planner import TRIES, Planner
from hostspread.operations.roll.stops import (
    Stopped,
    not_active,
    stop_on_errors,
    stopping_on_failure,
    terraform_failed,
)
from hostspread.operations.roll.targets import obstacles
from hostspread.terraform.binary import SavedPlan, Terraform, TerraformError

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


def open_planner(terraform: Terraform, waiter: Waiter, settings: Settings) -> Planner:
    try:
        with waiter.awaiting(f"{terraform.program} init"):
            terraform.init()
    except TerraformError as error:
        raise _failure(error) from None
    return Planner(terraform, waiter, without_chains(terraform.folder), settings)


def first_plan(planner: Planner, cloud: str | None, replace: Sequence[str]) -> SavedPlan:
    """`replace` holds addresses."""
    for tries_left in reversed(range(TRIES)):
        try:
            whole = planner.plan(replace=replace, preview=True)
            break
        except TerraformError as error:
            if isinstance(failure := _failure(error), Stopped):
                raise failure from None
            begun, causes = _ask_nova(cloud, error.said, planner.waiter)
            if not (begun and tries_left):
                raise (Stopped if begun else InputError)(*failure.findings, *causes) from None
    stop_on_errors(list(obstacles(whole.plan, planner.terraform.program)))
    return whole


def named(names: Sequence[str], servers: Sequence[Server]) -> dict[str, list[str]]:
    """The addresses that each name in a flag stands for."""
    return {name: [each.address for each in servers if Pattern(name).names(each.names)] for name in names}


def require_found(flag: str, found: Mapping[str, Sequence[str]], servers: Sequence[Server]) -> None:
    for name, addresses in found.items():
        if not addresses:
            fix = suggest(name, (server.name or server.address for server in servers))
            raise input_error(flag, f"there is no server {name!r}", fix)


def require_single(found: Mapping[str, Sequence[str]]) -> None:
    for name, addresses in found.items():
        if len(addresses) > 1 and "*" not in name:
            fix = f"give one of their addresses: {', '.join(addresses)}"
            raise input_error("--replace", f"{len(addresses)} servers are called {name!r}", fix)


def _failure(error: TerraformError) -> Stopped | InputError:
    for words, (summary, fix) in _REFUSALS.items():
        if words in error.said:
            return Stopped.by("cannot-roll", summary, fix)
    return (Stopped if error.may_pass or error.locked else InputError)(terraform_failed(error))


def _ask_nova(cloud: str | None, said: str, waiter: Waiter) -> tuple[bool, list[Finding]]:
    """Nova tells bad credentials from a server that the provider cannot refresh.

    Where an earlier run left the server in mid-change, see that through, and say so.
    """
    try:
        with connect(cloud) as connection:
            nova = Nova(connection)
            blamed = [server for server in nova.servers().values() if server.id in said]
            ports = Neutron(connection).ports(connection.current_project_id) if blamed else []
            begun = begun_servers(ports) & {server.id for server in blamed}
            with stopping_on_failure():
                for id in begun:
                    power.settle(nova, id, waiter)
            blocking = (server for server in blamed if server.live.shown_status in BLOCKS_TERRAFORM)
            return bool(begun), [not_active(server, f"server {server.id}") for server in blocking]
    except InputError as error:
        return False, list(error.findings)
