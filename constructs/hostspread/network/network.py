"""A Neutron network."""

from typing import TypeAlias

from attrs import frozen
from constructs import Construct

from hostspread.provider import Resource, ResourceComponent, checks, id_of, site_of, typed


@frozen
class ExistingNetwork:
    """What `Network.existing` gives."""

    id: str


class Network(ResourceComponent):
    """A private network. Servers need a `Subnet` on it.

    Args:
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
        mtu: Left out, Neutron uses the largest that the cloud supports. Once given, it stays when taken out.
    """

    def __init__(self, scope: Construct, id: str, *, name: str | None = None, mtu: int | None = None) -> None:
        super().__init__(scope, id)
        if mtu is not None:
            checks.whole(self._site, "mtu", mtu, least=68)
        arguments = {"name": checks.name(self._site, name), "mtu": mtu}
        self._resource = Resource(self, "networking_network_v2", arguments)

    @staticmethod
    def existing(scope: Construct, name_or_id: str) -> ExistingNetwork:
        """A network that exists already, to give as a server's `subnet`, where bare text means a subnet."""
        return ExistingNetwork(id_of(site_of(scope), "network", name_or_id))

    @property
    def resource(self) -> typed.NetworkingNetworkV2:
        """The typed `NetworkingNetworkV2` beneath."""
        return self._resource.as_typed(typed.NetworkingNetworkV2)


NetworkLike: TypeAlias = (
    Network | ExistingNetwork | typed.NetworkingNetworkV2 | typed.DataOpenstackNetworkingNetworkV2 | str
)
"""A network, or the name or id of one."""
