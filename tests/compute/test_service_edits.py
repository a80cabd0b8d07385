"""Arguments whose edits the provider would miss, and those that keep a service up behind its balancer."""

import re

import pytest

from hostspread import InputError, LoadBalancer, Router, ServerPool, Volume, check, tcp
from tests.compute.samples import basics
from tests.compute.scene import Scene
from tests.support.commands import hostspread
from tests.support.stacks import synthesize
from tests.support.terraform import planned

REQUEST = "url_path", "expected_codes", "domain_name", "http_version"


@pytest.mark.parametrize(
    ("arguments", "request_"),
    [
        ({}, ["/", "200-399", None, None]),
        ({"health_codes": 200, "health_host": "www.example.com"}, ["/", "200", "www.example.com", "1.1"]),
        ({"health_codes": [200, 401], "protocol": "TCP"}, ["/", "200,401", None, None]),
        ({"health_codes": range(200, 300)}, ["/", "200-299", None, None]),
        ({"health_codes": "200, 204"}, ["/", "200,204", None, None]),
        ({"protocol": "TCP"}, [None] * 4),
    ],
)
def test_what_a_health_check_requests_and_expects(arguments, request_):
    scene = Scene()
    scene.balancer(**arguments)
    assert list(map(scene.resources("lb_monitor_v2")["front"].get, REQUEST)) == request_


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        *(
            ({"health_codes": one}, "health_codes is")
            for one in ("2xx", [], 99, "299-200", "200,300-399", True)
        ),
        ({"health_host": "https://example.com"}, "a bare name"),
        ({"health_codes": 200, "health_protocol": "TCP"}, "no HTTP request"),
        ({"health_host": "a", "health_protocol": "NONE"}, "no HTTP request"),
        ({"flavor": "ha", "provider": "ovn"}, "cannot do a flavor"),
        ({"zone": "az1", "provider": "ovn"}, "cannot do a zone"),
    ],
)
def test_what_octavia_would_refuse_is_refused_at_once(arguments, words):
    with pytest.raises(InputError, match=re.escape(words)):
        Scene().balancer(**arguments)


def test_check_names_a_balancer_with_one_amphora(tmp_path):
    def build(stack):
        pool = ServerPool(stack, "web", **basics(stack), count=2)
        for id, arguments in {"plain": {}, "ovn": {"provider": "ovn"}, "ha": {"flavor": "ha"}}.items():
            LoadBalancer(stack, id, pool=pool, port=80, **arguments)

    findings = check(synthesize(tmp_path, build).folder).findings
    (finding,) = (one for one in findings if one.rule == "single-amphora")
    assert finding.severity == "info" and finding.place.endswith("lb_loadbalancer_v2.plain")


def test_a_volume_with_a_type_may_move_to_be_retyped():
    scene = Scene()
    scene.server(data_volumes={"data": Volume(size_gb=1, type="fast")})
    assert scene.resources("blockstorage_volume_v3")["x-data"]["volume_retype_policy"] == "on-demand"


def test_a_rule_for_a_given_address_keeps_its_own_addresses():
    def rules(address):
        scene = Scene()
        scene.pool().allow_from(f"{scene.server(address=address).address}/32", tcp(22))
        return list(scene.resources("networking_secgroup_rule_v2")), scene.json()["moved"]

    assert rules("10.0.0.5") == rules(None)


@pytest.mark.long
def test_edits_reach_the_cloud_in_one_apply_or_are_named(project, tmp_path):
    octavia = project.admin.load_balancer
    data = '{"loadbalancer_topology": "SINGLE"}'
    profile = octavia.create_flavor_profile(name=project.name, provider_name="amphora", flavor_data=data)
    flavor = octavia.create_flavor(name=project.name, flavor_profile_id=profile.id)
    profile = octavia.create_availability_zone_profile(
        name=project.name, provider_name="amphora", availability_zone_data='{"compute_zone": "az1"}'
    )
    octavia.create_availability_zone(name=project.name, availability_zone_profile_id=profile.id)

    def stack(address, external, type):
        def build(stack):
            volumes = {"data": Volume(size_gb=1, type=type)}
            pool = ServerPool(stack, "web", **basics(stack), count=1, address=address, data_volumes=volumes)
            LoadBalancer(stack, "plain", pool=pool, port=80, health_host="www.example.com")
            LoadBalancer(stack, "chosen", pool=pool, port=80, flavor=flavor.name, zone=project.name)
            Router(stack, "spare", external_network=external)

        return synthesize(tmp_path, build)

    terraform = project.terraform(stack("10.0.0.205", "public", "standard").folder)
    terraform.apply()
    terraform.assert_plans_empty()
    tenant = project.cloud.load_balancer
    chosen = tenant.find_load_balancer("test-chosen")
    assert (chosen.flavor_id, chosen.availability_zone) == (flavor.id, project.name)
    assert {one.expected_codes for one in tenant.health_monitors()} == {"200-399"}
    assert terraform.resources()["openstack_lb_monitor_v2.plain"]["domain_name"] == "www.example.com"
    findings = hostspread("audit", "--format", "json", env=project.env).json["findings"]
    assert [one["place"] for one in findings if one["rule"] == "single-amphora"] == [
        "load balancer test-plain"
    ]

    stack("10.0.0.206", None, "standard")
    members = planned(terraform.plan(), "openstack_lb_member_v2").values()
    assert [member["address"] for member in members] == ["10.0.0.206"] * 2
    output = terraform.run("plan", "-input=false", status=None).output
    assert "still leads out" in " ".join(output.split())
