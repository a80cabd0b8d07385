# Three masters on separate hosts and a front node, behind a router and a bastion.
apiVersion: deckhouse.io/v1
kind: ClusterConfiguration
clusterType: Cloud
cloud:
  provider: OpenStack
  prefix: shop
podSubnetCIDR: 10.111.0.0/16
serviceSubnetCIDR: 10.222.0.0/16
---
apiVersion: deckhouse.io/v1
kind: OpenStackClusterConfiguration
layout: Standard
standard:
  externalNetworkName: public
  internalNetworkCIDR: 192.168.32.0/22
  internalNetworkDNSServers: [192.0.2.53]
  bastion:
    volumeType: standard
    instanceClass:
      flavorName: m1.small
      rootDiskSize: 20
      additionalTags: {role: door}
zones: [az2, az1]
sshPublicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGhvc3RzcHJlYWQgc2FtcGxlIGtleSwgbm90IHJlYWwh sample
sshAllowList:
  - 198.51.100.0/24
tags:
  team: shop
  release: 1.10
masterNodeGroup:
  replicas: 3
  serverGroup:
    policy: AntiAffinity
  volumeTypeMap:
    az2: standard
    az1: standard
  instanceClass:
    flavorName: m1.medium
    imageName: linux
    etcdDiskSizeGb: 15
    additionalTags: {team: platform}
nodeGroups:
  - name: front
    replicas: 1
    zones: [az2]
    instanceClass:
      flavorName: m1.small
      imageName: linux
      mainNetwork: shop
      floatingIPPools: [public]
    nodeTemplate:
      labels: {role: front}
      taints:
        - {key: dedicated, value: front, effect: NoSchedule}
provider:
  authURL: https://keystone.example.org/v3
  domainName: Default
  tenantName: shop
  username: installer
  password: correct-horse-battery
  region: RegionOne
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata:
  name: worker
spec:
  nodeType: CloudEphemeral
