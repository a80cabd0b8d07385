"""Builds a Deckhouse configuration as a `KubernetesCluster`, under Deckhouse's names."""

from collections.abc import Mapping

from constructs import Construct

from hostspread.compute import limits
from hostspread.compute.instance import Instance
from hostspread.compute.key_pair import KeyPair
from hostspread.compute.member import Member
from hostspread.compute.server_group import ServerGroup
from hostspread.compute.volumes import Volume
from hostspread.files import Problems
from hostspread.formats.conversion import built, checked, inputs_for
from hostspread.formats.inputs import Files, Inputs
from hostspread.network.traffic import protocol, tcp
from hostspread.patterns import layouts
from hostspread.patterns.kubernetes import KubernetesCluster
from hostspread.patterns.node_group import NodeGroup
from hostspread.provider import Component, checks, escape, output, region_of, site_of
from hostspread.provider.cdk import TerraformStack

from . import rules, schema
from .reading import Cluster, read
from .zones import VolumeTypes

ANYWHERE = "0.0.0.0/0"
NODE_PORTS = tcp(range(30000, 32768))


class DeckhouseCluster(Component):
    """The machines of a Deckhouse `OpenStackClusterConfiguration`, as part of a larger stack.

    Args:
        scope: A stack, or a construct within one.
        id: Leads the address of every resource, and the name of every output.
        files: A file or a folder, or a list of them.
        parameters: `prefix`, `podSubnetCIDR` and `zones`, where the files do not give them, and
            `storageZones`.

    Attributes:
        cluster: The `KubernetesCluster`, with its `masters`, `node_groups`, `bastion` and `allow_from`.
        servers: Each `Member`, and the bastion's `Instance`, by its name in the cloud.
        findings: The conversion's warnings, which `cdktf` also prints.
    """

    def __init__(
        self, scope: Construct, id: str, files: Files, *, parameters: Mapping[str, object] | None = None
    ) -> None:
        inputs = inputs_for(scope, files, parameters)
        for name, value in inputs.parameters.items():
            checks.known(site_of(scope), f"parameters[{name!r}]", value, "plain data")
        model = checked(read, inputs)
        super().__init__(scope, id)
        self.cluster = cluster = built(build, self, model, inputs)
        self.findings = inputs.problems.warnings
        servers: list[Member | Instance] = [cluster.bastion] if cluster.bastion else []
        for pool in (cluster.masters, *cluster.node_groups.values()):
            servers += pool.members.values()
        self.servers: Mapping[str, Member | Instance] = {one.server_name: one for one in servers}


def build(scope: Construct, model: Cluster, inputs: Inputs) -> KubernetesCluster:
    problems = inputs.problems
    _follow_region(scope, model, problems)
    _check_tags(scope, model, problems)
    with problems.gathered(at=model.config.origin):
        cluster = _Builder(scope, model).cluster()
    problems.raise_errors()
    masters = cluster.masters.members.values()
    output(scope, "master_addresses", {one.server_name: one.address for one in masters})
    if cluster.bastion:
        output(scope, "bastion_floating_ip", cluster.bastion.floating_ip)
    elif isinstance(model.layout, schema.Standard) or _masters_pool(model.layout):
        output(scope, "master_floating_ips", {one.server_name: one.floating_ip for one in masters})
    return cluster


