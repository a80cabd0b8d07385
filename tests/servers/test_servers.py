import json
import shlex

import pytest

from hostspread import CloudUnavailable, InputError
from hostspread.access.listing import list_servers
from hostspread.cloud.connection import Place
from hostspread.model.group import Group
from hostspread.model.intent import Intent
from hostspread.model.project import Project
from hostspread.operations.servers.writers import as_ansible, as_json, as_ssh, check_user
from tests.servers.readers import ansible_inventory, ssh_options
from tests.support.commands import hostspread
from tests.support.servers import a_server

AWKWARD = [
    *("{{ 7 * 7 }}", "{% if x %}", "#jinja2:x", "web[1:3]", "db:22", "a\n    Port 2222", "-oPort=2222", "*"),
    *(
        "twin",
        "twin",
        "my server",
        "my-server",
        "データ",
        "all",
        "localhost",
        "zone_az1",
        "007",
        "yes",
        "%h",
        '"',
    ),
]


def server(name, *fixed, floating=None, stack="prod", pool=None, id=None, **fields):
    return a_server(
        address=id or name,
        id=id or name,
        name=name,
        fixed_ips=fixed,
        floating_ips=(floating,) if floating else (),
        stack=stack,
        intent=pool and Intent(stack=stack, pool=pool),
        **fields,
    )


def listed(*servers, groups=(), **options):
    return list_servers(Project.of(servers, groups), PLACE, **options)


def routes(*servers, **options):
    found = json.loads(as_json(listed(*servers, **options), None))["servers"]
    return {one["name"]: (one["address"], one["bastion"] and one["bastion"]["id"]) for one in found}


PLACE = Place("shop\nHost *", "1", "RegionOne")
BASTION = server("prod-bastion", "10.0.0.2", floating="192.0.2.1", zone="az1")
DB = server("db", "10.0.0.5", pool="db")


@pytest.fixture
def awkward():
    named = [server(name, f"10.0.1.{n}", id=f"{n:08}-id", zone="az1") for n, name in enumerate(AWKWARD)]
    return listed(BASTION, *named)


@pytest.mark.slow
def test_ansible_takes_awkward_names_as_text(awkward, tmp_path):
    (tmp_path / "hosts.yaml").write_text(as_ansible(awkward, "debian"), "ascii")
    hosts, groups = ansible_inventory(tmp_path / "hosts.yaml")
    assert groups.keys() == {"stack_prod", "zone_az1"}
    assert all(set(members) == set(hosts) for members in groups.values())
    assert {one["ansible_host"]: one["openstack_name"] for one in hosts.values()} == {
        "192.0.2.1": "prod-bastion",
        **{f"10.0.1.{n}": {"__ansible_unsafe": name} if n < 3 else name for n, name in enumerate(AWKWARD)},
    }
    assert hosts["my-server"]["openstack_name"] == "my-server"
    assert {"twin-00000008", "twin-00000009", "localhost-00000014"} < hosts.keys()
    options = ssh_options("-F", "none", *shlex.split(hosts["yes"]["ansible_ssh_common_args"]), "host")
    assert options["proxyjump"] in ("debian@192.0.2.1", "debian@[192.0.2.1]")


@pytest.mark.slow
def test_ssh_takes_awkward_names_as_text(awkward, tmp_path):
    (config := tmp_path / "config").write_text(as_ssh(awkward, "debian"), "ascii")
    for host in awkward.hosts:
        options = ssh_options("-F", config, host.alias)
        expected = (
            ("192.0.2.1", None) if host.server is BASTION else (*host.server.live.fixed_ips, "prod-bastion")
        )
        assert (options["hostname"], options.get("proxyjump")) == expected
        assert (options["user"], options["port"]) == ("debian", "22")
    for other in ("localhost", "example.org"):
        assert ssh_options("-F", config, other) == ssh_options("-F", "none", other)


@pytest.mark.slow
def test_groups_whose_names_look_alike_stay_apart(tmp_path):
    stacks = ["a-b", "a_b", "{{ x }}"]
    servers = [server(f"s{n}", "10.0.0.1", stack=stack, pool="db") for n, stack in enumerate(stacks)]
    loose = [server(name, f"10.0.1.{n}", stack=None) for n, name in enumerate("xy")]
    apart = [Group(key=name * 2, name="apart", policy="anti-affinity", members=(name,)) for name in "xy"]
    (tmp_path / "hosts.yaml").write_text(as_ansible(listed(*servers, *loose, groups=apart), None))
    hosts, groups = ansible_inventory(tmp_path / "hosts.yaml")
    assert sorted(groups.values()) == [["s0"], ["s0"], ["s1"], ["s1"], ["s2"], ["s2"], ["x"], ["y"]]
    assert groups["stack_a_b"] == ["s1"]
    assert len({hosts[f"s{n}"]["ansible_control_path"] for n in range(3)}) == 3  # they share an address


def test_the_likeliest_bastion_is_taken():
    ranked = [
        BASTION,
        server("gate", "10.0.0.3", floating="192.0.2.2"),
        server("jump", "10.0.0.4", floating="192.0.2.3", stack="shared"),
        server("web", "10.0.0.6", floating="192.0.2.4", pool="web"),
        server("by-hand", "10.0.0.7", floating="192.0.2.5", stack=None),
    ]
    stranger = server("another", "10.0.0.8", floating="192.0.2.6", stack="other")
    for n, best in enumerate(ranked):
        assert routes(DB, stranger, *ranked[n:])["db"] == ("10.0.0.5", best.id)
    assert routes(DB, stranger)["db"] == ("10.0.0.5", None)


