"""What is emitted: ordering, hidden dependencies, and the shapes that cause endless diffs."""

import json
from itertools import pairwise

import pytest
from cdktf import Fn, TerraformVariable

from hostspread import (
    InputError,
    Instance,
    Network,
    Router,
    ServerGroup,
    ServerPool,
    Subnet,
    Volume,
    check,
    tcp,
)
from tests.compute.samples import PUBLIC_KEY, basics
from tests.support.bindings import bindings
from tests.support.stacks import synthesize
from tests.support.terraform import planned

SERVER = "openstack_compute_instance_v2"


def waits(stack):
    """Each pair of servers of which the second waits for the first."""
    return {
        (address.split(".")[1], name)
        for name, server in stack.resources(SERVER).items()
        for address in server.get("depends_on", [])
        if address.startswith(SERVER)
    }


def grouped(folder, *, unzoned=False, policy="anti-affinity", **group):
    def build(stack):
        common = basics(stack) | {"server_group": ServerGroup(stack, "g", policy=policy, **group)}
        Instance(stack, "first", **common, zone="az1")
        ServerPool(stack, "n", **common, count=4, zones=["az1", "az2"])
        if unzoned:
            Instance(stack, "last", **common)

    return synthesize(folder, build)


def test_instances_and_pool_members_are_chained_within_each_zone(tmp_path):
    assert waits(grouped(tmp_path)) == {("first", "n-0"), ("n-0", "n-2"), ("n-1", "n-3")}


def test_an_affinity_policy_or_an_unzoned_member_makes_one_chain(tmp_path):
    order = ["first", "n-0", "n-1", "n-2", "n-3"]
    assert waits(grouped(tmp_path, policy="soft-affinity")) == set(pairwise(order))
    assert waits(grouped(tmp_path, unzoned=True)) >= set(pairwise([*order, "last"]))


def test_chains_can_be_widened_or_dropped(tmp_path):
    assert waits(grouped(tmp_path, create_at_once=2)) == {("first", "n-2")}
    assert waits(grouped(tmp_path, create_at_once=None)) == set()


def test_members_of_an_existing_group_are_chained_across_constructs(tmp_path):
    def build(stack):
        common = basics(stack) | {"server_group": "old"}
        Instance(stack, "a", **common)
        Instance(stack, "b", **common)

    assert waits(synthesize(tmp_path, build)) == {("a", "b")}


def test_a_group_lists_its_members_and_carries_its_cap(tmp_path):
    stack = grouped(tmp_path, max_server_per_host=2)
    assert stack.resources("openstack_compute_servergroup_v2")["g"]["rules"] == {"max_server_per_host": 2}
    names = ["first", "n-0", "n-1", "n-2", "n-3"]
    assert stack.json["output"]["g_members"]["value"] == [f"${{{SERVER}.{name}.id}}" for name in names]


def test_terraform_is_told_what_neutron_needs_first(tmp_path):
    def build(stack):
        network = Network(stack, "net")
        Instance(stack, "early", subnet=network, flavor="f", image="i")
        router = Router(stack, "router", external_network="public")
        subnet = Subnet(stack, "private", network=network, cidr="10.0.0.0/24", router=router)
        ServerPool(stack, "public", subnet=subnet, flavor="f", image="i", count=2, floating_ip=True)

    stack = synthesize(tmp_path, build)
    port = stack.resources("openstack_networking_port_v2")["early"]
    floating = stack.resources("openstack_networking_floatingip_v2")["public"]
    assert port["depends_on"] == ["openstack_networking_subnet_v2.private"]
    assert floating["depends_on"] == ["openstack_networking_router_interface_v2.private"]


def test_a_server_with_volumes_has_none_of_the_shapes_that_never_settle(tmp_path):
    def build(stack):
        root = Volume(size_gb=5, type={"az1": "fast", "az2": "slow"}, storage_zone={"az1": "s1", "az2": "s2"})
        ServerPool(stack, "db", **basics(stack), count=2, zones=["az1", "az2"], root_volume=root)

    stack = synthesize(tmp_path, build)
    server, root = (
        stack.resources(SERVER)["db-1"],
        stack.resources("openstack_blockstorage_volume_v3")["db-1-root"],
    )
    assert not server.keys() & {"image_id", "image_name", "security_groups", "lifecycle"}
    assert server["block_device"][0]["delete_on_termination"] is False
    assert (root["availability_zone"], root["volume_type"]) == ("s2", "slow")


