# A small cloud for `hostspread check`: three zones of three hosts, the same as the lab's.
# docs/inventory.md describes the keys, and `hostspread inventory` writes this file for a real cloud.
version: 1

host_defaults: {vcpus: 32, ram_mb: 131072, disk_gb: 2000, cpu_ratio: 4.0, ram_ratio: 1.0, disk_ratio: 1.0}
hosts:
  az1-host1: {zone: az1}
  az1-host2: {zone: az1}
  az1-host3: {zone: az1}
  az2-host1: {zone: az2}
  az2-host2: {zone: az2}
  az2-host3: {zone: az2}
  az3-host1: {zone: az3}
  az3-host2: {zone: az3}
  az3-host3: {zone: az3}

# Enabled besides Nova's default filters.
extra_filters: [AggregateImagePropertiesIsolation, AggregateInstanceExtraSpecsFilter]

flavors:
  m1.small: {vcpus: 1, ram_mb: 2048, disk_gb: 20}
  m1.medium: {vcpus: 2, ram_mb: 4096, disk_gb: 40}
  m1.large: {vcpus: 4, ram_mb: 8192, disk_gb: 80}

images:
  linux: {os_type: linux}
  windows: {os_type: windows}
  untyped: {}

volume_types:
  standard: {}
  multiattach: {multiattach: "<is> True"}
external_network: {name: public}

# -1 is no limit. The quotas that are not given are OpenStack's defaults.
quotas:
  nova: {instances: -1, cores: -1, ram: -1, server_groups: 20}
  neutron: {security_group: 20}
  cinder: {volumes: -1, gigabytes: -1}
