terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "size" { default = 2 }
variable "user_data" { default = "first" }
variable "hidden" { default = 0 }

data "openstack_compute_flavor_v2" "small" { name = "m1.small" }

# A group that leaves one module as an output and enters another as a variable.
module "group" {
  source   = "./group"
  for_each = toset(["az1", "az2"])
  name     = each.key
}

module "pool" {
  source    = "./pool"
  for_each  = toset(["az1", "az2"])
  zone      = each.key
  size      = each.key == "az1" ? var.size : 1
  group_id  = module.group[each.key].id
  flavor_id = data.openstack_compute_flavor_v2.small.id
  user_data = var.user_data
}

locals {
  group_id = module.group["az1"].id
}

resource "openstack_compute_instance_v2" "hidden" {
  count        = var.hidden
  name         = "hidden"
  flavor_name  = "m1.small"
  image_name   = "linux"
  network_mode = "none"
  scheduler_hints { group = local.group_id }
}
