terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "name" {}

resource "openstack_compute_servergroup_v2" "this" {
  name     = var.name
  policies = ["anti-affinity"]
}

output "id" { value = openstack_compute_servergroup_v2.this.id }
