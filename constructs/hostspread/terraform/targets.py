"""Works out the `-target` options that change one server of a plan, and what cannot be targeted at all.

`-target` narrows the blocks that it names, and takes every block that they depend on whole.
"""

from collections import defaultdict
from collections.abc import Iterator, Set

from hostspread.findings import Finding
from hostspread.placement.steps import Work
from hostspread.terraform.disruption.causes import forcing, what_befalls
from hostspread.terraform.disruption.resources import (
    GROUP,
    NETWORK,
    PORT,
    PORT_ATTACHMENT,
    SERVER,
    SUBNET,
    VOLUME_ATTACHMENT,
    VOLUMES,
    Resources,
    after,
    before,
    label,
)
from hostspread.terraform.disruption.servers import is_started, takes_down, why_lost
from hostspread.terraform.plan import Change, Plan
from hostspread.terraform.references import References, without_keys
from hostspread.terraform.state import state_resources

_Key = tuple[str, str | int | None]

_SHARED = {
    GROUP: "server group",
    NETWORK: "network",
    SUBNET: "subnet",
    "openstack_networking_secgroup_v2": "security group",
}


def is_pending(change: Change) -> bool:
    return change.actions not in (("no-op",), ("read",))


def obstacles(plan: Plan, program: str) -> Iterator[Finding]:
    if moved := [change for change in plan.changes if change.previous_address not in ("", change.address)]:
        yield Finding(
            rule="cannot-roll",
            severity="error",
            summary="a moved block is pending, and Terraform takes no targeted plan that leaves a move out",
            details=tuple(f"{change.previous_address} moves to {change.address}" for change in moved),
            fix=f"record the moves alone with `{program} apply -refresh-only`, then roll",
        )
    triggered = [each for each in plan.changes if each.reason == "replace_by_triggers" and not forcing(each)]
    if triggered and any(map(takes_down, Resources(plan).of(SERVER))):
        yield Finding(
            rule="cannot-roll",
            severity="error",
            summary="replace_triggered_by fires only once, so after the first step Terraform would forget it",
            details=tuple(change.address for change in triggered),
            fix=f"mark each of these with `{program} taint`, take replace_triggered_by out, roll, "
            "and put it back",
        )
    for change in plan.changes:
        if change.type in _SHARED and change.action.startswith("replace"):
            kind = _SHARED[change.type]
            yield Finding(
                rule="cannot-roll",
                severity="error",
                summary=f"the {kind} itself is replaced, which cannot be done one member at a time",
                place=change.address,
                details=(what_befalls(change),),
                fix=f"undo that edit; declare a second {kind} under a new id, point the members at it, "
                "roll, and only then remove the first",
            )


def read_work(plan: Plan) -> dict[str, Work]:
    """Cover each server that is created, started or taken down, or that gains a follower."""
    resources = Resources(plan)
    references = resources.references
    servers = list(resources.of(SERVER))
    followers = _followers(plan, resources, references)
    parts = {server: _parts(server, resources) for server in servers}
    # The blocks that must not be taken whole, each with the servers that this would touch.
    touches: dict[str, set[Change]] = defaultdict(set)
    for server in servers:
        own = [server] if server.action == "create" or is_started(server) or takes_down(server) else []
        for change in (*own, *filter(why_lost, parts[server])):
            touches[_block(change)].add(server)
    changing = {server for touched in touches.values() for server in touched}
    changing |= {server for server in servers if any(each.action == "create" for each in followers[server])}
    graph = _dependencies(plan, references, servers)
    additions = _additions(plan, followers)
    work = {}
    for server in changing:
        narrowing = [part for part in parts[server] if _block(part) in touches]
        changes = [server, *narrowing, *followers[server]]
        if not server.before:
            changes += _joiners(server, parts[server], additions, graph, touches.keys())
        targets = dict.fromkeys(change.address for change in changes)
        whole = _reachable(graph, set(map(without_keys, targets))) - set(map(without_keys, targets))
        pulls = {other for block in whole & touches.keys() for other in touches[block]}
        pulls |= {other for part in narrowing for other in touches[_block(part)] if part in parts[other]}
        pulls |= {other for other in changing if other.address == server.address}  # a deposed object
        work[label(server)] = Work(targets=tuple(targets), pulls=frozenset(map(label, pulls - {server})))
    return work


