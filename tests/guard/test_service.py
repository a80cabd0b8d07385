"""What `guard` says of everything around the servers: balancers, traffic, data and groups."""

import json

import pytest

from hostspread.impact.options import GuardOptions
from hostspread.impact.reading import read_disruption, resource_kinds
from hostspread.impact.rules import judge as judge_plan
from hostspread.impact.statuses import seen_in
from hostspread.model.group import Group
from hostspread.model.project import Project
from hostspread.terraform.plan import parse_plan
from tests.support.planning import (
    ATTACHMENT,
    GROUP,
    PORT,
    QUORUM,
    SERVER,
    VOLUME,
    change,
    created,
    deleted,
    kept,
    plan,
    replaced,
    server,
    updated,
)
from tests.support.servers import a_server
from tests.support.terraform import Terraform

BALANCER = "openstack_lb_loadbalancer_v2.front", {"id": "lb", "name": "front", "admin_state_up": True}
LISTENER = "openstack_lb_listener_v2.front", {"id": "listener", "loadbalancer_id": "lb"}
POOL = "openstack_lb_pool_v2.front", {"id": "pool", "listener_id": "listener"}
FRONT = [kept(*part) for part in (BALANCER, LISTENER, POOL)]


def db(number, **attributes):
    return f"{SERVER}.db-{number}", server(f"db-{number}", **{"metadata": QUORUM} | attributes)


def web(number):
    return f"{SERVER}.web{number}", server(f"web{number}", network=[{"fixed_ip_v4": f"10.0.0.{number}"}])


def backend(number):
    values = {"pool_id": "pool", "address": f"10.0.0.{number}", "admin_state_up": True, "weight": 1}
    return f"openstack_lb_member_v2.web[{number}]", values


@pytest.mark.slow
def test_every_resource_type_of_the_provider_is_in_some_list(tmp_path):
    source = {"openstack": {"source": "terraform-provider-openstack/openstack"}}
    (tmp_path / "main.tf.json").write_text(json.dumps({"terraform": {"required_providers": source}}))
    [provider] = Terraform(tmp_path).run("providers", "schema", "-json").json["provider_schemas"].values()
    kinds = resource_kinds
    listed = {*kinds.READ_IN_FULL, *kinds.HOLDERS, *kinds.CARRIERS, *kinds.HARMLESS, *kinds.NOT_JUDGED}
    dropped = {"openstack_blockstorage_volume_v1", "openstack_blockstorage_volume_v2"}
    assert listed - dropped == set(provider["resource_schemas"])


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("sharedfilesystem_share_v2", ["error data-destroyed"]),
        ("containerinfra_cluster_v1", ["error data-destroyed"]),
        ("networking_secgroup_rule_v2", ["warning traffic-cut"]),
        ("networking_router_route_v2", ["warning traffic-cut"]),
        ("networking_floatingip_v2", ["warning traffic-cut"]),
        ("identity_application_credential_v3", ["warning not-judged"]),
        ("of_a_later_release_v9", ["warning not-judged"]),
        ("compute_keypair_v2", []),
    ],
)
def test_a_destruction_is_judged_harmless_or_said_not_to_be_judged(judge, kind, said):
    gone = deleted(f"openstack_{kind}.a", {"id": "a", "name": "mine"})
    assert list(judge(gone)) == said
    assert all(key.startswith("info") for key in judge(gone, flags=["--allow-destroy=mine"]))


@pytest.mark.parametrize(
    ("kind", "key", "old", "new", "cuts"),
    [
        ("subnet", "enable_dhcp", True, False, True),
        ("subnet", "enable_dhcp", False, True, False),
        ("port", "allowed_address_pairs", [{"ip_address": "10.0.0.9"}], [], True),
        ("port", "security_group_ids", ["a"], ["a", "b"], False),
        ("port", "security_group_ids", ["a"], ["b"], True),
        ("router", "external_network_id", "public", "other", True),
        ("floatingip", "port_id", "a", "b", True),
        ("router", "name", "a", "b", False),
    ],
)
def test_an_edit_that_takes_traffic_away_is_a_warning(judge, kind, key, old, new, cuts):
    edit = updated(f"openstack_networking_{kind}_v2.a", {"id": "a", key: old}, **{key: new})
    assert list(judge(edit)) == ["warning traffic-cut"] * cuts


def test_the_loss_of_a_balancer_is_told_once_and_can_be_allowed(judge):
    parts = replaced(*BALANCER, vip_address="10.0.0.9"), replaced(*LISTENER, loadbalancer_id=None)
    assert judge(*parts)["error balancer-down"].count("is replaced") == 1
    assert list(judge(*parts, flags=["--allow-destroy=front"])) == ["info balancer-down"]
    assert "turned off" in judge(updated(*BALANCER, admin_state_up=False))["error balancer-down"]


def test_a_balancer_needs_a_member_left(judge):
    servers = [kept(*web(number)) for number in (1, 2)]
    moved = [replaced(*backend(number), protocol_port=81) for number in (1, 2)]
    assert "0 of 2 members" in judge(*FRONT, *servers, *moved)["error balancer-down"]
    assert list(judge(*FRONT, *servers, moved[0], kept(*backend(2)))) == ["warning traffic-cut"]
    both = [replaced(*web(number), user_data="new") for number in (1, 2)]
    staying = [kept(*backend(number)) for number in (1, 2)]
    assert "leaves balancer openstack_lb_pool_v2.front" in judge(*FRONT, *both, *staying)["error too-few-up"]
    drained = updated(*backend(2), weight=0)
    assert "error balancer-down" in judge(*FRONT, both[0], servers[1], staying[0], drained)


