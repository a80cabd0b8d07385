"""What is decided for a member in each phase. The simulation covers whole runs."""

import pytest
from attrs import evolve

from hostspread.maintenance.core import decisions as do
from hostspread.maintenance.core.decide import decide
from hostspread.maintenance.core.goal import Goal, Policy, Task
from hostspread.maintenance.core.progress import Progress
from hostspread.maintenance.core.view import Member, Record, Rival, View
from hostspread.model.backends import Backend, BackendPool
from hostspread.model.intent import Intent
from hostspread.model.pool import find_pools
from tests.support.servers import a_server

QUORUM = Intent(stack="s", pool="db", quorum="majority")
STEP = (Task(address="a", effect="restarts"),)
BEGUN, DRAINED = Record(begun=True), Record(begun=True, drained=frozenset({"m"}))
IN_HAND = Progress(waiting=STEP, step=STEP, prepared=True, begun=True)
RETRIED = IN_HAND.after_failure(do.Change(("a",), STEP), (), may_pass=True).after(do.Prepare(("a",), STEP), 0)
CHANGED = Progress(waiting=(), done=STEP, changed=frozenset("a"))


def backend(status="ONLINE", provider="amphora", monitor=20, enabled=True):
    pool = BackendPool(id="p", name="p", balancer="front", provider=provider, monitor_seconds=monitor)
    return (Backend(id="m", pool=pool, server_id="a", enabled=enabled, status=status),)


def decisions(progress, facts, peer=None, ready="true", locked=True, **member):
    """The first decision, and the one after it has been made for a very long time."""
    special = {"a": facts, "b": peer or {}, "c": {}}
    servers = [a_server(address=name, id=name, intent=QUORUM, **special[name]) for name in special]
    members = {server.address: Member(server=server) for server in servers}
    members["a"] = evolve(members["a"], **{"record": BEGUN} | member)
    view = View(members=members, fresh=frozenset(members), locked=locked)
    goal = Goal(
        tasks=STEP, pools=find_pools(servers), usual_policy=Policy.from_flags(ready, None, None, None)
    )
    first = decide(view, goal, progress)
    later = (
        first if isinstance(first, do.End) else decide(evolve(view, now=1e4), goal, progress.after(first, 0))
    )
    return f"{named(first)}, then {named(later)}"


def named(decision):
    return " ".join([type(decision).__name__, *(each.rule for each in getattr(decision, "findings", ()))])


@pytest.mark.parametrize(
    ("progress", "facts", "more", "expected"),
    [
        (IN_HAND, {}, {}, "ShutDown, then GiveUp not-shut-down"),
        (IN_HAND, {"task": "powering-off"}, {}, "Wait, then GiveUp not-shut-down"),
        (IN_HAND, {"status": "SHUTOFF"}, {}, "Change, then Start"),
        (IN_HAND, {"host_state": "fenced"}, {}, "Change, then GiveUp not-shut-down"),
        (IN_HAND, {"host_state": "silent"}, {}, "GiveUp not-shut-down, then End not-shut-down"),
        (IN_HAND, {}, {"peer": {"failed_test": "ready"}}, "Wait, then GiveUp too-few-up"),
        (IN_HAND, {}, {"peer": {"missing_addresses": ("10.0.0.5",)}}, "Wait, then GiveUp too-few-up"),
        (IN_HAND, {}, {"peer": {"status": None}}, "Wait, then GiveUp too-few-up"),
        (RETRIED, {}, {"peer": {"failed_test": "ready"}}, "Wait, then GiveUp too-few-up"),
        # Load balancers.
        (IN_HAND, {}, {"backends": backend()}, "Drain, then GiveUp not-online"),
        (IN_HAND, {}, {"backends": backend(provider="ovn", monitor=None)}, "Drain, then GiveUp not-online"),
        (IN_HAND, {}, {"backends": backend(provider="ovn")}, "ShutDown, then GiveUp not-shut-down"),
        (IN_HAND, {}, {"backends": backend(enabled=False), "record": DRAINED}, "Wait, then ShutDown"),
        (
            CHANGED,
            {},
            {"backends": backend(enabled=False), "record": DRAINED},
            "Restore, then GiveUp not-online",
        ),
        (CHANGED, {}, {"backends": backend(enabled=False)}, "Finish, then Finish"),
        (CHANGED, {}, {"backends": backend("ERROR")}, "Wait, then GiveUp not-online"),
        (CHANGED, {}, {"backends": backend(provider="ovn")}, "Wait, then Finish"),
        (CHANGED, {}, {"backends": backend(), "ready": None}, "Wait, then Finish"),
        # Coming back.
        (CHANGED, {"status": "VERIFY_RESIZE"}, {}, "ConfirmResize, then GiveUp member-not-active"),
        (CHANGED, {"status": "BUILD"}, {}, "Wait, then GiveUp member-not-active"),
        (CHANGED, {"status": "ERROR"}, {}, "GiveUp member-not-active, then End member-not-active"),
        (CHANGED, {"status": "SHUTOFF", "task": "powering-on"}, {}, "Wait, then GiveUp not-shut-down"),
        (CHANGED, {"failed_test": "ready"}, {}, "Wait, then GiveUp not-ready"),
        (CHANGED, {"failed_test": "health"}, {}, "Wait, then GiveUp health-failed"),
        # Another run.
        (
            IN_HAND,
            {},
            {"locked": False, "rival": Rival(holder="x", alive=False)},
            "Wait, then End pool-locked",
        ),
        (
            IN_HAND,
            {},
            {"locked": False, "rival": Rival(holder="x", alive=True)},
            "End pool-locked, then End pool-locked",
        ),
    ],
)
def test_each_phase_has_its_action_and_its_limit(progress, facts, more, expected):
    assert decisions(progress, facts, **more) == expected


@pytest.mark.parametrize(
    ("web", "expected"),
    [
        ([{}, {}], "End"),
        ([{"status": "SHUTOFF"}, {}], "End member-left-down"),
        ([{"failed_test": "ready"}, {}], "End not-ready"),
        ([{"failed_test": "ready"}] * 2, "End member-left-down"),  # the test was written for the database
        ([{"status": "SHUTOFF"}] * 2, "End too-few-up member-left-down member-left-down"),
    ],
)
def test_a_pool_that_was_not_touched_is_judged_at_the_end(web, expected):
    intent = Intent(stack="s", pool="web")
    servers = [a_server(address=f"web-{number}", intent=intent, **facts) for number, facts in enumerate(web)]
    servers.append(a_server(address="db", intent=QUORUM))
    assert at_the_end(servers) == expected


def test_a_server_that_is_never_tested_excuses_no_pool():
    servers = [a_server(address="db", intent=QUORUM, failed_test="ready"), a_server(address="bastion")]
    assert at_the_end(servers) == "End too-few-up not-ready"


def at_the_end(servers):
    members = {server.address: Member(server=server) for server in servers}
    view = View(members=members, fresh=frozenset(members))
    return named(decide(view, Goal(pools=find_pools(servers)), Progress(waiting=())))
