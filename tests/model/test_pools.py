"""`check`, `guard` and `audit --state` find the same pools in the same servers."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hostspread import InputError, check, guard
from hostspread.health.reading import servers_in_state
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.project import Project
from hostspread.model.quorums import read_quorums
from tests.support.auditing import audit_project
from tests.support.planning import GROUP, SERVER, created, kept, plan, server
from tests.support.servers import a_server

ADDRESSES = [
    *(f"{SERVER}.{name}" for name in ("a", "b", "one[0]", "web[0]", "web[1]", "web[2]")),
    *(f'module.site["{site}"].{SERVER}.db[{n}]' for site in "xy" for n in range(3)),
    *(f"module.node[{n}].{SERVER}.this" for n in range(2)),
]
INTENTS = [None, None, Intent(stack="s", pool="p", quorum="majority"), Intent(stack="s", pool="q", quorum=2)]
MEMBERS = st.dictionaries(
    st.sampled_from(ADDRESSES),
    st.tuples(st.sampled_from(INTENTS), st.sampled_from([None, None, "g", "h"]), st.booleans()),
    min_size=1,
)


def views(members, folder, quorum):
    """Each command's pools, by name, size and need. An imported server has no hints."""
    groups = {key: [f"id-{a}" for a, (_, group, _) in members.items() if group == key] for key in "gh"}
    changes = [
        kept(f"{GROUP}.{key}", {"id": key, "name": key, "policies": ["anti-affinity"], "members": ids})
        for key, ids in groups.items()
    ]
    for address, (intent, group, imported) in members.items():
        metadata = intent.to_metadata() if intent else {}
        changes.append(kept(address, server(address, None if imported else group, metadata=metadata)))
    (folder / "plan.json").write_text(json.dumps(data := plan(*changes)))
    (folder / "state.json").write_text(json.dumps(data["prior_state"]))
    live = Project.of(
        [a_server(address=f"id-{a}", id=f"id-{a}", name=a, intent=each[0]) for a, each in members.items()],
        [Group(key=key, id=key, name=key, members=tuple(ids)) for key, ids in groups.items()],
    )
    audited = audit_project(
        live.with_state(servers_in_state(folder / "state.json")), read_quorums(quorum)
    ).pools
    guarded = guard(data, quorum=quorum).pools
    checked = check(folder / "plan.json", quorum=quorum).stacks[0].pools
    assert {frozenset(f"id-{a}" for a in pool.members) for pool in guarded} == {
        frozenset(pool.members) for pool in audited
    }
    return [
        *(
            sorted((p.name.removeprefix("s/"), len(p.members), p.needed) for p in pools)
            for pools in (audited, guarded)
        ),
        sorted((pool.name, pool.members, pool.needed) for pool in checked),
    ]


@settings(max_examples=100)
@given(members=MEMBERS, quorum=st.sampled_from([{}, {"g": "majority"}, {"*": 2}]))
def test_the_commands_agree(tmp_path_factory, members, quorum):
    if "g" in quorum and not any(group == "g" for _, group, _ in members.values()):
        quorum = {}
    audited, guarded, checked = views(members, tmp_path_factory.getbasetemp(), quorum)
    assert audited == guarded == checked


@pytest.fixture
def two_sites(tmp_path):
    zones = {a: f"az{a[-2]}" for a in ADDRESSES if a.startswith("module.site")}
    changes = (created(a, server(a, availability_zone=zone)) for a, zone in zones.items())
    (tmp_path / "plan.json").write_text(json.dumps(plan(*changes)))
    return tmp_path / "plan.json"


def test_each_instance_of_a_module_is_a_pool_before_it_exists(two_sites):
    pools = check(two_sites, quorum={'module.site["y"].*': 3}).stacks[0].pools
    assert [(pool.members, pool.needed, pool.survives_zone_loss) for pool in pools] == [
        (3, 1, True),
        (3, 3, False),
    ]


@pytest.mark.parametrize("quorum", [{"typo": 2}, {"*": -1}, {"*": "most"}, ["db"]])
def test_check_refuses_a_quorum_that_would_protect_nothing(two_sites, quorum):
    with pytest.raises(InputError):
        check(two_sites, quorum=quorum)
