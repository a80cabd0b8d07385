# Three quorums of three that never used hostspread: by count, by for_each, and as instances of a module.

terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "size" { default = 3 }
variable "image" { default = "linux" }
variable "flavor" { default = "m1.small" }
variable "user_data" { default = "one" }
variable "group_suffix" { default = "" }
variable "note" { default = "one" }
variable "cidr" { default = "10.0.0.0/24" }
variable "power_state" { default = "active" }
variable "volume_zone" { default = "az1" }
variable "device_tag" { default = null }
variable "ports_up" { default = true }
variable "only_counted" { default = false }

resource "openstack_networking_network_v2" "net" { name = "net" }

resource "openstack_networking_subnet_v2" "net" {
  network_id = openstack_networking_network_v2.net.id
  cidr       = var.cidr
}

resource "openstack_compute_servergroup_v2" "apart" {
  for_each = toset(["counted", "keyed", "nodes"])
  name     = "${each.key}${var.group_suffix}"
  policies = ["soft-anti-affinity"]
}

resource "openstack_networking_port_v2" "counted" {
  count          = var.size
  network_id     = openstack_networking_network_v2.net.id
  admin_state_up = var.ports_up
  fixed_ip { subnet_id = openstack_networking_subnet_v2.net.id }
}

resource "openstack_compute_instance_v2" "counted" {
  count       = var.size
  name        = "counted-${count.index}"
  image_name  = var.image
  flavor_name = var.flavor
  user_data   = var.user_data
  power_state = var.power_state
  metadata    = { note = var.note }
  network { port = openstack_networking_port_v2.counted[count.index].id }
  scheduler_hints { group = openstack_compute_servergroup_v2.apart["counted"].id }
}

resource "openstack_blockstorage_volume_v3" "data" {
  count             = var.size
  size              = 1
  availability_zone = var.volume_zone
}

resource "openstack_compute_volume_attach_v2" "data" {
  count       = var.size
  instance_id = openstack_compute_instance_v2.counted[count.index].id
  volume_id   = openstack_blockstorage_volume_v3.data[count.index].id
  tag         = var.device_tag
}

resource "openstack_compute_instance_v2" "keyed" {
  for_each     = toset(var.only_counted ? [] : slice(["a", "b", "c", "d", "e"], 0, var.size))
  name         = "keyed-${each.key}"
  image_name   = var.image
  flavor_name  = var.flavor
  user_data    = var.user_data
  metadata     = { note = var.note }
  network_mode = "none"
  scheduler_hints { group = openstack_compute_servergroup_v2.apart["keyed"].id }
}

module "node" {
  source    = "./node"
  count     = var.only_counted ? 0 : var.size
  name      = "node-${count.index}"
  image     = var.image
  flavor    = var.flavor
  user_data = var.user_data
  note      = var.note
  group     = openstack_compute_servergroup_v2.apart["nodes"].id
}
