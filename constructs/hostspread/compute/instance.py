"""A single server."""

from collections.abc import Mapping, Sequence

from constructs import Construct

from hostspread.model.intent import STACK
from hostspread.network.security_group import SecurityGroupLike
from hostspread.network.subnet import SubnetLike
from hostspread.network.virtual_ip import VirtualIP
from hostspread.provider import checks, typed

from .flavor import FlavorLike
from .image import ImageLike
from .key_pair import KeyPair
from .member import Member
from .ports import Port
from .server_group import ServerGroupLike
from .servers import Servers
from .user_data import UserData
from .volumes import Volume


class Instance(Servers):
    """One server, with a port and a security group that lets nothing in until `allow_from`.

    Args:
        subnet: A `Subnet`, the name or id of one, or a `Network` to take addresses from all its subnets.
        flavor: A name, an id or a `Flavor`. Changing it resizes the server, with a restart.
        image: A name, an id or an `Image`. Changing it wipes the root disk.
        zone: Its availability zone. Left out, Nova chooses.
        server_group: A `ServerGroup`, or the name or id of one. Left out, Nova may use any host.
        key_pair: A `KeyPair`, or the name of one. Left out, it gets no key.
        user_data: Text or bytes, delivered exactly; a dict of cloud-config; or a list of such parts.
            Changing it replaces the server.
        metadata: Added to the `hostspread:` keys. It changes in place.
        tags: Nova's tags. Left out, it has none.
        config_drive: Also deliver metadata on a disk, as a network without DHCP needs.
        address: Its fixed address. Left out, Neutron picks one, which the port then keeps.
        allowed_address_pairs: Other addresses or CIDRs that it may send from.
        virtual_ips: Each `VirtualIP` that it may hold, on its port that is on that subnet.
        secured: `False` leaves its first port to the network's defaults, with none of its security groups.
        extra_ports: More interfaces, by names of your choice, in the order that the guest sees them.
        floating_ip: `True` for one from the external network of the subnet's router, or else the name or id
            of an external network, or a list of them. Left out, it has none.
        security_groups: Groups to share: a `SecurityGroup`, a name or id, or an instance or pool for that
            one's own. With these, it gets a group of its own only once a rule needs one.
        restrict_egress: Let nothing out until `allow_to`, but requests to the metadata service if it has no
            config drive. Left out, everything may leave.
        root_volume: Boot from a volume, as a flavor with no disk must. Left out, the flavor's disk is used.
        data_volumes: Volumes to attach, by names of your choice. They outlive a replaced server.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        subnet: SubnetLike,
        flavor: FlavorLike,
        image: ImageLike,
        zone: str | None = None,
        server_group: ServerGroupLike | None = None,
        key_pair: KeyPair | str | None = None,
        user_data: UserData | None = None,
        metadata: Mapping[str, str] | None = None,
        tags: Sequence[str] = (),
        config_drive: bool = False,
        address: str | None = None,
        allowed_address_pairs: Sequence[str] = (),
        virtual_ips: Sequence[VirtualIP] = (),
        secured: bool = True,
        extra_ports: Mapping[str, Port] | None = None,
        floating_ip: bool | str | Sequence[str] = False,
        security_groups: Sequence[SecurityGroupLike] = (),
        restrict_egress: bool = False,
        root_volume: Volume | None = None,
        data_volumes: Mapping[str, Volume] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id, locals(), single=True)
        self.server_name = self._name
        self.zone = None if zone is None else checks.text(self._site, "zone", zone)
        self._member = Member(self._parts, name=id, number=0, server_name=self._name, zone=zone)
        self._declare([self._member], intent={STACK: self._site.ledger.stack_name})

    @property
    def id(self) -> str:
        """Its id in Nova."""
        return self._member.id

    @property
    def address(self) -> str:
        """The fixed address of its first port."""
        return self._member.address

    @property
    def extra_addresses(self) -> Mapping[str, str]:
        """The fixed address of each of its `extra_ports`."""
        return self._member.extra_addresses

    @property
    def floating_ip(self) -> str:
        """Its floating address, or the first of several."""
        return self._member.floating_ip

    @property
    def port_id(self) -> str:
        return self._member.port_id

    @property
    def volume_ids(self) -> Mapping[str, str]:
        """The id of each of its `data_volumes`."""
        return self._member.volume_ids

    @property
    def resource(self) -> typed.ComputeInstanceV2:
        """The typed `ComputeInstanceV2` beneath."""
        return self._member.resource
