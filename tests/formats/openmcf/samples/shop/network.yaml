# A routed network, and who may reach it.
apiVersion: openstack.openmcf.org/v1
kind: OpenStackNetwork
metadata:
  name: shop
spec:
  description: The shop's network
  tags: [shop]
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackSubnet
metadata:
  name: shop
spec:
  networkId: {valueFrom: {name: shop}}
  cidr: 10.20.0.0/24
  dnsNameservers: [192.0.2.53]
  allocationPools:
    - {start: 10.20.0.100, end: 10.20.0.200}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackRouter
metadata:
  name: edge
spec:
  externalNetworkId: {value: public}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackRouterInterface
metadata:
  name: edge
spec:
  routerId: {valueFrom: {name: edge}}
  subnetId: {valueFrom: {name: shop}}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackSecurityGroup
metadata:
  name: db
spec:
  deleteDefaultRules: true
  rules:
    - {key: ssh, direction: ingress, ethertype: IPv4, protocol: TCP, portRangeMin: 22, portRangeMax: 22, remoteIpPrefix: 198.51.100.0/24}
    - {key: ping, direction: ingress, ethertype: IPv4, protocol: icmp, portRangeMin: 8, portRangeMax: 0}
    - {key: out, direction: egress, ethertype: IPv4, remoteIpPrefix: 0.0.0.0/0}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackSecurityGroupRule
metadata:
  name: replication
spec:
  securityGroupId: {valueFrom: {name: db}}
  remoteGroupId: {valueFrom: {name: db}}
  direction: ingress
  ethertype: IPv4
  protocol: tcp
  portRangeMin: 5432
  portRangeMax: 5432
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackNetworkPort
metadata:
  name: db-1
spec:
  networkId: {valueFrom: {name: shop}}
  fixedIps:
    - subnetId: {valueFrom: {name: shop}}
      ipAddress: 10.20.0.11
  securityGroupIds:
    - {valueFrom: {name: db}}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackFloatingIp
metadata:
  name: db-1
spec:
  floatingNetworkId: {value: public}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackFloatingIpAssociate
metadata:
  name: db-1
spec:
  floatingIp: {valueFrom: {name: db-1}}
  portId: {valueFrom: {name: db-1}}
