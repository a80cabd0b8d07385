"""The rules about a project that does not hold the stack, or holds it twice."""

from collections import defaultdict
from collections.abc import Iterator

from hostspread.findings import Finding, counted, in_order, listed, new_finding
from hostspread.model.project import Project
from hostspread.model.server import Server


def judge_copies(project: Project) -> Iterator[Finding]:
    servers = project.servers.values()
    in_state = [server for server in servers if server.key in project.in_state]
    if len(in_state) > 1 and all(server.live.missing for server in in_state):
        summary = f"these credentials see none of the state's {counted(len(in_state), 'server')}"
        fix = "use credentials for the project that Terraform deploys to"
        yield new_finding("wrong-project", summary, fix)

    by_name: dict[tuple[str, str], list[Server]] = defaultdict(list)
    for server in servers:
        if not server.live.missing:
            by_name[server.stack or "", server.name].append(server)
    doubled: dict[str, list[str]] = defaultdict(list)
    for (stack, name), namesakes in by_name.items():
        if len(namesakes) > 1 and _are_copies(namesakes, project):
            doubled[stack].append(name)
    for stack, names in sorted(doubled.items()):
        yield new_finding(
            "second-copy",
            f"more than one server is called {listed(sorted(names, key=in_order))}, so "
            f"{f'the stack {stack}' if stack else 'the stack'} seems to run twice, and its pools count both",
            "find the state of each copy, and destroy the one that is not wanted; if both are, waive this",
            f"stack {stack}" if stack else None,
            severity="error" if stack else "warning",
        )


def _are_copies(namesakes: list[Server], project: Project) -> bool:
    """A Heat group or a `count` may give all its members one name, which then has no number at its end."""
    first = namesakes[0]
    if first.stack:
        return not first.intent or first.name[-1:].isdecimal()
    return len({server.key in project.in_state for server in namesakes}) > 1  # only some are in the state
