"""Addresses and variables' names are in users' states and pipelines, so none of these may ever change."""

import pytest

import hostspread
from hostspread.formats.heat.plan import Planned, Variable
from tests.formats.heat.writing import A_PORT, ITS_ADDRESS, convert, group, resource, server, write
from tests.support.stacks import synthesize


def labels(tmp_path, resources, **sections):
    plan, _ = convert(write(tmp_path / "main.yaml", resources=resources, **sections))
    return [entry.label for entry in plan.entries if isinstance(entry, Planned) and not entry.data]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("web_1-a", "web_1-a"),
        ("веб", "веб"),
        ("cafe\u0301", "café"),
        ("web.1", "web_1_f20595"),
        ("web__1", "web_1_fbc779"),
        ("_web", "web_64dd92"),
    ],
)
def test_a_logical_name(tmp_path, name, label):
    assert labels(tmp_path, {name: server()}) == [label]


def test_the_parts_of_a_resource(tmp_path):
    route = {"destination": "192.0.2.0/24", "nexthop": ITS_ADDRESS}
    resources = {
        "port": A_PORT,
        "web": group(1, server(networks=[{"subnet": "there", "floating_ip": "192.0.2.7"}])),
        "subnet": resource("Neutron::Subnet", network="there", cidr="10.0.0.0/24", host_routes=[route]),
        "routes": resource("Neutron::ExtraRouteSet", router="there", routes=[route]),
        "flavor": resource("Nova::Flavor", ram=1, vcpus=1, is_public=False),
    }
    assert sorted(labels(tmp_path, resources)) == [
        *("flavor", "flavor__own", "port", "routes__192_0_2_0_24-port_984581"),
        *("subnet", "subnet__192_0_2_0_24-port_984581", "web__0", "web__0__floating-ip-0", "web__0__port-0"),
    ]


def test_a_rule_is_named_for_its_content_and_for_what_it_reads(tmp_path):
    rules = [
        {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22, "remote_ip_prefix": "0.0.0.0/0"},
        {"protocol": "udp", "remote_ip_prefix": "192.0.2.0/24", "description": "not in the address"},
        {"remote_mode": "remote_group_id"},
        {"remote_mode": "remote_group_id", "remote_group_id": "default"},
        {"remote_ip_prefix": ITS_ADDRESS},
        {"remote_ip_prefix": ITS_ADDRESS},
        {"remote_ip_prefix": {"get_attr": ["port", "fixed_ips", 1, "ip_address"]}},
    ]
    assert labels(tmp_path, {"port": A_PORT, "in": resource("Neutron::SecurityGroup", rules=rules)})[2:] == [
        "in__ingress-IPv4-tcp-22-22",
        "in__ingress-IPv4-udp-192_0_2_0_24_8a8c4c",
        "in__ingress-IPv4-in",
        "in__ingress-IPv4-default",
        "in__ingress-IPv4-port",
        "in__ingress-IPv4-port--2",
    ]


@pytest.mark.slow
def test_a_rule_for_a_token_has_the_same_address_in_every_run(tmp_path):
    from cdktf import TerraformVariable

    rules = [{"remote_ip_prefix": {"get_param": "cidr"}}]
    resources = {"in": resource("Neutron::SecurityGroup", rules=rules)}
    main = write(tmp_path / "main.yaml", parameters={"cidr": {"type": "string"}}, resources=resources)

    def build(stack):
        cidr = TerraformVariable(stack, "office").string_value
        hostspread.HeatTemplate(stack, "app", main, parameters={"cidr": cidr})

    for _ in range(2):  # CDKTF numbers the second run's tokens after the first's
        made = synthesize(tmp_path, build).resources("openstack_networking_secgroup_rule_v2")
        assert list(made) == ["app-in__ingress-IPv4-var_office_2ddf3c"]


def test_a_variable_never_passes_from_one_secret_to_another(tmp_path):
    write(tmp_path / "inner.yaml", parameters={"word": {"type": "string", "hidden": True}})

    def variables(**words):
        resources = {name: resource("inner.yaml", word=word) for name, word in words.items()}
        plan, _ = convert(write(tmp_path / "main.yaml", resources=resources))
        return [entry.name for entry in plan.entries if isinstance(entry, Variable)]

    assert variables(db="one") == variables(cache="one", db="one") == ["word"]
    assert variables(cache="two", db="one") == ["cache__word", "db__word"]
