"""The Terraform that templates come to, checked under the provider's schema with no cloud."""

import json
import re
from graphlib import TopologicalSorter

import pytest
from attrs import evolve

import hostspread
from tests.formats.heat.writing import A_PORT, ITS_ADDRESS, SERVER, convert, group, resource, server, write
from tests.support.bindings import attribute
from tests.support.stacks import synthesize, synthesize_app
from tests.support.terraform import is_gates, planned

pytestmark = pytest.mark.slow


@pytest.fixture
def synth(run_synth, tmp_path):
    def run(*arguments, **sections):
        result = run_synth(write(tmp_path / "main.yaml", **sections), *arguments)
        assert result.status == 0, result.stderr
        return result.stack

    return run


def blocks(stack):
    found = stack.json["resource"].items()
    every = {f"{kind}.{name}": {**one, "//": None} for kind, named in found for name, one in named.items()}
    return {address: block for address, block in every.items() if not is_gates(address)}


def waits(stack):
    """All that each resource comes after. A cycle raises."""
    direct = {
        address: set(
            re.findall(
                r"(?<![\w.])(?:openstack_\w+|terraform_data)\.(?!hostspread_)[\w-]+", json.dumps(block)
            )
        )
        for address, block in blocks(stack).items()
    }
    for address in TopologicalSorter(direct).static_order():
        direct[address] |= {earlier for first in direct[address] for earlier in direct[first]}
    return {
        address.partition(".")[2]: {one.partition(".")[2] for one in firsts}
        for address, firsts in direct.items()
    }


def test_an_edit_changes_only_what_was_edited(synth):
    def rules(*ports):
        listed = [{"protocol": "tcp", "port_range_min": port, "port_range_max": port} for port in ports]
        return resource("Neutron::SecurityGroup", rules=listed)

    names = {name: server() for name in ("web.1", "web_1", "web1", "1web", "web__0", "веб")}
    before = blocks(synth(resources={**names, "in": rules(22, 80), "web": group(2, server())}))
    after = blocks(
        synth(resources={"new": server(), "web": group(3, server()), "in": rules(443, 80, 22), **names})
    )
    assert len(before) == 11
    assert {address: after[address] for address in before} == before
    assert sorted(address.partition(".")[2] for address in after.keys() - before.keys()) == [
        "in__ingress-IPv4-tcp-443-443",
        "new",
        "web__2",
    ]


def test_members_are_chained_in_the_order_of_their_references(synth):
    hints = {"group": {"get_resource": "apart"}}
    resources = {
        "a": server(scheduler_hints=hints, metadata={"peer": {"get_attr": ["z", "first_address"]}}),
        "more": group(2, server(scheduler_hints=hints)),
        "z": server(scheduler_hints=hints),
        "apart": resource("Nova::ServerGroup"),
    }
    order = waits(synth(resources=resources))
    members = {"a", "more__0", "more__1", "z"}
    assert sorted(len(order[name] & members) for name in members) == [0, 1, 2, 3]
    assert "z" in order["a"]


def test_heats_hidden_ordering_becomes_depends_on(synth, tmp_path):
    net = {"get_resource": "net"}
    routes = [{"destination": "192.0.2.0/24", "nexthop": ITS_ADDRESS}]
    inner = {"given": resource("Neutron::Net"), "other": resource("Cinder::Volume", size=1)}
    write(tmp_path / "inner.yaml", resources=inner, outputs={"id": {"value": {"get_resource": "given"}}})
    resources = {
        "floating": resource(
            "Neutron::FloatingIP", floating_network="public", port_id={"get_resource": "port"}
        ),
        "port": resource("Neutron::Port", network=net),
        "box": server(networks=[{"network": net}, {"network": {"get_attr": ["nested", "id"]}}]),
        "interface": resource("Neutron::RouterInterface", router="there", subnet={"get_resource": "subnet"}),
        "subnet": resource("Neutron::Subnet", network=net, cidr="10.0.0.0/24"),
        "routed": resource(
            "Neutron::Subnet",
            network=net,
            cidr="10.1.0.0/24",
            dns_nameservers=[ITS_ADDRESS],
            host_routes=routes,
        ),
        "net": resource("Neutron::Net"),
        "nested": resource("inner.yaml"),
    }
    order = waits(synth(resources=resources))
    assert order["port"] == {"net", "subnet"}
    assert {"subnet", "routed", "nested__other"} <= order["box"]
    assert "interface" in order["floating"]


