"""Decides a problem, with the cheapest proof that will do, and words the answer."""

import time
from collections.abc import Iterator

from hostspread.findings import Finding, Severity, listed, new_finding
from hostspread.placement.scheduler import shortages
from hostspread.placement.scheduler.counting import unproved
from hostspread.placement.scheduler.problem import Problem, Stranding

_STEPS_SHOWN = 12
_REMEDY_SHARE = 0.2  # of the time limit: the verdict is settled by then, and only the advice can improve


def judge(problem: Problem, time_limit: float) -> list[Finding]:
    findings = [*shortages.without_hosts(problem), *shortages.of_groups(problem)]
    if any(finding.severity == "error" for finding in findings) or not unproved(problem):
        return findings
    return [*findings, *(list(shortages.of_capacity(problem)) or _search(problem, time_limit))]


def _search(problem: Problem, time_limit: float) -> Iterator[Finding]:
    deadline = time.monotonic() + time_limit
    from hostspread.placement.scheduler import remedies, search
    from hostspread.placement.scheduler.simulation import simulate
    from hostspread.placement.scheduler.solver import Undecided

    plain = simulate(problem, problem.indexes("running", "new"))
    stranding, placement = (plain, None) if isinstance(plain, Stranding) else (None, plain)
    severity: Severity = "error" if stranding else "warning"
    try:
        if placement is None and (placement := search.find_placement(problem, deadline)) is None:
            yield _no_placement(problem, stranding)
            return
        stranding = stranding or search.find_stranding(problem, deadline)
    except Undecided:
        if not stranding:
            first = problem.requests[unproved(problem)[0]]
            yield new_finding(
                "undecided",
                "the servers fit in their declared order, but the search for a proof ran out of time",
                "apply it; or, for a proof, raise --time-limit or pin the servers to zones",
                first.server.address,
                severity=severity,
                details=(shortages.trail(problem, first.shape),),
            )
            return
    if stranding:
        stranding = search.shortened(problem, stranding)
        request, deadline = problem.requests[stranding.victim], time.monotonic() + time_limit * _REMEDY_SHARE
        unsure = "the search for any placement ran out of time: add capacity, or raise --time-limit"
        yield new_finding(
            "may-strand",
            "other servers can take every host that qualifies for this one",
            remedies.remedy(problem, stranding, placement, deadline) if placement else unsure,
            request.server.address,
            severity=severity,
            details=(shortages.trail(problem, request.shape), *_steps(problem, stranding)),
        )


def _no_placement(problem: Problem, stranding: Stranding | None) -> Finding:
    assert stranding
    request = problem.requests[stranding.victim]
    return new_finding(
        "no-placement",
        "each server has a host, but no arrangement has room for all of them within their policies",
        "use fewer or smaller servers, loosen a pin or a policy, or add a host",
        request.server.address,
        details=(shortages.trail(problem, request.shape), *_steps(problem, stranding)),
    )


def _steps(problem: Problem, stranding: Stranding) -> list[str]:
    verbs = {"new": "lands on", "running": "is on", "leaving": "has not yet left"}
    steps = [
        f"{request.server.address} {verbs[request.role]} {problem.cloud.hosts[host].name}"
        for index, host in stranding.placement.items()
        for request in [problem.requests[index]]
    ]
    lines = [f"  {number}. {step}" for number, step in enumerate(steps[:_STEPS_SHOWN], 1)]
    if len(steps) > _STEPS_SHOWN:
        lines.append(f"  and {len(steps) - _STEPS_SHOWN} more")
    request = problem.requests[stranding.victim]
    hosts = listed([problem.cloud.hosts[host].name for host in request.shape.hosts])
    cause = (
        f"has no room or is ruled out by {team.group.name}" if (team := request.hard_team) else "has no room"
    )
    return [
        "for example:",
        *lines,
        f"  then each of {hosts} {cause}, and {request.server.address} is stranded",
    ]
