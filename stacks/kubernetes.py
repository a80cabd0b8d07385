"""The machines of a Kubernetes cluster, in any of Deckhouse's four layouts."""

from typing import Any, Literal

from attrs import field, frozen
from cdktf import TerraformOutput, Token

from hostspread import KeyPair, KubernetesCluster, NodeGroup, OpenStackStack, ServerGroup
from stacks.common import CommonSettings


@frozen(kw_only=True)
class GroupSettings:
    count: int
    flavor: str | None = None
    zones: tuple[str, ...] | None = None
    additional_networks: tuple[str, ...] = ()
    floating_ip_pools: tuple[str, ...] = ()
    security_groups: tuple[str, ...] = ()


@frozen(kw_only=True)
class Settings(CommonSettings):
    """`docs/kubernetes-cluster.md` explains each."""

    layout: Literal["Standard", "StandardWithNoRouter", "Simple", "SimpleWithInternalNetwork"] | None = None
    bastion: bool = True
    dns_nameservers: tuple[str, ...] = ()
    pod_cidr: str | None = None
    masters: int = 3
    master_flavor: str | None = None
    etcd_gb: int = 10
    server_group: str | None = None
    security_groups: tuple[str, ...] = ()
    node_groups: dict[str, GroupSettings] = field(factory=dict)
    tags: dict[str, str] | None = None


def build(stack: OpenStackStack, settings: Settings) -> None:
    root = settings.volume(settings.root_volume_gb) if settings.root_volume_gb else None
    cluster = KubernetesCluster(
        stack,
        "kube",
        layout=_layout(settings, KubernetesCluster.Bastion(flavor=settings.flavor, root_volume=root)),
        masters=NodeGroup(
            count=settings.masters,
            flavor=settings.master_flavor or settings.flavor,
            image=settings.image,
            root_volume=root,
            server_group=settings.server_group or ServerGroup(stack, "apart", policy="anti-affinity"),
            security_groups=settings.security_groups,
        ),
        etcd_volume=settings.volume(settings.etcd_gb),
        node_groups={
            name: NodeGroup(
                count=group.count,
                flavor=group.flavor or settings.flavor,
                image=settings.image,
                root_volume=root,
                zones=group.zones,
                additional_networks=group.additional_networks,
                floating_ip=group.floating_ip_pools,
                security_groups=settings.security_groups + group.security_groups,
            )
            for name, group in settings.node_groups.items()
        },
        zones=settings.zones,
        key_pair=KeyPair(stack, "key", public_key=settings.public_key) if settings.public_key else None,
        ssh_from=settings.ssh_from,
        metadata=settings.tags,
    )

    pools = [cluster.masters, *cluster.node_groups.values()]
    addresses = {one.server_name: one.address for pool in pools for one in pool.members.values()}
    TerraformOutput(stack, "node_addresses", value=Token.as_any(addresses))
    if cluster.bastion:
        TerraformOutput(stack, "bastion_address", value=cluster.bastion.floating_ip)


def _layout(settings: Settings, bastion: KubernetesCluster.Bastion) -> Any:
    """A setting that is missing goes in as empty text, for the cluster to refuse by name."""
    implied = "SimpleWithInternalNetwork" if settings.subnet else "Simple" if settings.network else "Standard"
    external, pods = settings.external_network, settings.pod_cidr
    match settings.layout or implied:
        case "Standard":
            return KubernetesCluster.Standard(
                external_network=external or "",
                cidr=settings.cidr,
                dns_nameservers=settings.dns_nameservers,
                pod_cidr=pods,
                bastion=bastion if settings.bastion else None,
            )
        case "StandardWithNoRouter":
            return KubernetesCluster.StandardWithNoRouter(
                external_network=settings.network or external or "", cidr=settings.cidr, pod_cidr=pods
            )
        case "Simple":
            return KubernetesCluster.Simple(external_network=settings.network or external or "")
    return KubernetesCluster.SimpleWithInternalNetwork(
        subnet=settings.subnet or "", external_network=external, pod_cidr=pods
    )
