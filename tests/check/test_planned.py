"""Plans that change what exists. tests/check/test_check_lab.py reads real ones."""

import json

import pytest

from hostspread import check
from tests.support.checking import GROUP, SERVER, VOLUME, cloud, only, rules

MEMBER = {
    "flavor_name": "small",
    "image_name": "linux",
    "scheduler_hints": [{"group": "g"}],
    "network_mode": "none",
}


def change(kind, name, actions, before, after):
    body = {"actions": actions, "before": before, "after": after, "after_unknown": {}}
    return {"address": f"{kind}.{name}", "mode": "managed", "type": kind, "name": name, "change": body}


def plan(*actions, chained=True):
    group = {"id": "g", "name": "g", "policies": ["anti-affinity"]}
    changes, blocks = [change(GROUP, "g", ["no-op"], group, group)], []
    for n, each in enumerate(map(str.split, actions)):
        before = None if each == ["create"] else MEMBER | {"id": f"id{n}"}
        changes.append(change(SERVER, f"s{n}", each, before, None if each == ["delete"] else MEMBER))
        blocks.append({"address": f"{SERVER}.s{n}", "depends_on": [f"{SERVER}.s{n - 1}"] * chained})
    return {
        "format_version": "1.2",
        "resource_changes": changes,
        "configuration": {"root_module": {"resources": blocks}},
    }


def running(count, hosts, **keys):
    residents = [
        {"name": f"s{n}", "id": f"id{n}", "host": f"h{n}", "flavor": "small", "group": "g"}
        for n in range(count)
    ]
    return cloud(*"a" * hosts, servers=residents, **keys)


@pytest.fixture
def judge(tmp_path):
    def judge(planned, inventory, **options):
        (tmp_path / "plan.json").write_text(json.dumps(planned))
        return check(tmp_path / "plan.json", inventory, **options)

    return judge


@pytest.mark.parametrize(
    ("actions", "hosts", "verdict"),
    [
        (["no-op", "no-op", "create"], 3, "fits"),
        (["no-op", "no-op", "create"], 2, "impossible"),
        (["delete create", "delete create"], 2, "fits"),
        (["no-op", "delete", "create"], 2, "may-fail"),  # nothing makes the new one wait for the deletion
        (["no-op", "delete", "create"], 3, "fits"),
        (["no-op", "create delete"], 2, "may-fail"),
        (["no-op", "create delete"], 3, "fits"),
    ],
)
def test_servers_that_stay_leave_and_come(judge, actions, hosts, verdict):
    assert judge(plan(*actions), running(2, hosts)).verdict == verdict


def test_replacing_in_any_order_needs_no_spare_host(judge):
    replaced = plan(*["delete create"] * 3, chained=False)
    assert judge(replaced, running(3, 3), parallelism=1).verdict == "fits"


def test_quota_is_judged_by_the_net_and_the_peak_need(judge):
    full = running(2, 4, quotas={"nova": {"instances": {"limit": 2, "used": 2}}})
    assert judge(plan("no-op", "delete create"), full).verdict == "fits"
    assert "quota-exceeded" in rules(judge(plan("no-op", "no-op", "create"), full))
    overlapping = judge(plan("no-op", "create delete"), full)
    assert overlapping.verdict == "may-fail"
    assert "may need 1 during the apply" in only(overlapping, "quota-peak").summary


def blocks(planned):
    return planned["configuration"]["root_module"]["resources"]


@pytest.mark.parametrize(("key", "verdict"), [("[0]", "may-fail"), ("[1]", "fits"), ("", "fits")])
def test_a_key_that_is_written_out_waits_for_that_instance_alone(judge, key, verdict):
    planned = plan("create", chained=False)
    planned["resource_changes"][1]["change"]["after"] = MEMBER | {"availability_zone": "b"}
    for index, zone in enumerate("ab"):
        early = change(SERVER, "early", ["create"], None, MEMBER | {"availability_zone": zone})
        planned["resource_changes"].append(early | {"index": index, "address": f"{SERVER}.early[{index}]"})
    blocks(planned)[0]["depends_on"] = [f"{SERVER}.early{key}"]
    assert judge(planned, cloud(*"abb")).verdict == verdict


@pytest.mark.parametrize("block", ["scheduler_hints", "block_device"])
def test_a_dynamic_block_over_an_unknown_list_is_unknown(judge, block):
    planned = plan("create")
    planned["resource_changes"][1]["change"]["after_unknown"] = {block: True}
    assert "-target" in only(judge(planned, cloud("a")), "unknown-value").fix


