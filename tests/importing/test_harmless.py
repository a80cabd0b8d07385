"""`import` loses nothing and leaks nothing, whoever runs it, and however often."""

import json
import shutil

import pytest

from tests.compute.samples import PUBLIC_KEY
from tests.importing.made_by_hand import Hands
from tests.importing.promise import Imported, assert_takes_over
from tests.support.commands import hostspread
from tests.support.faults import Reply
from tests.support.project import new_project

SECRETS = {
    "admin_pw": "s3cret-1",
    "encryption_key": "s3cret-2",
    "dsn": "host=db user=app password=s3cret-3",
    "settings": '{"key": "s3cret-4"}',
}

NO_USER_DATA = "--waive", "user-data-missing", "it had none"


@pytest.fixture
def hands(project):
    return Hands(project)


def said(project, folder, *options, status=0, env=None):
    """All that the command prints, on one line."""
    result = hostspread("import", "-o", folder, *options, env=env or project.env, status=status)
    return " ".join(result.output.split())


def contents(folder):
    return {file.name: file.read_text("utf-8") for file in folder.iterdir() if file.is_file()}


def refusal(terraform):
    return " ".join(terraform.run("plan", "-input=false", status=1).output.split())


@pytest.mark.long
def test_a_deployed_project_is_never_written_over(project, hands, tmp_path):
    network = hands.network("net")
    hands.volume(hands.server("db-1", [network]), "db-1-data")
    said(project, tmp_path / "shop")
    imported = Imported(project, tmp_path / "shop", "--overwrite")  # it is not deployed yet
    assert_takes_over(project, imported.terraform)
    hands.volume(hands.server("db-2", [network]), "db-2-data")
    clone = shutil.copytree(
        imported.folder, tmp_path / "clone", ignore=shutil.ignore_patterns("*.tfstate*", "cdktf.out")
    )
    for folder, sign in (imported.folder, "terraform.shop.tfstate"), (clone, "it has marked db-1"):
        before = contents(folder)
        assert sign in said(project, folder, "--overwrite", status=2) and contents(folder) == before
    assert "may belong to hostspread stack shop" in said(project, tmp_path / "all")
    assert "[other-owner]" not in said(project, tmp_path / "second", "--server=db-2")


def test_no_value_of_metadata_is_written_unless_it_is_named(project, hands, tmp_path):
    hands.server("db", [hands.network("net")], metadata=SECRETS | {"role": "primary"})
    words = said(project, tmp_path / "shop")
    written = "".join(contents(tmp_path / "shop").values())
    assert "s3cret" not in words + written and "primary" not in written
    assert "metadata admin_pw, dsn, encryption_key, role, settings stays on the server" in words
    said(project, tmp_path / "shop", "--overwrite", "--metadata=role")
    main = (tmp_path / "shop/main.py").read_text()
    assert 'metadata={"role": "primary"}' in main and "s3cret" not in main
    assert "did you mean 'role'" in said(project, tmp_path / "other", "--metadata=rol", status=2)


@pytest.mark.long
def test_a_replacement_does_not_drop_metadata_in_silence(project, hands, tmp_path):
    network = hands.network("net")
    for number in 1, 2:
        hands.server(f"web-{number}", [network], metadata={"role": f"shard {number}"})
    imported = Imported(project, tmp_path / "shop")
    assert_takes_over(project, imported.terraform)
    assert "without some of its metadata" not in imported.terraform.run("plan").output

    replace = '-replace=openstack_compute_instance_v2.web["web-1"]'
    plain = " ".join(imported.terraform.run("plan", replace, status=None).output.split())
    assert "would be replaced without some of its metadata: role" in plain
    roll = "roll", imported.terraform.folder, "--auto-approve", "--replace=web-1"
    old = project.servers()["web-1"].id
    assert "error[metadata-dropped]" in hostspread(*roll, env=project.env, status=1).output
    assert project.servers()["web-1"].id == old

    imported.edit("count=2,", 'count=2, metadata=lambda member: {"role": f"part {member.number}"},')
    hostspread(*roll, *NO_USER_DATA, env=project.env)
    assert project.servers()["web-1"].id != old
    assert [project.servers()[f"web-{n}"].metadata["role"] for n in (1, 2)] == ["part 1", "part 2"]
    imported.terraform.assert_plans_empty()


