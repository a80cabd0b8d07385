"""The parts of a production service deploy at the first try, plan empty, survive a roll and go cleanly."""

import pytest

from hostspread import (
    DnsRecord,
    DnsZone,
    Instance,
    LoadBalancer,
    Network,
    ServerPool,
    Subnet,
    VirtualIP,
    Volume,
    tcp,
)
from tests.compute.samples import basics
from tests.stacks.bundled import assert_destroys_cleanly, assert_settled, bundled, hosts_of
from tests.support.certificates import store_certificate
from tests.support.commands import hostspread
from tests.support.stacks import synthesize


def deploy(project, stack):
    terraform = project.terraform(stack.folder)
    terraform.apply()
    assert_settled(project, terraform)
    return terraform


def roll(project, terraform):
    hostspread("roll", terraform.folder, "--auto-approve", "--ready=true", env=project.env)
    assert project.guests.damage() == []
    assert_settled(project, terraform)


def port(project, name):
    (found,) = project.cloud.network.ports(name=name, project_id=project.id)
    return found


def address(project, name):
    return port(project, name).fixed_ips[0]["ip_address"]


def records(project):
    dns = project.cloud.dns
    sets = (each for zone in dns.zones() for each in dns.recordsets(zone) if each.type in ("A", "AAAA"))
    return {each.name.split(".")[0]: (each.id, sorted(each.records)) for each in sets}


def ids(project):
    return {server.id for server in project.servers().values()}


@pytest.mark.long
def test_ha_postgres_keeps_its_virtual_ip_and_names_through_a_roll(project, tmp_path):
    zone = project.cloud.dns.create_zone(name=f"{project.name}.test.", email="nobody@example.com")
    settings = {"certificate": store_certificate(project), "dns_zone": zone.name}
    before = project.leftovers()
    terraform = deploy(project, bundled(tmp_path, "ha-postgres", **settings))

    assert len(set(hosts_of(project, "ha-postgres-db-"))) == 3
    primary, (floating,) = address(project, "ha-postgres-primary"), project.cloud.network.ips()
    names = records(project)
    assert {name: held for name, (_, held) in names.items()} == {
        "www": [floating.name],
        "postgres": [primary],
    }
    octavia = project.cloud.load_balancer
    listeners = {each.protocol_port: each.protocol for each in octavia.listeners()}
    assert listeners == {80: "HTTP", 443: "TERMINATED_HTTPS"}
    (redirect,) = octavia.l7_policies()
    assert redirect.redirect_prefix == terraform.outputs()["url"] == f"https://www.{project.name}.test"

    bundled(tmp_path, "ha-postgres", **settings, image="untyped")
    roll(project, terraform)
    untyped = project.cloud.image.find_image("untyped").id
    assert {server.image.id for server in project.servers().values()} == {untyped}
    assert (records(project), address(project, "ha-postgres-primary")) == (names, primary)
    for number in range(3):
        pairs = port(project, f"ha-postgres-db-{number}").allowed_address_pairs
        assert [pair["ip_address"] for pair in pairs] == [primary]
    terraform.destroy()
    assert sorted(project.leftovers()) == sorted(before)


@pytest.mark.long
def test_replaced_members_keep_their_volumes_names_and_virtual_ip(project, tmp_path):
    standard = project.cloud.block_storage.find_type("standard").id

    def build(stack, version):
        common = basics(stack)
        vip = VirtualIP(stack, "vip", subnet=common["subnet"], floating_ip=True)
        pool = ServerPool(
            stack,
            "db",
            **common,
            count=2,
            virtual_ips=[vip],
            user_data=f"{version} {vip.address}",
            member_names={"db-0": "ada", "db-1": "bob"},
            data_volumes={
                "early": Volume(size_gb=1, attach_at_boot=True, type=standard),
                "shared": Volume(size_gb=1, type="multiattach", shared=True),
            },
        )
        pool.allow_from(pool, tcp([5432, 8008]))
        zone = DnsZone(stack, "zone", name=f"{project.name}.test")
        DnsRecord(stack, "all", zone=zone, target=pool)
        DnsRecord(stack, "first", zone=zone, target=pool.members["db-0"])
        DnsRecord(stack, "leader", zone=zone, target=vip)

    def attached():
        holders = {server.id: name for name, server in project.servers().items()}
        volumes = project.cloud.block_storage.volumes()
        return {one.id: sorted(holders[each["server_id"]] for each in one.attachments) for one in volumes}

    with pytest.warns(UserWarning, match="volume-type-by-id"):
        terraform = deploy(project, synthesize(tmp_path, lambda stack: build(stack, 1)))
        synthesize(tmp_path, lambda stack: build(stack, 2))
    servers, volumes, names = ids(project), attached(), records(project)
    assert sorted(volumes.values()) == [["ada"], ["ada", "bob"], ["bob"]]
    (floating,) = project.cloud.network.ips()
    assert floating.port_id == port(project, "test-vip").id
    both = sorted([address(project, "ada"), address(project, "bob")])
    expected = {"all": both, "first": [address(project, "ada")], "leader": [floating.name]}
    assert {name: held for name, (_, held) in names.items()} == expected
    rules = project.cloud.network.find_security_group("test-db").security_group_rules
    assert {"vrrp", "112"} & {rule["protocol"] for rule in rules}

    roll(project, terraform)
    assert ids(project).isdisjoint(servers)
    assert (attached(), records(project)) == (volumes, names)
    assert_destroys_cleanly(project, terraform)


