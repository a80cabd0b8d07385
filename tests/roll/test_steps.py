"""From a plan to the steps of a roll."""

import json

import pytest

from hostspread.cloud.neutron import Port
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading import read_disruption
from hostspread.maintenance.core.goal import Goal, Policy, describe
from hostspread.maintenance.core.rehearsal import rehearse
from hostspread.maintenance.core.view import Member, View
from hostspread.maintenance.plans.edits import edited_files
from hostspread.maintenance.plans.strays import namesakes, stray_attachments, stray_servers
from hostspread.maintenance.plans.surprises import surprises, unshown_changes
from hostspread.maintenance.plans.targets import obstacles
from hostspread.maintenance.plans.tasks import read_pools, read_tasks
from hostspread.model.intent import Intent
from hostspread.model.quorums import Pattern, StatedQuorum
from hostspread.terraform.index import Index
from hostspread.terraform.plan import parse_plan
from tests.support.planning import (
    ATTACHMENT,
    GROUP,
    PORT,
    QUORUM,
    SERVER,
    VOLUME,
    created,
    deleted,
    kept,
    plan,
    replaced,
    server,
    updated,
)
from tests.support.servers import a_server

A, B, C, D, E = (f"{SERVER}.{name}" for name in "abcde")
WEB = Intent(stack="prod", pool="web").to_metadata()


def member(address, **attributes):
    return address, server(address[-1], **{"metadata": QUORUM} | attributes)


def renewed(address, **attributes):
    return replaced(*member(address, **attributes), user_data="new")


def rehearsed(*changes, depends_on=None, quorum=None, allow=(), batch=1, ready="true", **options):
    parsed, allowed = (
        parse_plan(plan(*changes, depends_on=depends_on), "plan"),
        GuardOptions.of(quorum, allow),
    )
    disruption = read_disruption(parsed)
    goal = Goal(
        tasks=read_tasks(parsed, disruption, allowed, **options),
        pools=read_pools(disruption.servers, allowed.quorums),
        usual_policy=Policy(ready=ready, batch=batch),
    )
    return rehearse(View(members={each.address: Member(server=each) for each in disruption.servers}), goal)


def steps_of(*changes, **options):
    """Each step's targets, and what the rehearsal refuses."""
    rehearsal = rehearsed(*changes, **options)
    targets = [[target for task in step for target in task.targets] for step in rehearsal.steps]
    return targets, list(map(str, rehearsal.start.findings))


def pool_of(fates, **attributes):
    """A letter for each of the members a, b, c and so on. A capital says that it is down."""
    make = {
        "r": lambda *both: replaced(*both, user_data="new"),
        "k": kept,
        "c": created,
        "d": deleted,
        "s": lambda *both: updated(*both, power_state="active"),
    }
    states = (
        {"power_state": "shutoff" if fate == "S" else "error"} if fate.isupper() else {} for fate in fates
    )
    return [
        make[fate.lower()](*member(f"{SERVER}.{name}", **attributes, **state))
        for name, fate, state in zip("abcdefghi", fates, states, strict=False)
    ]


CHAIN = {A: [B], B: [C]}
IN_A_GROUP = {"scheduler_hints": [{"group": "g"}]}


# Members are (r)eplaced, (k)ept, (c)reated, (d)eleted or (s)tarted.
@pytest.mark.parametrize(
    ("changes", "options", "steps", "refusal"),
    [
        # The order.
        (pool_of("rrr"), {}, "a b c", None),
        (pool_of("rrr"), {"depends_on": CHAIN}, "c b a", None),
        (pool_of("drRc"), {}, "c d b a", None),
        (pool_of("rrS"), {}, "c a b", None),
        (pool_of("rrR"), {"depends_on": {C: [A, B]}, "unchained": True, "last": [A]}, "c b a", None),
        (pool_of("kkDc"), {}, "d c", None),
        (pool_of("rrrDD"), {}, "d e a b c", None),
        # What a pool can spare.
        (pool_of("rrR"), {"depends_on": {C: [A]}}, "", "bring back those that are down"),
        (pool_of("rrK"), {}, "", "1 of 3 up, and its quorum is 2"),
        (pool_of("rr"), {}, "", "add a member"),
        (pool_of("rr"), {"quorum": {"db": 0}}, "a b", None),
        (pool_of("kKKdd"), {"allow": ["*"]}, "", "quorum is 3"),
        (pool_of("kdd"), {}, "b", "--allow-destroy"),
        (pool_of("kdd"), {"allow": ["*"]}, "b c", None),
        (pool_of("ddd"), {"allow": ["db"]}, "a b c", None),
        # Batches.
        (pool_of("rrr"), {"batch": 6}, "a b c", None),
        (pool_of("r" * 5), {"batch": 6}, "ab cd e", None),
        (pool_of("r" * 9), {"batch": 3}, "abc def ghi", None),
        (pool_of("r" * 9), {"batch": 6}, "abcd efgh i", None),
        (pool_of("rrrrK"), {"batch": 2}, "a b c d", None),
        (pool_of("rrrrk"), {"batch": 2, "last": [A]}, "bc d a", None),
        (pool_of("rrr", metadata=WEB), {"batch": 2}, "a b c", None),
        (pool_of("rrr", metadata=WEB), {"batch": 2, "quorum": {"web": 1}}, "ab c", None),
        (pool_of("rr", metadata=WEB), {"batch": 2}, "a b", None),
        (pool_of("r" * 5, **IN_A_GROUP), {"batch": 2}, "ab cd e", None),
        (pool_of("r" * 5, **IN_A_GROUP), {"batch": 2, "remote": True}, "a b c d e", None),
        # With no test, no serving member goes down in a run in which another boots.
        (pool_of("rrr"), {"ready": None}, "", "--ready true"),
        (pool_of("kkdc"), {"ready": None}, "d", "--ready true"),
        (pool_of("rkk"), {"ready": None}, "a", None),
        (pool_of("kkkdd"), {"ready": None}, "d e", None),
        (pool_of("kRRcc"), {"ready": None}, "b c d e", None),
    ],
)
def test_the_steps_of_a_plan(changes, options, steps, refusal):
    rehearsal = rehearsed(*changes, **options)
    assert " ".join("".join(task.address[-1] for task in step) for step in rehearsal.steps) == steps
    assert [refusal in str(each) for each in rehearsal.start.findings[:1]] == ([True] if refusal else [])