def test_what_is_left_alone_is_named_with_its_true_cause(project, hands, tmp_path):
    network = hands.network("net")
    hands.neutron.create_subnet(network_id=network.id, cidr="fd00:4::/64", ip_version=6)
    vip = hands.neutron.create_port(network_id=network.id, name="proxy-vip")
    server = hands.server("node", [network])
    (port,) = hands.neutron.ports(device_id=server.id)
    pairs = [{"ip_address": each["ip_address"]} for each in vip.fixed_ips]
    hands.neutron.update_port(port, allowed_address_pairs=pairs)
    pods = hands.volume(server, "pvc-1", metadata={"cinder.csi.openstack.org/cluster": "kubernetes"})
    scratch, own = hands.volume(server, "scratch"), hands.volume(server, "own")
    zone = project.cloud.dns.create_zone(name=f"{project.name}.example.org.", email="me@example.org")
    project.cloud.dns.create_recordset(zone, name=f"www.{zone.name}", type="A", records=["192.0.2.1"])

    words = said(project, tmp_path / "first")
    assert "volume pvc-1: Kubernetes manages it" in words
    assert "port proxy-vip: servers may hold its addresses, but it has several" in words
    assert f"DNS zone {zone.name}" in words and f"DNS record www.{zone.name} A" in words
    assert "volume scratch: --exclude names it" in said(project, tmp_path, "--exclude=scratch")
    ids = (tmp_path / "imported.json").read_text()
    assert own.id in ids and pods.id not in ids and scratch.id not in ids


@pytest.mark.long
@pytest.mark.parametrize("binary", ["terraform", "tofu"])
def test_a_first_plan_that_would_build_a_copy_is_refused(project, hands, tmp_path, binary):
    hands.server("db", [hands.network("net")])
    imported = Imported(project, tmp_path / "shop")
    folder = imported.terraform.folder
    with new_project(project.lab) as other:
        assert f"was imported from project {project.id}" in refusal(other.terraform(folder, binary))
    imported.edit('stack, "net"', 'stack, "inner"')
    assert "networking_network_v2.net would not be imported" in refusal(project.terraform(folder, binary))
    imported.edit('stack, "inner"', 'stack, "net"')
    imported.edit('"db",', '"data",')
    assert "compute_instance_v2.db" in refusal(project.terraform(folder, binary))
    imported.edit("app = App()", "from hostspread import moved\napp = App()")
    imported.edit("db = ", 'moved(stack, old="db", new="data")\ndb = ')
    assert_takes_over(project, project.terraform(folder, binary))


@pytest.mark.long
def test_an_administrator_imports_servers_of_the_default_group_and_hears_of_their_key(
    project, hands, tmp_path
):
    hands.nova.create_keypair(name="ada", public_key=PUBLIC_KEY)
    hands.server("db", [hands.network(project.name)], key_name="ada")
    with new_project(project.lab) as other:
        list(other.cloud.network.security_groups())  # which makes its `default`
        imported = Imported(project, tmp_path / "shop", admin=True)
        assert_takes_over(project, imported.terraform)
        assert "db: you have no key pair ada" in imported.said
        roll = "roll", imported.terraform.folder, "--auto-approve", "--replace=db"
        old = project.servers()["db"].id
        assert "no key pair 'ada'" in hostspread(*roll, *NO_USER_DATA, env=project.admin_env, status=1).output
        assert project.servers()["db"].id == old


@pytest.mark.long
def test_boot_volumes_are_told_from_data_and_outlast_their_image_s_name(project, hands, tmp_path):
    network = hands.network("net")
    formats = {"disk_format": "raw", "container_format": "bare"}
    image = project.cloud.image.create_image(name=project.name, data=b"0" * 1024, **formats)
    hands.image = image.id
    hands.server("both", [network], from_volume=True, image_id=image.id)
    hands.volume(hands.server("local", [network]), "rescued", image_id=image.id)
    imported = Imported(project, tmp_path / "shop")
    adopted = json.loads((imported.folder / "imported.json").read_text())["resources"]
    volumes = {at.partition(".")[2] for at in adopted if at.startswith("openstack_blockstorage")}
    assert volumes == {"both-root", "local-data"}
    assert_takes_over(project, imported.terraform)
    project.cloud.image.update_image(image, name="retired")
    imported.terraform.assert_plans_empty()
    imported.edit(image.id, project.cloud.image.find_image("linux").id)
    assert "[edit-needs-roll]" in imported.guard(status=1)
    project.cloud.image.delete_image(image)