@pytest.mark.long
def test_a_plain_replacement_never_unplugs_a_volume_that_is_attached_at_boot(project, tmp_path):
    def build(stack, version):
        root = Volume(size_gb=2, type="multiattach", multiattach=True)
        data = {"d": Volume(size_gb=1, attach_at_boot=True)}
        Instance(stack, "db", **basics(stack), user_data=version, root_volume=root, data_volumes=data)

    terraform = deploy(project, synthesize(tmp_path, lambda stack: build(stack, "one")))
    servers = ids(project)
    synthesize(tmp_path, lambda stack: build(stack, "two"))
    terraform.apply()
    assert ids(project) != servers and project.guests.damage() == []
    assert len(project.servers()["test-db"].attached_volumes) == 2
    assert_destroys_cleanly(project, terraform)


@pytest.mark.long
def test_a_fixed_address_in_a_tiny_subnet_is_never_given_away(project, tmp_path):
    def build(stack):
        subnet = Subnet(stack, "sub", network=Network(stack, "net"), cidr="10.2.0.0/29")
        common = {"subnet": subnet, "flavor": "m1.small", "image": "linux"}
        ServerPool(stack, "cp", count=3, **common)
        Instance(stack, "fixed", address="10.2.0.5", **common)

    terraform = project.terraform(synthesize(tmp_path, build).folder)
    ports = ["-target=openstack_networking_port_v2.cp", "-target=openstack_networking_port_v2.fixed"]
    for _ in range(5):
        terraform.apply(*ports)
        assert address(project, "test-fixed") == "10.2.0.5"
        terraform.destroy(*ports)


@pytest.mark.long
def test_every_option_of_a_load_balancer_reaches_octavia(project, tmp_path):
    def build(stack):
        common = basics(stack)
        web, db = (ServerPool(stack, name, **common, count=1) for name in ("web", "db"))
        front = LoadBalancer(stack, "front", pool=web, port=80, persistence="APP_COOKIE", cookie_name="id")
        front.listen(port=443, protocol="HTTPS", proxy_protocol=2, persistence="SOURCE_IP")
        front.listen(
            port=5432,
            protocol="TCP",
            pool=db,
            health_port=8008,
            health_path="/primary",
            idle_timeout_seconds=3600,
            connect_timeout_seconds=2,
            allowed_cidrs=["10.0.0.0/8"],
        )
        direct = LoadBalancer(stack, "direct", pool=db, port=53, provider="ovn", persistence="SOURCE_IP")
        direct.listen(port=53, protocol="UDP")

    terraform = deploy(project, synthesize(tmp_path, build))
    octavia = project.cloud.load_balancer
    pools = {pool.name.removeprefix("test-"): pool for pool in octavia.pools()}
    assert {name: (pool.protocol, pool.lb_algorithm) for name, pool in pools.items()} == {
        "front": ("HTTP", "ROUND_ROBIN"),
        "front-443": ("PROXYV2", "ROUND_ROBIN"),
        "front-5432": ("TCP", "ROUND_ROBIN"),
        "direct": ("TCP", "SOURCE_IP_PORT"),
        "direct-udp-53": ("UDP", "SOURCE_IP_PORT"),
    }
    assert pools["front"].session_persistence["cookie_name"] == "id"
    (member,) = octavia.members(pools["front-5432"])
    assert (member.address, member.monitor_port) == (address(project, "test-db-0"), 8008)
    monitor = octavia.get_health_monitor(pools["front-5432"].health_monitor_id)
    assert (monitor.type, monitor.url_path) == ("HTTP", "/primary")
    listener = octavia.find_listener("test-front-5432")
    assert (listener.timeout_client_data, listener.timeout_member_connect) == (3_600_000, 2000)
    assert listener.allowed_cidrs == ["10.0.0.0/8"]
    assert_destroys_cleanly(project, terraform)
