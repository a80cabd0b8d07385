"""From a plan to the steps of a roll."""

import json

import pytest

from hostspread.cloud.neutron import Port
from hostspread.impact.options import GuardOptions
from hostspread.impact.reading import read_disruption
from hostspread.model.minimums import Minimum, Pattern
from hostspread.operations.roll.chains import without_chains
from hostspread.operations.roll.engine.roster import pools_of
from hostspread.operations.roll.steps import arrange, in_batches, rehearse
from hostspread.operations.roll.strays import namesakes, stray_attachments, stray_servers
from hostspread.operations.roll.surprises import surprises, unshown_changes
from hostspread.operations.roll.targets import obstacles, read_work
from hostspread.terraform.index import Index
from hostspread.terraform.plan import parse_plan
from tests.support.planning import (
    ATTACHMENT,
    GROUP,
    PORT,
    QUORUM,
    SERVER,
    created,
    deleted,
    kept,
    plan,
    replaced,
    server,
    updated,
)
from tests.support.servers import a_server

A, B, C, D = (f"{SERVER}.{name}" for name in "abcd")


def member(address, **attributes):
    return address, server(address[-1], metadata=QUORUM, **attributes)


def renewed(address, **attributes):
    return replaced(*member(address, **attributes), user_data="new")


def steps_of(*changes, depends_on=None, unchained=False, last=(), batch=1):
    """Each step's targets, and what the rehearsal refuses."""
    parsed = parse_plan(plan(*changes, depends_on=depends_on), "plan")
    disruption = read_disruption(parsed)
    steps = arrange(disruption, read_work(parsed, unchained=unchained), last)
    refusals = list(map(str, rehearse(disruption, steps, GuardOptions())))
    steps = in_batches(disruption, steps, batch, last, GuardOptions())
    return [list(step.targets) for step in steps], refusals


def test_a_chain_is_rolled_from_its_head():
    chain = {A: [B], B: [C]}
    assert steps_of(renewed(A), renewed(B), renewed(C), depends_on=chain) == ([[C], [B], [A]], [])


def test_repairs_and_new_members_come_first_and_deletions_last():
    changes = deleted(*member(A)), renewed(B), renewed(C, power_state="error"), created(*member(D))
    assert steps_of(*changes) == ([[C], [D], [B], [A]], [])


def test_a_broken_member_behind_a_chain_is_refused_before_the_first_step():
    _, refusals = steps_of(renewed(A), renewed(B), renewed(C, power_state="error"), depends_on={C: [A]})
    assert "at step 1 of 3" in refusals[0] and "bring back those that are down" in refusals[0]


def test_without_the_chain_a_broken_member_goes_first_and_a_leader_last():
    changes = renewed(A), renewed(B), renewed(C, power_state="error")
    assert steps_of(*changes, depends_on={C: [A, B]}, unchained=True, last=[A]) == ([[C], [B], [A]], [])


def test_only_the_edges_within_a_group_are_taken_out(tmp_path):
    def block(group, *awaited):
        return {"scheduler_hints": [{"group": group}], "depends_on": list(awaited)}

    servers = {"a": block("g"), "b": block("g", A, f"{PORT}.x"), "c": block("other", A)}
    (tmp_path / "cdk.tf.json").write_text(json.dumps({"resource": {SERVER: servers}}))
    edited = json.loads(without_chains(tmp_path)["cdk.tf.json"])["resource"][SERVER]
    assert [each["depends_on"] for each in edited.values()] == [[], [f"{PORT}.x"], [A]]


@pytest.mark.parametrize(
    ("size", "batch", "sizes"), [(3, 6, [1, 1, 1]), (5, 6, [2, 2, 1]), (9, 3, [3, 3, 3]), (9, 6, [4, 4, 1])]
)
def test_a_batch_is_never_more_than_the_pool_can_spare(size, batch, sizes):
    targets, _ = steps_of(*(renewed(f"{SERVER}.{number}x{number}") for number in range(size)), batch=batch)
    assert list(map(len, targets)) == sizes


def test_a_batch_allows_for_a_member_that_stays_down_and_leaves_the_leader_alone():
    members = [renewed(f"{SERVER}.{name}") for name in "abcd"]
    down = kept(*member(f"{SERVER}.e", power_state="error"))
    assert list(map(len, steps_of(*members, down, batch=2)[0])) == [1, 1, 1, 1]
    assert steps_of(*members, kept(*member(f"{SERVER}.e")), batch=2, last=[A])[0] == [[B, C], [D], [A]]


def test_a_step_takes_along_what_holds_the_servers_id_or_address():
    backend = "openstack_lb_member_v2.a"
    targets, _ = steps_of(
        renewed(A, network=[{"fixed_ip_v4": "10.0.0.5"}]),
        replaced(f"{ATTACHMENT}.a", {"instance_id": "id-a"}, instance_id=None),
        replaced(backend, {"address": "10.0.0.5"}, address=None),
        updated("openstack_lb_member_v2.other", {"address": "10.0.0.6"}, weight=2),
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
    targets, _ = steps_of(renewed(A), created(*member(D)), *changes, depends_on=depends_on)
    assert targets == [[D, f'{backends}["d"]'], [A]]


def test_a_member_that_the_plan_starts_is_started_first():
    started = updated(*member(C, power_state="shutoff"), power_state="active")
    assert steps_of(renewed(A), renewed(B), started) == ([[C], [A], [B]], [])


def test_a_trigger_that_the_first_step_would_use_up_is_refused():
    fired = [replaced(*member(each)) | {"action_reason": "replace_by_triggers"} for each in (A, B)]
    [refusal] = obstacles(parse_plan(plan(*fired, kept(*member(C))), "plan"), "tofu")
    assert refusal.details == (A, B) and "`tofu taint`" in refusal.fix


def disruption_of(*changes):
    return read_disruption(parse_plan(plan(*changes), "plan"))


def test_a_step_may_do_less_than_was_shown_and_never_more():
    resized, rebuilt = updated(*member(A), flavor_name="large"), updated(*member(A), image_name="new")

    def departures(shown, *step):
        return list(surprises(disruption_of(*step), disruption_of(shown).servers))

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
    [pool] = pools_of(whole.servers, GuardOptions(minimums=[Minimum(Pattern("apart"), "majority")]))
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
    assert len(targets) == 1 and "-target cannot part these servers" in refusals[0]
