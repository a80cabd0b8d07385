terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "zone" {}
variable "size" {}
variable "group_id" {}
variable "flavor_id" {}
variable "user_data" {}

resource "openstack_compute_instance_v2" "head" {
  name              = "${var.zone}-head"
  flavor_id         = var.flavor_id
  image_name        = "linux"
  availability_zone = var.zone
  network_mode      = "none"
  user_data         = var.user_data
  scheduler_hints { group = var.group_id }
}

resource "openstack_compute_instance_v2" "rest" {
  count             = var.size - 1
  name              = "${var.zone}-${count.index}"
  flavor_id         = var.flavor_id
  image_name        = "linux"
  availability_zone = var.zone
  network_mode      = "none"
  user_data         = var.user_data
  depends_on        = [openstack_compute_instance_v2.head]

  dynamic "scheduler_hints" {
    for_each = [var.group_id]
    content { group = scheduler_hints.value }
  }
}