def test_nothing_about_a_member_depends_on_the_size_of_its_pool(tmp_path):
    def members(count):
        def build(stack):
            group = ServerGroup(stack, "g", policy="anti-affinity")
            ServerPool(
                stack,
                "db",
                **basics(stack),
                count=count,
                zones=["a", "b", "c"],
                server_group=group,
                quorum=True,
            )

        return synthesize(tmp_path, build).resources(SERVER)

    three, seven = members(3), members(7)
    assert three == {name: seven[name] for name in three}
    assert three["db-0"]["metadata"] == {
        "hostspread:stack": "test", "hostspread:pool": "db", "hostspread:min_up": "majority",
        "hostspread:grouped": "true",
    }  # fmt: skip


@pytest.mark.slow
def test_a_plain_pool_is_one_resource_that_gives_each_member_its_own_values(tmp_path):
    def build(stack):
        ServerPool(
            stack,
            "web",
            **basics(stack),
            count=3,
            first_number=1,
            zones=["az2", "az1"],
            member_zones={"web-3": "az9"},
            address=lambda member: f"10.0.0.{10 + member.number}",
            user_data=lambda member: None if member.number == 1 else f"${{{member.name}}}",
            metadata=lambda member: {f"only.{member.number}": "yes"},
        )

    stack = synthesize(tmp_path, build)
    assert list(stack.resources(SERVER)) == ["web"]
    plan = stack.terraform().mock_plan()
    servers, ports = planned(plan, SERVER).values(), planned(plan, "openstack_networking_port_v2").values()
    assert [(one["name"], one["availability_zone"], one["user_data"]) for one in servers] == [
        ("test-web-1", "az2", None), ("test-web-2", "az1", "${web-2}"), ("test-web-3", "az9", "${web-3}")
    ]  # fmt: skip
    assert [max(one["metadata"]) for one in servers] == ["only.1", "only.2", "only.3"]
    assert [port["fixed_ip"][0]["ip_address"] for port in ports] == ["10.0.0.11", "10.0.0.12", "10.0.0.13"]


@pytest.mark.slow
def test_tokens_stand_wherever_text_does(tmp_path):
    image_id = "0d6a2b32-0cef-419b-9e58-23d0894f9a04"

    def build(stack):
        def given(name, value):
            return TerraformVariable(stack, name, default=value).string_value

        router = Router(stack, "router", external_network=given("external", "public"))
        subnet = Subnet(
            stack, "private", network=Network(stack, "net"), cidr=given("cidr", "fd00::/64"), router=router
        )
        pool = ServerPool(
            stack,
            "db",
            subnet=subnet,
            flavor=given("flavor", "m1.small"),
            image=given("image", image_id),
            count=1,
            zones=[given("zone", "az1")],
            name=given("name", "x") + "$",
            server_group=ServerGroup(stack, "g", policy=given("policy", "affinity")),
            metadata={"key": Fn.upper(given("key", PUBLIC_KEY[:3]))},
        )
        pool.allow_from(subnet.cidr, tcp(22))
        Instance(
            stack,
            "peer",
            subnet=subnet,
            flavor="f",
            image="i",
            user_data=Fn.upper(pool.members["db-0"].address),
        )

    values = planned(synthesize(tmp_path, build).terraform().mock_plan())
    server = values[f"{SERVER}.db-0"]
    assert (server["name"], server["flavor_name"], server["image_id"]) == ("x$-0", "m1.small", image_id)
    assert (server["availability_zone"], server["metadata"]["key"]) == ("az1", "SSH")
    assert values["openstack_networking_subnet_v2.private"]["ip_version"] == 6
    assert values["openstack_networking_secgroup_rule_v2.db-tcp-22-from-var_cidr"]["ethertype"] == "IPv6"


def test_typed_resources_go_in_and_come_out(tmp_path):
    def build(stack):
        subnet = bindings("networking_subnet_v2").NetworkingSubnetV2(
            stack, "raw", network_id="n", cidr="10.0.0.0/24"
        )
        server = Instance(stack, "one", subnet=subnet, flavor="f", image="i")
        assert isinstance(server.resource, bindings("compute_instance_v2").ComputeInstanceV2)
        server.resource.flavor_name = "changed"

    stack = synthesize(tmp_path, build)
    assert stack.resources(SERVER)["one"]["flavor_name"] == "changed"
    assert stack.resources("openstack_networking_port_v2")["one"]["network_id"].endswith("raw.network_id}")
    assert all(name.startswith("hostspread_") for named in stack.json["data"].values() for name in named)


