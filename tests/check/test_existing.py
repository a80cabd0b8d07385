"""A configuration that was deployed, and then edited."""

import pytest

from tests.support.checking import VOLUME, cloud, only, server

PORT, ADDRESS = "openstack_networking_port_v2", "openstack_networking_floatingip_v2"
GUARD, RULE = "openstack_networking_secgroup_v2", "openstack_networking_secgroup_rule_v2"
OPENING = {"direction": "ingress", "ethertype": "IPv4", "remote_ip_prefix": "10.${count.index}.0.0/16"}
MEMBER = server(metadata={"hostspread:stack": "prod"})


def deployed(**keys):
    resident = {"name": "s", "host": "h0", "flavor": "small", "stack": "prod"}
    existing = {"volumes": ["data"], "security_groups": ["db"], "ports": ["s"]}
    holds = {"volumes": {"data": 10}, "security_groups": {"db": 4}, "ports": {"s": 1}}
    return cloud("a", servers=[resident], existing=existing, holds=holds) | keys


def resources(size=10, rules=2, addresses=1, volume="data"):
    return {
        VOLUME: {volume: {"size": size}},
        GUARD: {"db": {}},
        RULE: {"rule": {"count": rules, "security_group_id": f"${{{GUARD}.db.id}}", **OPENING}},
        PORT: {"s": {"network_id": "net"}},
        ADDRESS: {"ip": {"count": addresses, "port_id": f"${{{PORT}.s.id}}"}},
    }


def changes(report):
    return {need.name: need.net for need in report.stacks[0].quotas if need.net}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({}, {}),
        ({"size": 50}, {"cinder.gigabytes": 40, "cinder.per_volume_gigabytes": 50}),
        ({"rules": 5}, {"neutron.security_group_rule": 3}),
        ({"addresses": 2}, {"neutron.floatingip": 1}),
    ],
)
def test_growth_within_what_exists_takes_quota(run, edit, expected):
    assert changes(run(deployed(), {"s": MEMBER}, **resources(**edit))) == expected


def test_an_inventory_that_gives_no_holdings_takes_the_configurations_word(run):
    assert changes(run(deployed(holds={}), {"s": MEMBER}, **resources(size=50, rules=5))) == {}


def test_a_volume_cannot_shrink(run):
    report = run(deployed(), {"s": MEMBER}, **resources(size=5))
    assert report.verdict == "impossible"
    assert only(report, "disk-shrinks").summary == "a volume cannot shrink from 10 GiB to 5"


@pytest.mark.parametrize(
    ("name", "size", "verdict"), [("t", 10, "may-fail"), ("t", 11, "impossible"), ("s", 10, "impossible")]
)
def test_a_server_that_goes_may_take_its_volume_along(run, name, size, verdict):
    inventory = deployed(quotas={"cinder": {"gigabytes": {"limit": 10, "used": 10}}})
    assert run(inventory, {name: MEMBER}, **resources(size=size, volume="new")).verdict == verdict


def test_servers_that_left_the_configuration_are_named(run):
    assert only(run(deployed(), {"s": MEMBER}), "already-deployed").details == ()
    assert only(run(deployed(), {"t": MEMBER}), "already-deployed").details == (
        "not in the configuration, so taken to be deleted: s",
    )


@pytest.mark.parametrize(("count", "verdict"), [(10, "fits"), (11, "impossible")])
def test_no_more_unnamed_resources_exist_than_the_project_uses(run, count, verdict):
    inventory = deployed(quotas={"cinder": {"volumes": {"limit": 10, "used": 3}}})
    report = run(inventory, {"s": MEMBER}, **{VOLUME: {"data": {"name": None, "size": 1, "count": count}}})
    assert report.verdict == verdict
    if verdict == "impossible":
        summary = "Cinder quota volumes: needs 8, but the limit is 10, with 3 in use"
        assert only(report, "quota-exceeded").summary == summary


@pytest.mark.parametrize("limit", [0, -1])
def test_the_quotas_of_another_project_decide_nothing(run, limit):
    inventory = deployed(project="admin", existing={}, quotas={"cinder": {"volumes": limit}})
    inventory["servers"][0]["project"] = "shop"
    assert run(inventory, {"s": MEMBER}).verdict == "fits"
    grown = run(inventory, {"s": MEMBER}, **{VOLUME: {"data": {"size": 1}}})
    assert grown.verdict == "unknown" and "--project shop" in only(grown, "missing-fact").fix
