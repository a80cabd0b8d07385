"""Virtual IPs, balancers, DNS, volumes, names and port lists: what is written, warned of and refused."""

import warnings

import pytest

from hostspread import DnsRecord, DnsZone, InputError, Network, Subnet, VirtualIP, Volume, tcp, udp
from hostspread.model.intent import RETIRED
from tests.compute.scene import Scene
from tests.support.bindings import bindings

CERTIFICATE = "https://barbican.example.com/v1/secrets/1"
UUID = "3f1c5a0e-5b1d-4c53-8a44-0d9c1f6b7e21"


def subnet(scene, cidr, **arguments):
    return Subnet(scene.stack, "s", network=Network(scene.stack, "n"), cidr=cidr, **arguments)


def vip(scene, **arguments):
    return VirtualIP(scene.stack, "vip", **{"subnet": scene.common["subnet"]} | arguments)


def record(scene, id="www", **arguments):
    target = scene.server(f"{id}-server")
    return DnsRecord(scene.stack, id, **{"zone": "example.com", "target": target} | arguments)


def disk(scene, **arguments):
    return scene.pool(data_volumes={"d": Volume(size_gb=1, **arguments)})


def warnings_of(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(Scene())
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: s.balancer(provider="ovn", protocol="HTTP"), "refuses the listener protocol HTTP"),
        (lambda s: s.balancer(provider="ovn", method="ROUND_ROBIN"), "use SOURCE_IP_PORT"),
        (lambda s: s.balancer(provider="ovn", health_port=81), "cannot do health_port"),
        (lambda s: s.balancer(provider="ovn", proxy_protocol=2), "PROXYV2"),
        (lambda s: s.balancer(provider="ovn", idle_timeout_seconds=5), "cannot do idle_timeout_seconds"),
        (lambda s: s.balancer(provider="ovn").redirect(to="https://a", port=81), "cannot do a redirect"),
        (lambda s: s.balancer(provider="amphora", method="SOURCE_IP_PORT"), "refuses the method"),
        (lambda s: s.balancer(provider="OVN"), "'ovn'"),
        (lambda s: s.balancer(protocol="TERMINATED_HTTPS"), "needs certificate"),
        (lambda s: s.balancer(protocol="TCP", certificate=CERTIFICATE), "does not end TLS"),
        (lambda s: s.balancer(protocol="TCP", persistence="HTTP_COOKIE"), "sees no cookies"),
        (lambda s: s.balancer(persistence="APP_COOKIE"), "cookie_name"),
        (lambda s: s.balancer(protocol="UDP", idle_timeout_seconds=5), "UDP has no connections"),
        (lambda s: s.balancer(health_protocol="TCP", health_path="/x"), "requests no path"),
        (lambda s: s.balancer().listen(port=80), "already listens on port 80"),
        (lambda s: s.balancer(port=443).redirect(to="example.com"), '"https://example.com"'),
        (lambda s: s.pool(virtual_ips=[vip(s, subnet=subnet(s, "10.1.0.0/24"))]), "where it has no port"),
        (lambda s: s.pool(virtual_ips=[vip(s)], secured=False), "secured=False"),
        (lambda s: s.pool(virtual_ips=["10.0.0.9"]), "virtual_ips"),
        (lambda s: vip(s, address="10.9.0.9"), "10.0.0.0/24"),
        (lambda s: (vip(s, address="10.0.0.9"), s.server(address="10.0.0.9")), "already that of"),
        (lambda s: vip(s).floating_ip, "no floating IP"),
        (lambda s: record(s, name="www.example.org."), "outside the zone"),
        (lambda s: record(s, zone=UUID), "given by id"),
        (lambda s: record(s, floating=True), "no floating IP"),
        (lambda s: record(s, target="10.0.0.1"), "target is of type str"),
        (lambda s: (record(s), record(s, "b", name="WWW")), "already has an A record"),
        (lambda s: DnsZone(s.stack, "z", name="example.com", email="nobody"), "not an address"),
        (lambda s: disk(s, shared=True), "has no type"),
        (lambda s: s.pool(root_volume=Volume(size_gb=1, shared=True)), "boots from its own"),
        (lambda s: s.pool(member_names=["a", "b", "c"]), '{"db-0": "ada"}'),
        (lambda s: s.pool(subnet=subnet(s, "10.1.0.0/30")), "can give out 1 of its addresses"),
        (lambda s: subnet(s, "10.1.0.0/24").router_interface, "no router"),
        (lambda s: tcp([]), "not empty"),
        (lambda s: udp([53], 60), "one list"),
    ],
)
def test_a_bad_argument_is_refused_at_the_call(call, words):
    with pytest.raises(InputError) as refusal:
        call(Scene())
    assert words in str(refusal.value)


