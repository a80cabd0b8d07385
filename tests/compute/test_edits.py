"""Real plans against a running deployment: an edit touches what was meant, and nothing else."""

import pytest
from constructs import Construct

from hostspread import KeyPair, ServerGroup, ServerPool, Volume, adopt, moved, tcp
from tests.compute.samples import PUBLIC_KEY, basics
from tests.support.bindings import bindings
from tests.support.project import new_project
from tests.support.stacks import synthesize
from tests.support.terraform import actions

pytestmark = pytest.mark.xdist_group("edits")

CREATE, UPDATE, DELETE, REPLACE = ["create"], ["update"], ["delete"], ["delete", "create"]
DATA = {"data": Volume(size_gb=1)}
FOUNDERS = ["db-0", "db-1", "db-2"]


def peers(member):
    return f"{member.name}: " + ",".join(founder.address for founder in member.founders)


def app(*, db=None, web=None, ids=None, renamings=()):
    """A quorum in a group with volumes, and a plain pool, below a parent."""
    ids = {name: name for name in ("tier", "db", "web", "apart", "key")} | (ids or {})

    def make(scope, path):
        *parents, id = path.split("/")
        for parent in parents:
            scope = scope.node.try_find_child(parent) or Construct(scope, parent)
        return scope, id

    def build(stack):
        for old, new in renamings:
            moved(stack, old=old, new=new)
        tier = Construct(*make(stack, ids["tier"]))
        common = basics(stack) | {"key_pair": KeyPair(*make(tier, ids["key"]), public_key=PUBLIC_KEY)}
        quorum = {
            "count": 3,
            "zones": ["az1", "az2"],
            "server_group": ServerGroup(*make(tier, ids["apart"]), policy="anti-affinity"),
            "founders": FOUNDERS,
            "user_data": peers,
            "floating_ip": True,
            "data_volumes": DATA,
        }
        database = ServerPool(*make(tier, ids["db"]), **common | quorum | (db or {}))
        plain = ServerPool(
            *make(tier, ids["web"]), **common | {"count": 2, "zones": ["az1", "az2"]} | (web or {})
        )
        database.allow_from(plain, tcp(5432))

    return build


@pytest.fixture(scope="module")
def running(lab, tmp_path_factory):
    """Gives Terraform for an edit of the running app. A test that applies one puts things back."""
    folder = tmp_path_factory.mktemp("edits")
    with new_project(lab) as project:

        def edited(**edit):
            return project.terraform(synthesize(folder, app(**edit)).folder)

        edited().apply()
        edited.project = project
        yield edited


def changes(running, **edit):
    found = actions(running(**edit).plan("-refresh=false"))
    return {address.removeprefix("openstack_"): steps for address, steps in found.items()}


def db_member(number, steps):
    return {
        f"compute_instance_v2.tier_db-{number}": steps,
        f"compute_volume_attach_v2.tier_db-{number}-data": steps,
        f'blockstorage_volume_v3.tier_db-data["db-{number}"]': steps,
        f'networking_floatingip_v2.tier_db["db-{number}"]': steps,
    }


def db_port(number, steps):
    return {f'networking_port_v2.tier_db["db-{number}"]': steps}


def web_member(number, steps):
    return {
        f'{kind}.tier_web["web-{number}"]': steps for kind in ("compute_instance_v2", "networking_port_v2")
    }


def replaced(number):
    server = f"compute_instance_v2.tier_db-{number}"
    return {server: REPLACE, f"compute_volume_attach_v2.tier_db-{number}-data": REPLACE}


def only(name, new, old):
    return lambda member: new if member.name == name else old(member) if callable(old) else old


def test_growing_adds_members_and_touches_no_other(running):
    expected = db_member(3, CREATE) | db_port(3, CREATE) | web_member(2, CREATE)
    assert changes(running, db={"count": 4}, web={"count": 3}) == expected


def test_shrinking_drops_the_last_member_and_keeps_a_founders_port(running):
    found = changes(running, db={"count": 2}, web={"count": 1})
    assert found == db_member(2, DELETE) | db_port(2, UPDATE) | web_member(1, DELETE)  # marked as retired


def test_reordering_zones_changes_nothing(running):
    assert changes(running, db={"zones": ["az2", "az1"]}, web={"zones": ["az2", "az1"]}) == {}


def test_any_one_member_can_retire(running):
    found = changes(running, db={"retired": ["db-0"]}, web={"retired": ["web-0"], "count": 1})
    ports = db_port(0, UPDATE) | db_port(3, CREATE)
    assert found == db_member(0, DELETE) | db_member(3, CREATE) | ports | web_member(0, DELETE)


def test_a_zone_is_added_by_placing_new_members_in_it(running):
    edit = {"count": 4, "member_zones": {"db-3": "az3"}}
    assert changes(running, db=edit) == db_member(3, CREATE) | db_port(3, CREATE)