def test_a_bastion_that_is_down_gives_way_to_its_peer():
    stopped = server("a-bastion", "10.0.0.3", floating="192.0.2.2", status="SHUTOFF")
    assert routes(DB, stopped, BASTION)["db"] == ("10.0.0.5", BASTION.id)


def test_another_stacks_bastion_is_not_trusted_with_an_address_that_two_servers_have():
    servers = BASTION, DB, server("test-db", "10.0.0.5", stack="test")
    assert [routes(*servers)[name][1] for name in ("db", "test-db")] == [BASTION.id, None]
    (finding,) = listed(*servers).findings
    assert (finding.rule, finding.details) == ("no-bastion", ("test-db",))


def test_a_server_on_several_networks_is_reached_on_the_bastions():
    assert routes(BASTION, server("db", "fd00::5", "172.16.0.5", "10.0.0.5"))["db"][0] == "10.0.0.5"


def test_a_bastion_with_a_private_and_a_public_address_is_reached_at_the_public_one():
    found = routes(server("bastion", "10.0.0.2", "11.0.0.1"), DB)
    assert found == {"bastion": ("11.0.0.1", None), "db": ("10.0.0.5", "bastion")}


def test_the_bastion_can_be_chosen_or_refused():
    inner = server("inner", "fd00::9", stack="shared")
    assert routes(BASTION, DB, inner, bastion="inner") == {
        "db": ("10.0.0.5", "inner"),
        "inner": ("fd00::9", None),
        "prod-bastion": ("192.0.2.1", None),
    }
    one_stack = listed(DB, inner, bastion="inner", stack="prod")
    assert "ProxyJump=[fd00::9] " in as_ansible(one_stack, None)
    assert "Host inner\n" in as_ssh(one_stack, None)
    assert routes(BASTION, DB, bastion=False)["db"] == ("10.0.0.5", None)
    assert listed(BASTION, DB, bastion=False).findings == ()


def test_a_server_with_no_address_is_reported():
    listing = listed(BASTION, server("unborn", status="BUILD"))
    assert [(one.rule, one.place) for one in listing.findings] == [("no-address", "unborn")]
    assert "unborn" not in as_ansible(listing, None) + as_ssh(listing, None)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: listed(DB, stack="prd"), "prod"),
        (lambda: listed(DB, bastion="bd"), "there is no server"),
        (lambda: listed(DB, server("db", id="2"), bastion="db"), "2 servers are called"),
        (lambda: listed(server("db"), bastion="db"), "has no address"),
        (lambda: check_user("a b"), "cannot be a login name"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_a_part_of_the_project_is_not_taken_for_the_whole():
    with pytest.raises(CloudUnavailable, match="not be read in full"):
        list_servers(Project.of([DB], unread=["the list broke off"]), PLACE)


def test_a_live_project(project, tmp_path):
    neutron, nova = project.cloud.network, project.cloud.compute
    public, network = neutron.find_network("public"), neutron.create_network(name="inside")
    subnet = neutron.create_subnet(network_id=network.id, cidr="10.7.0.0/24", ip_version=4)
    router = neutron.create_router(external_gateway_info={"network_id": public.id})
    neutron.add_interface_to_router(router, subnet=subnet.id)
    port = neutron.create_port(network_id=network.id)
    floating = neutron.create_ip(floating_network_id=public.id, port_id=port.id).floating_ip_address
    usual = {
        "flavor_id": nova.find_flavor("m1.small").id,
        "image_id": project.cloud.image.find_image("linux").id,
    }
    pool = Intent(stack="prod", pool="db").to_metadata()
    made = [
        nova.create_server(name=name, networks=[nic], metadata=metadata, availability_zone=zone, **usual)
        for name, nic, metadata, zone in [
            ("bastion", {"port": port.id}, {"hostspread:stack": "prod"}, "az1"),
            ("db-0", {"uuid": network.id, "fixed_ip": "10.7.0.200"}, pool, "az1"),
            ("db {{ 1 }}", {"uuid": network.id, "fixed_ip": "10.7.0.201"}, pool, "az2"),
        ]
    ]
    for one in made:
        nova.wait_for_server(one, wait=1200)

    inventory, config = tmp_path / "hosts.yaml", tmp_path / "config"
    hostspread("servers", "--format", "ansible", "-o", inventory, env=project.env)
    assert inventory.stat().st_mode & 0o077 == 0
    hosts, groups = ansible_inventory(inventory)
    assert {name: sorted(members) for name, members in groups.items()} == {
        "stack_prod": ["bastion", "db-0", "db-1"],
        "pool_prod_db": ["db-0", "db-1"],
        "zone_az1": ["bastion", "db-0"],
        "zone_az2": ["db-1"],
    }
    assert f"ProxyJump={floating} " in hosts["db-0"]["ansible_ssh_common_args"]
    config.write_text(hostspread("servers", "--format", "ssh", env=project.env).stdout)
    assert ssh_options("-F", config, "bastion")["hostname"] == floating
    assert [ssh_options("-F", config, "db-1")[key] for key in ("hostname", "proxyjump")] == [
        "10.7.0.201",
        "bastion",
    ]