def _parts(server: Change, resources: Resources) -> list[Change]:
    """A server that does not exist names nothing by id, so its parts are those with its key or its name."""
    if server.before:
        return resources.parts(server)
    key, name = _key(server), after(server).text("name")
    return [
        part
        for part in resources.of(PORT, *VOLUMES)
        if (key != ("", None) and _key(part) == key) or name == after(part).text("name") != ""
    ]


def _followers(plan: Plan, resources: Resources, references: References) -> dict[Change, list[Change]]:
    """What must change in the same step as a server: attachments, and whatever holds its id or address."""
    holders: dict[str, set[Change]] = defaultdict(set)
    for server in resources.of(SERVER):
        old = before(server)
        ports = old.of_blocks("network", "port")
        for value in (old.text("id"), *ports, *old.of_blocks("network", "fixed_ip_v4")):
            holders[value].add(server)
    followers = defaultdict(list)
    for change in plan.changes:
        if not is_pending(change) or change.type in (SERVER, PORT, *_SHARED):
            continue
        found = {
            server for value in _texts([change.before, change.after]) for server in holders.get(value, ())
        }
        if change.type in (VOLUME_ATTACHMENT, PORT_ATTACHMENT) and not found:
            known = after(change).text("instance_id")
            found = holders[known] if known else _new_holder(change, references)
        if len(found) == 1:
            followers[next(iter(found))].append(change)
    return followers


def _additions(plan: Plan, followers: dict[Change, list[Change]]) -> dict[_Key, list[Change]]:
    """The new instances of repeated blocks that follow no server yet."""
    taken = {change for changes in followers.values() for change in changes}
    additions = defaultdict(list)
    for change in plan.changes:
        free = change.action == "create" and change.type not in (SERVER, PORT) and change not in taken
        if free and _key(change) != ("", None):
            additions[_key(change)].append(change)
    return additions


def _joiners(
    server: Change,
    parts: list[Change],
    additions: dict[_Key, list[Change]],
    graph: dict[str, set[str]],
    touched: Set[str],
) -> Iterator[Change]:
    """What puts a new server to use, such as a load balancer's member, has no id or address to know it by.

    It has the key of the server or of a part, and depends on one. What would pull other servers is left out.
    """
    own = set(map(_block, (server, *parts)))
    pulled_anyway = _reachable(graph, own)
    for key in dict.fromkeys(map(_key, (server, *parts))):
        for change in additions.get(key, ()):
            needed = _reachable(graph, {_block(change)})
            if change not in parts and needed & own and needed & touched <= pulled_anyway:
                yield change


def _texts(value: object) -> Iterator[str]:
    """At any depth, as a provisioner's resource keeps a server's id in a map or a list of triggers."""
    pending = [value]
    for each in pending:
        if isinstance(each, dict | list):
            pending += each.values() if isinstance(each, dict) else each
        elif each and isinstance(each, str):
            yield each


def _new_holder(attachment: Change, references: References) -> set[Change]:
    servers = {each for each in references.sources(attachment, "instance_id") or () if each.type == SERVER}
    return servers if len(servers) == 1 else {server for server in servers if server.action == "create"}


def _dependencies(plan: Plan, references: References, servers: list[Change]) -> dict[str, set[str]]:
    """Between blocks. The state adds what the configuration hides behind locals and dynamic blocks."""
    addresses = {change.address for change in plan.changes}
    graph: dict[str, set[str]] = defaultdict(set)
    for node, others in references.dependencies().items():
        node, *rest = (without_keys(each) if each in addresses else each for each in (node, *others))
        graph[node].update(rest)
    recorded = {
        each["address"]: each.get("depends_on") or ()
        for each in state_resources(plan.raw.get("prior_state", {}), plan.file)
    }
    for address, blocks in recorded.items():
        graph[without_keys(address)].update(blocks)
    # Nothing is recorded for a new server: assume that it uses the repeated blocks that the others use.
    repeated = {_block(each) for each in plan.changes if each.index is not None and each.type != SERVER}
    usual = {block for server in servers for block in recorded.get(server.address, ()) if block in repeated}
    for server in servers:
        if not server.before:
            graph[_block(server)] |= usual
    return graph


def _reachable(graph: dict[str, set[str]], start: set[str]) -> set[str]:
    found, fresh = set(start), start
    while fresh := {other for node in fresh for other in graph.get(node, ())} - found:
        found |= fresh
    return found


def _key(change: Change) -> _Key:
    return change.module, change.index


def _block(change: Change) -> str:
    return without_keys(change.address)
