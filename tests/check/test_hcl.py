"""Folders of HCL, which Terraform evaluates with no credentials."""

import json

import pytest

from hostspread import InputError, check
from hostspread.terraform.discovery import read_target
from hostspread.terraform.index import Index
from hostspread.terraform.resource_types import PORT
from tests.lab.layout import default_topology
from tests.support.checking import only, rules
from tests.support.commands import hostspread
from tests.support.corpus import SHARED, needs_shared
from tests.support.folders import PROVIDERS, checked, folder_of
from tests.support.terraform import Terraform

pytestmark = pytest.mark.slow

CLUSTER = """
variable "size" { type = number }
variable "zone" { default = null }
variable "image" { default = "linux" }

data "openstack_images_image_v2" "os" { name = var.image }
data "openstack_compute_flavor_v2" "small" {
  vcpus = 1
  ram   = 2048
}
resource "openstack_compute_servergroup_v2" "groups" {
  for_each = { apart = "anti-affinity", loose = "soft-anti-affinity" }
  name     = each.key
  policies = [each.value]
}
locals {
  chosen = { image = data.openstack_images_image_v2.os.id, zone = var.zone, group = "apart" }
}
resource "openstack_compute_instance_v2" "member" {
  count             = var.size
  name              = "member-${count.index}"
  image_id          = local.chosen.image
  flavor_id         = data.openstack_compute_flavor_v2.small.id
  availability_zone = local.chosen.zone
  network_mode      = "none"
  dynamic "scheduler_hints" {
    for_each = [local.chosen.group]
    content { group = openstack_compute_servergroup_v2.groups[scheduler_hints.value].id }
  }
}
"""
ROOT = """
terraform {
  backend "http" { address = "http://127.0.0.1:1/state" }
}
variable "password" { type = string }
variable "size" { type = number }
variable "image" { default = "linux" }
provider "openstack" { password = var.password }

resource "openstack_networking_router_v2" "out" { name = "out" }
module "cluster" {
  source     = "../modules/cluster"
  size       = var.size
  image      = var.image
  depends_on = [openstack_networking_router_v2.out]
}
locals { exit = openstack_networking_router_v2.out.external_fixed_ip[0].ip_address }
output "exit" { value = local.exit }
"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_modules_locals_and_look_ups_get_a_verdict_and_the_folder_stays_as_it_was(tmp_path):
    as_on_windows = "\ufeff" + CLUSTER.replace("\n", "\r\n")
    folder_of(tmp_path, prod__main_tf=PROVIDERS + ROOT, modules__cluster__main_tf=as_on_windows)
    before, folder = contents(tmp_path), tmp_path / "prod"
    assert (report := checked(folder, size="9")).verdict == "fits", report
    assert only(checked(folder, size="10"), "too-few-hosts").place.startswith("module.cluster.")
    assert "no image 'linus'" in str(checked(folder, size="1", image="linus"))
    assert contents(tmp_path) == before


def test_the_command_takes_variables_in_a_folder_that_was_initialised(tmp_path):
    folder = folder_of(
        tmp_path / "a folder", main_tf=PROVIDERS + CLUSTER, big_tfvars='size = 4\nzone = "az2"\n'
    )
    Terraform(folder).init()
    (inventory := tmp_path / "cloud.json").write_text(json.dumps(default_topology()))
    (no_mirror := tmp_path / "terraformrc").write_text("provider_installation {}\n")
    before, words = contents(folder), ("check", folder, "--inventory", inventory, "--parallelism=1")
    options = {"cwd": folder}
    assert "only 3 qualify" in hostspread(*words, "--var-file=big.tfvars", status=1, **options).stdout
    assert "--var NAME=VALUE" in hostspread(*words, status=2, **options).stderr
    assert "too-large" in hostspread(*words, "--var=size=199000", status=2, **options).stderr
    offline = hostspread(*words, "--var=size=1", env={"TF_CLI_CONFIG_FILE": str(no_mirror)}).stdout
    assert "does not run the one in .terraform" in offline and "verdict: unknown" in offline
    assert contents(folder) == before


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_no_provisioner_and_no_external_program_runs(tmp_path, program):
    def external(name):
        return {"program": ["sh", "-c", f"touch {tmp_path}/ran-{name}; echo {{}}"]}

    def in_hcl(name):
        return f'data "external" "it" {{ program = {json.dumps(external(name)["program"])} }}\n'

    provisioner = f"""