def test_waiting_for_a_large_group_takes_one_entry(synth):
    stack = synth(
        resources={"first": group(60, server()), "then": group(2, server()) | {"depends_on": "first"}}
    )
    assert stack.resources(SERVER)["then__1"]["depends_on"] == ["terraform_data.first"]
    assert len(waits(stack)["then__1"]) == 61


def test_hidden_parameters_are_variables_and_never_literals(synth, tmp_path):
    def hidden(type_name, default, **more):
        return {"type": type_name, "hidden": True, "default": default, **more}

    inner = {"own": hidden("string", "hunter-nested"), "passed": hidden("string", None)}
    write(
        tmp_path / "inner.yaml",
        parameters=inner,
        outputs={"both": {"value": [{"get_param": one} for one in inner]}},
    )
    declared = {
        "word": hidden("string", "hunter-default", constraints=[{"length": {"min": 3}}]),
        "count": hidden("number", 987654),
        "items": hidden("comma_delimited_list", "hunter,two"),
        "on": hidden("boolean", True),
        "document": hidden("json", {"key": "hunter-json"}),
    }
    word, items = {"get_param": "word"}, {"get_param": "items"}
    values = [
        {
            "str_replace": {
                "template": "N B L",
                "params": {"N": {"get_param": "count"}, "B": {"get_param": "on"}, "L": items},
            }
        },
        {"get_param": ["document", "key"]},
        {"get_param": ["document", "missing"]},
        {"repeat": {"for_each": {"<a>": items, "<b>": ["1", "2"]}, "template": "<a><b>"}},
        {"if": [{"equals": [word, "hunter-given"]}, "settled", "wrong"]},
        {"get_attr": ["nested", "both"]},
    ]
    resources = {"nested": group(2, resource("inner.yaml", passed=word))}
    outputs = {"all": {"value": values}, "plain": {"value": 1}}
    stack = synth("-pword=hunter-given", parameters=declared, resources=resources, outputs=outputs)
    assert not re.search("hunter|987654", json.dumps(stack.json))
    assert [name for name, one in stack.json["variable"].items() if not one.get("sensitive")] == [
        "hostspread_allow"
    ]
    assert "sensitive" not in stack.json["output"]["plain"]
    given = {
        "word": "a${b}",
        "count_value": "3",
        "items": "x,y",
        "on": "yes",
        "document": '{"key": [1]}',
        "own": "o",
    }
    terraform = evolve(stack.terraform(), env={f"TF_VAR_{name}": value for name, value in given.items()})
    expected = ['3 True ["x", "y"]', [1], "", ["x1", "x2", "y1", "y2"], "settled", [["o", "a${b}"]] * 2]
    assert terraform.mock_apply()[1]["all"] == expected
    refused = terraform.run("plan", "-var=word=zq", status=1).output
    assert "length must be at least 3" in refused
    assert "zq" not in refused


def test_the_types_for_administrators_and_older_clouds_plan(synth):
    balancer = {"get_resource": "balancer"}
    resources = {
        "flavor": resource(
            "Nova::Flavor", ram=512, vcpus="2", is_public=False, extra_specs={"hw:numa_nodes": 1}
        ),
        "hosts": resource(
            "Nova::HostAggregate", name="gpu", hosts=["a"], metadata={"availability_zone": "z", "gpu": True}
        ),
        "box": server(flavor={"get_resource": "flavor"}, block_device_mapping_v2=[{"swap_size": 1}]),
        "balancer": resource("Neutron::LBaaS::LoadBalancer", vip_subnet="there"),
        "pool": resource(
            "Neutron::LBaaS::Pool", loadbalancer=balancer, protocol="TCP", lb_algorithm="SOURCE_IP"
        ),
        "listener": resource("Octavia::Listener", loadbalancer="by-name", protocol="TCP", protocol_port=1),
        "outside": resource(
            "Neutron::ProviderNet", network_type="vlan", segmentation_id="7", router_external=True
        ),
        "route": resource(
            "Neutron::ExtraRoute", router_id="there", destination="10.9.0.0/16", nexthop="10.0.0.9"
        ),
        "pin": resource("Heat::RandomString", length=6, sequence="digits"),
        "there": server() | {"external_id": "0a1b2c3d-0000-4000-8000-000000000001"},
        "steps": resource("Heat::ResourceChain", resources=["OS::Neutron::Net"] * 2),
    }
    outputs = {
        "pin": {"value": {"get_resource": "pin"}},
        "there": {"value": {"get_attr": ["there", "first_address"]}},
    }
    stack = synth(resources=resources, outputs=outputs)
    made = planned(stack.terraform().mock_plan())
    assert made["openstack_compute_flavor_v2.flavor"]["extra_specs"] == {"hw:numa_nodes": "1"}
    assert any(address.startswith("openstack_compute_flavor_access_v2") for address in made)
    aggregate = made["openstack_compute_aggregate_v2.hosts"]
    assert (aggregate["zone"], aggregate["metadata"]) == ("z", {"gpu": "True"})
    assert [disk["source_type"] for disk in made[f"{SERVER}.box"]["block_device"]] == ["image", "blank"]
    assert [made["random_password.pin"][key] for key in ("length", "numeric", "lower")] == [6, True, False]
    assert f"{SERVER}.there" not in made
    assert "steps__0" in waits(stack)["steps__1"]