@pytest.mark.long
def test_a_withdrawn_image_name_fails_no_plan(project, hands, tmp_path):
    formats = {"disk_format": "raw", "container_format": "bare"}
    hands.image = project.cloud.image.create_image(name=project.name, data=b"0" * 1024, **formats).id
    hands.server("db", [hands.network("net")], from_volume=True)
    imported = Imported(project, tmp_path / "shop")
    project.cloud.image.delete_image(hands.image)
    assert_takes_over(project, imported.terraform)


def test_a_pool_that_splits_keeps_its_quorum(project, hands, tmp_path):
    network = hands.network("net")
    marks = {"hostspread:stack": "shop", "hostspread:pool": "db", "hostspread:min_up": "2"}
    for number in range(3):
        hands.server(f"shop-db-{number}", [network], metadata=marks, config_drive=number == 0)
    folder = Imported(project, tmp_path / "shop").terraform.folder
    servers = json.loads((folder / "cdk.tf.json").read_text())["resource"]["openstack_compute_instance_v2"]
    assert [each["metadata"] for each in servers.values()] == [marks, marks]
    assert "2 members had to stay up" in said(project, tmp_path / "one", "--server=shop-db-0")
    for server in project.servers().values():
        hands.nova.set_server_metadata(server, **{"hostspread:min_up": "majority"})
    assert "and not of all 3" in said(project, tmp_path / "two", "--exclude=shop-db-0")


@pytest.mark.parametrize(
    ("status", "path"), [(403, "/lbaas/"), pytest.param(503, "/", marks=pytest.mark.long)]
)
def test_a_service_that_cannot_be_read_is_named_and_stops_nothing(
    project, hands, proxy, tmp_path, status, path
):
    hands.network("net")
    fault = proxy.inject(Reply(status, [], b""), service="octavia", path=path, times=None)
    words = said(project, tmp_path / "shop", env=proxy.env)
    assert "[not-read]" in words and "load balancers: " in words and fault.hits
    proxy.log.clear()
    hostspread("init", tmp_path / "new", env=proxy.env)
    assert not proxy.requests(service="octavia")


def test_a_list_that_breaks_off_is_not_taken_for_an_empty_one(project, hands, proxy, tmp_path):
    hands.network("net", routed=True)
    first = {"routers": [{"id": "gone"}], "routers_links": [{"rel": "next"}]}
    proxy.inject(Reply(200, [], json.dumps(first).encode()), path=r"/routers\?(?!.*marker)")
    fault = proxy.inject(Reply(404, [], b""), path=r"/routers\?.*marker")
    assert "[cloud-error]" in said(project, tmp_path / "shop", env=proxy.env, status=2) and fault.hits
    assert not (tmp_path / "shop").exists()


@pytest.mark.parametrize("command", [("init",), ("import", "-o")])
def test_a_project_records_its_cloud_and_says_what_terraform_lacks(project, hands, tmp_path, command):
    hands.network("net")
    clouds = json.loads(project.clouds_file.read_text())
    clouds["clouds"]["lab"]["interface"] = "internal"
    (tmp_path / "clouds.yaml").write_text(json.dumps(clouds))
    words = hostspread(
        *command, "shop", cwd=tmp_path, env={"OS_CLOUD": "lab", "OS_CLIENT_CONFIG_FILE": ""}
    ).stdout
    main = (tmp_path / "shop/main.py").read_text()
    assert 'cloud="lab", region="RegionOne"' in main and project.name in main
    assert "shop/terraform.shop.tfstate. That is the only copy" in words and "terraform.shop.tfstate" in main
    assert "export OS_ENDPOINT_TYPE=internal" in words
    assert f"export OS_CLIENT_CONFIG_FILE={tmp_path / 'clouds.yaml'}" in words
