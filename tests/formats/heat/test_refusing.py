"""What is refused or warned of, and that the message names the place, the cause and the way on."""

import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hostspread.findings import InputError
from hostspread.formats.heat.language import time_limit, yaql_function
from hostspread.formats.heat.language.sources import default_root
from tests.formats.heat.writing import (
    A_PORT,
    ITS_ADDRESS,
    convert,
    group,
    refusal,
    resource,
    rules,
    server,
    write,
)
from tests.support.mutations import mutated

SAMPLES = Path(__file__).with_name("samples")
THREE_RULES = [{"protocol": protocol} for protocol in ("tcp", "udp", "icmp")]


def value(expression):
    return {"port": A_PORT, "a": resource("Heat::Value", value=expression)}


def doubling(times):
    twice = (resource("Heat::Value", value=[{"get_attr": [f"v{n}", "value"]}] * 2) for n in range(times))
    return {"v0": resource("Heat::Value", value="x" * 1000)} | {
        f"v{n}": one for n, one in enumerate(twice, 1)
    }


def yaql(expression):
    return value({"yaql": {"expression": expression, "data": [ITS_ADDRESS]}})


@pytest.mark.parametrize(
    ("resources", "rule", "words"),
    [
        ({"a": server(flavour="x")}, "unknown-key", "did you mean 'flavor'"),
        ({"a": server(networks=[{"netwrk": "x", "port": "p"}])}, "unknown-key", "networks[0].netwrk"),
        ({"a": server(image=None)}, "missing-key", "neither an image nor a volume"),
        ({"a": server(diskConfig="AUTO")}, "unsupported-property", "diskConfig"),
        (
            {"a": server(networks=[{"port": "p"}], security_groups=["g"])},
            "bad-value",
            "move them to the port",
        ),
        ({"a": server(user_data="x" * 50_000)}, "bad-value", "65,535"),
        ({"a": resource("Cinder::Volume", size="big")}, "wrong-type", "expected a number"),
        ({"a": resource("Neutron::Port", network="a", network_id="b")}, "bad-value", "another spelling"),
        (
            {"a": resource("Neutron::RouterGateway", router_id="r", network="n")},
            "unsupported-property",
            "gateway",
        ),
        ({"a": resource("Nova::Sever")}, "unsupported-type", "did you mean OS::Nova::Server"),
        ({"a": resource("Nova::OurServer")}, "unsupported-type", "give that with -e"),
        ({"a": resource("Neutron::Pool")}, "unsupported-type", "OS::Octavia::"),
        ({"a": resource("Neutron::Net", value_specs={"x": [1]})}, "unsupported-property", "no list or map"),
        ({"a": resource("Neutron::Net") | {"external_id": ""}}, "bad-value", "external_id is empty"),
        (
            {"a": resource("Neutron::SecurityGroup", rules=[{"remote_ip_prefix": "::/0"}])},
            "bad-value",
            "ethertype: IPv6",
        ),
        (
            {"a": resource("Heat::None"), "b": resource("Neutron::Port", network={"get_attr": ["a", "id"]})},
            "missing-key",
            "map this one too",
        ),
        (
            {
                "a": resource("Cinder::Volume") | {"external_id": "there"},
                "b": server(name={"get_attr": ["a", "display_name"]}),
            },
            "unreadable-attribute",
            "'display_name'",
        ),
        ({"a": resource("gone.yaml")}, "missing-file", "gone.yaml"),
        ({"a": resource("main.yaml")}, "too-deep", "includes itself"),
        ({"a": {"type": "https://example.invalid/a.yaml"}}, "remote-file", "nothing is fetched"),
        (
            {"a": server() | {"depends_on": "b"}, "b": server(name={"get_resource": "a"})},
            "cycle",
            "a -> b -> a",
        ),
        ({"a": server() | {"depends_on": ["c"]}}, "unknown-name", "'c'"),
        ({"a": server() | {"condition": "nowhere"}}, "unknown-name", "'nowhere'"),
        ({"a": group(10**9, server())}, "too-large", "30,000"),
        ({"a": group(1000, group(1000, resource("Heat::None")))}, "too-large", "30,000"),
        ({"port": A_PORT, "a": group(ITS_ADDRESS, server())}, "known-too-late", "count"),
        ({"a": group(10_001, server())}, "too-many-servers", "10,001"),
        ({"a": group(10_000, resource("Neutron::SecurityGroup", rules=THREE_RULES))}, "too-large", "30,000"),
        ({"a": group(10_000, resource("Heat::Value", value="x" * 60_000))}, "too-large", "500,000,000"),
        (yaql("pow(10, 1000000000)"), "too-large", "1,024 bits"),
        (yaql("shiftBitsLeft(1, 100000000000)"), "too-large", "1,024 bits"),
        (yaql("pow(2, 1000) * pow(2, 1000)"), "too-large", "1,024 bits"),
        (doubling(30), "too-large", "16,000,000"),
        (
            value({"repeat": {"for_each": {key: ["x"] * 99 for key in "abcde"}, "template": "a"}}),
            "too-large",
            "limit",
        ),
        (value({"get_file": "http://example.invalid/x"}), "remote-file", "example.invalid"),
        (value({"get_param": "nothing"}), "unknown-name", "'nothing'"),
        (value({"get_attr": ["port", "fixed_ip"]}), "unknown-name", "did you mean 'fixed_ips'"),
        (value({"get_attr": ["port", "status"]}), "unreadable-attribute", "'status'"),
        (value({"Fn::Join": ["", []]}), "removed-function", "use list_join"),
        (
            value({"str_replace_strict": {"template": "a", "params": {"b": 1}}}),
            "bad-value",
            "does not hold b",
        ),
        (value({"digest": ["sha384", ITS_ADDRESS]}), "bad-value", "known only at apply"),
        (yaql("$.data[0].startsWith('10.')"), "known-too-late", "startsWith"),
        (yaql("$.data.where($ = '10.0.0.1')"), "known-too-late", "equal"),
        (yaql("('x' + $.data[0]).len()"), "known-too-late", "len"),
        (yaql("'10.0.0.1' in $.data"), "known-too-late", "in reads"),
        (yaql("$.data.("), "bad-value", "yaql failed"),
        ({"a": resource("Nova::ServerGroup", policies=["antiaffinity"])}, "bad-value", "'anti-affinity'"),
        ({"a": server(block_device_mapping_v2=[{"volume_id": "v"}])}, "bad-value", "boot_index: -1"),
        ({"a": server(networks=[{"port": "p", "fixed_ip": "10.0.0.5"}])}, "bad-value", "move it to the port"),
        ({"a": server(networks=[{"fixed_ip": "10.0.0.5"}])}, "missing-key", "a subnet or a port"),
        (
            {"a": resource("Neutron::SecurityGroup", rules=[{"port_range_min": 22}])},
            "bad-value",
            "no protocol",
        ),
        ({"a": resource("Heat::RandomString", length=1000)}, "bad-value", "from 1 to 512"),
        (value({"str_split": [",", "a,b", 2]}), "bad-value", "from 0 to 1"),
        (value({"map_replace": [{"a": 1, "b": 2}, {"keys": {"a": "b"}}]}), "bad-value", "collide"),
        (value({"make_url": {"hots": "h"}}), "bad-value", "did you mean 'host'"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, resources, rule, words):
    error = refusal(write(tmp_path / "main.yaml", resources=resources))
    assert set(rules(error)) == {rule}
    assert words in str(error)
    assert error.findings[0].place.startswith(f"{tmp_path / 'main.yaml'}:")


def test_all_that_needs_heat_is_refused_at_once_and_can_be_mapped_away(tmp_path):
    handle = {"get_attr": ["handle", "curl_cli"]}
    inner = {"deploy": resource("Heat::SoftwareDeployment"), "box": server(user_data={"get_param": "signal"})}
    write(tmp_path / "node.yaml", parameters={"signal": {"type": "string"}}, resources=inner)
    resources = {
        "handle": resource("Heat::WaitConditionHandle"),
        "nodes": group(3, resource("node.yaml", signal=handle)),
    }
    main = write(tmp_path / "main.yaml", resources=resources)
    assert [(Path(one.place).name, one.summary.split()[0]) for one in refusal(main).findings] == [
        ("main.yaml:4: resources.handle.type", "OS::Heat::WaitConditionHandle"),
        ("node.yaml:7: resources.deploy.type", "OS::Heat::SoftwareDeployment"),
    ]
    advice = (finding.fix.partition("resource_registry: {")[2][:-1] for finding in refusal(main).findings)
    (tmp_path / "env.yaml").write_text(f"resource_registry: {{{', '.join(advice)}}}")
    plan, _ = convert(main, environments=tmp_path / "env.yaml")
    assert list(plan.resources) == [("nodes", name, "box") for name in "012"]


def test_autoscaling_is_built_only_on_request(tmp_path):
    resources = {
        "web": resource(
            "Heat::AutoScalingGroup", min_size=1, max_size=5, desired_capacity=2, resource=server()
        ),
        "up": resource("Heat::ScalingPolicy", auto_scaling_group_id={"get_resource": "web"}),
    }
    outputs = {"names": {"value": {"get_attr": ["web", "outputs_list", "name"]}}}
    main = write(tmp_path / "main.yaml", resources=resources, outputs=outputs)
    assert all("--initial-size" in finding.fix for finding in refusal(main).findings)
    plan, warnings = convert(main, initial_size=True)
    assert plan.outputs["names"].value == ["test-web-0", "test-web-1"]
    assert rules(warnings) == ["fixed-size"] * 2


@pytest.mark.parametrize(
    ("type_name", "constraint", "good", "bad"),
    [
        ("string", {"allowed_pattern": "[a-z]+"}, "abc", "abc1"),
        ("string", {"length": {"min": 2, "max": 3}}, "abc", "abcd"),
        ("number", {"range": {"min": 1}}, "1.5", "0"),
        ("number", {"modulo": {"step": 2, "offset": 1}}, "3", "4"),
        ("number", {"allowed_values": ["1", 2]}, "1", "3"),
        ("comma_delimited_list", {"allowed_values": ["a", "b"]}, "b,a", "a, b"),
        ("json", {"length": {"max": 1}}, '{"a": 1}', "[1, 2]"),
    ],
)
def test_constraints(tmp_path, type_name, constraint, good, bad):
    main = write(tmp_path / "main.yaml", parameters={"p": {"type": type_name, "constraints": [constraint]}})
    convert(main, parameters={"p": good})
    assert rules(refusal(main, parameters={"p": bad})) == ["failed-constraint"]


def test_a_blank_default_is_reported_once_and_where_it_stands(tmp_path):
    port = resource("Neutron::Port", network={"get_param": "site"})
    write(tmp_path / "port.yaml", parameters={"site": {"type": "string"}}, resources={"port": port})
    main = write(tmp_path / "main.yaml", resources={name: resource("port.yaml") for name in ("a", "b")})
    (site := tmp_path / "site.yaml").write_text("parameter_defaults:\n  site:\n")
    error = refusal(main, environments=[site])
    assert rules(error) == ["missing-parameter"] and "site.yaml:2" in error.findings[0].place


def test_missing_and_unknown_parameters_come_together(tmp_path):
    declared = {"image": {"type": "string"}, "count": {"type": "number"}}
    resources = {"web": group({"get_param": "count"}, server(image={"get_param": "image"}))}
    error = refusal(
        write(tmp_path / "main.yaml", parameters=declared, resources=resources), parameters={"imag": "x"}
    )
    assert rules(error) == ["unknown-parameter", "missing-parameter", "missing-parameter"]


@pytest.mark.parametrize(
    "declared",
    [
        {"type": "number"},
        {"type": "json"},
        {"type": "string", "constraints": [{"allowed_values": ["hunter3"]}]},
    ],
)
def test_a_message_never_shows_a_hidden_value(tmp_path, declared):
    main = write(tmp_path / "main.yaml", parameters={"p": declared | {"hidden": True}})
    assert "hunter" not in str(refusal(main, parameters={"p": "hunter2"}))


def test_yaql_does_not_show_a_hidden_value_either(tmp_path):
    condition = {"yaql": {"expression": "int($.data) > 1", "data": {"get_param": "p"}}}
    resources = {"a": server() | {"condition": condition}}
    main = write(
        tmp_path / "main.yaml", parameters={"p": {"type": "string", "hidden": True}}, resources=resources
    )
    assert "hunter" not in str(refusal(main, parameters={"p": "hunter2"}))


def test_yaql_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "yaql", None)
    yaql_function._interpreter.cache_clear()
    assert "hostspread[yaql]" in str(refusal(write(tmp_path / "main.yaml", resources=yaql("1"))))


def test_what_has_no_effect_is_warned_of(tmp_path):
    resources = {
        "a": server(flavor_update_policy="REPLACE", user_data="#cloud-config\n") | {"metadata": {"a": 1}},
        "b": resource("Neutron::SecurityGroup", rules=[{"remote_group_id": "other"}]),
        "c": resource("Cinder::Volume", size=1) | {"deletion_policy": "Retain"},
    }
    outputs = {"status": {"value": {"get_attr": ["c", "status"]}}}
    plan, warnings = convert(write(tmp_path / "main.yaml", resources=resources, outputs=outputs))
    assert rules(warnings) == [
        *("not-converted", "user-data-format", "not-converted"),
        *("ignored-remote-group", "kept-resource", "unreadable-attribute"),
    ]
    assert plan.resources["c",].lifecycle == {"prevent_destroy": True}


@pytest.mark.parametrize(
    ("given", "rule"),
    [
        (resource("Cinder::Volume", size=0), "empty-volume"),
        (resource("Nova::KeyPair", name="key"), "private-key-in-state"),
        (
            resource("Neutron::FloatingIPAssociation", floatingip_id="its-id", port_id="p"),
            "floating-ip-by-id",
        ),
        (resource("part.yaml", size=None), "null-property"),
        (resource("Heat::Value", value={"get_attr": ["port", "show"]}), "partial-attribute"),
    ],
)
def test_what_may_surprise_is_warned_of(tmp_path, given, rule):
    write(tmp_path / "part.yaml", parameters={"size": {"type": "number", "default": 1}})
    _, warnings = convert(write(tmp_path / "main.yaml", resources={"port": A_PORT, "it": given}))
    assert set(rules(warnings)) == {rule}


def test_a_fraction_is_cut_as_in_heat_with_a_warning(tmp_path):
    main = write(tmp_path / "main.yaml", resources={"a": resource("Cinder::Volume", size=2.7)})
    plan, [warning] = convert(main)
    assert plan.resources["a",].arguments["size"] == 2
    assert "2.7 is cut to 2" in warning.summary


def test_the_id_of_something_that_is_mapped_away_is_warned_of(tmp_path):
    resources = {"gone": resource("Heat::None"), "a": server(security_groups=[{"get_resource": "gone"}])}
    _, [warning] = convert(write(tmp_path / "main.yaml", resources=resources))
    assert warning.rule == "made-up-id"
    assert warning.place.endswith("resources.a.properties.security_groups")


def test_a_template_at_a_url_can_be_mapped_to_a_copy(tmp_path):
    url = "https://example.invalid/node.yaml"
    main = write(tmp_path / "main.yaml", resources={"nodes": group(1, {"type": url})})
    assert "resource_registry" in refusal(main).findings[0].fix
    write(tmp_path / "copy.yaml", resources={"box": server()})
    (tmp_path / "env.yaml").write_text(f'resource_registry: {{"{url}": copy.yaml}}')
    assert list(convert(main, environments=tmp_path / "env.yaml")[0].resources) == [("nodes", "0", "box")]


@pytest.mark.parametrize("name", ["script", "inner.yaml", "env.yaml"])
def test_a_cdktf_token_in_any_file_is_refused_with_its_line(tmp_path, name):
    texts = {
        "script": "#!/bin/sh\necho WORD",
        "inner.yaml": "heat_template_version: rocky\ndescription: WORD",
        "env.yaml": "parameter_defaults:\n  any: WORD",
    }
    for file, text in texts.items():
        (tmp_path / file).write_text(text.replace("WORD", "${TfToken[TOKEN.1]}") if file == name else text)
    resources = {"a": server(user_data={"get_file": "script"}), "b": resource("inner.yaml")}
    main = write(tmp_path / "main.yaml", resources=resources)
    [finding] = refusal(main, environments=tmp_path / "env.yaml").findings
    assert "CDKTF token" in finding.summary
    assert finding.place.startswith(f"{tmp_path / name}:2")


def test_files_are_read_only_below_the_root(tmp_path):
    (tmp_path / "secret").write_text("private")
    (tmp_path / "site/common").mkdir(parents=True)
    (tmp_path / "site/common/script").write_text("shared")
    (tmp_path / "site/common/link").symlink_to(tmp_path / "secret")

    def reading(name):
        return write(tmp_path / "site/web/main.yaml", outputs={"o": {"value": {"get_file": name}}})

    assert convert(reading("../common/script"))[0].outputs["o"].value == "shared"
    for name in ("../../secret", "../common/link", str(tmp_path / "secret"), f"file://{tmp_path}/secret"):
        assert rules(refusal(reading(name))) == ["outside-root"]
    assert rules(refusal(reading("../common/script"), root=tmp_path / "site/web")) == ["outside-root"]
    assert convert(reading("../../secret"), root=tmp_path)[0].outputs["o"].value == "private"


def test_the_default_root_is_the_checkout_and_never_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".git").mkdir()
    (tmp_path / "work/.git").mkdir(parents=True)
    assert default_root(tmp_path / "work/a/b/c/main.yaml") == tmp_path / "work"
    assert default_root(tmp_path / "loose/main.yaml") == tmp_path / "loose"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["cloud/main.yaml", "language/main.yaml", "language/parts/part.yaml", "language/site/first.yaml"]
)
@settings(max_examples=120)
@given(data=st.data())
def test_a_damaged_file_converts_or_is_refused_with_a_place(tmp_path_factory, name, data):
    folder = shutil.copytree(SAMPLES, tmp_path_factory.getbasetemp() / "damaged", dirs_exist_ok=True)
    (folder / name).write_text(data.draw(mutated((SAMPLES / name).read_text())))
    try:
        if name.startswith("cloud"):
            convert(folder / name, parameters=dict.fromkeys(("image_id", "public_id", "existing_net"), "x"))
        else:
            convert(folder / "language/main.yaml", environments=folder / "language/site/first.yaml")
    except InputError as error:
        assert all(finding.place and finding.fix for finding in error.findings)


def test_a_pattern_that_would_never_finish_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(time_limit, "MAX_SECONDS", 0.05)
    text, pattern = "a" * 80, "(a+)+b"
    declared = {"p": {"type": "string", "default": text, "constraints": [{"allowed_pattern": pattern}]}}
    for sections in {"parameters": declared}, {"resources": yaql(f"'{text}'.matches('{pattern}')")}:
        error = refusal(write(tmp_path / "main.yaml", **sections))
        assert (rules(error), "main.yaml:" in str(error)) == (["too-large"], True)
