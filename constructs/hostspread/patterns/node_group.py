"""A group of like nodes, and the ports that it has in a layout."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from hostspread.compute.flavor import FlavorLike
from hostspread.compute.image import ImageLike
from hostspread.compute.member import MAIN, PerMember
from hostspread.compute.pool import ServerPool
from hostspread.compute.ports import Port
from hostspread.compute.server_group import ServerGroupLike
from hostspread.compute.user_data import UserData
from hostspread.compute.volumes import Volume
from hostspread.findings import suggest
from hostspread.model.notes import UpdatePolicy
from hostspread.network.network import Network
from hostspread.network.security_group import SecurityGroupLike
from hostspread.network.subnet import SubnetLike, link_to
from hostspread.provider import Site, checks, expression, is_token, quote

from .layouts import ClusterNetworks


@frozen(kw_only=True)
class NodeGroup:
    """The masters of a `KubernetesCluster`, or one of its `node_groups`.

    Its arguments are `ServerPool`'s, but for those below.

    Args:
        zones: Left out, the cluster's.
        network: Where each node's first port goes: a `Network` or `Subnet`, or the name or id of a network.
            The cluster's own name means the network that its layout creates. Left out, the layout decides.
        additional_networks: One more port on each of these. Editing the list replaces the nodes.
        unsecured_networks: Those of its networks that have no port security, where a port can hold no
            security group or address pair.
        floating_ip: For masters, added to the one that their layout gives them.
        security_groups: Added to the cluster's own.
        metadata: Added to the cluster's, on the nodes and their root volumes.
    """

    count: int
    flavor: PerMember[FlavorLike]
    image: PerMember[ImageLike]
    zones: Sequence[str] | None = None
    member_zones: Mapping[str, str] | None = None
    retired: Sequence[str] = ()
    server_group: PerMember[ServerGroupLike | None] = None
    update_policy: UpdatePolicy | None = None
    root_volume: Volume | None = None
    network: SubnetLike | None = None
    additional_networks: Sequence[SubnetLike] = ()
    unsecured_networks: Sequence[SubnetLike] = ()
    floating_ip: bool | str | Sequence[str] = False
    security_groups: Sequence[SecurityGroupLike] = ()
    config_drive: bool = False
    user_data: PerMember[UserData | None] = None
    metadata: Mapping[str, str] | None = None


class Interfaces:
    """A group's ports, in the order that the guest sees them. A network named twice gets one."""

    def __init__(self, site: Site, layout: ClusterNetworks, group: NodeGroup, *, secured: bool) -> None:
        self._site, self._layout = site, layout
        additional = checks.listed(site, "additional_networks", group.additional_networks)
        networks = {MAIN: layout.main if group.network is None else self._found(group.network)}
        if layout.second and layout.second is not networks[MAIN]:
            networks["internal"] = layout.second
        for given in additional:
            if (network := self._found(given)) not in networks.values():
                is_name = isinstance(given, str) and not is_token(given) and given not in networks
                networks[str(given) if is_name else f"port{len(networks)}"] = network

        self._unsecured = []
        for given in checks.listed(site, "unsecured_networks", group.unsecured_networks):
            self._unsecured.append(self._found(given))
            if self._unsecured[-1] not in networks.values():
                names = [one for one in (group.network, *additional) if isinstance(one, str)]
                raise site.refusal(
                    f"unsecured_networks has {given!r}, where these nodes have no port", suggest(given, names)
                )
        self.ports = {key: self._port(network, secured) for key, network in networks.items()}

    def allow_pods_where_internal(self, pool: ServerPool) -> None:
        """Only the cloud knows whether an existing subnet is on a network that a group names."""
        site, layout = self._site, self._layout
        if layout.internal is None or layout.pod_cidr is None or layout.named:
            return
        internal = quote(link_to(site, layout.internal).network_id)
        for key, port in self.ports.items():
            if port.allowed_address_pairs or port.subnet in self._unsecured or not pool.members:
                continue
            own = quote(link_to(site, port.subnet).network_id)
            pairs = {
                "for_each": expression(f"({own} == {internal} ? [1] : [])"),
                "content": {"ip_address": layout.pod_cidr},
            }
            pool._parts.ports[key].resources[0].set("dynamic.allowed_address_pairs", pairs)

    def _found(self, given: SubnetLike) -> SubnetLike:
        if not isinstance(given, str):
            return given
        return self._layout.named.get(given) or Network.existing(self._site.scope, given)

    def _port(self, network: SubnetLike, secured: bool) -> Port:
        if network in self._unsecured:
            return Port(subnet=network, secured=False)
        pods = self._layout.pod_cidr if network == self._layout.internal else None
        return Port(subnet=network, secured=secured, allowed_address_pairs=[pods] if pods else [])
