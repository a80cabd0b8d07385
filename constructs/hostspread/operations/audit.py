"""`audit`: compare where servers really are with their groups and intent, and see whether they serve."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from attrs import evolve

from hostspread.cloud.connection import connect, place_of
from hostspread.cloud.nova import Nova
from hostspread.files import FilePath
from hostspread.findings import input_error, listed
from hostspread.findings.waivers import read_waivers, waive
from hostspread.health.audited import AuditReport
from hostspread.health.commands import Commands
from hostspread.health.judgement import pools_of
from hostspread.health.losses import find_places
from hostspread.health.readiness import Outcome, ReadyTests
from hostspread.health.reading import of_stack, read_projects, servers_in_state
from hostspread.health.report import report_on
from hostspread.model.command import from_flag
from hostspread.model.intent import Quorum
from hostspread.model.quorums import read_quorums
from hostspread.projects.cdktf_project import CdktfProject, find_stack, is_project
from hostspread.projects.stack_folder import StackFolder


def audit(
    cloud: str | None = None,
    *,
    folder: FilePath | None = None,
    stack: str | None = None,
    state: FilePath | None = None,
    ready: str | None = None,
    time_limit: float = 30,
    quorum: Mapping[str, Quorum] | None = None,
    waivers: Mapping[str, str] | None = None,
    lose: Sequence[str] = (),
    all_projects: bool = False,
) -> AuditReport:
    """Say where a project's servers really are, and what each pool survives. Needs `hostspread[cloud]`.

    `cloud` is an entry of clouds.yaml; without it, the `OS_*` variables apply. `folder` is a synthesized
    project or stack, whose cloud, region and `ready` tests are then used. `ready` beats those tests, and each
    may take `time_limit` seconds. `stack` narrows the audit to one stack. `state` is a file from
    `terraform show -json`, which shows pools, groups and members that the cloud does not. `quorum` and
    `waivers` are as for `guard`. `lose` names hosts or zones, whose loss together no pool may fail.
    `all_projects` is for administrators. Bad input raises `InputError`, and a cloud that fails raises
    `CloudUnavailable`.
    """
    quorums, accepted = read_quorums(quorum), read_waivers(waivers)
    if state and all_projects:
        raise input_error("--state", "a state belongs to one project", "leave out --state or --all-projects")
    if folder and all_projects:
        raise input_error("--all-projects", "a folder belongs to one project", "leave one of them out")
    if not isinstance(time_limit, int | float) or time_limit < 1:
        raise input_error("time_limit", f"it cannot be {time_limit!r}", "give a number that is at least 1")
    stacks = _stacks_in(Path(folder), stack) if folder else []
    if folder and not is_project(Path(folder)):
        stack = stacks[0].name
    tests = ReadyTests(stacks=stacks, flag=from_flag("ready", ready), seconds=time_limit)
    managed = servers_in_state(state) if state else []
    with connect(cloud or _shared_setting(stacks, "cloud"), _shared_setting(stacks, "region")) as connection:
        whole = read_projects(connection, managed, all_projects=all_projects)
        projects = whole if stack is None else of_stack(whole, stack)
        places = [lose] if isinstance(lose, str) else lose
        lost = find_places("--lose", places, projects, cache(Nova(connection).places))
        region = place_of(connection).region
    outcomes: dict[str, Outcome] = {}
    for project, pools in zip(whole, pools_of(projects, quorums), strict=True):
        outcomes |= tests.run(pools, list(project.servers.values()))
    run = Commands(cloud=cloud, stack=stack, all_projects=all_projects)
    report = report_on(projects, quorums, lost, run, outcomes, with_state=bool(state))
    findings = [*tests.blind_spots(projects[0].servers.values()), *report.findings]
    return evolve(report, region=region, findings=tuple(waive(findings, accepted)))


def _stacks_in(folder: Path, name: str | None) -> list[StackFolder]:
    """As they were last synthesized, since an audit changes nothing."""
    if is_project(folder):
        return CdktfProject.read(folder).last_synthesis().chosen([name or "*"])
    stack = find_stack(folder)
    if not stack.configuration:
        fix = "name a folder with cdktf.json, and run `cdktf synth` there; for plain Terraform, use --state"
        raise input_error(str(folder), "there is no synthesized stack here", fix)
    if name not in (None, stack.name):
        raise input_error("--stack", f"{folder} is the stack {stack.name!r}", "leave out --stack")
    return [stack]


def _shared_setting(stacks: Sequence[StackFolder], name: str) -> str | None:
    values = {stack.provider_setting(name) for stack in stacks}
    if len(values) > 1:
        fix = f"one audit covers one: give --stack with one of {listed([stack.name for stack in stacks])}"
        raise input_error(None, f"the project's stacks differ in their {name}", fix)
    return next(iter(values), None)
