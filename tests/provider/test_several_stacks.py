"""Constructs in two stacks of one program."""

import json

import pytest
from cdktf import App, DataResource

from hostspread import InputError, Instance, OpenStackStack, ServerPool, tcp
from tests.compute.samples import basics
from tests.support.stacks import synthesize_app

RULE = "openstack_networking_secgroup_rule_v2"


def order(folder):
    stacks = json.loads((folder / "cdktf.out/manifest.json").read_text())["stacks"]
    return {name: one["dependencies"] for name, one in stacks.items()}


def apart(app, **regions):
    """A server in each of some stacks that share nothing."""
    stacks = (OpenStackStack(app, name, region=region) for name, region in regions.items())
    return [Instance(stack, "db", **basics(stack), floating_ip=True) for stack in stacks]


def test_rules_go_in_the_stack_that_makes_no_cycle(tmp_path):
    def build(app):
        base, service = OpenStackStack(app, "base"), OpenStackStack(app, "service")
        common = basics(base)
        bastion = Instance(base, "bastion", restrict_egress=True, **common)
        db = ServerPool(service, "db", count=3, **common)
        for _ in range(2):
            db.allow_from(bastion, tcp(22), ip_version=4)
            bastion.allow_from(db, tcp(514), ip_version=4)

    stacks = synthesize_app(tmp_path, build)
    assert order(tmp_path) == {"base": [], "service": ["base"]}
    rules = {name: one for name, one in stacks["service"].resources(RULE).items() if "remote_group_id" in one}
    assert {name: "remote_state" in one["security_group_id"] for name, one in rules.items()} == {
        "db-tcp-22-from-base_bastion-ipv4": False,
        "db-base_bastion-tcp-22-to-it-ipv4": True,
        "db-base_bastion-tcp-514-from-it-ipv4": True,
    }
    assert all(
        ("remote_state" in one["remote_group_id"]) != ("remote_state" in one["security_group_id"])
        for one in rules.values()
    )


def test_rules_both_ways_between_equals_make_no_cycle(tmp_path):
    def build(app):
        first, second = apart(app, a="One", b="One")
        first.allow_from(second, tcp(1))
        second.allow_from(first, tcp(1))

    synthesize_app(tmp_path, build)
    assert order(tmp_path) == {"a": ["b"], "b": []}


def test_a_cycle_of_stacks_is_refused_at_the_call():
    first, second = apart(App(), a=None, b=None)
    first.allow_from(f"{second.address}/32", tcp(1))
    with pytest.raises(InputError, match="needs the stack a, which already needs the stack b"):
        second.allow_from(f"{first.address}/32", tcp(1))


def test_between_regions_a_rule_goes_by_address(tmp_path):
    def build(app):
        primary, standby = apart(app, main="One", spare="Two")
        with pytest.raises(InputError, match=r"(?s)region One.*spare/db in Two.*by address"):
            primary.allow_from(standby, tcp(5432))
        primary.allow_from(f"{standby.floating_ip}/32", tcp(5432))

    rules = synthesize_app(tmp_path, build)["main"].resources(RULE).values()
    assert [one["port_range_min"] for one in rules if "remote_state" in one.get("remote_ip_prefix", "")] == [
        5432
    ]


def test_a_rule_to_a_stack_with_no_region_draws_a_warning():
    primary, standby = apart(App(), main="One", spare=None)
    with pytest.warns(UserWarning, match="region-unstated"):
        primary.allow_from(standby, tcp(5432))


def test_a_subnet_of_another_region_is_refused():
    app = App()
    common = basics(OpenStackStack(app, "main", region="One"))
    with pytest.raises(InputError, match=r"region Two, but uses openstack_networking_.* in One"):
        Instance(OpenStackStack(app, "spare", region="Two"), "db", **common)


def test_a_quorum_of_another_stack_is_refused():
    app = App()
    common = basics(main := OpenStackStack(app, "main"))
    db = ServerPool(main, "db", count=2, quorum=True, **common)
    with pytest.raises(InputError, match="main/db, which is in another stack"):
        ServerPool(OpenStackStack(app, "other"), "witness", count=1, quorum=db, **common)


def test_a_dependency_on_another_stacks_construct_orders_the_stacks(tmp_path):
    def build(app):
        first, second, third = apart(app, a=None, b=None, c=None)
        second.node.add_dependency(first)
        DataResource(third, "migrate", depends_on=[second])

    stacks = synthesize_app(tmp_path, build)
    assert order(tmp_path) == {"a": [], "b": ["a"], "c": ["b"]}
    assert any("ready" in name for name in stacks["b"].resources("terraform_data"))


def test_values_that_differ_by_member_can_come_from_another_stack(tmp_path):
    def build(app):
        (db,) = apart(app, a=None)
        stack = OpenStackStack(app, "b")
        ServerPool(
            stack,
            "web",
            count=2,
            **basics(stack),
            user_data=lambda one: f"#!/bin/sh\n# {one.name} {db.address}",
        )

    rows = synthesize_app(tmp_path, build)["b"].json["locals"]["web_compute_instance_v2_each"]
    assert "terraform_remote_state" in rows["web-1"]["user_data"]
