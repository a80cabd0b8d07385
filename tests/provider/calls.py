"""One way to call each public name that builds something. Keywords replace or add to its arguments."""

from pathlib import Path

from cdktf import App, TerraformVariable

import hostspread as h
from tests.compute.samples import PUBLIC_KEY

ID = "7f3c1b52-0d7e-4c59-9a41-3e5b8f2a6c10"
MACHINE = {"flavor": "m1.small", "image": "linux"}
Cluster = h.KubernetesCluster


class Program:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.app = App(outdir=str(folder))
        self.stack = h.OpenStackStack(self.app, "prod")
        self.variable = TerraformVariable(self.stack, "given")

    def make(self, construct, usual, given):
        return construct(**{"scope": self.stack, "id": "x"} | usual | given)

    def instance(self, **given):
        return self.make(h.Instance, {"subnet": ID, **MACHINE}, given)

    def pool(self, **given):
        return self.make(h.ServerPool, {"subnet": ID, "count": 2, **MACHINE}, given)

    def balancer(self, **given):
        return self.make(h.LoadBalancer, {"pool": self.pool(id="web", count=1), "port": 80}, given)

    def nodes(self, **given):
        return h.NodeGroup(**{"count": 1, **MACHINE} | given)

    def cluster(self, **given):
        usual = {"layout": Cluster.Simple(external_network=ID), "masters": self.nodes()}
        return self.make(Cluster, usual, given)

    def laid_out(self, layout, usual, given):
        return self.cluster(layout=layout(**usual | given))

    def rule(self, method, given):
        group = h.SecurityGroup(self.stack, "x", restrict_egress=True)
        getattr(group, method)(**{"peer": "10.0.0.0/8", "traffic": h.tcp(22)} | given)

    def opened(self, traffic):
        self.rule("allow_from", {"traffic": traffic})

    def other_stack(self, **given):
        return h.OpenStackStack(**{"scope": self.app, "id": "other"} | given)

    def adopt(self, **given):
        server = self.instance(
            floating_ip="public",
            extra_ports={"x-0": h.Port(subnet=ID)},
            root_volume=h.Volume(size_gb=1),
            data_volumes={"x-0": h.Volume(size_gb=1)},
        )
        h.adopt(**{"server": server, "id": ID} | given)

    def file(self, text):
        (path := self.folder / "input.yaml").write_text(text)
        return path


def constructing(construct, **usual):
    return lambda program, **given: program.make(construct, usual, given)


def reading(construct, argument, text, **usual):
    return lambda program, **given: program.make(construct, {argument: program.file(text), **usual}, given)


def in_cluster(layout, **usual):
    return lambda program, **given: program.laid_out(layout, usual, given)


ROUTED = {"external_network": ID, "cidr": "10.0.0.0/24"}
HEAT = """
heat_template_version: rocky
parameters: {x-0: {type: string, default: net}}
resources: {net: {type: OS::Neutron::Net, properties: {name: {get_param: x-0}}}}
"""
OPENMCF = """
{apiVersion: openstack.openmcf.org/v1, kind: OpenStackSubnet, metadata: {name: s},
 spec: {networkId: {valueFrom: {name: net}}, cidr: 10.0.0.0/24}}
"""
WORKLOAD = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1, template: {}}}"
DECKHOUSE = f"""
apiVersion: deckhouse.io/v1
kind: OpenStackClusterConfiguration
layout: Simple
simple: {{externalNetworkName: public}}
sshPublicKey: {PUBLIC_KEY}
provider: {{}}
masterNodeGroup:
  {{replicas: 1, instanceClass: {{flavorName: m1.small, imageName: linux}}, volumeTypeMap: {{a: ssd}}}}
"""

