# What an operator prepares for a team: the kinds that the shop does not use.
apiVersion: openstack.planton.dev/v1
kind: OpenStackProject
metadata:
  name: team
spec:
  description: The team's project
  tags: [team]
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackRoleAssignment
metadata:
  name: team-lead
spec:
  projectId: {valueFrom: {name: team}}
  roleId: role-id
  userId: user-id
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackApplicationCredential
metadata:
  name: monitor
spec:
  roles: [reader]
  expiresAt: 2035-01-31T00:00:00Z
  accessRules:
    - {service: compute, method: GET, path: /v2.1/servers/*}
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackImage
metadata:
  name: base
spec:
  containerFormat: bare
  diskFormat: qcow2
  imageSourceUrl: https://images.example.org/base.qcow2
  minDiskGb: 2
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackVolume
metadata:
  name: golden
spec:
  size: 2
  imageId: {valueFrom: {name: base}}
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackDnsZone
metadata:
  name: team
spec:
  domainName: team.example.org
  email: dns@example.org
  records:
    - {recordType: A, recordName: "*.team.example.org.", values: [192.0.2.1]}
---
apiVersion: openstack.planton.dev/v1
kind: OpenStackDnsRecord
metadata:
  name: mail
spec:
  zoneId: {valueFrom: {name: team}}
  recordName: team.example.org.
  type: MX
  values: [10 mail.example.org.]
