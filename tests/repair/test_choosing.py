"""From what is wrong to the remedies."""

import pytest

from hostspread.health.losses import Lost
from hostspread.maintenance.core.goal import Goal, Policy
from hostspread.maintenance.core.rehearsal import rehearse
from hostspread.maintenance.core.view import Member, View
from hostspread.maintenance.mending.faults import Scope, choose
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.pool import find_pools
from hostspread.model.project import Project
from tests.support.servers import a_server

QUORUM = Intent(stack="prod", pool="db", quorum="majority")
TENANT, ADMIN = {}, {"may_migrate": True, "may_evacuate": True}
FOLDER = {"managed": frozenset(f"db-{number}" for number in range(5)), "planned": True}
DRAIN = {"drain": Lost(("a",))}
OFF, SCRATCH, LOCKED = {"status": "SHUTOFF"}, {"ephemeral_gb": 10}, {"locked": True}


def chosen(members, policy="anti-affinity", ready="true", **scope):
    """A member is its host, or its host and what is special about it. Gives the steps, then what is left."""
    servers = []
    for number, member in enumerate(members):
        host, special = (member, {}) if isinstance(member, str) else member
        name = f"db-{number}"
        servers.append(
            a_server(address=name, id=name, name=name, **{"host": host, "intent": QUORUM} | special)
        )
    group = Group(key="g", id="g", name="g", policy=policy, members=tuple(each.id for each in servers))
    project = Project.of(servers, [group])
    pools = find_pools(list(project.servers.values()))
    tasks, left = choose(project, Goal(pools=pools), Scope(**scope))
    view = View(members={each.address: Member(server=each) for each in project.servers.values()})
    rehearsal = rehearse(view, Goal(tasks=tasks, pools=pools, usual_policy=Policy(ready=ready)))
    steps = [f"{task.way} {task.address}" for [task] in rehearsal.steps]
    return ", ".join(steps + [each.rule for each in (*left, *rehearsal.start.findings)])


@pytest.mark.parametrize(
    ("special", "scope", "expected"),
    [
        (OFF, TENANT, "revive db-2"),
        ({"missing_volumes": ("v",), "attachments": ("v",)}, FOLDER, "revive db-2"),
        ({"status": "ERROR", "guest": "running"}, TENANT, "reboot db-2"),
        ({"guest": "crashed"}, TENANT, "reboot db-2"),
        ({"status": "RESCUE"}, ADMIN, "cannot-repair"),
        ({"missing_addresses": ("10.0.0.5",)}, ADMIN, "cannot-repair"),
        ({"existence": "missing", "host": None}, ADMIN, "cannot-repair"),
        ({"status": "ERROR", "host": None}, FOLDER, "apply db-2"),
        ({"host_state": "silent"}, ADMIN, "needs-operator"),
        ({"host_state": "silent"}, FOLDER, "needs-operator"),
        ({"failed_test": "ready"}, FOLDER, ""),
        ({"host_state": "fenced"}, ADMIN, "evacuate db-2"),
        ({"host_state": "fenced"}, FOLDER, "apply db-2"),
        ({"host_state": "fenced"}, TENANT, "needs-operator"),
        # Each of these is somebody's decision.
        (OFF | {"stays_off": True}, TENANT, ""),
        (OFF | LOCKED, ADMIN, "server-locked"),
        (OFF | {"intent": None}, TENANT, "cannot-repair"),
        (OFF | {"intent": None}, FOLDER, "revive db-2"),
        ({"missing_volumes": ("v",)}, ADMIN, "cannot-repair"),
        (OFF, {"foreign": {"db-2"}}, ""),
        (OFF, ADMIN | {"drain": Lost(("z",))}, ""),
    ],
)
def test_each_fault_gets_the_gentlest_remedy(special, scope, expected):
    assert chosen(["a", "b", ("c", special)], **scope) == expected


@pytest.mark.parametrize(
    ("members", "scope", "expected"),
    [
        # The fewest move, and a leader stays.
        ("aab", TENANT, "shelve db-1"),
        ("aab", ADMIN | {"last": {"db-1"}}, "migrate db-0"),
        ("abb", {"policy": "affinity"}, "shelve db-0"),
        ([("a", OFF), "a", "b"], TENANT, "shelve db-0"),
        (["a", ("a", LOCKED), "b"], ADMIN, "migrate db-0"),
        ("aab", {"foreign": {"db-1"}}, "shelve db-0"),
        # Shelving wipes no ephemeral disk, and starts nothing that is meant to be off.
        (["a", ("a", SCRATCH), "b"], TENANT, "shelve db-0"),
        ([("a", SCRATCH), ("a", SCRATCH), "b"], TENANT, "needs-operator"),
        (["a", ("a", OFF | {"stays_off": True}), "b"], TENANT, "needs-operator"),
        # No member moves until the pool can spare it.
        (["a", "a", ("b", OFF)], TENANT, "revive db-2, shelve db-1"),
        (["a", "a", ("b", OFF)], {"ready": None}, "revive db-2, no-test"),
        (["a", "a", ("b", {"status": "RESCUE"})], TENANT, "cannot-repair, too-few-up"),
        ("aa", TENANT, "too-few-up"),
        ("aa", ADMIN, "migrate db-1"),
        # A drain moves what is on the host, and nothing else.
        ("aab", ADMIN | DRAIN | {"ready": None}, "migrate db-0, migrate db-1"),
        ("aab", DRAIN | {"ready": None}, "no-test"),
        ("abb", ADMIN | DRAIN, "migrate db-0"),
        ("aa", ADMIN | DRAIN | {"policy": "affinity"}, "cannot-repair, cannot-repair"),
    ],
)
def test_what_moves(members, scope, expected):
    assert chosen(members, **scope) == expected