def test_a_group_may_not_go_while_its_members_stay(judge):
    group = replaced(f"{GROUP}.g", {"id": "g", "name": "apart", "members": ["id-db-0"]}, name="other")
    assert "under 1 running member" in judge(group, kept(*db(0)))["error group-destroyed"]


def test_a_plain_apply_would_unplug_a_disk_and_wipe_an_ephemeral_one(judge):
    scratch = {"source_type": "blank", "destination_type": "local", "volume_size": 500, "boot_index": -1}
    attachment = replaced(f"{ATTACHMENT}.a", {"instance_id": "id-db-0", "volume_id": "v"}, instance_id=None)
    found = judge(
        replaced(*db(0, block_device=[scratch]), user_data="new"), attachment, kept(*db(1)), kept(*db(2))
    )
    assert (
        "hostspread roll" in found["warning disk-unplugged"] and "500 GB" in found["warning local-disk-wiped"]
    )


def test_a_protected_volume_stays_protected_when_its_code_is_removed(judge):
    gone = deleted(f"{VOLUME}.data", {"id": "v", "metadata": {"hostspread:protected": "true"}})
    assert "a protected volume" in judge(gone, flags=["--allow-destroy=*"])["error data-volume-destroyed"]
    assert list(judge(gone, flags=[f"--allow-destroy={VOLUME}.data"])) == ["info data-volume-destroyed"]


def test_a_free_volume_is_not_taken_for_the_root_of_an_unrelated_new_server(judge):
    volume = replaced(f"{VOLUME}.data", {"id": "v", "name": "data", "image_id": "i"}, availability_zone="b")
    new = created(*web(1), after_unknown={"block_device": True})
    assert "error data-volume-destroyed" in judge(volume, new)


def test_instances_with_other_keys_and_flavors_do_not_stand_in_for_each_other(judge):
    def vm(key, flavor):
        return f'{SERVER}.vm["{key}"]', server(key, flavor_name=flavor, flavor_id=flavor)

    others = [kept(*vm(f"worker-{number}", "small")) for number in (1, 2)]
    assert "warning lone-outage" in judge(replaced(*vm("nfs", "large"), user_data="new"), *others)
    assert "info outage" in judge(replaced(*vm("worker-3", "large"), user_data="new"), *others)


def test_losing_the_majority_of_an_undeclared_set_names_the_flag(judge):
    first, *rest = ((f"{SERVER}.cp[{number}]", server(f"cp-{number}")) for number in range(3))
    changes = kept(*first), *(deleted(*each) for each in rest)
    assert f"--quorum {SERVER}.cp" in judge(*changes)["warning outage"]
    assert "warning outage" not in judge(*changes, flags=[f"--quorum={SERVER}.cp=1"])


def test_an_image_that_the_code_asks_for_is_not_blamed_on_the_cloud():
    found = {"id": "new", "name": "untyped", "most_recent": True}
    lookup = change("data.openstack_images_image_v2.os", "no-op", found, found)
    block = {"address": lookup["address"], "expressions": {"name": {"constant_value": "untyped"}}}
    whole = plan(lookup, updated(*web(1), image_id="new"))
    blamed = read_disruption(parse_plan(whole, "plan")).servers[0].change.cloud_changes
    whole["configuration"] = {"root_module": {"resources": [block]}}
    assert blamed and not read_disruption(parse_plan(whole, "plan")).servers[0].change.cloud_changes


def errors_with(live, *changes):
    """`live` gives, by number, how Nova sees each member of db."""
    servers = [a_server(address=f"id-db-{n}", id=f"id-db-{n}", host="h", **live.get(n, {})) for n in range(3)]
    project = Project.of(servers, [Group(key="g", name="unused")])
    findings = judge_plan(
        seen_in(read_disruption(parse_plan(plan(*changes), "plan")), project), GuardOptions()
    )
    return [finding.rule for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize(
    "third",
    [
        {"guest": "paused"},
        {"host_state": "silent"},
        {"attached": {}},
        {"status": "ERROR", "guest": "running"},
    ],
)
def test_a_member_that_does_not_serve_is_not_counted_on(third):
    attachment = kept(f"{ATTACHMENT}.a", {"instance_id": "id-db-2", "volume_id": "v"})
    changes = replaced(*db(0), user_data="new"), kept(*db(1)), kept(*db(2)), attachment
    assert errors_with({2: third}, *changes) == ["too-few-up"]
    assert errors_with({2: {"attached": {"v": False}, "guest": "running"}}, *changes) == []


def test_members_that_are_in_error_and_running_are_an_outage():
    changes = *(replaced(*db(n, power_state="error"), user_data="new") for n in (0, 1)), kept(*db(2))
    running, off = ({"status": "ERROR", "guest": guest} for guest in ("running", "stopped"))
    assert errors_with({0: running, 1: running}, *changes) == ["too-few-up"]
    assert errors_with({0: off, 1: off}, *changes) == []


def test_nova_tells_of_a_volume_that_goes_with_its_server():
    changes = replaced(*db(0), user_data="new"), kept(*db(1)), kept(*db(2)), kept(f"{PORT}.a", {"id": "p"})
    assert errors_with({0: {"attached": {"data": True}}}, *changes) == ["data-volume-destroyed"]
    assert errors_with({0: {"attached": {"data": False}}}, *changes) == []
