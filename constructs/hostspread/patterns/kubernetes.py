"""The machines of a Kubernetes cluster."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import evolve
from constructs import Construct

from hostspread.compute.instance import Instance
from hostspread.compute.key_pair import KeyPair
from hostspread.compute.member import MAIN
from hostspread.compute.pool import ServerPool
from hostspread.compute.volumes import Volume
from hostspread.network.addresses import read_cidr
from hostspread.network.security_group import Firewall, Secured, SecurityGroup
from hostspread.network.traffic import all_traffic, tcp
from hostspread.provider import Component, Named, checks

from . import layouts
from .node_group import Interfaces, NodeGroup

MASTER = "master"
_ETCD_VOLUME = Volume(size_gb=10)


class KubernetesCluster(Secured):
    """Networks, a quorum of masters with etcd volumes, and groups of nodes. It does not install Kubernetes.

    Nodes may talk to each other freely. Nothing else gets in but by `ssh_from` or `allow_from`.

    Args:
        layout: `KubernetesCluster.Standard(…)`, `.StandardWithNoRouter(…)`, `.Simple(…)` or
            `.SimpleWithInternalNetwork(…)`.
        masters: They are called `<name>-master-0` and so on, and a majority of them must stay up.
        etcd_volume: Each master's data volume. Left out, it has 10 GB of the cloud's default type.
        node_groups: By names of your choice. Their nodes are called `<name>-<group>-0` and so on.
        zones: For each group that names none of its own. Left out, Nova chooses, and does not spread.
        key_pair: A `KeyPair`, or the name of one. Left out, servers get no key.
        ssh_from: The CIDRs that may open SSH, to the nodes and to the bastion.
        secured: `False` makes no security group, for a cloud without them. A port then has only its node
            group's `security_groups`, or else its network's defaults.
        metadata: Tags for every server and volume. They change in place.
        name: The name in the cloud of its network, subnet, router and security group, and the start of its
            servers'. Left out, the stack's name and the ids make one.

    Attributes:
        masters: Their `ServerPool`.
        node_groups: Each group's `ServerPool`, by name.
        bastion: Its `Instance`, or `None`.
        subnet: The internal subnet, to put other servers on. The `Simple` layout has none.
    """

    Standard: TypeAlias = layouts.Standard
    StandardWithNoRouter: TypeAlias = layouts.StandardWithNoRouter
    Simple: TypeAlias = layouts.Simple
    SimpleWithInternalNetwork: TypeAlias = layouts.SimpleWithInternalNetwork
    Bastion: TypeAlias = layouts.Bastion

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        layout: layouts.Layout,
        masters: NodeGroup,
        etcd_volume: Volume = _ETCD_VOLUME,
        node_groups: Mapping[str, NodeGroup] | None = None,
        zones: Sequence[str] = (),
        key_pair: KeyPair | str | None = None,
        ssh_from: Sequence[str] = (),
        secured: bool = True,
        metadata: Mapping[str, str] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        self._name, self._key_pair = checks.name(site, name), key_pair
        self._zones = checks.texts(site, "zones", zones)
        self._metadata = checks.mapping(site, "metadata", metadata, str)
        checks.instance(site, "masters", masters, NodeGroup)
        checks.whole(site, "the masters' count", masters.count, least=1)
        groups = checks.mapping(site, "node_groups", node_groups, NodeGroup)
        if MASTER in groups:
            raise site.refusal(f"a node group is called {MASTER!r}, as the masters are", "rename it")

        self._networks = networks = layouts.lay_out(site, layout, self._name)
        self.subnet = networks.internal
        if networks.pod_cidr is not None:
            read_cidr(site, "pod_cidr", networks.pod_cidr)
        self._group = None
        if checks.flag(site, "secured", secured):
            self._group = SecurityGroup(self, "security", name=self._name)
            self.allow_from(self, all_traffic())

        self.masters = self._masters(masters, checks.instance(site, "etcd_volume", etcd_volume, Volume))
        nodes = Component(self, "nodes")  # a scope of their own, so that any name will do for a group
        self.node_groups: Mapping[str, ServerPool] = Named(
            site, "node group", {key: self._pool(nodes, key, group) for key, group in groups.items()}
        )
        self.bastion = self._bastion(networks.bastion, masters) if networks.bastion else None
        for cidr in checks.texts(site, "ssh_from", ssh_from):
            for target in filter(None, (self, self.bastion)):
                target.allow_from(cidr, tcp(22))

    @property
    def _firewall(self) -> Firewall:
        if self._group is None:
            raise self._site.refusal(
                "it has no security group, so ssh_from and other rules would do nothing", "drop secured=False"
            )
        return self._group._firewall

    def _masters(self, masters: NodeGroup, etcd: Volume) -> ServerPool:
        if external := self._networks.masters_floating_ip:
            masters = evolve(masters, floating_ip=[external, *self._floating_networks(masters)])
        return self._pool(self, MASTER, masters, etcd=self._tagged(etcd, self._metadata))

    def _floating_networks(self, group: NodeGroup) -> list[str]:
        given = group.floating_ip
        if isinstance(given, bool):
            return []
        return checks.texts(self._site, "floating_ip", [given] if isinstance(given, str) else given)

    def _pool(self, scope: Construct, id: str, group: NodeGroup, *, etcd: Volume | None = None) -> ServerPool:
        site = self._site
        security_groups = checks.listed(site, "security_groups", group.security_groups)
        if self._group:
            security_groups.insert(0, self._group)
        interfaces = Interfaces(site, self._networks, group, secured=bool(security_groups))
        main = interfaces.ports[MAIN]
        metadata = self._metadata | checks.mapping(site, "metadata", group.metadata, str)
        pool = ServerPool(
            scope,
            id,
            name=f"{self._name}-{id}",
            count=group.count,
            quorum=etcd is not None,
            flavor=group.flavor,
            image=group.image,
            zones=self._zones if group.zones is None else group.zones,
            member_zones=group.member_zones,
            retired=group.retired,
            server_group=group.server_group,
            subnet=main.subnet,
            secured=main.secured,
            allowed_address_pairs=main.allowed_address_pairs,
            extra_ports={key: port for key, port in interfaces.ports.items() if key != MAIN},
            floating_ip=group.floating_ip,
            security_groups=security_groups if any(one.secured for one in interfaces.ports.values()) else (),
            key_pair=self._key_pair,
            config_drive=group.config_drive,
            user_data=group.user_data,
            update_policy=group.update_policy,
            metadata=metadata,
            root_volume=self._tagged(group.root_volume, metadata),
            data_volumes={"etcd": etcd} if etcd else None,
        )
        interfaces.allow_pods_where_internal(pool)
        return pool

    def _bastion(self, bastion: layouts.Bastion, masters: NodeGroup) -> Instance:
        metadata = self._metadata | checks.mapping(self._site, "metadata", bastion.metadata, str)
        first = next(iter(self.masters.members.values()))
        image = masters.image(first) if callable(masters.image) else masters.image
        instance = Instance(
            self,
            "bastion",
            name=f"{self._name}-bastion",
            flavor=bastion.flavor,
            image=image if bastion.image is None else bastion.image,
            zone=bastion.zone or min(self._zones, default=None),
            subnet=self._networks.main,
            secured=self._group is not None,
            floating_ip=True,
            key_pair=self._key_pair,
            metadata=metadata,
            root_volume=self._tagged(bastion.root_volume, metadata),
        )
        if self._group:
            self.allow_from(instance, tcp(22))
        return instance

    def _tagged(self, volume: Volume | None, metadata: dict[str, str]) -> Volume | None:
        if volume is None:
            return None
        own = checks.instance(self._site, "root_volume", volume, Volume).metadata
        return evolve(volume, metadata=metadata | checks.mapping(self._site, "a volume's metadata", own, str))