resource "terraform_data" "it" {{
  provisioner "local-exec" {{ command = "touch {tmp_path}/ran-provisioner" }}
}}
module "child" {{ source = "./child" }}
module "json" {{ source = "./json" }}
check "it" {{
  {in_hcl("check").replace('"it"', '"checked"')}
  assert {{
    condition     = data.external.checked.id != ""
    error_message = "No."
  }}
}}
"""
    own_provider = 'provider "external" {}\nprovider "external" { alias = "own" }\n'
    aliased = {
        "provider": {"external": {"alias": "own"}},
        "data": {"external": {"it": external("json") | {"provider": "external.own"}}},
    }
    folder = folder_of(
        tmp_path / "folder",
        main_tf=provisioner + in_hcl("root"),
        child__main_tf=own_provider + in_hcl("child"),
        json__main_tf_json=json.dumps(aliased),
        own_tftest_hcl='run "applies" { command = apply }',
        tests__other_tftest_hcl='run "applies" { command = apply }',
    )
    assert checked(folder, program).verdict == "fits"
    assert list(tmp_path.glob("ran-*")) == []

    Terraform(folder, binary=program).run("test", status=None)  # what Terraform does by itself
    assert {"ran-provisioner", "ran-child"} <= {path.name for path in tmp_path.glob("ran-*")}


def test_zones_and_sizes_come_from_the_inventory_and_nothing_is_made_up(tmp_path):
    main = """
