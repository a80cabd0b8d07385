"""`hostspread import` on the lab, and life afterwards."""

import base64
import re

import pytest

from hostspread import ServerPool, Volume, adopt
from tests.compute.samples import PUBLIC_KEY
from tests.importing.made_by_hand import RULES, Hands
from tests.importing.promise import Imported, assert_takes_over, facts
from tests.stacks.bundled import NAMES, bundled
from tests.support.certificates import store_certificate
from tests.support.commands import hostspread
from tests.support.etcd import etcd_cluster
from tests.support.stacks import synthesize


def belongings(project):
    """By name: what a member must keep when it is replaced."""
    return {
        name: (
            sorted(each["addr"] for some in server.addresses.values() for each in some),
            sorted(v.id for v in server.attached_volumes),
        )
        for name, server in project.servers().items()
    }


def roll(imported, *options, status=0):
    return hostspread(
        "roll",
        imported.terraform.folder,
        "--auto-approve",
        "--ready=true",
        *options,
        env=imported.project.env,
        status=status,
    ).output


def test_servers_that_were_made_by_hand_are_imported_and_then_given_a_group(project, tmp_path):
    hands = Hands(project)
    network, firewall = hands.network("net", routed=True), hands.firewall("db", RULES)
    for number in 1, 2:
        server = hands.server(
            f"db0{number}", [network], from_volume=True, security_groups=[{"name": firewall.name}]
        )
        hands.volume(server, f"pgdata{number}")
    hands.floating_ip(server, network)
    imported = Imported(project, tmp_path / "shop")
    assert "no server group keeps them apart" in imported.said and "it has an ICMP type" in imported.said
    ids = set(re.findall(r"[0-9a-f-]{36}", imported.main.read_text()))
    assert ids == {hands.image, project.cloud.network.find_security_group("default").id}
    assert_takes_over(project, imported.terraform)
    assert (
        "this project is deployed"
        in hostspread("import", "-o", imported.folder, env=project.env, status=2).stderr
    )

    kept, old = belongings(project), set(facts(project)["servers"])
    imported.edit("from hostspread import", "from hostspread import ServerGroup\nfrom hostspread import")
    imported.edit(
        "    count=2,\n",
        '    count=2,\n    server_group=ServerGroup(stack, "apart", policy="anti-affinity"),\n',
    )
    assert "error[user-data-missing]" in roll(imported, status=1)
    assert set(facts(project)["servers"]) == old
    roll(imported, "--waive", "user-data-missing", "they had none")
    (group,) = project.cloud.compute.server_groups()
    assert set(group.member_ids) == set(facts(project)["servers"]) and old.isdisjoint(group.member_ids)
    assert belongings(project) == kept and project.guests.damage() == []


@pytest.mark.long
@pytest.mark.parametrize("seed", range(5))
def test_a_seeded_project(project, tmp_path, seed):
    Hands(project, seed).whole_project()
    imported = Imported(project, tmp_path / "mine")
    assert_takes_over(project, imported.terraform)
    servers = [at for at in imported.terraform.resources() if "compute_instance" in at]
    assert len(servers) == len(facts(project)["servers"])
    assert not any(
        "hunter2" in path.read_text("utf-8")
        for path in imported.folder.glob("*.*")
        if "tfstate" not in path.name and path.is_file()
    )


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in NAMES if name != "dedicated-hosts"])
def test_a_bundled_stack_whose_state_is_lost(project, tmp_path, name):
    settings = {
        "database": {"public_key": PUBLIC_KEY, "root_volume_gb": 2},
        "multi-site": {"replicas": 4},
        "ha-postgres": {"certificate": name == "ha-postgres" and store_certificate(project)},
    }
    original = project.terraform(bundled(tmp_path / "lost", name, **settings.get(name, {})).folder)
    original.apply()
    imported = Imported(project, tmp_path / "found")
    assert_takes_over(project, imported.terraform)

    def ids(terraform):
        return {values["id"] for at, values in terraform.resources().items() if at.startswith("openstack_")}

    # Nova does not show that a volume was attached at boot, so it gains an attachment: SERVER/VOLUME.
    gained = ids(imported.terraform) - ids(original)
    assert ids(imported.terraform) >= ids(original) and all(
        set(id.split("/")) <= ids(original) for id in gained
    )
    assert name != "database" or len(imported.main.read_text().splitlines()) < 80


