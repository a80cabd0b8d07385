"""Each stack on the shared lab: deployed, proved by `hostId`, settled, and destroyed."""

import shutil

import pytest

from tests.stacks.bundled import CONTEXT, assert_destroys_cleanly, assert_settled, bundled, hosts_of
from tests.support.commands import cdktf, copy_app
from tests.support.terraform import Terraform


def deploy(project, folder, name):
    terraform = project.terraform(bundled(folder, name).folder)
    terraform.apply()
    assert_settled(project, terraform)
    return terraform


@pytest.mark.long
def test_two_databases_share_a_project_through_the_cdktf_command(project, tmp_path):
    copy = CONTEXT["stacks"]["database"] | {"topology": "database"}
    app = copy_app(tmp_path, {"stacks": {"database": copy, "staging": copy}})
    cdktf("deploy", "database", "staging", "--auto-approve", cwd=app, env=project.env)

    servers = project.servers()
    for stack in ("database", "staging"):
        assert len(set(hosts_of(project, f"{stack}-db-"))) == 3
        assert [servers[f"{stack}-db-{n}"].availability_zone for n in range(3)] == ["az1", "az2", "az3"]
    database = project.terraform(app / "cdktf.out/stacks/database")
    outputs = database.outputs()
    assert outputs["apart_members"] == [servers[f"database-db-{n}"].id for n in range(3)]
    assert (outputs["apart_name"], outputs["apart_region"]) == ("database-apart", "RegionOne")
    assert outputs["bastion_address"].startswith("203.0.113.")
    volumes = {volume.name: volume for volume in project.cloud.block_storage.volumes()}
    assert [volumes[f"database-db-{n}-data"].availability_zone for n in range(3)] == ["az1", "az2", "az3"]

    cdktf("destroy", "staging", "--auto-approve", "--skip-synth", cwd=app, env=project.env)
    survivors = {name: server.id for name, server in servers.items() if name.startswith("database")}
    assert {name: server.id for name, server in project.servers().items()} == survivors
    assert_settled(project, database)

    cdktf("destroy", "database", "--auto-approve", "--skip-synth", cwd=app, env=project.env)
    assert project.leftovers() == []


@pytest.mark.long
def test_database_in_one_zone_on_an_unrouted_network_with_a_diskless_flavor(project, tmp_path):
    network = project.cloud.network.create_network(name="provider")
    project.cloud.network.create_subnet(network_id=network.id, cidr="172.16.0.0/24", ip_version=4)
    compute = project.admin.compute
    flavor = compute.create_flavor(name=f"{project.name}-diskless", vcpus=1, ram=512, disk=0, is_public=False)
    try:
        compute.flavor_add_tenant_access(flavor, project.id)
        before = project.leftovers()
        stack = bundled(
            tmp_path,
            "database",
            zones=["az2"],
            network="provider",
            external_network=None,
            flavor=flavor.name,
            replica_flavor=None,
            root_volume_gb=5,
            region="RegionOne",
        )
        terraform = project.terraform(stack.folder)
        terraform.apply()
        terraform.assert_plans_empty()

        assert len(set(hosts_of(project, "database-db-"))) == 3
        assert terraform.outputs()["bastion_address"].startswith("172.16.0.")
        roots = [volume for volume in project.cloud.block_storage.volumes() if volume.is_bootable]
        assert [(volume.availability_zone, volume.status) for volume in roots] == [("az2", "in-use")] * 4
        terraform.destroy()
        assert sorted(project.leftovers()) == sorted(before)
    finally:
        compute.delete_flavor(flavor)


def test_app_and_cache_share_a_host_when_run_as_a_remote_worker_would(project, tmp_path):
    """The JSON alone, in another folder, with only an application credential. State stays local."""
    stack = bundled(tmp_path, "app-cache", terraform_cloud={"organization": "acme"})
    worker = tmp_path / "worker"
    worker.mkdir()
    shutil.move(stack.folder / "cdk.tf.json", worker)
    (worker / "state_override.tf").write_text('terraform {\n  backend "local" {}\n}\n')
    credential = project.cloud.identity.create_application_credential(project.cloud.current_user_id, "remote")
    variables = {
        "OS_AUTH_URL": project.env["OS_AUTH_URL"],
        "OS_APPLICATION_CREDENTIAL_ID": credential.id,
        "OS_APPLICATION_CREDENTIAL_SECRET": credential.secret,
    }
    terraform = Terraform(worker, variables, "tofu")
    terraform.apply()
    assert_settled(project, terraform)
    app, cache = hosts_of(project, "app-cache-")
    assert app == cache
    assert_destroys_cleanly(project, terraform)


def test_one_pair_is_together_and_the_other_apart(project, tmp_path):
    terraform = deploy(project, tmp_path, "affinity")
    together, apart = hosts_of(project, "affinity-same-host"), hosts_of(project, "affinity-own-host")
    assert len(together) == len(apart) == 2
    assert (len(set(together)), len(set(apart))) == (1, 2)
    assert_destroys_cleanly(project, terraform)


def test_web_servers_stand_behind_a_load_balancer(project, tmp_path):
    terraform = deploy(project, tmp_path, "web")
    assert len(set(hosts_of(project, "web-web-"))) == len(set(hosts_of(project, "web-db-"))) == 3

    octavia, neutron = project.cloud.load_balancer, project.cloud.network
    (balancer,), (listener,), (pool,) = octavia.load_balancers(), octavia.listeners(), octavia.pools()
    addresses = [port.fixed_ips[0]["ip_address"] for port in neutron.ports() if "web-web-" in port.name]
    members = sorted((member.address, member.protocol_port) for member in octavia.members(pool))
    assert members == [(address, 8080) for address in sorted(addresses)]
    assert (listener.protocol_port, octavia.get_health_monitor(pool.health_monitor_id).type) == (80, "HTTP")
    (floating,) = neutron.ips()
    assert (floating.port_id, floating.name) == (balancer.vip_port_id, terraform.outputs()["address"])
    rules = neutron.find_security_group("web-web").security_group_rules
    ingress = [
        (rule["remote_ip_prefix"], rule["port_range_min"]) for rule in rules if rule["direction"] == "ingress"
    ]
    assert ingress == [("10.0.0.0/24", 8080)]
    assert_destroys_cleanly(project, terraform)


def test_kubernetes_masters_are_apart(project, tmp_path):
    terraform = deploy(project, tmp_path, "kubernetes")
    masters = [server for name, server in project.servers().items() if "-master-" in name]
    assert len({server.host_id for server in masters}) == len(masters) == 3
    assert_destroys_cleanly(project, terraform)