data "openstack_compute_availability_zones_v2" "all" {}
data "openstack_compute_flavor_v2" "large" { name = "m1.large" }
data "openstack_images_image_v2" "os" { name_regex = "^lin" }
data "openstack_networking_subnet_v2" "old" { name = "old" }
resource "openstack_networking_secgroup_rule_v2" "in" {
  count             = 2
  security_group_id = "some-group"
  direction         = "ingress"
  ethertype         = "IPv6"
  remote_ip_prefix  = cidrsubnet(data.openstack_networking_subnet_v2.old.cidr, 4, count.index)
}
resource "openstack_blockstorage_volume_v3" "root" {
  for_each = toset(data.openstack_compute_availability_zones_v2.all.names)
  size     = data.openstack_compute_flavor_v2.large.disk
  image_id = data.openstack_images_image_v2.os.id
}
resource "openstack_compute_instance_v2" "member" {
  for_each          = openstack_blockstorage_volume_v3.root
  name              = each.key
  availability_zone = each.key
  flavor_name       = data.openstack_compute_flavor_v2.large.name
  network_mode      = "none"
  dynamic "block_device" {
    for_each = [each.value.id]
    content {
      uuid             = block_device.value
      source_type      = "volume"
      destination_type = "volume"
    }
  }
}
"""
    report = checked(folder_of(tmp_path, main_tf=main))
    assert report.verdict == "fits", report
    quotas = {need.name: need.total for need in report.stacks[0].quotas}
    assert (quotas["cinder.gigabytes"], quotas["nova.cores"]) == (240, 12)


def test_opentofu_says_what_it_leaves_unknown(tmp_path):
    folder = folder_of(tmp_path, main_tf=PROVIDERS + CLUSTER)
    report = checked(folder, "tofu", size="10")
    assert report.verdict == "unknown" and "the server group is unknown" in str(report), report
    assert (report.stacks[0].hosts_needed, report.stacks[0].pools) == ((), ())

    folder_of(folder, main_tf=PROVIDERS + CLUSTER.replace(', loose = "soft-anti-affinity"', ""))
    assert "too-few-hosts" in rules(checked(folder, "tofu", size="10"))


def test_an_error_names_the_users_own_line_and_not_its_text(tmp_path):
    main = 'provider "openstack" {\n  region = "one"\n}\nlocals {\n  password = "hunter2" + \n}\n'
    with pytest.raises(InputError) as error:
        checked(folder_of(tmp_path, main_tf=main))
    assert "main.tf:5" in str(error.value) and "hunter2" not in str(error.value)


@needs_shared
@pytest.mark.parametrize(("masters", "verdict"), [(3, "fits"), (10, "impossible")])
def test_kubespray(masters, verdict):
    cloud = default_topology()
    cloud["flavors"]["m1.small"]["id"] = "m1-small-id"
    variables = {"number_of_k8s_masters_no_floating_ip": str(masters)}
    report = check(SHARED / "corpus/terraform/kubespray", cloud, variables=variables)
    assert report.verdict == verdict, report


@pytest.mark.slow
def test_a_folder_that_uses_no_provider_is_read(tmp_path):
    (tmp_path / "main.tf").write_text('output "greeting" { value = "hello" }\n')
    assert check(tmp_path).stacks[0].servers == 0


@pytest.mark.slow
def test_a_file_that_only_opentofu_reads_is_not_passed_over_in_silence(tmp_path):
    for name in "main.tf", "more.tofu":
        (tmp_path / name).touch()
    assert only(check(tmp_path), "unknown-value").place == str(tmp_path / "more.tofu")


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_verdict_is_for_the_selected_workspace(tmp_path, monkeypatch, program):
    main = CLUSTER.replace("var.size", "{ default = 1, test = 2, prod = 3 }[terraform.workspace]")

    def servers():
        return checked(tmp_path, program).stacks[0].servers

    folder_of(tmp_path, main_tf=main)
    assert servers() == 1
    folder_of(tmp_path, _terraform__environment="test")
    assert servers() == 2
    monkeypatch.setenv("TF_DATA_DIR", "elsewhere")
    assert servers() == 1
    monkeypatch.setenv("TF_WORKSPACE", "prod")
    assert servers() == 3


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_an_argument_that_is_null_by_any_way_is_not_set(tmp_path, program):
    main = """
variable "zone" { default = null }
variable "port" { default = null }
locals {
  none    = var.zone
  members = { a = { zone = null }, b = { zone = "az2" } }
}
resource "terraform_data" "it" {}
resource "openstack_networking_network_v2" "it" {}
resource "openstack_networking_subnet_v2" "it" {
  network_id = openstack_networking_network_v2.it.id
  cidr       = "10.0.0.0/24"
  gateway_ip = local.none
}
resource "openstack_compute_instance_v2" "each" {
  for_each            = local.members
  name                = "${each.key}-${terraform_data.it.id}"
  flavor_name         = "m1.small"
  flavor_id           = local.none
  image_name          = "linux"
  availability_zone   = each.value.zone
  hypervisor_hostname = local.none
  network {
    uuid        = openstack_networking_subnet_v2.it.network_id
    port        = local.none
    fixed_ip_v4 = local.none
  }
  scheduler_hints { group = local.none }
}
module "child" {
  source = "./child"
  zone   = local.none
}
"""
    child = """
