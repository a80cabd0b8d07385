"""`roll`: apply a disruptive change in safe steps, between Terraform, the cloud and the user's commands."""

from collections.abc import Callable

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.findings import Finding
from hostspread.impact import adopted
from hostspread.impact.disruption import Disruption
from hostspread.impact.reading import read_disruption
from hostspread.model.pool import find_pools, require_matches
from hostspread.operations.roll.engine import Account, Engine, Settings, Waiter
from hostspread.operations.roll.first_plan import (
    first_plan,
    named,
    open_planner,
    require_found,
    require_single,
)
from hostspread.operations.roll.fit import fit
from hostspread.operations.roll.proposal import Proposal, propose
from hostspread.operations.roll.rollout import Rollout
from hostspread.operations.roll.situation import read_situation
from hostspread.operations.roll.stops import stopping_on_failure
from hostspread.operations.roll.targets import read_work
from hostspread.terraform.binary import Terraform
from hostspread.terraform.index import Index


def roll(
    terraform: Terraform,
    cloud: str | None,
    settings: Settings,
    *,
    approve: Callable[[Proposal], None],
    waiter: Waiter,
    account: Account,
) -> tuple[bool, list[Finding]]:
    """Say whether the plan had anything in it, and give the warnings about the pools at the end.

    A roll that stops, or is not approved, raises `Stopped`.
    """
    planner = open_planner(terraform, waiter, settings)
    with stopping_on_failure():
        account.replaced = named(settings.replace, terraform.servers() if settings.replace else ())
    require_single(account.replaced)
    replace = [address for addresses in account.replaced.values() for address in addresses]
    whole = first_plan(planner, cloud, replace)
    if edited := adopted.edited(Index(whole.plan)):
        whole = first_plan(planner, cloud, replace := [*replace, *edited])
    planned = read_disruption(whole.plan)
    if whole.empty and not planned.servers and not settings.replace:
        return False, []
    with connect(cloud) as connection:
        waiter.note(f"in {place_of(connection)}")
        with stopping_on_failure(unless=["wrong-project"]):
            disruption, findings = read_situation(whole.plan, connection, waiter)
        _require_names(settings, disruption)
        engine = Engine(connection, disruption.servers, settings, waiter, account, terraform.servers)
        rollout = Rollout(shown=whole.plan, planner=planner, engine=engine, replace=replace)
        if whole.empty:
            engine.run((), rollout.prepare)
            return False, engine.conclude()
        with stopping_on_failure():
            findings += fit(whole.plan, disruption, connection, waiter)
            disruption = evolve(disruption, servers=tuple(engine.survey()))
        work = read_work(whole.plan, unchained=bool(planner.unchained))
        approve(proposal := propose(whole.plan, disruption, work, settings, findings))
        with stopping_on_failure():
            rollout.add_rules(proposal.new_rules)
            engine.run(proposal.steps, rollout.prepare)
            rollout.finish()
        return True, engine.conclude()


def _require_names(settings: Settings, disruption: Disruption) -> None:
    servers, minimums = disruption.servers, settings.options.minimums
    require_matches(minimums, find_pools(servers, minimums), servers, disruption.groups)
    require_found("--last", named(settings.last, servers), servers)
    require_found("--replace", named(settings.replace, servers), servers)
