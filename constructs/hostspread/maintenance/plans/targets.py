"""Works out the `-target` options that change one server of a plan, and what cannot be targeted at all.

`-target` narrows the blocks that it names, and takes every block that they depend on whole.
"""

from collections import defaultdict
from collections.abc import Iterator, Set

from attrs import frozen

from hostspread.findings import Finding, new_finding
from hostspread.impact.reading.causes import forcing, what_befalls
from hostspread.impact.reading.servers import is_started, takes_down, why_lost
from hostspread.model.addresses import without_keys
from hostspread.model.intent import Intent
from hostspread.terraform.attributes import Reference
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.index import Index
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import (
    GROUP,
    NETWORK,
    PORT,
    PORT_ATTACHMENT,
    SECURITY_GROUP,
    SERVER,
    SUBNET,
    VOLUME_ATTACHMENT,
    VOLUMES,
)

_Key = tuple[str, str | int | None]

_SHARED = {
    GROUP: "server group",
    NETWORK: "network",
    SUBNET: "subnet",
    SECURITY_GROUP: "security group",
}


@frozen(kw_only=True)
class Work:
    """What it takes to bring one server up to date."""

    targets: tuple[str, ...]
    pulls: frozenset[str]
    """The other servers whose pending changes Terraform would apply along with these targets."""


def obstacles(plan: Deployment, program: str) -> Iterator[Finding]:
    if moved := [change for change in plan.resources if change.previous_address not in ("", change.address)]:
        yield new_finding(
            "cannot-roll",
            "a moved block is pending, and Terraform takes no targeted plan that leaves a move out",
            f"record the moves alone with `{program} apply -refresh-only`, then roll",
            details=tuple(f"{change.previous_address} moves to {change.address}" for change in moved),
        )
    triggered = [
        each for each in plan.resources if each.reason == "replace_by_triggers" and not forcing(each)
    ]
    if triggered and any(map(takes_down, Index(plan).of(SERVER))):
        yield new_finding(
            "cannot-roll",
            "replace_triggered_by fires only once, so after the first step Terraform would forget it",
            f"mark each of these with `{program} taint`, take replace_triggered_by out, roll, "
            "and put it back",
            details=tuple(change.address for change in triggered),
        )
    for change in plan.resources:
        if change.type in _SHARED and change.action.startswith("replace"):
            kind = _SHARED[change.type]
            yield new_finding(
                "cannot-roll",
                f"the {kind} itself is replaced, which cannot be done one member at a time",
                f"undo that edit; declare a second {kind} under a new id, point the members at it, "
                "roll, and only then remove the first",
                change.address,
                details=(what_befalls(change),),
            )


def read_work(plan: Deployment, *, unchained: bool = False) -> dict[str, Work]:
    """Cover each server that is created, started or taken down, or that gains a follower.

    `unchained` says that the plan was made without the ordering edges, which the state still records.
    """
    index = Index(plan)
    servers = list(index.of(SERVER))
    followers = _followers(plan, index)
    parts = {server: _parts(server, index) for server in servers}
    # The blocks that must not be taken whole, each with the servers that this would touch.
    touches: dict[str, set[Resource]] = defaultdict(set)
    for server in servers:
        own = [server] if server.action == "create" or is_started(server) or takes_down(server) else []
        for change in (*own, *filter(why_lost, parts[server])):
            touches[change.block].add(server)
    changing = {server for touched in touches.values() for server in touched}
    changing |= {server for server in servers if any(each.action == "create" for each in followers[server])}
    graph = _dependencies(plan, servers, unchained=unchained)
    additions = _additions(plan, followers)
    work = {}
    for server in changing:
        narrowing = [part for part in parts[server] if part.block in touches]
        changes = [server, *narrowing, *followers[server]]
        if not server.before:
            changes += _joiners(server, parts[server], additions, graph, touches.keys())
        targets = dict.fromkeys(change.address for change in changes)
        whole = _reachable(graph, set(map(without_keys, targets))) - set(map(without_keys, targets))
        pulls = {other for block in whole & touches.keys() for other in touches[block]}
        pulls |= {other for part in narrowing for other in touches[part.block] if part in parts[other]}
        pulls |= {other for other in changing if other.address == server.address}  # a deposed object
        work[server.label] = Work(
            targets=tuple(targets), pulls=frozenset(each.label for each in pulls - {server})
        )
    return work


