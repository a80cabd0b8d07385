import json

import pytest

from hostspread import InputError, check
from hostspread.placement.reading import read_workload
from hostspread.terraform.discovery import read_target
from tests.support.checking import GROUP, SERVER, cloud, group, only, server, write

TYPICAL = {
    "variable": {
        "zones": {"default": ["a", "b"]},
        "nodes": {
            "type": 'map(object({group = string, flavor = optional(string, "small")}))',
            "default": {"x": {"group": "one"}, "y": {"group": "two", "flavor": "large"}},
        },
    },
    "locals": [{"ids": f"${{{{for name, g in {GROUP}.g : name => g.id}}}}"}],
    "data": {"openstack_images_image_v2": {"os": {"name": "linux"}}},
    "resource": {
        GROUP: {
            "g": {"for_each": '${toset(["one", "two"])}', "name": "${each.key}", "policies": ["affinity"]}
        },
        SERVER: {
            "node": {
                "for_each": "${var.nodes}",
                "name": "node-${each.key}",
                "flavor_name": "${each.value.flavor}",
                "image_id": "${data.openstack_images_image_v2.os.id}",
                "dynamic": {
                    "scheduler_hints": {
                        "for_each": "${[each.value.group]}",
                        "content": {"group": "${local.ids[scheduler_hints.value]}"},
                    }
                },
            },
            "web": {
                "count": "${length(var.zones) + 1}",
                "name": '${format("web-%02d", count.index)}',
                "flavor_name": "small",
                "image_name": "linux",
                "availability_zone": "${element(var.zones, count.index)}",
                "user_data": '${templatefile("init.sh", {})}',
            },
        },
    },
}


def servers(folder):
    return {
        each.address.removeprefix(f"{SERVER}."): each for each in read_workload(*read_target(folder)).servers
    }


@pytest.fixture
def typical(tmp_path):
    (tmp_path / "main.tf.json").write_text(json.dumps(TYPICAL))
    return tmp_path


def test_variables_locals_count_for_each_and_dynamic_blocks(typical):
    read = {
        key: (s.name, s.spec.zone, str(s.spec.flavor), s.group and s.group.name)
        for key, s in servers(typical).items()
    }
    assert read == {
        'node["x"]': ("node-x", None, "small", "one"),
        'node["y"]': ("node-y", None, "large", "two"),
        "web[0]": ("web-00", "a", "small", None),
        "web[1]": ("web-01", "b", "small", None),
        "web[2]": ("web-02", "a", "small", None),
    }


def test_values_come_from_where_terraform_takes_them(typical, monkeypatch):
    monkeypatch.setenv("TF_VAR_nodes", '{z = {group = "one"}}')
    (typical / "terraform.tfvars").write_text('# one zone\r\nzones = ["c"]\r\n')
    (typical / "override.tf.json").write_text(json.dumps({"resource": {SERVER: {"web": {"count": 1}}}}))
    assert {key: each.spec.zone for key, each in servers(typical).items()} == {
        'node["z"]': None,
        "web[0]": "c",
    }


@pytest.mark.parametrize(
    "argument", ["count", "flavor_name", "availability_zone", "image_name", "scheduler_hints"]
)
def test_what_cannot_be_resolved_is_unknown_with_its_address(tmp_path, argument):
    report = check(write(tmp_path, {"s": server(**{argument: "${random_pet.x.id}"})}), cloud("a"))
    assert (report.verdict, only(report, "unknown-value").place) == ("unknown", f"{SERVER}.s")


@pytest.mark.parametrize(
    ("name", "text"), [("more.tf", ""), ("more.tofu.json", "{}"), ("more.tf.json", '{"module": {"m": {}}}')]
)
def test_parts_that_are_not_read_make_it_unknown(tmp_path, name, text):
    write(tmp_path, {"s": server()})
    (tmp_path / name).write_text(text)
    assert check(tmp_path, cloud("a"), terraform="not-installed").verdict == "unknown"


def test_a_reference_through_another_resource_orders_servers(tmp_path):
    members = {"a": server(group="g"), "b": server(group="g", user_data="${terraform_data.wait.id}")}
    between = {"wait": {"input": f"${{{SERVER}.a.id}}"}}
    write(tmp_path, members, {"g": {"policies": ["anti-affinity"]}}, terraform_data=between)
    assert check(tmp_path, cloud("a", "a")).verdict == "fits"


@pytest.mark.parametrize(
    ("repeat", "reference", "verdict"),
    [
        ({"count": 2}, "[0].id", "may-fail"),
        ({"count": 2}, ".0.id", "may-fail"),
        ({"count": 2}, "[1].id", "fits"),
        ({"count": 2}, "[0 * 1].id", "fits"),
        ({"for_each": {"a": 0, "b": 1}}, '["a"].id', "may-fail"),
        ({"for_each": {"a": 0, "b": 1}}, '["b"].id', "fits"),
    ],
)
def test_a_key_that_is_written_out_waits_for_that_instance_alone(tmp_path, repeat, reference, verdict):
    zone = "${each.key}" if "for_each" in repeat else '${["a", "b"][count.index]}'
    late = server("b", "g", user_data=f"${{{SERVER}.early{reference}}}")
    write(tmp_path, {"early": server(zone, "g", **repeat), "late": late}, {"g": group()})
    assert check(tmp_path, cloud(*"abb")).verdict == verdict


@pytest.mark.parametrize("kind", ["openstack_orchestration_stack_v1", "openstack_containerinfra_cluster_v1"])
def test_servers_that_another_service_boots_are_unknown(tmp_path, kind):
    report = check(write(tmp_path, {}, **{kind: {"x": {}}}), cloud("a"))
    assert (report.verdict, only(report, "not-modelled").place) == ("unknown", f"{kind}.x")


@pytest.mark.parametrize("elsewhere", [{"provider": "openstack.west"}, {"region": "west"}])
def test_one_inventory_proves_nothing_about_two_regions(tmp_path, elsewhere):
    servers = {"here": server(count=4), "there": server("west-1", count=4, **elsewhere)}
    assert check(write(tmp_path, servers), cloud("a")).verdict == "unknown"


def test_only_one_block_of_hints_is_sent(tmp_path):
    hints = [{"query": []}, {"group": f"${{{GROUP}.g.id}}"}]
    report = check(write(tmp_path, {"s": server(scheduler_hints=hints)}, {"g": group()}), cloud("a"))
    assert only(report, "unknown-value").fix == "merge them into one"


def test_a_cycle_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="wait for each other"):
        check(write(tmp_path, {"a": server(after="b"), "b": server(after="a")}))


@pytest.mark.parametrize(
    "count",
    [
        10**9,
        "${" + "(" * 5000 + "1" + ")" * 5000 + "}",
        "${length([for a in range(999) : [for b in range(999) : [for c in range(999) : 1]]])}",
    ],
    ids=["instances", "nesting", "steps"],
)
def test_limits(tmp_path, monkeypatch, count):
    monkeypatch.setattr("hostspread.terraform.language.evaluation.MAX_STEPS", 10_000)
    with pytest.raises(InputError, match=r"error\[too-(large|deep)\]"):
        check(write(tmp_path, {"s": server(count=count)}))
