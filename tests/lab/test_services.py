"""The lab's less common services and settings."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from openstack.exceptions import HttpException

from tests.lab.layout import OPTIONAL, default_topology
from tests.support.certificates import store_certificate
from tests.support.project import new_project
from tests.support.waiting import wait_for

PROVIDER = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
"""
RECORD = """
resource "openstack_dns_zone_v2" "it" {
  name  = "%s.test."
  email = "nobody@example.com"
}
resource "openstack_dns_recordset_v2" "it" {
  zone_id = openstack_dns_zone_v2.it.id
  name    = "www.${openstack_dns_zone_v2.it.name}"
  type    = "A"
  records = ["192.0.2.1"]
}
"""


def new_subnet(project):
    network = project.cloud.network.create_network(name="net")
    return project.cloud.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)


def new_server(project, name):
    compute = project.cloud.compute
    image, flavor = project.cloud.image.find_image("linux"), compute.find_flavor("m1.small")
    server = compute.create_server(name=name, image_id=image.id, flavor_id=flavor.id, networks="none")
    wait_for(lambda: compute.get_server(server.id).status == "ACTIVE", f"{name} to start")
    return server


class Balancer:
    """Makes a load balancer and its parts, and waits after each."""

    def __init__(self, project, **options):
        self._api = project.cloud.load_balancer
        self.id = self._api.create_load_balancer(vip_subnet_id=new_subnet(project).id, **options).id
        self._settle()

    def add(self, kind, *parents, **options):
        part = getattr(self._api, f"create_{kind}")(*parents, **options)
        self._settle()
        return part

    def _settle(self):
        wait_for(lambda: self._api.get_load_balancer(self.id).provisioning_status == "ACTIVE", "the balancer")


@pytest.mark.long
def test_designate_publishes_what_terraform_asks_for(project, tmp_path):
    (tmp_path / "main.tf").write_text(PROVIDER + RECORD % project.name)
    terraform = project.terraform(tmp_path)
    terraform.apply()
    (zone,) = project.cloud.dns.zones()
    (record,) = project.cloud.dns.recordsets(zone, type="A")
    assert (record.status, record.records) == ("ACTIVE", ["192.0.2.1"])
    assert project.leftovers() == [f"DNS zone {project.name}.test."]
    terraform.assert_plans_empty()
    terraform.destroy()
    assert project.leftovers() == []


@pytest.mark.long
def test_octavia_terminates_tls_only_with_a_certificate_that_barbican_holds(project):
    certificate, balancer = store_certificate(project), Balancer(project)
    listener = {"load_balancer_id": balancer.id, "protocol": "TERMINATED_HTTPS", "protocol_port": 443}
    missing = certificate[:-12] + "0" * 12
    with pytest.raises(HttpException, match="Could not retrieve certificate"):
        balancer.add("listener", **listener, default_tls_container_ref=missing)
    made = balancer.add("listener", **listener, default_tls_container_ref=certificate)
    assert project.cloud.load_balancer.get_listener(made.id).provisioning_status == "ACTIVE"


def test_ovn_takes_what_its_driver_takes(project):
    balancer = Balancer(project, provider="ovn")

    def refused(reason, *arguments, **options):
        with pytest.raises(HttpException, match=reason):
            balancer.add(*arguments, **options)

    front = {"load_balancer_id": balancer.id, "protocol_port": 80}
    refused("does not support HTTP protocol", "listener", **front, protocol="HTTP")
    back = {"listener_id": balancer.add("listener", **front, protocol="TCP").id, "protocol": "TCP"}
    refused("does not support ROUND_ROBIN", "pool", **back, lb_algorithm="ROUND_ROBIN")
    pool = balancer.add("pool", **back, lb_algorithm="SOURCE_IP_PORT")
    refused("monitor address or port", "member", pool, address="10.0.0.9", protocol_port=80, monitor_port=81)
    refused("mixing IPv4/IPv6", "member", pool, address="2001:db8::9", protocol_port=80)
    refused("Subnet is required", "member", pool, address="192.0.2.9", protocol_port=80)
    balancer.add("member", pool, address="10.0.0.9", protocol_port=80)
    monitor = {"pool_id": pool.id, "delay": 5, "timeout": 3, "max_retries": 2}
    refused("does not support HTTP health", "health_monitor", **monitor, type="HTTP")
    balancer.add("health_monitor", **monitor, type="TCP")


@pytest.mark.long
def test_two_servers_share_a_multiattach_volume(project):
    storage = project.cloud.block_storage
    volume = storage.create_volume(size=1, volume_type="multiattach")
    for count, name in enumerate("ab", 1):
        wait_for(lambda: storage.get_volume(volume.id).status in ("available", "in-use"), "the volume")
        project.cloud.compute.create_volume_attachment(new_server(project, name), volume.id)
        wait_for(lambda count=count: len(storage.get_volume(volume.id).attachments) == count, "an attachment")
    assert project.guests.damage() == []


@pytest.mark.long
def test_a_soft_deleted_server_stays_until_the_project_is_emptied(own_lab):
    config = {"nova": {"DEFAULT": {"reclaim_instance_interval": 3600}}}
    topology = default_topology() | {"hosts": {"only": {"zone": "az1"}}, "config": config}
    with own_lab(topology, without=OPTIONAL) as lab, new_project(lab) as project:
        server = new_server(project, "server")
        project.cloud.compute.delete_server(server)
        wait_for(lambda: project.cloud.compute.get_server(server.id).status == "SOFT_DELETED", "the deletion")
        assert (project.servers(), project.guests.healthy()) == ({}, set())
        assert project.leftovers() == ["server server"]
        project.clean_up()
        assert project.leftovers() == []


def test_keystone_keeps_the_users_of_simultaneous_requests_apart(project):
    """An application credential takes the roles of the request's token, and a tenant lacks an admin's."""
    tenant, user = project.cloud.identity, project.cloud.current_user_id
    admin, member = project.admin.identity, project.admin.identity.find_role("member")

    def as_tenant_and_admin(number):
        admin.assign_project_role_to_user(project.id, user, member)  # it empties a cache, so requests overlap
        return {role["name"] for role in tenant.create_application_credential(user, str(number)).roles}

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(as_tenant_and_admin, range(60))) == [{"member", "reader"}] * 60
