"""From what is wrong to the remedies."""

import pytest

from hostspread.health.losses import Lost
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.pool import find_pools
from hostspread.model.project import Project
from hostspread.operations.repair.choosing import choose
from hostspread.operations.repair.remedy import Means, Wishes
from hostspread.operations.roll.engine import Settings
from tests.support.servers import a_server

QUORUM = Intent(stack="prod", pool="db", min_up="majority")
TENANT, ADMIN = Means(), Means(migrate=True, evacuate=True)
WITH_FOLDER = Means(replace=frozenset(f"db-{number}" for number in range(5)))


def chosen(*members, means=TENANT, policy="anti-affinity", **wishes):
    """A member is its host, or its host and what is special about it. Gives the remedies, then the rest."""
    servers = []
    for number, member in enumerate(members):
        host, special = (member, {}) if isinstance(member, str) else member
        name = f"db-{number}"
        servers.append(a_server(address=name, id=name, name=name, intent=QUORUM, **{"host": host} | special))
    group = Group(key="g", id="g", name="g", policy=policy, members=tuple(each.id for each in servers))
    project = Project.of(servers, [group])
    pools = find_pools(list(project.servers.values()))
    remedies, left = choose(project, pools, means, Wishes(**wishes), Settings())
    return [f"{each.way} {each.server.name}" for each in remedies] + [each.rule for each in left]


@pytest.mark.parametrize(
    ("special", "means", "expected"),
    [
        ({"status": "SHUTOFF"}, TENANT, ["revive db-2"]),
        ({"status": "SHUTOFF", "stays_off": True}, TENANT, []),
        ({"missing_volumes": ("v",)}, TENANT, ["revive db-2"]),
        ({"status": "ERROR", "guest": "running"}, TENANT, ["reboot db-2"]),
        ({"guest": "crashed"}, TENANT, ["reboot db-2"]),
        ({"status": "RESCUE"}, ADMIN, ["cannot-repair"]),
        ({"existence": "missing", "host": None}, ADMIN, ["cannot-repair"]),
        ({"status": "ERROR", "host": None}, WITH_FOLDER, ["replace db-2"]),
        ({"host_state": "silent"}, ADMIN, ["needs-operator"]),
        ({"host_state": "silent"}, WITH_FOLDER, ["needs-operator"]),
        ({"failed_test": "ready"}, WITH_FOLDER, ["needs-operator"]),
        ({"host_state": "fenced"}, ADMIN, ["evacuate db-2"]),
        ({"host_state": "fenced"}, WITH_FOLDER, ["replace db-2"]),
        ({"host_state": "fenced"}, TENANT, ["needs-operator"]),
    ],
)
def test_each_fault_gets_the_gentlest_remedy(special, means, expected):
    assert chosen("a", "b", ("c", special), means=means) == expected


def test_the_fewest_members_move_and_a_leader_stays():
    assert chosen("a", "a", "b") == ["shelve db-1"]
    assert chosen("a", "a", "b", means=ADMIN, last={"db-1"}) == ["migrate db-0"]
    assert chosen("a", "b", "b", policy="affinity") == ["shelve db-0"]
    assert chosen(("a", {"status": "SHUTOFF"}), "a", "b") == ["shelve db-0"]


def test_shelving_never_wipes_an_ephemeral_disk():
    scratch = "a", {"ephemeral_gb": 10}
    assert chosen("a", scratch, "b") == ["shelve db-0"]
    assert chosen(scratch, scratch, "b") == ["needs-operator"]


def test_no_member_moves_until_the_pool_can_spare_it():
    assert chosen("a", "a", ("b", {"status": "SHUTOFF"})) == ["revive db-2", "shelve db-1"]
    assert chosen("a", "a", ("b", {"status": "RESCUE"})) == ["cannot-repair", "too-few-up"]
    assert chosen("a", "a") == ["too-few-up"] and chosen("a", "a", means=ADMIN) == ["migrate db-1"]


def test_a_drain_moves_what_is_on_the_host_and_nothing_twice():
    assert chosen("a", "a", "b", means=ADMIN, drain=Lost(("a",))) == ["migrate db-0", "migrate db-1"]
    assert chosen("a", "a", policy="affinity", means=ADMIN, drain=Lost(("a",))) == ["cannot-repair"] * 2