@pytest.mark.slow
def test_any_id_gives_a_readable_and_valid_address(tmp_path):
    def build(stack):
        common = basics(stack)
        for id in ("web.1", "web1", "1st", "база данных", 'a"${b}'):
            ServerPool(stack, id, **common, count=1).allow_from("10.0.0.0/8", tcp(22))

    stack = synthesize(tmp_path, build)
    assert sorted(stack.resources(SERVER)) == ["_1st", "a___b_", "web1", "web_1", "база_данных"]
    names = sorted(server["name"] for server in planned(stack.terraform().mock_plan(), SERVER).values())
    assert names == ["test-1st-0", 'test-a"${b}-0', "test-web.1-0", "test-web1-0", "test-база данных-0"]


def test_a_raw_resource_cannot_take_a_members_address_afterwards(tmp_path):
    def build(stack):
        ServerPool(stack, "db", **basics(stack), count=1, data_volumes={"data": Volume(size_gb=1)})
        bindings("compute_instance_v2").ComputeInstanceV2(stack, "db-0", name="mine")

    with pytest.raises(InputError, match=r"(?s)id-collision.*test/db-0"):
        synthesize(tmp_path, build)


@pytest.mark.parametrize(
    ("count", "zones", "warning"),
    [
        (5, ["az1", "az2"], "5 members (3 in az1 + 2 in az2) have a quorum of 3, and losing az1 leaves 2"),
        (
            4,
            ["az1", "az2", "az3"],
            "4 members (2 in az1 + 1 in az2 + 1 in az3) have a quorum of 3, and losing az1 leaves 2",
        ),
        (5, ["az1", "az2", "az3"], None),
    ],
)
def test_a_quorum_that_a_zone_can_take_down_draws_a_warning(tmp_path, count, zones, warning):
    synthesize(
        tmp_path,
        lambda stack: ServerPool(stack, "db", **basics(stack), count=count, zones=zones, quorum=True),
    )
    notes = json.loads((tmp_path / "cdktf.out/manifest.json").read_bytes())["stacks"]["test"]["annotations"]
    assert [warning in note["message"] for note in notes] == ([True] if warning else [])


def test_python_prints_a_warning_only_where_cdktf_will_not(tmp_path, monkeypatch, recwarn):
    def build(stack):
        ServerPool(stack, "db", **basics(stack), count=2, zones=["az1", "az2"], quorum=True)

    synthesize(tmp_path, build)
    assert "losing az1 leaves 1\n  test/db" in str(recwarn.pop(UserWarning).message)
    monkeypatch.setenv("CDKTF_OUTDIR", str(tmp_path))
    synthesize(tmp_path, build)
    assert [one for one in recwarn if one.category is UserWarning] == []


def test_a_pool_can_count_towards_another_and_share_its_security_group(tmp_path):
    def build(stack):
        common = basics(stack)
        db = ServerPool(stack, "db", **common, count=3, quorum=True)
        ServerPool(stack, "spare", **common, count=1, quorum=db, security_groups=[db])

    stack = synthesize(tmp_path, build)
    servers, ports = (
        stack.resources(f"openstack_{kind}_v2") for kind in ("compute_instance", "networking_port")
    )
    assert servers["spare"]["metadata"] == servers["db"]["metadata"]
    assert ports["spare"]["security_group_ids"] == ["${openstack_networking_secgroup_v2.db.id}"]
    assert list(stack.resources("openstack_networking_secgroup_v2")) == ["db"]


def test_a_set_is_written_in_one_order(tmp_path):
    names = [f"net{number}" for number in range(9)]
    stack = synthesize(
        tmp_path, lambda stack: Instance(stack, "x", **basics(stack), tags=set(names), floating_ip=set(names))
    )
    assert stack.resources("openstack_compute_instance_v2")["x"]["tags"] == names
    floating = stack.resources("openstack_networking_floatingip_v2")
    assert {label: one["pool"] for label, one in floating.items()} == {f"x-{name}": name for name in names}


def test_members_of_a_large_pool_read_ids_through_locals_and_can_still_be_checked(tmp_path):
    def build(stack):
        volumes = {"data": Volume(size_gb=1, storage_zone="shared")}
        ServerPool(stack, "db", **basics(stack), count=21, zones=["a", "b", "c"], data_volumes=volumes)

    stack = synthesize(tmp_path, build)
    assert stack.resources(SERVER)["db-20"]["network"] == [
        {"port": '${local.db_networking_port_v2_ids["db-20"]}'}
    ]
    attachment = stack.resources("openstack_compute_volume_attach_v2")["db-20-data"]
    assert attachment["volume_id"] == '${local.db-data_blockstorage_volume_v3_ids["db-20"]}'
    assert any("shared" in finding.summary for finding in check(stack.folder).findings)