@pytest.mark.long
def test_an_imported_pool_grows_shrinks_is_destroyed_and_deploys_again(project, tmp_path):
    hands = Hands(project)
    network, outside = hands.network("net"), hands.network("shared")
    group = hands.nova.create_server_group(name="apart", policy="anti-affinity")
    for number in range(2):
        hands.volume(hands.server(f"db-{number}", [network, outside], group=group), f"db-{number}-data")
    other = hands.server("other", [outside])
    imported = Imported(project, tmp_path / "shop", "--server", "db-*")
    assert_takes_over(project, imported.terraform)

    for old, new in (2, 3), (3, 1), (1, 2):
        imported.edit(f"count={old}", f"count={new}")
        if new < old:  # data volumes go
            imported.terraform.apply_with_consent()
        else:
            imported.terraform.apply()
        assert sorted(project.servers()) == [*(f"db-{n}" for n in range(new)), "other"]

    # As after a replacement that was interrupted: the server is gone, also from the state.
    imported.terraform.destroy("-target=openstack_compute_instance_v2.db-0")
    imported.terraform.apply()
    imported.terraform.destroy()
    assert [server.id for server in project.servers().values()] == [other.id]
    imported.terraform.apply()
    imported.terraform.assert_plans_empty()
    assert len(project.servers()) == 3


@pytest.mark.long
def test_an_imported_etcd_cluster_is_rolled_for_an_edit_that_an_apply_would_lose(project, tmp_path):
    with etcd_cluster(project, tmp_path / "lost", balancer=True) as cluster, cluster.unharmed() as record:
        imported = Imported(project, tmp_path / "found", "--metadata=*")
        imported.edit("    count=3,\n", '    count=3,\n    user_data="one",\n')
        assert_takes_over(project, imported.terraform)

        kept = belongings(project)
        imported.edit('user_data="one"', 'user_data="two!"')
        assert "error[edit-needs-roll]" in imported.guard(status=1)
        assert "was adopted, so an apply cannot change" in " ".join(
            imported.terraform.run("plan").stdout.split()
        )
        imported.terraform.apply()
        assert "error[edit-needs-roll]" in imported.guard(status=1)
        roll(imported, "--ready", cluster.ready_command)
        imported.guard()
        data = {project.admin.compute.get_server(cluster.server_id(n)).user_data for n in range(3)}
        assert data == {base64.b64encode(b"two!").decode()} and belongings(project) == kept
    assert record.writer.acknowledged


@pytest.mark.long
def test_members_of_a_plain_pool_and_their_parts_are_adopted_by_id(project, tmp_path):
    hands = Hands(project)
    network = hands.network("net")
    (subnet,) = hands.neutron.subnets(network_id=network.id)
    servers = [hands.server(f"test-{name}", [network]) for name in ("web-0", "web-1", "db-0")]
    hands.volume(servers[2], "test-db-0-data")
    (volume,) = hands.cinder.volumes()

    def build(stack):
        common = {"subnet": subnet.id, "flavor": "m1.small", "image": "linux", "security_groups": ["default"]}
        web = ServerPool(
            stack, "web", **common, count=2, user_data=lambda member: f"#!/bin/sh\n{member.name}"
        )
        db = ServerPool(stack, "db", **common, count=1, data_volumes={"data": Volume(size_gb=1)})
        for member, server in zip(web.members.values(), servers, strict=False):
            adopt(member, id=server.id)
        adopt(db.members["db-0"], id=servers[2].id, volume_ids={"data": volume.id})

    terraform = project.terraform(synthesize(tmp_path, build).folder)
    assert_takes_over(project, terraform)


def test_what_cannot_be_imported_or_written_down_is_named_and_left_alone(project, tmp_path):
    hands = Hands(project)
    twin, _, own = (hands.network(name) for name in ("twin", "twin", "own"))
    hands.server("lost", [twin])
    hands.server("accented", [hands.network("cafe\u0301")])
    hands.nova.shelve_server(shelved := hands.server("shelved", [own]))
    hands.settle(shelved, "SHELVED_OFFLOADED")
    hands.nova.lock_server(hands.server("locked", [own]))
    hands.server("kept", [own], metadata={"hostspread:stack": "other", "db_password": "hunter2"})
    said = hostspread("import", "-o", tmp_path, "--stack=shop", env=project.env).stdout
    assert "[other-owner]" in said and "[incomplete-import]" in said
    assert "hunter2" not in said + "".join(file.read_text() for file in tmp_path.glob("*.*"))
    assert "server lost: Terraform cannot tell its network 'twin' from others" in said
    assert "server accented: Terraform would respell" in said and "server locked: it is locked" in said
    assert "server shelved: Terraform cannot take it while it is SHELVED_OFFLOADED" in said
    adopted = (tmp_path / "imported.json").read_text()
    assert project.servers()["kept"].id in adopted and twin.id not in adopted
