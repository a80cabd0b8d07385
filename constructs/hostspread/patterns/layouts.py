"""The four ways to connect a Kubernetes cluster. Each holds only the settings that it can use."""

from collections.abc import Mapping, Sequence

from attrs import NOTHING, fields, frozen

from hostspread.compute.flavor import FlavorLike
from hostspread.compute.image import ImageLike
from hostspread.compute.volumes import Volume
from hostspread.network.network import Network
from hostspread.network.router import Router
from hostspread.network.subnet import Subnet, SubnetLike
from hostspread.provider import Site, checks


@frozen(kw_only=True)
class Bastion:
    """The one server with a floating IP, through which SSH reaches the nodes.

    Args:
        flavor: A name, an id or a `Flavor`.
        image: Left out, the masters' image.
        zone: Left out, the first of the cluster's zones in alphabetical order.
        root_volume: Left out, the flavor's disk is used.
        metadata: Added to the cluster's.
    """

    flavor: FlavorLike
    image: ImageLike | None = None
    zone: str | None = None
    root_volume: Volume | None = None
    metadata: Mapping[str, str] | None = None


@frozen(kw_only=True)
class ClusterNetworks:
    """What a layout gives the nodes to connect to."""

    main: SubnetLike
    """Where a node's first port goes, unless its group names a network."""
    internal: SubnetLike | None = None
    """The subnet that carries the pods' traffic."""
    second: Subnet | None = None
    """A subnet on which every node has a port, whatever its first."""
    named: Mapping[str, SubnetLike]
    """The layout's networks, by the names under which a node group may ask for them."""
    pod_cidr: str | None = None
    masters_floating_ip: str | None = None
    bastion: Bastion | None = None


@frozen(kw_only=True)
class Standard:
    """A new network behind a new router. Each master has a floating IP, unless there is a bastion.

    Args:
        external_network: The name or id of the network that the router leads to.
        cidr: The new subnet's range.
        dns_nameservers: Left out, nodes get the cloud's own resolvers.
        allocation_pools: Pairs of first and last address to hand out. Left out, the whole range is used.
        pod_cidr: Lets nodes send from the pods' addresses on this subnet. Left out, pods need a tunnel.
        bastion: Left out, there is none.
    """

    external_network: str
    cidr: str
    dns_nameservers: Sequence[str] = ()
    allocation_pools: Sequence[tuple[str, str]] = ()
    pod_cidr: str | None = None
    bastion: Bastion | None = None

    def _lay_out(self, site: Site, name: str) -> ClusterNetworks:
        subnet = Subnet(
            site.scope,
            "subnet",
            network=Network(site.scope, "net", name=name),
            cidr=self.cidr,
            router=Router(site.scope, "router", external_network=self.external_network, name=name),
            dns_nameservers=self.dns_nameservers,
            allocation_pools=self.allocation_pools,
            name=name,
        )
        return ClusterNetworks(
            main=subnet,
            internal=subnet,
            named={name: subnet},
            pod_cidr=self.pod_cidr,
            masters_floating_ip=None if self.bastion else self.external_network,
            bastion=None if self.bastion is None else checks.instance(site, "bastion", self.bastion, Bastion),
        )


@frozen(kw_only=True)
class StandardWithNoRouter:
    """Every node is on an existing external network, and on a new internal one that leads nowhere.

    Args:
        external_network: The name or id of a network on which the project may create ports.
        cidr: The new subnet's range.
        pod_cidr: Lets nodes send from the pods' addresses on that subnet. Left out, pods need a tunnel.
    """

    external_network: str
    cidr: str
    pod_cidr: str | None = None

    def _lay_out(self, site: Site, name: str) -> ClusterNetworks:
        external = Network.existing(site.scope, self.external_network)
        network = Network(site.scope, "net", name=name)
        # With a gateway, DHCP would give every node a second default route, to nowhere.
        subnet = Subnet(site.scope, "subnet", network=network, cidr=self.cidr, gateway=False, name=name)
        return ClusterNetworks(
            main=external,
            internal=subnet,
            second=subnet,
            named={name: subnet, self.external_network: external},
            pod_cidr=self.pod_cidr,
        )


@frozen(kw_only=True)
class Simple:
    """Every node is on one existing network, and nothing else is made.

    Args:
        external_network: The name or id of a network on which the project may create ports.
    """

    external_network: str

    def _lay_out(self, site: Site, name: str) -> ClusterNetworks:
        external = Network.existing(site.scope, self.external_network)
        return ClusterNetworks(main=external, named={self.external_network: external})


@frozen(kw_only=True)
class SimpleWithInternalNetwork:
    """Every node is on a subnet that somebody else has made and routed.

    Args:
        subnet: A `Subnet`, or the name or id of one.
        external_network: The name or id of the network from which each master takes a floating IP. Left
            out, they have none.
        pod_cidr: Lets nodes send from the pods' addresses on that subnet. Left out, pods need a tunnel.
    """

    subnet: SubnetLike
    external_network: str | None = None
    pod_cidr: str | None = None

    def _lay_out(self, site: Site, name: str) -> ClusterNetworks:
        return ClusterNetworks(
            main=self.subnet,
            internal=self.subnet,
            named={},
            pod_cidr=self.pod_cidr,
            masters_floating_ip=self.external_network,
        )


Layout = Standard | StandardWithNoRouter | Simple | SimpleWithInternalNetwork


def lay_out(site: Site, layout: Layout, name: str) -> ClusterNetworks:
    """Declare the layout's networks, which are called `name` in the cloud."""
    if not isinstance(layout, Layout):
        raise site.refusal(
            f"layout is {layout!r}, which holds no settings",
            "give KubernetesCluster.Standard(external_network=…, cidr=…), or else its "
            "StandardWithNoRouter(…), Simple(…) or SimpleWithInternalNetwork(…)",
        )
    required = (one.name for one in fields(type(layout)) if one.default is NOTHING)
    if missing := " and ".join(setting for setting in required if not getattr(layout, setting)):
        raise site.refusal(
            f"the {type(layout).__name__} layout is missing its {missing}",
            f"set {missing}, or choose another layout",
        )
    return layout._lay_out(site, name)
