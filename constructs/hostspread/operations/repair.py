"""`repair`: mend what `audit` finds, one member at a time."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from hostspread.cloud.connection import connect, place_of
from hostspread.files import FilePath
from hostspread.findings import input_error
from hostspread.findings.waivers import read_waivers
from hostspread.impact.options import GuardOptions
from hostspread.maintenance.core.goal import Limits, Policy
from hostspread.maintenance.mending.folder import Folder
from hostspread.maintenance.mending.repairing import Repair
from hostspread.maintenance.plans.planner import planner_in
from hostspread.maintenance.reports import RunEvent, RunReport
from hostspread.maintenance.settings import Settings, as_names
from hostspread.maintenance.stops import Stopped, stopping_on_failure
from hostspread.maintenance.waiting import Waiter
from hostspread.model.intent import Quorum
from hostspread.projects.cdktf_project import find_stack, stacks_here
from hostspread.terraform.sources import Variables


def repair(
    folder: FilePath | None = None,
    *,
    stack: str | None = None,
    all_projects: bool = False,
    drain: Iterable[str] = (),
    shelve: bool = False,
    ready: str | None = None,
    health: str | None = None,
    before: str | None = None,
    after: str | None = None,
    replace: Iterable[str] = (),
    last: Iterable[str] = (),
    fenced: Iterable[str] = (),
    time_limit: float = 300,
    move_time_limit: float = 3600,
    drain_seconds: float = 5,
    quorum: Mapping[str, Quorum] | None = None,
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
    """Mend what `audit` finds. The arguments are the command's flags, or are as for `roll`.

    `folder` is a stack's folder, or its name in the project here. It is needed only to replace a server or to
    attach a volume. The findings say what is still wrong.
    """
    settings = Settings(
        cloud=cloud,
        policy=Policy.from_flags(ready, health, before, after),
        stacks=() if folder or all_projects else stacks_here(),
        limits=Limits(member=time_limit, move=move_time_limit, drain=drain_seconds),
        replace=replace,
        last=last,
        fenced=fenced,
        options=GuardOptions.of(quorum, allow_destroy),
        waivers=read_waivers(waivers),
        record=record,
        dry_run=dry_run,
        approve=approve,
    )
    if folder and all_projects:
        raise input_error(
            "--all-projects", "a stack's folder belongs to one project", "leave one of them out"
        )
    if settings.replace and not folder:
        raise input_error("--replace", "only Terraform can replace a server", "name the stack's folder too")
    waiter, given = Waiter(settings.limits, on_event), Variables(variables or {}, list(map(Path, var_files)))
    try:
        with ExitStack() as opened:
            managed = None
            if folder:
                planning = planner_in(find_stack(Path(folder)), terraform, given, settings, waiter)
                managed = Folder.read(opened.enter_context(planning))
                settings = managed.planner.settings
            connection = opened.enter_context(connect(settings.cloud, settings.region))
            waiter.note(f"in {place_of(connection)}")
            with stopping_on_failure():
                return Repair(
                    connection=connection,
                    settings=settings,
                    waiter=waiter,
                    folder=managed,
                    stack=stack,
                    all_projects=all_projects,
                    drain=as_names(drain),
                    shelve=shelve,
                ).run()
    except Stopped as stopped:
        return RunReport(findings=stopped.findings)