class _Builder:
    def __init__(self, scope: Construct, model: Cluster) -> None:
        self._scope, self._model, self._prefix = scope, model, model.prefix

    def cluster(self) -> KubernetesCluster:
        model, config, prefix = self._model, self._model.config, self._prefix
        secured = rules.is_secured(model.layout)
        allowed = config.ssh_allow_list
        ssh_from = [ANYWHERE] if allowed is None else [str(entry.network) for entry in allowed]
        etcd_gb = config.master_node_group.instance_class.etcd_disk_size_gb
        cluster = KubernetesCluster(
            self._scope,
            "kube",
            name=prefix,
            layout=self._layout(),
            masters=self._masters(config.master_node_group),
            etcd_volume=self._volume("kubernetes-data", etcd_gb, model.master_zones),
            node_groups={group.name: self._nodes(group) for group in config.node_groups},
            key_pair=KeyPair(self._scope, "key", public_key=config.ssh_public_key, name=prefix),
            ssh_from=ssh_from if secured else (),
            secured=secured,
            metadata=config.tags,
        )
        if secured:
            cluster.allow_from(ANYWHERE, protocol("icmp"))
            cluster.allow_from(ANYWHERE, NODE_PORTS)
        return cluster

    def _layout(self) -> layouts.Layout:
        layout, pods = self._model.layout, self._model.pod_cidr
        match layout:
            case schema.Standard(internal_network_cidr=cidr):
                return layouts.Standard(
                    external_network=layout.external_network_name,
                    cidr=str(cidr),
                    dns_nameservers=list(map(str, layout.internal_network_dns_servers)),
                    allocation_pools=[(str(cidr[2]), str(cidr[254]))] if cidr.prefixlen <= 24 else (),
                    pod_cidr=pods,
                    bastion=self._bastion(layout.bastion) if layout.bastion else None,
                )
            case schema.StandardWithNoRouter(internal_network_cidr=cidr):
                return layouts.StandardWithNoRouter(
                    external_network=layout.external_network_name, cidr=str(cidr), pod_cidr=pods
                )
            case schema.Simple():
                return layouts.Simple(external_network=layout.external_network_name)
            case schema.SimpleWithInternalNetwork():
                return layouts.SimpleWithInternalNetwork(
                    subnet=layout.internal_subnet_name, external_network=_masters_pool(layout), pod_cidr=pods
                )

    def _bastion(self, bastion: schema.Bastion) -> layouts.Bastion:
        machine, zone = bastion.instance_class, self._model.bastion_zone
        volume = self._volume("bastion-root-volume", machine.root_disk_size, {zone: bastion.volume_type})
        return layouts.Bastion(
            flavor=machine.flavor_name,
            image=machine.image_name,
            zone=zone,
            root_volume=volume,
            metadata=machine.additional_tags,
        )

    def _masters(self, masters: schema.Masters) -> NodeGroup:
        layout, zones = self._model.layout, self._model.master_zones
        machine, size = masters.instance_class, masters.instance_class.root_disk_size
        group: ServerGroup | str | None = None
        if masters.server_group and masters.server_group.manually_managed:
            group = masters.server_group.manually_managed.id
        elif masters.server_group:
            group = ServerGroup(self._scope, "apart", policy="anti-affinity", name=self._prefix)
        ungrouped = isinstance(layout, schema.OwnNetwork) and not layout.internal_network_security
        return NodeGroup(
            count=masters.replicas,
            flavor=machine.flavor_name,
            image=machine.image_name,
            zones=list(zones),
            server_group=group,
            root_volume=self._volume("master-root-volume", size, zones) if size else None,
            security_groups=() if ungrouped else machine.additional_security_groups,
            config_drive=not (isinstance(layout, schema.Standard) or layout.external_network_dhcp),
            metadata=machine.additional_tags,
        )

    def _nodes(self, group: schema.NodeGroup) -> NodeGroup:
        machine, zones = group.instance_class, self._model.group_zones[group.name]
        networks, size = rules.networks_of(group, self._model.layout, self._prefix), machine.root_disk_size
        return NodeGroup(
            count=group.replicas,
            flavor=machine.flavor_name,
            image=machine.image_name,
            zones=list(zones),
            root_volume=self._volume(group.name, size, zones) if size else None,
            network=machine.main_network,
            additional_networks=machine.additional_networks,
            unsecured_networks=[one for one in machine.networks_with_security_disabled if one in networks],
            floating_ip=machine.floating_ip_pools,
            security_groups=machine.additional_security_groups,
            config_drive=machine.config_drive,
            metadata=machine.additional_tags,
        )

    def _volume(self, name: str, size_gb: int, types: VolumeTypes) -> Volume:
        zones = self._model.storage_zones
        return Volume(size_gb=size_gb, type=types, storage_zone=zones, name=f"{self._prefix}-{name}")


def _masters_pool(layout: schema.Layout) -> str | None:
    if isinstance(layout, schema.SimpleWithInternalNetwork) and layout.master_with_external_floating_ip:
        return layout.external_network_name
    return None


def _follow_region(scope: Construct, model: Cluster, problems: Problems) -> None:
    """A stack of the file's own takes the file's region. A larger stack is not ours to move."""
    if model.region is None or (wanted := model.region.as_text()) == (actual := region_of(scope)):
        return
    if actual is None and isinstance(scope, TerraformStack):
        for provider in scope.all_providers():
            provider.add_override("region", escape(wanted))
    else:
        summary = f"the cluster goes to the stack's region, {actual or 'that of its credentials'}"
        problems.warn(model.region, summary, f"give the stack the region {wanted!r}", rule="other-region")


def _check_tags(scope: Construct, model: Cluster, problems: Problems) -> None:
    """The constructs would refuse the same, but without the line."""
    config = model.config
    blocks = [
        config.origin.get("tags"),
        model.layout.origin.get("bastion", "instanceClass", "additionalTags"),
        config.master_node_group.instance_class.origin.get("additionalTags"),
        *(group.instance_class.origin.get("additionalTags") for group in config.node_groups),
    ]
    for block in filter(None, blocks):
        for key, value in block.as_mapping().items():
            with problems.gathered(at=value):
                limits.metadata(site_of(scope), {key: value.as_text()})
    problems.raise_errors()