def _parts(server: Resource, index: Index) -> list[Resource]:
    """A server that does not exist names nothing by id, so its parts are those with its key or its name."""
    if server.before:
        return index.parts(server)
    name, parts = server.after.known_text("name"), index.of(PORT, *VOLUMES)
    namesakes = [part for part in parts if name == part.after.known_text("name") != ""]
    keys = {_key(each) for each in (server, *namesakes)} - {("", None)}
    return [part for part in parts if part in namesakes or _key(part) in keys]


def _followers(plan: Deployment, index: Index) -> dict[Resource, list[Resource]]:
    """What must change in the same step as a server: attachments, and whatever holds its id or address."""
    holders: dict[str, set[Resource]] = defaultdict(set)
    for server in index.of(SERVER):
        old = server.before
        ports = old.of_blocks("network", "port")
        for value in (old.known_text("id"), *ports, *old.of_blocks("network", "fixed_ip_v4")):
            holders[value].add(server)
    followers = defaultdict(list)
    for change in plan.resources:
        if not change.pending or change.type in (SERVER, PORT, *_SHARED):
            continue
        found = {
            server
            for value in _texts([change.before.values, change.after.values])
            for server in holders.get(value, ())
        }
        if change.type in (VOLUME_ATTACHMENT, PORT_ATTACHMENT) and not found:
            known = change.after.known_text("instance_id")
            found = holders[known] if known else _new_holder(change, index)
        if len(found) == 1:
            followers[next(iter(found))].append(change)
    return followers


def _additions(plan: Deployment, followers: dict[Resource, list[Resource]]) -> dict[_Key, list[Resource]]:
    """The new instances of repeated blocks that follow no server yet."""
    taken = {change for changes in followers.values() for change in changes}
    additions = defaultdict(list)
    for change in plan.resources:
        free = change.action == "create" and change.type not in (SERVER, PORT) and change not in taken
        if free and _key(change) != ("", None):
            additions[_key(change)].append(change)
    return additions


def _joiners(
    server: Resource,
    parts: list[Resource],
    additions: dict[_Key, list[Resource]],
    graph: dict[str, set[str]],
    touched: Set[str],
) -> Iterator[Resource]:
    """What puts a new server to use, such as a load balancer's member, has no id or address to know it by.

    It has the key of the server or of a part, and depends on one. What would pull other servers is left out.
    """
    own = {each.block for each in (server, *parts)}
    pulled_anyway = _reachable(graph, own)
    for key in dict.fromkeys(map(_key, (server, *parts))):
        for change in additions.get(key, ()):
            needed = _reachable(graph, {change.block})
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


def _new_holder(attachment: Resource, index: Index) -> set[Resource]:
    given = attachment.after.text("instance_id")
    servers = (
        {index.at(address) for address in given.among(SERVER)} if isinstance(given, Reference) else set()
    )
    return servers if len(servers) == 1 else {server for server in servers if server.action == "create"}


def _dependencies(plan: Deployment, servers: list[Resource], *, unchained: bool) -> dict[str, set[str]]:
    """Between blocks. The state adds what the configuration hides behind locals and dynamic blocks."""
    addresses = {change.address for change in plan.resources}
    graph: dict[str, set[str]] = defaultdict(set)
    for node, others in plan.dependencies().items():
        node, *rest = (without_keys(each) if each in addresses else each for each in (node, *others))
        graph[node].update(rest)
    chains = {each.block for each in servers} if unchained else set()
    for change in plan.resources:
        if change.block not in chains and chains.isdisjoint(change.uses):
            graph[change.block].update(change.uses)
    if unchained:
        return graph
    # Nothing is recorded for a new server: assume that it uses the repeated blocks that its pool does.
    repeated = {each.block for each in plan.resources if each.index is not None and each.type != SERVER}
    usual = defaultdict(set)
    for server in servers:
        usual[_pool(server)].update(repeated.intersection(server.uses))
    for server in servers:
        if not server.before:
            graph[server.block] |= usual[_pool(server)]
    return graph


def _pool(server: Resource) -> tuple[str, str] | None:
    intent = Intent.from_metadata(server.latest.known_mapping("metadata"))
    return (intent.stack, intent.pool) if intent else None


def _reachable(graph: dict[str, set[str]], start: set[str]) -> set[str]:
    found, fresh = set(start), start
    while fresh := {other for node in fresh for other in graph.get(node, ())} - found:
        found |= fresh
    return found


def _key(change: Resource) -> _Key:
    return change.module, change.index