def test_a_step_names_every_cause():
    edit = replaced(*member(A), key_pair="new")
    edit["change"]["after"] |= {"image_name": "newer", "flavor_name": "m1.large"}
    [step] = rehearsed(edit, *pool_of("kkk")[1:]).steps
    assert describe(step) == (
        f"{A} is replaced, because key_pair changes, and image_name changes from 'linux' to 'newer', "
        "and flavor_name changes from 'm1.small' to 'm1.large'"
    )


def test_a_successor_takes_its_own_parts_and_pulls_no_member_that_retires():
    parts = [
        deleted(f'{PORT}.db["db-c"]', {"id": "port-c", "name": "c"}),
        created(f'{PORT}.db["db-d"]', {"name": "d"}),
        deleted(f'{VOLUME}.db["db-c"]', {"id": "data-c", "attachment": [{"instance_id": "id-c"}]}),
        created(f'{VOLUME}.db["db-d"]', {"name": "d-data"}),
    ]
    depends_on = {C: [f"{PORT}.db", f"{VOLUME}.db"]}
    targets, refusals = steps_of(*pool_of("kkdc"), *parts, depends_on=depends_on)
    assert (targets[0], refusals) == ([D, f'{PORT}.db["db-d"]', f'{VOLUME}.db["db-d"]'], [])


def test_only_the_edges_within_a_group_are_taken_out():
    def block(group, *awaited):
        return {"scheduler_hints": [{"group": group}], "depends_on": list(awaited)}

    servers = {"a": block("g"), "b": block("g", A, f"{PORT}.x"), "c": block("other", A)}
    files = edited_files({"resource": {SERVER: servers}}, in_order=())
    edited = json.loads(files["cdk.tf.json"])["resource"][SERVER]
    assert [each["depends_on"] for each in edited.values()] == [[], [f"{PORT}.x"], [A]]


def test_a_step_takes_along_what_holds_the_servers_id_or_address():
    backend = "openstack_lb_member_v2.a"
    targets, _ = steps_of(
        renewed(A, network=[{"fixed_ip_v4": "10.0.0.5"}]),
        replaced(f"{ATTACHMENT}.a", {"instance_id": "id-a"}, instance_id=None),
        replaced(backend, {"address": "10.0.0.5"}, address=None),
        updated("openstack_lb_member_v2.other", {"address": "10.0.0.6"}, weight=2),
        quorum={"db": 0},
    )
    assert targets == [[A, f"{ATTACHMENT}.a", backend]]


def test_an_attachment_that_an_interrupt_left_undone_is_a_step():
    attachment = created(f"{ATTACHMENT}.a", {"instance_id": "id-a"})
    assert steps_of(kept(*member(A)), attachment, renewed(B), renewed(C))[0][0] == [A, f"{ATTACHMENT}.a"]


def test_a_provisioner_runs_in_its_servers_step_even_after_an_interrupt():
    def setup(address):
        return {"type": "null_resource", "address": f"null_resource.{address[-1]}"}

    stale = replaced(f"{PORT}.x", {"triggers": {"server": "id-a"}}, triggers=None) | setup(A)
    undone = created(f"{PORT}.y", {"triggers": {"server": "id-c"}}) | setup(C)
    targets, _ = steps_of(renewed(A), stale, kept(*member(B)), kept(*member(C)), undone)
    assert targets == [[C, "null_resource.c"], [A, "null_resource.a"]]


