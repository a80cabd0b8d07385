"""`roll`: apply a disruptive change in safe steps."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from attrs import evolve

from hostspread.files import FilePath
from hostspread.findings.waivers import mark_waived, read_waivers
from hostspread.impact.options import GuardOptions
from hostspread.maintenance.core.goal import Limits, Policy
from hostspread.maintenance.plans.planner import planner_in
from hostspread.maintenance.plans.rolling import roll_stack
from hostspread.maintenance.release import Release
from hostspread.maintenance.reports import RunEvent, RunReport
from hostspread.maintenance.settings import Settings, as_names
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import Waiter
from hostspread.model.intent import Quorum
from hostspread.projects.cdktf_project import CdktfProject, is_project, out_of_date
from hostspread.projects.stack_folder import StackFolder
from hostspread.terraform.binary import has_terraform_files
from hostspread.terraform.sources import Variables


def roll(
    folder: FilePath | None = None,
    *,
    stacks: Iterable[str] = (),
    ready: str | None = None,
    health: str | None = None,
    before: str | None = None,
    after: str | None = None,
    replace: Iterable[str] = (),
    restart: Iterable[str] = (),
    last: Iterable[str] = (),
    fenced: Iterable[str] = (),
    batch: int | None = None,
    time_limit: float = 300,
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
    """Apply a change one member at a time. Needs `hostspread[cloud]`. Bad input raises `InputError`.

    `folder` is a project, which is synthesized first, or a folder of Terraform files. Left out, it is the
    project in the current folder. `stacks` names those of a project's stacks that are to be rolled.

    The other arguments are the command's flags. `approve` gets the steps before anything is changed, and says
    whether to go on; without it, the roll goes ahead. `on_event` is told of its progress.
    """
    settings = Settings(
        cloud=cloud,
        policy=Policy.from_flags(ready, health, before, after),
        batch=batch,
        limits=Limits(member=time_limit, drain=drain_seconds),
        replace=replace,
        restart=restart,
        last=last,
        fenced=fenced,
        options=GuardOptions.of(quorum, allow_destroy),
        waivers=read_waivers(waivers),
        record=record,
        dry_run=dry_run,
        approve=approve,
    )
    given, waiter = Variables(variables or {}, list(map(Path, var_files))), Waiter(settings.limits, on_event)
    path, stacks = Path(folder or "."), as_names(stacks)
    if stacks or folder is None or (is_project(path) and not has_terraform_files(path)):
        project = CdktfProject.read(path)
        waiter.stage(f"Synthesizing with `{project.app}`")
        synthesis = project.synthesize()
        for line in (line for remark in synthesis.remarks for line in remark.splitlines()):
            waiter.note(line)
        return Release(synthesis, synthesis.chosen(stacks), terraform, given, settings, waiter).run()

    stack = StackFolder.read(path)
    warnings = tuple(mark_waived(list(out_of_date(stack)), settings.waivers))
    if (refusal := RunReport(findings=warnings)).errors:
        return refusal
    try:
        with planner_in(stack, terraform, given, settings, waiter) as planner:
            report = roll_stack(planner)
    except Stopped as stopped:
        report = RunReport(findings=stopped.findings)
    return evolve(report, findings=warnings + report.findings)