CALLS = {
    h.Instance: Program.instance,
    h.ServerPool: Program.pool,
    h.LoadBalancer: Program.balancer,
    h.LoadBalancer.listen: lambda program, **given: program.balancer().listen(**{"port": 81} | given),
    h.LoadBalancer.redirect: lambda program, **given: program.balancer(port=81).redirect(
        **{"to": "https://example.com"} | given
    ),
    h.Volume: lambda program, **given: program.pool(
        zones=["x-0"], data_volumes={"data": h.Volume(**{"size_gb": 1} | given)}
    ),
    h.UpdatePolicy: lambda program, **given: program.pool(update_policy=h.UpdatePolicy(**given)),
    h.Port: lambda program, **given: program.pool(extra_ports={"b": h.Port(**{"subnet": ID} | given)}),
    h.Network: constructing(h.Network),
    h.Network.existing: lambda program, **given: program.instance(
        subnet=h.Network.existing(**{"scope": program.stack, "name_or_id": ID} | given)
    ),
    h.Subnet: constructing(h.Subnet, network=ID, cidr="10.0.0.0/24"),
    h.Router: constructing(h.Router),
    h.SecurityGroup: constructing(h.SecurityGroup),
    h.Secured.allow_from: lambda program, **given: program.rule("allow_from", given),
    h.Secured.allow_to: lambda program, **given: program.rule("allow_to", given),
    h.tcp: lambda program, **given: program.opened(h.tcp(**{"port": 22} | given)),
    h.udp: lambda program, **given: program.opened(h.udp(**{"port": 22} | given)),
    h.protocol: lambda program, **given: program.opened(h.protocol(**{"name": "vrrp"} | given)),
    h.VirtualIP: constructing(h.VirtualIP, subnet=ID),
    h.ServerGroup: constructing(h.ServerGroup, policy="anti-affinity"),
    h.KeyPair: constructing(h.KeyPair, public_key=PUBLIC_KEY),
    h.Flavor: constructing(h.Flavor, vcpus=1, ram_mib=1, disk_gb=1),
    h.Image: constructing(h.Image, url="https://example.com/disk"),
    h.HostAggregate: constructing(h.HostAggregate, hosts=["a"]),
    h.DnsZone: constructing(h.DnsZone, name="example.com"),
    h.DnsRecord: lambda program, **given: program.make(
        h.DnsRecord, {"zone": "example.com", "target": h.VirtualIP(program.stack, "ip", subnet=ID)}, given
    ),
    Cluster: Program.cluster,
    h.NodeGroup: lambda program, **given: program.cluster(node_groups={"x": program.nodes(**given)}),
    Cluster.Standard: in_cluster(Cluster.Standard, **ROUTED),
    Cluster.StandardWithNoRouter: in_cluster(Cluster.StandardWithNoRouter, **ROUTED),
    Cluster.Simple: in_cluster(Cluster.Simple, external_network=ID),
    Cluster.SimpleWithInternalNetwork: in_cluster(Cluster.SimpleWithInternalNetwork, subnet=ID),
    Cluster.Bastion: lambda program, **given: program.laid_out(
        Cluster.Standard, ROUTED, {"bastion": Cluster.Bastion(**{"flavor": "m1.small"} | given)}
    ),
    h.OpenStackStack: Program.other_stack,
    h.TerraformCloud: lambda program, **given: program.other_stack(
        terraform_cloud=h.TerraformCloud(**{"organization": "acme"} | given)
    ),
    h.moved: lambda program, **given: h.moved(**{"scope": program.stack, "old": "a", "new": "b"} | given),
    h.adopt: Program.adopt,
    h.adopt_all: lambda program, **given: h.adopt_all(
        **{"scope": program.stack, "file": program.file("{version: 1, resources: {}}")} | given
    ),
    h.HeatTemplate: reading(h.HeatTemplate, "template", HEAT),
    h.OpenMcfManifests: reading(
        h.OpenMcfManifests, "files", OPENMCF, parameters={"OpenStackNetwork/net": ID}
    ),
    h.KubernetesWorkloads: reading(
        h.KubernetesWorkloads, "files", WORKLOAD, parameters={"network": ID, **MACHINE}
    ),
    h.DeckhouseCluster: reading(h.DeckhouseCluster, "files", DECKHOUSE, parameters={"prefix": "kube"}),
}

BESIDE = {
    "cookie_name": {"persistence": "APP_COOKIE"},
}
"""What an argument cannot be given without."""

ENTRIES = {
    (h.OpenMcfManifests, "parameters"): lambda value: {"OpenStackNetwork/net": value},
    (h.KubernetesWorkloads, "parameters"): lambda value: {"network": ID, **MACHINE, "image": value},
    (h.DeckhouseCluster, "parameters"): lambda value: {"prefix": value},
    (h.Subnet, "allocation_pools"): lambda value: [(value, "10.0.0.99")],
    (Cluster.Standard, "allocation_pools"): lambda value: [(value, "10.0.0.99")],
}
"""How a value goes into an argument whose type does not say."""
