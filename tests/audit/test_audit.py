import pytest

from hostspread.health.audited import Loss
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.project import Project
from hostspread.model.quorums import Pattern, StatedQuorum
from hostspread.model.status_advice import explain
from tests.support.auditing import audit_project
from tests.support.servers import a_server

QUORUM = Intent(stack="prod", pool="db", quorum="majority")


def census_of(*places, policy=None, cap=1, intent=None):
    """A place is a zone's letter and a host's number, or `-` for none, and then perhaps a status."""
    servers = {}
    for number, (place, _, status) in enumerate(each.partition(" ") for each in places):
        where = {} if place == "-" else {"host": place, "zone": place[0]}
        name = f"db-{number}"
        servers[name] = a_server(
            address=name, id=name, name=name, status=status or "ACTIVE", intent=intent, **where
        )
    group = Group(key="g", id="g", name="apart", policy=policy, max_per_host=cap, members=tuple(servers))
    return Project.of(servers.values(), [group] if policy else [])


def loud(census, needs=()):
    return [each.rule for each in audit_project(census, needs).findings if each.severity != "info"]


@pytest.mark.parametrize(
    ("policy", "cap", "places", "rules"),
    [
        ("anti-affinity", 1, ["a1", "a2", "b1"], []),
        ("anti-affinity", 1, ["a1", "a1 SHUTOFF"], ["policy-broken", "server-down"]),
        ("anti-affinity", 2, ["a1", "a1", "a2"], []),
        ("anti-affinity", 2, ["a1", "a1", "a1"], ["policy-broken"]),
        ("anti-affinity", 1, ["a1", "- BUILD", "- SHELVED_OFFLOADED"], ["server-down", "server-down"]),
        ("soft-anti-affinity", 1, ["a1", "a1"], ["soft-policy-unmet"]),
        ("affinity", 1, ["a1", "a1"], []),
        ("affinity", 1, ["a1", "a1 VERIFY_RESIZE"], ["server-busy"]),
        ("affinity", 1, ["a1", "- ERROR"], ["server-error"]),
        ("soft-affinity", 1, ["a1", "a2"], ["soft-policy-unmet"]),
    ],
)
def test_policies(policy, cap, places, rules):
    assert loud(census_of(*places, policy=policy, cap=cap)) == rules


def test_members_that_are_down_do_not_help_a_pool_survive():
    census = census_of("a1", "a2", "b1", "b2 SHUTOFF", "c1", intent=QUORUM, policy="anti-affinity")
    [pool] = audit_project(census).pools
    assert (pool.up, pool.needed, pool.policies) == (4, 3, ("anti-affinity",))
    assert (pool.worst_host, pool.worst_zone) == (Loss("a1", 3, True), Loss("a", 2, False))


def test_a_quorum_that_one_host_can_end_is_reported_unless_that_was_asked_for():
    assert loud(census_of("a1", "a1", "a2", intent=QUORUM)) == ["one-host-from-outage"]
    assert loud(census_of("a1", "a1", "a1", intent=QUORUM, policy="affinity")) == []
    assert loud(census_of("a1", "a2", "a3", intent=QUORUM)) == loud(census_of("a1", intent=QUORUM)) == []


def test_a_flag_declares_the_quorum_of_a_plain_group_or_of_servers_by_name():
    census = census_of("a1", "a2 PAUSED", "a3 PAUSED", policy="anti-affinity")
    assert "below-minimum" not in loud(census)
    for name in ("apart", "db-*"):
        assert "below-minimum" in loud(census, [StatedQuorum(Pattern(name), "majority")])


def test_a_member_that_nova_cannot_see_makes_survival_unknown():
    census = census_of("a1", "- UNKNOWN", "- UNKNOWN", intent=QUORUM)
    assert loud(census) == ["partial-audit"] and audit_project(census).pools[0].worst_host is None


def test_a_cloud_that_hides_hosts_proves_nothing():
    census = census_of("-", "-", policy="anti-affinity")
    assert loud(census) == ["partial-audit"]


@pytest.mark.parametrize(
    ("fault", "meaning"),
    [
        ("No valid host was found. There are not enough hosts available.", "no host passed"),
        ("Exceeded maximum number of retries. Exceeded max scheduling attempts 3 for instance x.", "raced"),
        ("Build of instance x aborted: Volume y did not finish being created", "a volume"),
        ("Build of instance x aborted: Failed to allocate the network(s), not rescheduling.", "its network"),
        ("Build of instance x aborted: VolumeLimitExceeded: Maximum number of volumes allowed", "quota"),
        ("libvirtError", "only the operator"),
    ],
)
def test_faults_are_quoted_and_explained(fault, meaning):
    evidence, _ = explain(a_server(address="x", id="x", name="x", status="ERROR", fault=fault))
    assert evidence[0] == f"Nova says: {fault}" and meaning in evidence[1]
