"""From a plan to the tasks and the pools of a goal."""

from collections.abc import Collection, Sequence

from attrs import evolve

from hostspread.findings import in_order
from hostspread.impact.disruption import Disruption
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading.causes import forcing, why_edited
from hostspread.impact.rules import staying
from hostspread.maintenance.core.goal import Effect, Task
from hostspread.maintenance.plans.targets import read_work
from hostspread.model.live_server import LiveServer
from hostspread.model.pool import Pool, find_pools
from hostspread.model.quorums import StatedQuorum
from hostspread.model.server import Server
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER

_BY_RESTART = "--restart asks for it"
_ACTIONS = {
    "deleted": "remove",
    "replaced": "replace",
    "rebuilt": "rebuild",
    "resized": "resize",
    "stopped": "stop",
}
_FATES: dict[Effect, str] = {
    "adds": "created",
    "starts": "brought up",
    "keeps": "kept, and what belongs with it is created",
}


def read_tasks(
    plan: Deployment,
    disruption: Disruption,
    options: GuardOptions,
    *,
    last: Collection[str] = (),
    unchained: bool = False,
    remote: bool = False,
) -> list[Task]:
    """A remote run cannot be told to create a group's members in turn, so there they go in no batch."""
    work = read_work(plan, unchained=unchained)
    resources = {each.label: each for each in Index(plan).of(SERVER)}
    pools = staying(disruption, options, find_pools(disruption.servers, options.quorums))
    needed = {member.address for pool in pools for member in pool.members}
    servers = (server for server in disruption.servers if server.address in work)
    return [
        Task(
            address=server.address,
            effect=_effect(server),
            action=_action(server),
            fate=_fate(server),
            causes=_causes(server, resources[server.address]),
            targets=work[server.address].targets,
            pulls=work[server.address].pulls,
            last=server.address in last,
            alone=remote and bool(server.group),
            may_destroy=server.change.deleted and server.address not in needed,
        )
        for server in sorted(servers, key=lambda server: in_order(server.address))
    ]


def with_restarts(tasks: Sequence[Task], servers: Sequence[Server], last: Collection[str]) -> list[Task]:
    """Each of these servers is shut down and started, unless its own task does that anyway."""
    by_address = {task.address: task for task in tasks}
    restart = {"effect": "restarts", "action": "restart", "fate": "restarted", "causes": (_BY_RESTART,)}
    for server in servers:
        task = by_address.get(server.address)
        if task is None or task.effect == "keeps":
            task = task or Task(address=server.address, effect="keeps", way="restart")
            by_address[server.address] = evolve(task, last=server.address in last, **restart)  # type: ignore[arg-type]
    return sorted(by_address.values(), key=lambda task: in_order(task.address))


def with_restores(tasks: Sequence[Task], volumes: Collection[str]) -> list[Task]:
    return [
        task if set(task.targets).isdisjoint(volumes) else evolve(task, action="restore") for task in tasks
    ]


def read_pools(servers: Sequence[Server], quorums: Sequence[StatedQuorum]) -> list[Pool]:
    """As they are at any one step. A cluster that moves to another group or name is one pool throughout."""
    movers = {_move(each): each.address for each in servers if each.change.outages and any(_move(each))}
    moment = [each if each.address in movers.values() else _at_rest(each) for each in servers]
    return find_pools(moment, quorums)


def _move(server: Server) -> tuple[object, object]:
    old = server.now
    group = old.group_key != server.group_key and (old.group_key, server.group_key)
    return group, old.intent != server.intent and (old.intent, server.intent)


def _at_rest(server: Server) -> Server:
    live = server.live if server.live.planned else LiveServer(status="ACTIVE")
    return evolve(server, live=live, change=evolve(server.change, outages=()))


def _effect(server: Server) -> Effect:
    if server.change.deleted:
        return "removes"
    if server.change.action == "create":
        return "adds"
    if outages := server.change.outages:
        return "stops" if all(outage.harm == "stopped" for outage in outages) else "restarts"
    return "keeps" if server.live.up or server.spec.stays_off else "starts"


def _action(server: Server) -> str:
    """The gravest thing that happens to it."""
    harms = {outage.harm for outage in server.change.outages}
    if server.change.action == "create" and not harms:
        return "create"
    usual = "start" if _effect(server) == "starts" else "change"
    return next((action for harm, action in _ACTIONS.items() if harm in harms), usual)


def _fate(server: Server) -> str:
    harms = dict.fromkeys(outage.harm for outage in server.change.outages)
    return " and ".join(harms) or _FATES["keeps" if server.live.missing_volumes else _effect(server)]


def _causes(server: Server, resource: Resource) -> tuple[str, ...]:
    causes = [outage.cause for outage in server.change.outages]
    if resource.action.startswith("replace"):  # Terraform names only what forces that
        for keys in ("image_name", "image_id"), ("flavor_name", "flavor_id"):
            known = (key for key in keys if resource.after.known_text(key))
            edited = [key for key in known if resource.after.get(key) != resource.before.get(key)]
            causes += (why_edited(resource, [key]) for key in edited[:1] if key not in forcing(resource))
    return tuple(causes)
