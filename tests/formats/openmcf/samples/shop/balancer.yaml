# One address in front of the first replica.
apiVersion: openstack.openmcf.org/v1
kind: OpenStackLoadBalancer
metadata:
  name: db
spec:
  vipSubnetId: {valueFrom: {name: shop}}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackLoadBalancerListener
metadata:
  name: db
spec:
  loadbalancerId: {valueFrom: {name: db}}
  protocol: TCP
  protocolPort: 5432
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackLoadBalancerPool
metadata:
  name: db
spec:
  listenerId: {valueFrom: {name: db}}
  protocol: TCP
  lbMethod: ROUND_ROBIN
  persistence: {type: SOURCE_IP}
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackLoadBalancerMember
metadata:
  name: db-1
spec:
  poolId: {valueFrom: {name: db}}
  subnetId: {valueFrom: {name: shop}}
  address: 10.20.0.11
  protocolPort: 5432
  weight: 0
---
apiVersion: openstack.openmcf.org/v1
kind: OpenStackLoadBalancerMonitor
metadata:
  name: db
spec:
  poolId: {valueFrom: {name: db}}
  type: TCP
  delay: 5
  timeout: 3
  maxRetries: 2
