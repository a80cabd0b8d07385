# Three replicas on three hosts, and an application beside its cache. Keys are in snake case.
apiVersion: openstack.planton.dev/v1
kind: OpenStackServerGroup
metadata:
  name: apart
spec:
  policy: anti-affinity
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackServerGroup
metadata:
  name: together
spec:
  policy: affinity
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackKeypair
metadata:
  name: shop
spec:
  public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGhvc3RzcHJlYWQgc2FtcGxlIGtleSwgbm90IHJlYWwh
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackInstance
metadata:
  name: db-1
spec:
  flavor_name: m1.small
  image_name: linux
  availability_zone: az1
  server_group_id: {value_from: {name: apart}}
  key_pair: {value_from: {name: shop}}
  networks:
    - port: {value_from: {name: db-1}}
  metadata: {pg_version: 16.10, standBy: no}
  user_data: |
    #!/bin/sh
    echo "${HOME} %{x}"
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackInstance
metadata:
  name: db-2
spec:
  flavor_name: m1.small
  image_name: linux
  availability_zone: az1
  server_group_id: {value_from: {name: apart}}
  networks:
    - uuid: {value_from: {name: shop}}
  security_groups:
    - value_from: {name: db}
  tags: [standby]
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackInstance
metadata:
  name: db-3
spec:
  flavor_name: m1.small
  image_name: linux
  availability_zone: az1
  server_group_id: {value_from: {name: apart}}
  networks:
    - uuid: {value_from: {name: shop}}
  block_device:
    - {source_type: blank, destination_type: volume, boot_index: -1, volume_size: 1, delete_on_termination: true}
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackInstance
metadata:
  name: app
spec:
  flavor_name: m1.small
  image_name: linux
  availability_zone: az1
  server_group_id: {value_from: {name: together}}
  networks:
    - uuid: {value_from: {name: shop}}
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackInstance
metadata:
  name: cache
spec:
  flavor_name: m1.small
  image_name: linux
  availability_zone: az1
  server_group_id: {value_from: {name: together}}
  networks:
    - uuid: {value_from: {name: shop}}
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackVolume
metadata:
  name: data
spec:
  size: 1
  availability_zone: az1
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackVolumeAttach
metadata:
  name: data
spec:
  instance_id: {value_from: {name: db-1}}
  volume_id: {value_from: {name: data}}