def test_an_image_or_flavor_goes_to_one_member_first(running):
    found = changes(
        running,
        db={"image": only("db-1", "untyped", "linux"), "flavor": only("db-2", "m1.medium", "m1.small")},
        web={"image": only("web-1", "untyped", "linux")},
    )
    servers = ["tier_db-1", "tier_db-2", 'tier_web["web-1"]']
    assert found == {f"compute_instance_v2.{server}": UPDATE for server in servers}


def test_new_values_go_to_new_members_only(running):
    newer = {
        "count": 3,
        "image": only("web-2", "untyped", "linux"),
        "user_data": only("web-2", "new: 1", None),
    }
    assert changes(running, web=newer) == web_member(2, CREATE)


def test_widening_the_chains_changes_nothing(running, monkeypatch):
    before = running().folder.joinpath("cdk.tf.json").read_text()
    monkeypatch.setitem(ServerGroup.__init__.__kwdefaults__, "create_at_once", None)
    assert changes(running) == {}
    assert running().folder.joinpath("cdk.tf.json").read_text() != before


@pytest.mark.parametrize(
    ("ids", "renamings"),
    [
        ({"db": "pg", "web": "www"}, [("tier/db", "tier/pg"), ("tier/web", "tier/www")]),
        (
            {"apart": "x/spread", "key": "x/ssh"},
            [("tier/apart", "tier/x/spread"), ("tier/key", "tier/x/ssh")],
        ),
        (
            {"tier": "shop/back", "db": "pg"},
            [("tier/db", "tier/pg"), ("tier", "back"), ("back", "shop/back")],
        ),
    ],
    ids=["pools", "group and key pair", "parent, twice"],
)
def test_renaming_and_nesting_replace_nothing(running, ids, renamings):
    plan = running(ids=ids, renamings=renamings).plan()
    assert actions(plan) == {}
    assert any("previous_address" in change for change in plan["resource_changes"])


def test_a_pool_keeps_its_servers_when_it_gains_and_loses_its_only_volume(running):
    servers = {name: server.id for name, server in running.project.servers().items()}
    for edit in ({"data_volumes": DATA}, {}):
        terraform = running(web=edit)
        assert all("volume" in address for address in actions(terraform.plan()))
        if edit:
            terraform.apply("tfplan")
        else:
            terraform.apply_with_consent()
        assert {name: server.id for name, server in running.project.servers().items()} == servers
        assert len(running.project.servers()["test-tier-web-0"].attached_volumes) == len(edit)


def test_a_replaced_server_keeps_its_port_addresses_and_volume(running):
    def state():
        server = running.project.servers()["test-tier-db-0"]
        (port,) = running.project.cloud.network.ports(device_id=server.id)
        (floating,) = running.project.cloud.network.ips(port_id=port.id)
        return server.id, (
            port.id,
            port.fixed_ips,
            floating.name,
            [one.id for one in server.attached_volumes],
        )

    assert changes(running, db={"user_data": only("db-0", "new: 1", peers)}) == replaced(0)
    old_id, old = state()
    running().apply_with_consent("-replace=openstack_compute_instance_v2.tier_db-0")
    new_id, new = state()
    assert new_id != old_id and new == old
    running().assert_plans_empty()


def test_a_raw_resource_adopts_a_server_that_runs_in_a_group(project, tmp_path):
    neutron, nova = project.cloud.network, project.cloud.compute
    network = neutron.create_network(name="old")
    neutron.create_subnet(network_id=network.id, cidr="10.1.0.0/24", ip_version=4)
    port = neutron.create_port(network_id=network.id)
    group = nova.create_server_group(name="old", policy="anti-affinity")
    server = nova.create_server(
        name="veteran",
        flavor_id=nova.find_flavor("m1.small").id,
        image_id=project.cloud.image.find_image("linux").id,
        networks=[{"port": port.id}],
        user_data="YTogMQ==",
        scheduler_hints={"group": group.id},
    )
    nova.wait_for_server(server, interval=0.5)

    def build(stack, take_over):
        raw = bindings("compute_instance_v2").ComputeInstanceV2(
            stack,
            "veteran",
            name="veteran",
            flavor_name="m1.small",
            image_name="linux",
            user_data="a: 1",
            network=[bindings("compute_instance_v2").ComputeInstanceV2Network(port=port.id)],
            scheduler_hints=[bindings("compute_instance_v2").ComputeInstanceV2SchedulerHints(group=group.id)],
        )
        take_over(raw)

    def terraform(take_over):
        return project.terraform(synthesize(tmp_path, lambda stack: build(stack, take_over)).folder)

    plain_import = terraform(lambda raw: raw.import_from(server.id)).plan()
    assert actions(plain_import) == {"openstack_compute_instance_v2.veteran": REPLACE}
    adopted = terraform(lambda raw: adopt(raw, id=server.id))
    adopted.apply()
    adopted.assert_plans_empty()
    assert project.servers()["veteran"].id == server.id
    assert nova.get_server_group(group).member_ids == [server.id]
