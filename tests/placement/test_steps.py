"""From a plan to the steps of a roll."""

from hostspread.placement.cohorts import Need, Pattern
from hostspread.placement.guard import Terms, guard
from hostspread.placement.steps import arrange, rehearse, relied_on, surprises
from hostspread.terraform.disruption import read_disruption
from hostspread.terraform.plan import parse_plan
from hostspread.terraform.targets import obstacles, read_work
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

A, B, C, D = (f"{SERVER}.{name}" for name in "abcd")


def member(address, **attributes):
    return address, server(address[-1], metadata=QUORUM, **attributes)


def renewed(address, **attributes):
    return replaced(*member(address, **attributes), user_data="new")


def steps_of(*changes, depends_on=None):
    """Each step's targets, what the rehearsal refuses, and the members that are checked first."""
    parsed = parse_plan(plan(*changes, depends_on=depends_on), "plan")
    disruption = read_disruption(parsed)
    steps = arrange(disruption, read_work(parsed))
    refusals = list(map(str, rehearse(disruption, steps, Terms())))
    checked = [each.address for each in relied_on(disruption, steps, Terms())]
    return [list(step.targets) for step in steps], refusals, checked


def test_a_chain_is_rolled_from_its_head():
    chain = {A: [B], B: [C]}
    assert steps_of(renewed(A), renewed(B), renewed(C), depends_on=chain) == ([[C], [B], [A]], [], [])


def test_repairs_and_new_members_come_first_and_deletions_last():
    changes = deleted(*member(A)), renewed(B), renewed(C, power_state="error"), created(*member(D))
    assert steps_of(*changes) == ([[C], [D], [B], [A]], [], [])


def test_a_broken_member_behind_a_chain_is_refused_before_the_first_step():
    _, refusals, _ = steps_of(renewed(A), renewed(B), renewed(C, power_state="error"), depends_on={C: [A]})
    assert "at step 1 of 3" in refusals[0] and "bring back those that are down" in refusals[0]


def test_members_that_are_done_are_checked_before_the_next_goes_down():
    assert steps_of(kept(*member(A)), renewed(B), renewed(C)) == ([[B], [C]], [], [A])


def test_a_step_takes_along_what_holds_the_servers_id_or_address():
    backend = "openstack_lb_member_v2.a"
    targets, _, _ = steps_of(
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
    targets, _, _ = steps_of(renewed(A), stale, kept(*member(B)), kept(*member(C)), undone)
    assert targets == [[C, "null_resource.c"], [A, "null_resource.a"]]


def test_a_new_member_joins_its_load_balancer_in_its_own_step():
    def instances(block):
        return kept(f'{block}["a"]', {"id": f"{block}-a"}), created(f'{block}["d"]', {"name": "d"})

    ports, backends, unrelated, entangled = f"{PORT}.db", *(f"openstack_lb_member_v2.{x}" for x in "xyz")
    changes = [each for block in (ports, backends, unrelated, entangled) for each in instances(block)]
    depends_on = {A: [ports], f'{backends}["a"]': [ports], f'{entangled}["a"]': [ports, A]}
    targets, _, _ = steps_of(renewed(A), created(*member(D)), *changes, depends_on=depends_on)
    assert targets == [[D, f'{backends}["d"]'], [A]]


def test_a_member_that_the_plan_starts_is_started_first():
    started = updated(*member(C, power_state="shutoff"), power_state="active")
    assert steps_of(renewed(A), renewed(B), started) == ([[C], [A], [B]], [], [])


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
    step = disruption_of(group, first, joining(B), kept(C, server("c")))
    whole = disruption_of(group, first, joining(B), joining(C))
    [finding, _] = guard(step.as_part_of(whole), Terms(needs=[Need(Pattern("apart"), "majority")]))
    assert finding.summary == "the plan leaves group apart with 2 of 3 up, and it needs 2"


def test_a_shared_block_is_narrowed_where_it_would_cut_off_another_member():
    ports = [kept(f'{PORT}.db["a"]', {"id": "port-a"}), deleted(f'{PORT}.db["d"]', {"id": "port-d"})]
    members = renewed(A), kept(*member(B)), kept(*member(C)), deleted(*member(D))
    targets, refusals, _ = steps_of(*members, *ports, depends_on={each: [f"{PORT}.db"] for each in (A, D)})
    assert (targets, refusals) == ([[A, f'{PORT}.db["a"]'], [D, f'{PORT}.db["d"]']], [])


def test_members_that_one_change_takes_down_together_are_refused():
    network = updated(
        "openstack_networking_network_v2.a", {"id": "net", "admin_state_up": True}, admin_state_up=False
    )
    targets, refusals, _ = steps_of(*(kept(*member(each)) for each in (A, B, C)), network)
    assert len(targets) == 1 and "-target cannot part these servers" in refusals[0]
