"""Stacks that go to one project share its quotas, its hosts and its server groups."""

from collections.abc import Sequence

from attrs import evolve

from hostspread.findings import Finding, listed
from hostspread.model.group import Group
from hostspread.model.inventory import Inventory
from hostspread.model.server import Server
from hostspread.placement import quota
from hostspread.placement.verdict import in_cloud, room_on_hosts, verdict_of, worst
from hostspread.placement.workload import Workload
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index


def shortages_together(
    stacks: Sequence[Workload], alone: Sequence[Finding], inventory: Inventory, time_limit: float | None
) -> list[Finding]:
    """What is graver than the findings of each stack `alone`. The stacks may be applied in any order."""
    joint = _joined(stacks, inventory)
    findings = list(quota.judge(quota.needs(joint, inventory), joint, inventory))
    if inventory.hosts is not None:
        # Nothing says that two stacks are applied at the same time, so their servers do not race.
        findings += room_on_hosts(joint, inventory, 1, time_limit)
    so_far, names = verdict_of(alone), listed([stack.name for stack in stacks])
    return [
        evolve(
            each,
            summary=f"with the stacks {names} in one project, {each.summary}",
            fix=f"{each.fix}; or, if the stacks go to different projects, check each by its own folder",
        )
        for each in findings
        if worst([so_far, verdict_of([each])]) != so_far
    ]


def _joined(stacks: Sequence[Workload], inventory: Inventory) -> Workload:
    """One workload, in which each address starts with the name of its stack."""
    servers, claims, aggregates = [], [], []
    dependencies, deployed, groups = dict[str, list[str]](), dict[str, Server](), dict[str, Group]()
    for stack in stacks:
        others = [each for each in stacks if each is not stack]
        own = in_cloud(stack, inventory, others)
        for server in own.servers:
            if group := server.known_group:
                is_own = group.key in own.dependencies
                group = evolve(group, key=own.place(group.key)) if is_own else group
                group = groups.setdefault(group.id or group.key, group)
            servers.append(evolve(server, address=own.place(server.address), group=group or server.group))
        claims += [evolve(each, address=own.place(each.address)) for each in own.claims]
        aggregates += [evolve(each, address=own.place(each.address or "")) for each in own.aggregates]
        deployed |= {own.place(address): server for address, server in own.deployed.items()}
        for node, needs in own.dependencies.items():
            dependencies[own.place(node)] = list(map(own.place, needs))
        # An aggregate of one stack is taken to be there before the servers of another.
        awaited = [other.place(each.address or "") for other in others for each in other.aggregates]
        for server in own.servers:
            dependencies.setdefault(own.place(server.address), []).extend(awaited)
    return Workload(
        index=Index(Deployment(name="", planned=False, resources=())),
        servers=tuple(servers),
        deployed=deployed,
        claims=tuple(claims),
        aggregates=tuple(aggregates),
        dependencies=dependencies,
    )
