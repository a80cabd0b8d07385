"""`roll`: apply a disruptive change in safe steps."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from hostspread.files import FilePath
from hostspread.findings.waivers import read_waivers
from hostspread.impact.options import GuardOptions
from hostspread.maintenance.core.goal import Limits, Policy
from hostspread.maintenance.plans.planner import planner_in
from hostspread.maintenance.plans.rolling import roll_stack
from hostspread.maintenance.reports import RunEvent, RunReport
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import Waiter
from hostspread.model.intent import MinUp
from hostspread.terraform.sources import Variables


def roll(
    folder: FilePath,
    *,
    ready: str | None = None,
    health: str | None = None,
    before: str | None = None,
    after: str | None = None,
    replace: Iterable[str] = (),
    last: Iterable[str] = (),
    fenced: Iterable[str] = (),
    batch: int = 1,
    time_limit: float = 300,
    drain_seconds: float = 5,
    quorum: Mapping[str, MinUp] | None = None,
    allow_destroy: Iterable[str] = (),
    waivers: Mapping[str, str] | None = None,
    record: bool = True,
    dry_run: bool = False,
    approve: Callable[[RunReport], bool] | None = None,
    on_event: Callable[[RunEvent], None] | None = None,
    cloud: str | None = None,
    terraform: str = "terraform",
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[FilePath] = (),
) -> RunReport:
    """Apply a stack's plan one member at a time. Needs `hostspread[cloud]`. Bad input raises `InputError`.

    The arguments are the command's flags. `approve` gets the steps before anything is changed, and says
    whether to go on; without it, the roll goes ahead. `on_event` is told of its progress.
    """
    settings = Settings(
        cloud=cloud,
        policy=Policy(ready=ready, health=health, before=before, after=after, batch=batch),
        limits=Limits(member=time_limit, drain=drain_seconds),
        replace=replace,
        last=last,
        fenced=fenced,
        options=GuardOptions.of(quorum, allow_destroy),
        waivers=read_waivers(waivers),
        record=record,
        dry_run=dry_run,
        approve=approve,
    )
    given = Variables(variables or {}, list(map(Path, var_files)))
    try:
        with planner_in(
            Path(folder), terraform, given, settings, Waiter(settings.limits, on_event)
        ) as planner:
            return roll_stack(planner)
    except Stopped as stopped:
        return RunReport(findings=stopped.findings)
