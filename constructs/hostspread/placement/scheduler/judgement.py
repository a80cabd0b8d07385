"""Decides a problem, with the cheapest proof that will do, and words the answer."""

import time
from itertools import islice

from attrs import evolve

from hostspread.findings import Finding, listed, new_finding
from hostspread.placement.scheduler import shortages
from hostspread.placement.scheduler.counting import unproved
from hostspread.placement.scheduler.problem import Problem, Stranding

_STEPS_SHOWN = 12
_VERBS = {"new": "lands on", "running": "is on", "leaving": "has not yet left"}
_REMEDY_SHARE = 0.2  # of the time limit: the verdict is settled by then, and only the advice can improve


def judge(problem: Problem, time_limit: float) -> list[Finding]:
    findings = [*shortages.without_hosts(problem), *shortages.of_groups(problem)]
    if any(finding.severity == "error" for finding in findings) or not unproved(problem):
        return findings
    finding = shortages.of_capacity(problem) or _search(problem, time_limit)
    return [*findings, finding] if finding else findings


def _search(problem: Problem, time_limit: float) -> Finding | None:
    deadline = time.monotonic() + time_limit
    from hostspread.placement.scheduler import remedies, search
    from hostspread.placement.scheduler.simulation import simulate
    from hostspread.placement.scheduler.solver import Undecided

    plain = simulate(problem, problem.indexes("running", "new"))
    placement = stranding = None
    try:
        if isinstance(plain, Stranding):
            stranding = plain
            if (placement := search.find_placement(problem, deadline)) is None:
                summary = "each server has a host,"
                summary += " but no arrangement has room for all of them within their policies"
                fix = "use fewer or smaller servers, loosen a pin or a policy, or add a host"
                return _with_example("no-placement", summary, fix, problem, stranding)
        else:
            placement, stranding = plain, search.find_stranding(problem, deadline)
    except Undecided:
        if not stranding:
            first = problem.requests[unproved(problem)[0]]
            summary = "the servers fit in their declared order, but the search for a proof ran out of time"
            fix = "apply it; or, for a proof, raise --time-limit or pin the servers to zones"
            trail = shortages.trail(problem, first.shape)
            return new_finding("undecided", summary, fix, first.server.address, [trail])
    if not stranding:
        return None
    stranding = search.shortened(problem, stranding)
    fix = "the search for any placement ran out of time: add capacity, or raise --time-limit"
    if placement:
        fix = remedies.remedy(problem, stranding, placement, time.monotonic() + time_limit * _REMEDY_SHARE)
    summary = "other servers can take every host that qualifies for this one"
    finding = _with_example("may-strand", summary, fix, problem, stranding)
    return evolve(finding, severity="error" if isinstance(plain, Stranding) else "warning")


def _with_example(rule: str, summary: str, fix: str, problem: Problem, stranding: Stranding) -> Finding:
    victim, hosts = problem.requests[stranding.victim], problem.cloud.hosts
    lines = [shortages.trail(problem, victim.shape), "for example:"]
    for number, (index, host) in enumerate(islice(stranding.placement.items(), _STEPS_SHOWN), 1):
        request = problem.requests[index]
        lines.append(f"  {number}. {request.server.address} {_VERBS[request.role]} {hosts[host].name}")
    if len(stranding.placement) > _STEPS_SHOWN:
        lines.append(f"  and {len(stranding.placement) - _STEPS_SHOWN} more")
    names, team = listed([hosts[host].name for host in victim.shape.hosts]), victim.hard_team
    cause = f"has no room or is ruled out by {team.group.name}" if team else "has no room"
    lines.append(f"  then each of {names} {cause}, and {victim.server.address} is stranded")
    return new_finding(rule, summary, fix, victim.server.address, lines)