def test_a_new_member_joins_its_load_balancer_in_its_own_step():
    def instances(block):
        return kept(f'{block}["a"]', {"id": f"{block}-a"}), created(f'{block}["d"]', {"name": "d"})

    ports, backends, unrelated, entangled = f"{PORT}.db", *(f"openstack_lb_member_v2.{x}" for x in "xyz")
    changes = [each for block in (ports, backends, unrelated, entangled) for each in instances(block)]
    depends_on = {A: [ports], f'{backends}["a"]': [ports], f'{entangled}["a"]': [ports, A]}
    targets, _ = steps_of(renewed(A), created(*member(D)), *changes, depends_on=depends_on, quorum={"db": 1})
    assert targets == [[D, f'{backends}["d"]'], [A]]


def test_a_trigger_that_the_first_step_would_use_up_is_refused():
    fired = [replaced(*member(each)) | {"action_reason": "replace_by_triggers"} for each in (A, B)]
    [refusal] = obstacles(parse_plan(plan(*fired, kept(*member(C))), "plan"), "tofu")
    assert refusal.details == (A, B) and "`tofu taint`" in refusal.fix


def disruption_of(*changes):
    return read_disruption(parse_plan(plan(*changes), "plan"))


def test_a_step_may_do_less_than_was_shown_and_never_more():
    resized, rebuilt = updated(*member(A), flavor_name="large"), updated(*member(A), image_name="new")

    def departures(shown, *step):
        return list(surprises(disruption_of(*step).servers, disruption_of(shown).servers))

    assert departures(renewed(A), rebuilt) == departures(resized, kept(*member(A))) == []
    assert "its local disk goes" in departures(resized, renewed(A))[0]
    assert departures(renewed(A), deleted(*member(A)))[0].startswith(f"{A}: deleted")
    assert departures(resized, resized, renewed(B))[0].startswith(f"{B}: replaced")
    assert departures(resized) == [f"{A}: no longer in the plan"]


def test_a_step_counts_the_members_that_have_yet_to_join_a_group():
    def joining(address):
        return replaced(address, server(address[-1]), scheduler_hints=[{"group": "g"}])

    group, first = kept(f"{GROUP}.g", {"id": "g", "name": "apart"}), kept(A, server("a", "g"))
    whole = disruption_of(group, first, joining(B), joining(C))
    [pool] = read_pools(whole.servers, [StatedQuorum(Pattern("apart"), "majority")])
    assert (len(pool.members), pool.needed) == (3, 2)


def test_no_resource_may_change_in_a_way_that_was_not_shown():
    def unshown(shown, *later):
        return list(unshown_changes(parse_plan(plan(*later), "later"), parse_plan(plan(*shown), "shown")))

    rule = "openstack_networking_secgroup_rule_v2.peers", {"id": "rule"}
    shown = renewed(A), kept(*rule)
    assert unshown(shown, renewed(A)) == unshown(shown, created(*member(A, user_data="new"))) == []
    assert unshown(shown, deleted(*rule)) == [f"{rule[0]}: delete, which was not shown"]
    [other] = unshown(shown, replaced(*member(A), user_data="hunter2"))
    assert other == f"{A}: user_data would get another value than was shown"
    assert unshown([updated(*member(A), name="x")], renewed(A)) and unshown(shown, deleted(*member(A)))


def test_what_a_killed_apply_left_is_found_and_only_a_marked_server_is_ours():
    attachment = created(f"{ATTACHMENT}.b", {"instance_id": "id-b", "volume_id": "data"})
    parsed = parse_plan(plan(created(*member(A)), kept(*member(B)), attachment), "plan")

    def strays(holder, *tags):
        return stray_servers(Index(parsed), [Port(id="port-a", name="", server_id=holder, tags=tags)])

    assert not strays("") and strays("lost", "hostspread:rolling")[0].ours
    [unmarked] = strays("lost")
    assert not unmarked.ours and "openstack server delete lost" in unmarked.refusal().fix
    live = {"id-b": a_server(address="b", id="id-b", attached={"data": False})}
    assert stray_attachments(Index(parsed), live) == {f"{ATTACHMENT}.b": "id-b/data"}
    [twin] = namesakes(read_disruption(parsed).servers, {"x": a_server(address="x", id="x", name="a")})
    assert (twin.severity, twin.place) == ("warning", A)


def test_a_shared_block_is_narrowed_where_it_would_cut_off_another_member():
    ports = [kept(f'{PORT}.db["a"]', {"id": "port-a"}), deleted(f'{PORT}.db["d"]', {"id": "port-d"})]
    members = renewed(A), kept(*member(B)), kept(*member(C)), deleted(*member(D))
    targets, refusals = steps_of(*members, *ports, depends_on={each: [f"{PORT}.db"] for each in (A, D)})
    assert (targets, refusals) == ([[A, f'{PORT}.db["a"]'], [D, f'{PORT}.db["d"]']], [])


def test_members_that_one_change_takes_down_together_are_refused():
    network = updated(
        "openstack_networking_network_v2.a", {"id": "net", "admin_state_up": True}, admin_state_up=False
    )
    targets, refusals = steps_of(*(kept(*member(each)) for each in (A, B, C)), network)
    assert not targets and "-target cannot part these servers" in refusals[0]
