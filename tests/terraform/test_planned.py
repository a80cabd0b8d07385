"""Plans that change what exists. tests/cli/test_check_lab.py reads real ones."""

import json

import pytest

from hostspread import check
from tests.support.checking import GROUP, SERVER, cloud, only, rules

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


def test_an_inventory_that_lists_no_servers(judge):
    assert judge(plan("no-op", "delete create"), cloud(*"aa")).verdict == "fits"
    assert judge(plan("no-op", "no-op", "create"), cloud(*"aa")).verdict == "impossible"
    assert judge(plan("no-op", "create delete"), cloud(*"aa")).verdict == "unknown"
    counted = cloud(hosts={"h0": {"used": {"ram_mb": 8192}}, "h1": {}})
    assert judge(plan("no-op"), counted).verdict == "fits"