def test_a_group_may_have_members_that_the_plan_does_not_manage(judge):
    planned = plan("create")
    planned["resource_changes"][0]["change"]["after"]["members"] = ["id0"]
    assert judge(planned, cloud("a")).verdict == "unknown"
    assert [judge(planned, running(1, hosts)).verdict for hosts in (1, 2)] == ["impossible", "fits"]


@pytest.mark.parametrize(("written", "verdict"), [({"availability_zone": {}}, "impossible"), ({}, "fits")])
def test_a_resize_leaves_its_zone_unless_the_configuration_pins_it(judge, written, verdict):
    planned, inventory = plan("update"), running(1, 1)
    planned["resource_changes"][1]["change"]["after"] = MEMBER | {
        "flavor_name": "large",
        "availability_zone": "a",
    }
    blocks(planned)[0]["expressions"] = written
    inventory["hosts"]["far"] = {"zone": "b"}
    assert judge(planned, inventory).verdict == verdict


@pytest.mark.parametrize(("deleted", "verdict"), [(True, "fits"), (False, "impossible")])
def test_a_replaced_server_frees_only_the_volumes_that_go_with_it(judge, deleted, verdict):
    planned, root = (
        plan("delete create"),
        {"source_type": "blank", "destination_type": "volume", "volume_size": 9},
    )
    for side in "before", "after":
        values = planned["resource_changes"][1]["change"]
        values[side] = values[side] | {"block_device": [root | {"delete_on_termination": deleted}]}
    assert (
        judge(planned, running(1, 1, quotas={"cinder": {"volumes": {"limit": 1, "used": 1}}})).verdict
        == verdict
    )


def test_a_root_volume_outlives_its_image(judge):
    planned, volume = plan("create"), {"id": "v", "size": 9, "image_id": "retired"}
    planned["resource_changes"][1]["change"]["after"] = MEMBER | {
        "block_device": [{"source_type": "volume", "uuid": "v"}]
    }
    planned["resource_changes"].append(change(VOLUME, "root", ["no-op"], volume, volume))
    assert judge(planned, cloud("a", images={"linux": {"id": "new"}})).verdict == "unknown"
    assert judge(planned, cloud("a", images={"linux": {"id": "retired"}})).verdict == "fits"


def test_an_inventory_that_lists_no_servers(judge):
    assert judge(plan("no-op", "delete create"), cloud(*"aa")).verdict == "fits"
    assert judge(plan("no-op", "no-op", "create"), cloud(*"aa")).verdict == "impossible"
    assert judge(plan("no-op", "create delete"), cloud(*"aa")).verdict == "unknown"
    counted = cloud(hosts={"h0": {"used": {"ram_mb": 8192}}, "h1": {}})
    assert judge(plan("no-op"), counted).verdict == "fits"


def test_a_volume_that_stays_can_grow_to_its_limit_and_not_shrink(judge):
    def resized(size):
        planned = plan()
        planned["resource_changes"] = [change(VOLUME, "v", ["update"], {"size": 10}, {"size": size})]
        return rules(judge(planned, cloud("a", quotas={"cinder": {"per_volume_gigabytes": 20}})))

    assert [resized(size) for size in (9, 20, 21)] == [{"disk-shrinks"}, set(), {"quota-exceeded"}]


@pytest.mark.parametrize(("written", "ports"), [("vip_subnet_id", {"neutron.port": 1}), ("vip_port_id", {})])
def test_a_load_balancer_holds_the_port_that_octavia_made_for_it(judge, written, ports):
    kind, values, planned = "openstack_lb_loadbalancer_v2", {"vip_port_id": "port"}, plan()
    planned["resource_changes"] = [change(kind, "front", ["no-op"], values, values)]
    block = {"address": f"{kind}.front", "expressions": {written: {"constant_value": "id"}}}
    planned["configuration"]["root_module"]["resources"] = [block]
    needs = {need.name: need.total for need in judge(planned, cloud("a")).stacks[0].quotas}
    assert needs == {"octavia.load_balancer": 1, **ports}


def test_an_inventory_of_another_project_is_pointed_out(judge):
    inventory = running(1, 2, project="ours")
    assert "already-deployed" not in rules(judge(plan("no-op"), inventory))
    inventory["servers"][0]["project"] = "theirs"
    notice = only(judge(plan("no-op"), inventory), "already-deployed")
    assert (notice.severity, "--project" in notice.fix) == ("warning", True)