def test_a_hidden_count_is_settled_during_conversion(tmp_path):
    declared = {"size": {"type": "number", "hidden": True, "default": 2}}
    resources = {"web": group({"get_param": "size"}, server())}
    plan, _ = convert(write(tmp_path / "main.yaml", parameters=declared, resources=resources))
    assert list(plan.resources) == [("web", "0"), ("web", "1")]


def test_zone_hints_among_value_specs_become_arguments(synth):
    specs = {"availability_zone_hints": ["az1"]}
    resources = {name: resource(f"Neutron::{name}", value_specs=specs) for name in ("Net", "Router")}
    made = planned(synth(resources=resources).terraform().mock_plan())
    assert [one["availability_zone_hints"] for one in made.values()] == [["az1"], ["az1"]]


def test_what_exists_already_can_be_read_under_a_mocked_provider(synth):
    resources = {
        "port": A_PORT,
        "from_the_default_pool": resource("Nova::FloatingIP"),
        "reserved": resource("Neutron::FloatingIP") | {"external_id": "192.0.2.7"},
        "bound": resource(
            "Neutron::FloatingIPAssociation",
            floatingip_id={"get_resource": "reserved"},
            port_id={"get_resource": "port"},
        ),
    }
    outputs = {
        "address": {"value": {"get_attr": ["reserved", "floating_ip_address"]}},
        "up": {"value": {"get_attr": ["port", "network", "admin_state_up"]}},
    }
    made, results = synth(resources=resources, outputs=outputs).terraform().mock_apply()
    assert made["openstack_networking_floatingip_associate_v2.bound"]["floating_ip"] == "192.0.2.7"
    assert results == {"address": "192.0.2.7", "up": False}


def test_environments_merge_as_they_say(tmp_path):
    declared = {"items": {"type": "comma_delimited_list"}, "document": {"type": "json"}}
    main = write(
        tmp_path / "main.yaml",
        parameters=declared,
        outputs={one: {"value": {"get_param": one}} for one in declared},
    )
    strategies = "parameter_merge_strategies: {default: merge, document: deep_merge}"
    (tmp_path / "1.yaml").write_text(f"{strategies}\nparameters: {{items: a, document: {{k: [1], old: 1}}}}")
    (tmp_path / "2.yaml").write_text("parameters: {items: [b], document: {k: [2]}}")
    plan, _ = convert(main, environments=[tmp_path / "1.yaml", tmp_path / "2.yaml"])
    assert [output.value for output in plan.outputs.values()] == [["a", "b"], {"k": [1, 2], "old": 1}]


