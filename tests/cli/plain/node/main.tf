terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "name" {}
variable "image" {}
variable "flavor" {}
variable "user_data" {}
variable "note" {}
variable "group" {}

resource "openstack_compute_instance_v2" "this" {
  name         = var.name
  image_name   = var.image
  flavor_name  = var.flavor
  user_data    = var.user_data
  metadata     = { note = var.note }
  network_mode = "none"
  scheduler_hints { group = var.group }
}
