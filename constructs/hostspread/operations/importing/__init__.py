"""`import`: write a program for what already runs, so that Terraform takes it over with nothing rebuilt."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from hostspread.cloud.connection import connect
from hostspread.findings import Finding, counted, input_error, listed, new_finding
from hostspread.model.adoption import as_json
from hostspread.model.intent import STACK
from hostspread.operations.importing.balancers import Balancers
from hostspread.operations.importing.cloud import Holdings
from hostspread.operations.importing.draft import Draft
from hostspread.operations.importing.machines import read_machines
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.networks import Networks
from hostspread.operations.importing.security import Security
from hostspread.operations.importing.selection import Selection
from hostspread.operations.importing.servers import Servers, crowding
from hostspread.projects import files
from hostspread.projects.source import Call, Code, written
from hostspread.provider.engine import Engine

IDS = "imported.json"


@frozen(kw_only=True)
class Imported:
    stack: str
    servers: int
    resources: int
    findings: Sequence[Finding]


def import_project(
    folder: Path,
    *,
    cloud: str | None,
    stack: str | None,
    servers: Sequence[str],
    exclude: Sequence[str],
    engine: Engine,
    overwrite: bool,
) -> Imported:
    name = files.stack_name(stack, folder)
    files.require_free(
        folder, () if overwrite else (*files.NAMES, IDS), "name another folder, or pass --overwrite"
    )
    with connect(cloud) as connection:
        holdings = Holdings(connection)
        selection = Selection(holdings, servers=servers, exclude=exclude, stack=stack)
        stacks = {each["metadata"].get(STACK) for each in selection.servers.values()} - {None}
        if not stack and len(stacks) == 1 and files.is_stack_name(next(iter(stacks))):
            name = next(iter(stacks))
        draft = Draft(holdings, selection, name)
        sets = _write(draft)
    if not draft.adoptions:
        fix = "check that the credentials are for the right project; `hostspread init` starts a new one"
        raise input_error(
            None, "there is nothing to import" + "".join(f"; {each}" for each in draft.left.values()), fix
        )
    body = [
        *written(Call("OpenStackStack", Code("app"), name, cloud=cloud), "stack = "),
        "",
        *draft.lines,
        "",
        "# This ties all of the above to what runs. Keep it, also after the first deploy.",
        f'adopt_all(stack, Path(__file__).with_name("{IDS}"))',
    ]
    main = files.program(
        "What `hostspread import` found. Edit it as your own.", engine, draft.names, body, paths=True
    )
    files.write_project(folder, engine, {"main.py": main, IDS: as_json(draft.adoptions)})
    return Imported(
        stack=name,
        servers=sum(len(each.machines) for each in sets),
        resources=len(draft.adoptions),
        findings=[*_left_alone(draft), *_other_owners(draft, stacks), *_unprotected(sets, name)],
    )


def _write(draft: Draft) -> list[Members]:
    machines = list(read_machines(draft))
    # What a server that is left alone uses must outlive the stack.
    draft.selection.servers = {each.id: each.server for each in machines}
    networks, security = Networks(draft), Security(draft)
    servers = Servers(draft, networks, security, machines)
    for part in networks, security, servers, Balancers(draft, networks, servers.sets):
        draft.paragraph()
        part.write()
    while draft.lines and not draft.lines[-1]:
        draft.lines.pop()
    return servers.sets


def _left_alone(draft: Draft) -> Iterator[Finding]:
    cloud, adopted = draft.cloud, draft.adopted_ids()
    adopted |= {key for key, group in cloud.security_groups.items() if group["name"] == "default"}
    reasons = {
        "volume": (cloud.volumes, "no imported server has it attached"),
        "floating IP": (cloud.floating_ips, "it is not on the first port of what is imported"),
        "port": (
            {each["id"]: each for each in cloud.ports_of[""]},
            "no server has it, or may hold its address",
        ),
        "load balancer": (cloud.balancers, "none of its listeners leads to exactly one imported pool"),
        "listener": (cloud.listeners, "it does not lead to exactly one imported pool"),
        "L7 policy": (cloud.policies, "only a redirect of every path can be imported"),
        "network": (
            {k: v for k, v in cloud.networks.items() if cloud.is_own(v)},
            "it is used from outside the import",
        ),
        "router": (cloud.routers, "it is used from outside the import"),
        "security group": (cloud.security_groups, "it is used from outside the import"),
    }
    for what, (records, reason) in reasons.items() if draft.selection.is_whole else ():
        for record in (each for each in records.values() if each["id"] not in adopted):
            draft.leave(what, {"name": record.get("floating_ip_address"), **record}, reason)
    for record in (*cloud.routers.values(), *cloud.subnets.values()):
        if record["id"] in adopted and (record.get("routes") or record.get("host_routes")):
            draft.leave("the static routes of", record, "no construct has routes")
    if draft.left:
        summary = (
            f"Terraform will not manage {counted(len(draft.left), 'resource')}, which no construct describes"
        )
        important = any(each.startswith(("server ", "load balancer ")) for each in draft.left.values())
        fix = "nothing to do, unless you want Terraform to manage one: then declare it yourself"
        yield new_finding(
            "not-imported",
            summary,
            fix,
            details=draft.left.values(),
            severity="warning" if important else "info",
        )
    if draft.notes:
        fix = "complete main.py before one of these is replaced"
        yield new_finding(
            "incomplete-import", "some servers could not be made again as they are", fix, details=draft.notes
        )


def _other_owners(draft: Draft, stacks: set[str]) -> Iterator[Finding]:
    owners = [f"Heat stack {name}" for name in draft.cloud.heat_stacks]
    owners += (f"hostspread stack {name}" for name in sorted(stacks - {draft.stack}))
    if owners:
        summary = f"some of this may belong to {listed(owners)}, which could still change or delete it"
        fix = "leave those servers out with --exclude, or make their owner let go"
        yield new_finding("other-owner", summary, fix)


def _unprotected(sets: Sequence[Members], stack: str) -> Iterator[Finding]:
    for members in (each for each in sets if len(each.machines) > 1):
        hosts, most = crowding(members)
        groups = [each.group for each in members.machines]
        summary = f"{len(members.machines)} servers are on {counted(hosts, 'host')}"
        if not all(groups):
            fix = (
                f'deploy first; then give the pool server_group=ServerGroup(stack, "{members.id}_apart", '
                f'policy="anti-affinity"), and run `hostspread roll cdktf.out/stacks/{stack}`'
            )
            summary += ", and no server group keeps them apart"
        elif groups[0] and groups[0].apart and most > groups[0].max_per_host:
            summary, fix = f"{summary}, against their group's policy", "run `hostspread repair`"
        else:
            continue
        yield new_finding(
            "unprotected",
            summary,
            fix,
            f"pool {members.id}",
            [listed([m.name for m in members.machines], 10)],
        )