def test_the_construct_takes_tokens_and_gives_resources_and_outputs(tmp_path):
    from cdktf import Fn, TerraformOutput, Token

    declared = {
        "net": {"type": "string"},
        "tags": {"type": "comma_delimited_list"},
        "size": {"type": "number"},
    }
    member = server(networks=[{"network": {"get_param": "net"}}], tags={"get_param": "tags"})
    resources = {
        "port": A_PORT,
        "web": group(2, member),
        "disk": resource("Cinder::Volume", size={"get_param": "size"}),
    }
    url = {"list_join": ["", ["${x}://", {"get_attr": ["port", "mac_address"]}]]}
    outputs = {"url": {"value": url}, "names": {"value": {"get_attr": ["web", "name"]}}}
    main = write(
        tmp_path / "my templates/main.yaml", parameters=declared, resources=resources, outputs=outputs
    )

    def build(stack):
        given = {"net": hostspread.Network(stack, "net").id, "tags": Fn.split(",", "a,b"), "size": Fn.abs(-3)}
        assert Token.is_unresolved(given["size"])
        blue, _ = (hostspread.HeatTemplate(stack, name, main, parameters=given) for name in ("blue", "green"))
        assert list(blue.resources) == ["port", "web/0", "web/1", "disk"]
        assert blue.outputs["names"] == ["test-blue-web-0", "test-blue-web-1"]
        with pytest.raises(KeyError, match="did you mean 'web/1'"):
            blue.resources["web.1"]
        with pytest.raises(KeyError, match="did you mean 'names'"):
            blue.outputs["name"]
        blue.resources["web/1"].power_state = "shutoff"
        TerraformOutput(stack, "mac", value=attribute(blue.resources["port"], "mac_address"))
        hostspread.Instance(
            stack, "reader", subnet="there", flavor="f", image="i", metadata={"url": blue.outputs["url"]}
        )

    made, results = synthesize(tmp_path, build).terraform().mock_apply()
    web = made[f"{SERVER}.blue-web__1"]
    assert (web["power_state"], web["tags"]) == ("shutoff", ["a", "b"])
    assert web["network"][0]["uuid"] == made["openstack_networking_network_v2.net"]["id"]
    assert made["openstack_blockstorage_volume_v3.green-disk"]["size"] == 3
    [reader] = (one for one in made.values() if one.get("name") == "test-reader" and "flavor_name" in one)
    assert reader["metadata"]["url"] == "${x}://" + results["mac"]


def test_another_stack_can_read_an_output(tmp_path):
    from cdktf import TerraformOutput

    main = write(tmp_path / "main.yaml", resources={"port": A_PORT}, outputs={"ip": {"value": ITS_ADDRESS}})

    def build(app):
        template = hostspread.HeatTemplate(hostspread.OpenStackStack(app, "one"), "app", main)
        TerraformOutput(hostspread.OpenStackStack(app, "two"), "ip", value=template.outputs["ip"])

    assert "terraform_remote_state" in synthesize_app(tmp_path, build)["two"].json["output"]["ip"]["value"]


def test_settings_that_the_lab_cannot_show_reach_the_provider(synth):
    classes = [{"class": "digits", "min": 3}, {"class": "uppercase"}]
    scratch = {"ephemeral_size": 5, "ephemeral_format": "xfs"}
    resources = {
        "router": resource("Neutron::Router", ha=True, value_specs={"weight": 2}),
        "port": resource("Neutron::Port", network="n", propagate_uplink_status=True),
        "ranges": resource("Neutron::SubnetPool", prefixes=["10.0.0.0/8"], address_scope="inner"),
        "box": server(block_device_mapping_v2=[scratch], tags=["web"]),
        "secret": resource("Heat::RandomString", character_classes=classes),
    }
    made, _ = synth(resources=resources).terraform().mock_apply()
    assert made["openstack_networking_router_v2.router"]["value_specs"] == {"ha": "True", "weight": "2"}
    assert made["openstack_networking_port_v2.port"]["value_specs"] == {"propagate_uplink_status": "True"}
    scope = made["data.openstack_networking_addressscope_v2.ranges__scope"]
    assert made["openstack_networking_subnetpool_v2.ranges"]["address_scope_id"] == scope["id"]
    image, disk = made[f"{SERVER}.box"]["block_device"]
    assert (image["boot_index"], disk["guest_format"], disk["volume_size"]) == (0, "xfs", 5)
    assert made[f"{SERVER}.box"]["network_mode"] == "auto"
    secret = made["random_password.secret"]
    assert (secret["min_numeric"], secret["min_upper"], secret["lower"]) == (3, 1, False)


def test_lists_and_maps_from_python_may_hold_tokens(tmp_path):
    declared = {"tags": {"type": "comma_delimited_list"}, "notes": {"type": "json"}}
    box = server(tags={"get_param": "tags"}, metadata={"get_param": "notes"})
    main = write(tmp_path / "main.yaml", parameters=declared, resources={"box": box})

    def build(stack):
        id = hostspread.Network(stack, "net").id
        hostspread.HeatTemplate(stack, "app", main, parameters={"tags": ["${a}", id], "notes": {"net": id}})

    made, _ = synthesize(tmp_path, build).terraform().mock_apply()
    id, box = made["openstack_networking_network_v2.net"]["id"], made[f"{SERVER}.app-box"]
    assert (set(box["tags"]), box["metadata"]["net"]) == ({"${a}", id}, id)