variable "zone" {}
resource "openstack_compute_instance_v2" "counted" {
  count             = 2
  name              = "counted-${count.index}"
  flavor_name       = "m1.small"
  image_name        = "linux"
  image_id          = var.zone
  availability_zone = count.index == 0 ? var.zone : "az1"
  network_mode      = "none"
}
"""
    report = checked(folder_of(tmp_path, main_tf=main, child__main_tf=child), program)
    assert report.verdict == "fits", report
    assert {each.zone for each in report.stacks[0].hosts_needed} == {"az1", "az2", "(any zone)"}

    report = checked(
        folder_of(tmp_path, main_tf=main.replace("= var.zone", "= terraform_data.it.id")), program
    )
    assert report.verdict == "unknown" and "-target" not in str(report)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ('resource "terraform_data" "it" { count = 1001 }', "1,000"),
        ('resource "other_thing" "it" { for_each = toset(formatlist("%d", range(1001))) }', "1,000"),
        ("".join(f'resource "terraform_data" "n{n}" {{ count = 1000 }}\n' for n in range(11)), "10,000"),
    ],
    ids=["count", "for_each", "sum"],
)
def test_too_many_instances_are_refused(tmp_path, text, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        checked(folder_of(tmp_path, main_tf=text))


def test_a_terraform_that_talks_and_never_ends_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("hostspread.terraform.hcl.evaluation.SECONDS", 0.3)
    folder_of(
        tmp_path, main_tf="", slow="#!/bin/sh\ntrap '' INT\nwhile :; do echo running; sleep 0.1; done\n"
    )
    (tmp_path / "slow").chmod(0o755)
    with pytest.raises(InputError, match="took over"):
        checked(tmp_path, str(tmp_path / "slow"))


def test_instances_that_refer_to_each_other_are_still_paired(tmp_path):
    main = """
resource "openstack_networking_port_v2" "it" {
  count      = 3
  network_id = "private"
}
resource "openstack_networking_floatingip_v2" "it" {
  count   = 3
  pool    = "public"
  port_id = openstack_networking_port_v2.it[count.index].id
}
"""
    (deployment,) = read_target(folder_of(tmp_path, main_tf=main))
    index = Index(deployment)
    ports = [
        index.owner(each.after.text("port_id"), PORT)
        for each in index.of("openstack_networking_floatingip_v2")
    ]
    assert [port.address for port in ports] == [f"{PORT}.it[{n}]" for n in range(3)]


def test_a_zone_that_comes_from_a_counted_resource_is_not_taken_for_null(tmp_path):
    main = """
resource "openstack_networking_network_v2" "it" { count = 2 }
locals { zone = openstack_networking_network_v2.it[0].id }
"""
    main += CLUSTER.replace("local.chosen.zone", "local.zone")
    assert "the availability zone is unknown" in str(checked(folder_of(tmp_path, main_tf=main), size="1"))


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_a_folder_as_people_keep_it(tmp_path, program):
    main = """
terraform {
  required_version = "< 0.1"
  cloud { organization = "ours" }
}
provider "openstack" { alias = "east" }
variable "size" {
  description = "Read the data file (see the terraform // docs)"
  default     = 1e0
  validation {
    condition     = var.size > 0 && fileexists("main.tf")
    error_message = "Set the data right."
  }
}
module "child" {
  source    = "./elsewhere"
  providers = { openstack.own = openstack.east }
  size      = var.size
}
moved {
  from = module.old
  to   = module.child
}
"""
    child = """
terraform {
  required_providers {
    openstack = {
      source                = "terraform-provider-openstack/openstack"
      configuration_aliases = [openstack.own]
    }
  }
}
variable "size" {}
resource "time_static" "it" {}
resource "openstack_compute_instance_v2" "it" {
  provider     = openstack.own
  count        = var.size # so many
  name         = provider::other::name(
    count.index
  ) == "" ? "a" : "b"
  flavor_name  = "m1.small"
  image_name   = "linux"
  network_mode = "none"
  user_data    = <<-data
    # check the file (${time_static.it.id})
  data
  lifecycle { replace_triggered_by = [time_static.it.id] }
}
"""
    folder = tmp_path / ".hidden" / "größe [1]"
    override = 'module "child" { source = "./modules//child/" }'
    folder_of(folder, main_tf=main, override_tf=override, modules__child__main_tf=child)
    folder_of(folder, remote_tfstate_tf="", old_tf__notes="", terraform_tfvars="\ufeffsize = 2\r\n")
    (folder / ".#main.tf").symlink_to("an editor's lock")
    report = checked(folder, program)
    assert (report.verdict, report.stacks[0].servers) == ("fits", 2), report
