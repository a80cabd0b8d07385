"""Configurations that users reported, in HCL: a plan hides more of their references than JSON does."""

import json

import pytest

from hostspread import Network, ServerPool, Subnet, Volume, check
from tests.lab.layout import default_topology
from tests.support.checking import only, rules
from tests.support.planning import PORT, VOLUME, kept, plan, updated
from tests.support.stacks import synthesize

NETWORKS = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
resource "openstack_networking_network_v2" "plain" { name = "plain" }
resource "openstack_networking_subnet_v2" "plain" {
  network_id = openstack_networking_network_v2.plain.id
  cidr       = "10.4.0.0/24"
}
resource "openstack_networking_network_v2" "bare" { port_security_enabled = false }
resource "openstack_networking_subnet_v2" "bare" {
  network_id  = openstack_networking_network_v2.bare.id
  cidr        = "10.5.0.0/24"
  enable_dhcp = false
}
resource "openstack_lb_loadbalancer_v2" "front" { vip_subnet_id = openstack_networking_subnet_v2.plain.id }
resource "openstack_networking_port_v2" "given" {
  network_id = openstack_networking_subnet_v2.plain.network_id
}
"""
SERVER = "openstack_compute_instance_v2"
GUEST = 'name = "guest"\nflavor_name = "m1.small"\nimage_name = "linux"\n'
PLAIN, BARE = (f"openstack_networking_subnet_v2.{name}" for name in ("plain", "bare"))
# By name: the type, the arguments, and the rule that it breaks.
REPORTS = {
    "sound": (SERVER, f"network {{ uuid = {PLAIN}.network_id }}", None),
    "early": (SERVER, "network { uuid = openstack_networking_network_v2.plain.id }", "creation-race"),
    "subnet_for_network": (SERVER, f"network {{ uuid = {PLAIN}.id }}", "refused-request"),
    "no_network": (SERVER, f"depends_on = [{PLAIN}, {BARE}]", "refused-request"),
    "no_dhcp": (SERVER, f"network {{ uuid = {BARE}.network_id }}", "unconfigured-guest"),
    "drive": (SERVER, f"config_drive = true\nnetwork {{ uuid = {BARE}.network_id }}", None),
    "groups": (
        SERVER,
        'security_groups = ["db"]\nnetwork { port = openstack_networking_port_v2.given.id }',
        "never-settles",
    ),
    "pairs": (
        "openstack_networking_port_v2",
        f'network_id = {BARE}.network_id\nallowed_address_pairs {{ ip_address = "10.9.0.1" }}',
        "refused-request",
    ),
    "no_router": (
        "openstack_networking_floatingip_v2",
        'pool = "public"\nport_id = openstack_lb_loadbalancer_v2.front.vip_port_id',
        "refused-request",
    ),
    "shared": ("openstack_networking_network_v2", "shared = true", "may-be-refused"),
}


@pytest.mark.slow
def test_each_report_gets_its_finding_and_novas_ports_count(tmp_path):
    blocks = (
        f'resource "{kind}" "{name}" {{\n{GUEST if kind == SERVER else ""}{body}\n}}\n'
        for name, (kind, body, _) in REPORTS.items()
    )
    (tmp_path / "main.tf").write_text(NETWORKS + "".join(blocks))
    report = check(tmp_path, default_topology())
    found = {each.place.rpartition(".")[2]: each.rule for each in report.findings}
    assert found.pop("front") == "single-amphora"
    assert found == {name: rule for name, (_, _, rule) in REPORTS.items() if rule}
    # Two ports of its own, the load balancer's, and one for each server that names a network.
    assert next(each.total for each in report.stacks[0].quotas if each.name == "neutron.port") == 8


def test_an_attached_volume_cannot_become_multiattach(tmp_path):
    volume = {"id": "v", "size": 1, "volume_type": "standard", "attachment": [{"instance_id": "s"}]}
    (path := tmp_path / "plan.json").write_text(
        json.dumps(plan(updated(f"{VOLUME}.data", volume, volume_type="multiattach")))
    )
    assert "only while it is detached" in only(check(path, default_topology()), "refused-request").summary


def test_a_floating_ip_may_move_to_a_port_with_another_address(tmp_path):
    address = {"id": "f", "pool": "public", "port_id": "old", "fixed_ip": "10.0.0.5"}
    changes = (
        kept("openstack_networking_subnet_v2.main", {"id": "s", "cidr": "10.0.0.0/24"}),
        kept(f"{PORT}.new", {"id": "new", "fixed_ip": [{"subnet_id": "s", "ip_address": "10.0.0.6"}]}),
        updated("openstack_networking_floatingip_v2.web", address, port_id="new"),
    )
    (path := tmp_path / "plan.json").write_text(json.dumps(plan(*changes)))
    assert check(path, default_topology()).verdict == "fits"


@pytest.mark.slow
@pytest.mark.parametrize("beside", ["", 'output "extra" { value = 1 }'])
def test_a_synthesized_stack_gets_the_newest_image_of_a_name(tmp_path, beside):
    def build(stack):
        subnet = Subnet(stack, "sub", network=Network(stack, "net"), cidr="10.3.0.0/24")
        ServerPool(stack, "web", subnet=subnet, flavor="m1.small", image="linux", count=2)
        ServerPool(
            stack, "db", subnet=subnet, flavor="m1.small", image="old", count=1, root_volume=Volume(size_gb=5)
        )

    folder = synthesize(tmp_path, build).folder
    if beside:
        (folder / "extra.tf").write_text(beside)
    images = {
        "1": {"name": "linux", "created_at": "2026-01-01T00:00:00Z"},
        "2": {"name": "linux", "created_at": "2026-02-01T00:00:00Z", "min_ram": 4096},
        "old": {},
    }
    report = check(folder, default_topology() | {"images": images})
    assert "below-image-minimum" in rules(report) and rules(report).isdisjoint(
        {"missing-fact", "unknown-value"}
    )