def test_a_private_key_given_as_a_certificate_is_not_repeated():
    with pytest.raises(InputError) as refusal:
        Scene().balancer(certificate="-----BEGIN PRIVATE KEY-----hunter2")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (lambda s: s.balancer(protocol="TCP", health_path="/up"), "health-path-ignored"),
        (lambda s: s.balancer(protocol="TCP", method="SOURCE_IP_PORT"), "provider-unstated"),
        (lambda s: s.balancer(floating_ip="public").listen(port=5432, protocol="TCP"), "open-to-anyone"),
        (lambda s: s.balancer(floating_ip="public", protocol="TCP", member_port=3306), "open-to-anyone"),
        (lambda s: s.pool(name="n" * 63), "shared-host-name"),
        (lambda s: s.pool(member_names={"db-0": "Ada", "db-1": "ada"}), "shared-host-name"),
        (lambda s: s.pool(subnet=subnet(s, "10.1.0.0/29"), count=5), "subnet-full"),
        (lambda s: s.pool(address=lambda one: None if one.number else "10.0.0.9"), "address-race"),
        (lambda s: disk(s, type=UUID), "volume-type-by-id"),
    ],
)
def test_what_the_first_release_deployed_draws_a_warning(call, rule):
    (warning,) = warnings_of(call)
    assert f"warning[{rule}]" in warning


@pytest.mark.parametrize("ports", [tcp, udp])
@pytest.mark.parametrize(("first", "last"), [(80, 443), (80, 82), (8000, 8099), (1, 65535)])
def test_two_ports_are_refused_with_the_spellings_of_a_list_and_a_range(ports, first, last):
    with pytest.raises(InputError) as refusal:
        ports(first, last)
    name = ports.__name__
    assert f"{name}([{first}, {last}])" in str(refusal.value)
    assert f"{name}(range({first}, {last + 1}))" in str(refusal.value)


def test_two_neighbours_are_the_same_rule_as_their_range():
    assert tcp(2379, 2380) == tcp(range(2379, 2381))


def test_a_list_of_ports_is_the_same_as_a_rule_for_each():
    listed, single = Scene(), Scene()
    listed.pool().allow_from("10.0.0.0/8", tcp([80, 443, range(8000, 8100)]))
    pool = single.pool()
    for traffic in (tcp(80), tcp(443), tcp(range(8000, 8100))):
        pool.allow_from("10.0.0.0/8", traffic)
    assert listed.resources("networking_secgroup_rule_v2") == single.resources("networking_secgroup_rule_v2")


@pytest.mark.parametrize(
    ("arguments", "sources"),
    [
        ({}, {"10.0.0.0/24"}),
        ({"allowed_cidrs": ["192.0.2.0/24"]}, {"10.0.0.0/24"}),
        ({"provider": "ovn"}, {"10.0.0.0/24", "0.0.0.0/0"}),
        ({"provider": "ovn", "allowed_cidrs": ["192.0.2.0/24"]}, {"10.0.0.0/24", "192.0.2.0/24"}),
    ],
)
def test_members_let_in_whoever_their_provider_shows_them(arguments, sources):
    scene = Scene()
    scene.balancer(**arguments)
    assert scene.rules() == {("web", "tcp", 80, source) for source in sources}


@pytest.mark.parametrize("config_drive", [False, True])
def test_restricted_egress_reaches_the_metadata_service_unless_a_disk_brings_it(config_drive):
    scene = Scene()
    scene.server(restrict_egress=True, config_drive=config_drive)
    assert scene.rules("egress") == (set() if config_drive else {("x", "tcp", 80, "169.254.169.254/32")})


def test_a_port_with_a_fixed_address_is_made_before_those_that_neutron_chooses():
    scene = Scene()
    scene.pool()
    scene.server(address="10.0.0.5")
    ports = scene.resources("networking_port_v2")
    assert ports["db"]["depends_on"] == ["openstack_networking_port_v2.x"]
    assert "depends_on" not in ports["x"]


def test_a_users_own_resource_can_wait_for_the_router():
    scene = Scene()
    bindings("networking_floatingip_v2").NetworkingFloatingipV2(
        scene.stack, "own", pool="public", depends_on=[scene.common["subnet"].router_interface]
    )
    (waits_for,) = scene.resources("networking_floatingip_v2")["own"]["depends_on"]
    assert "openstack_networking_router_interface_v2.private" in waits_for


@pytest.mark.parametrize(("separate", "resources"), [(False, 1), (True, 3)])
def test_members_of_a_plain_pool_share_a_resource_unless_asked(separate, resources):
    members = Scene().pool(separate_resources=separate).members.values()
    assert len({member.resource.node.path for member in members}) == resources


def test_the_port_of_a_retired_founder_is_marked_so_that_audit_does_not_miss_it():
    scene = Scene()
    scene.pool(founders=["db-0", "db-1"], retired=["db-1"])
    rows = scene.json()["locals"]["db_networking_port_v2_each"]
    assert [name for name, row in rows.items() if row["description"] == RETIRED] == ["db-1"]


@pytest.mark.parametrize(
    ("balancer", "listener"),
    [
        ({}, {}),
        ({"floating_ip": "public"}, {"allowed_cidrs": ["0.0.0.0/0"]}),
        ({"floating_ip": "public", "allowed_cidrs": ["192.0.2.0/24"]}, {}),
    ],
)
def test_a_database_that_is_private_or_opened_on_purpose_draws_no_warning(balancer, listener):
    assert not warnings_of(lambda s: s.balancer(**balancer).listen(port=5432, protocol="TCP", **listener))
