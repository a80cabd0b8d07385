"""A Neutron router."""

from typing import TypeAlias

from constructs import Construct

from hostspread.model.gate import OWN
from hostspread.provider import Resource, ResourceComponent, checks, find_id, find_name, typed


class Router(ResourceComponent):
    """Joins the subnets that name it to each other, and to an external network.

    Args:
        external_network: The name or id of the network that leads out, and that floating IPs come from.
            Left out, a new router has no gateway. One that has a gateway keeps it, and plans warn of that.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self, scope: Construct, id: str, *, external_network: str | None = None, name: str | None = None
    ) -> None:
        super().__init__(scope, id)
        arguments = {"name": checks.name(self._site, name)}
        self._external_network = None
        if external_network is not None:
            checks.text(self._site, "external_network", external_network)
            arguments["external_network_id"] = find_id(self, "network", external_network)
            self._external_network = find_name(self, "network", external_network)
        self._resource = Resource(self, "networking_router_v2", arguments)
        if external_network is None and self._site.ledger.gated:
            self._warn_of_kept_gateway()

    def _warn_of_kept_gateway(self) -> None:
        """The provider cannot take a gateway away. Terraform must not meet a check that is unknown."""
        router = self._resource.address
        runs = f"local.{OWN}is_real && !local.{OWN}is_first"
        assertion = {
            "condition": f'${{{runs} ? {router}.external_network_id == "" : true}}',
            "error_message": f"{router} has no external_network in the program, but still leads out. "
            f"Run `openstack router unset --external-gateway ${{{router}.id}}`, or give the argument.",
        }
        self._site.ledger.checks[f"{self._resource.label}_has_no_gateway"] = {"assert": [assertion]}

    @property
    def resource(self) -> typed.NetworkingRouterV2:
        """The typed `NetworkingRouterV2` beneath."""
        return self._resource.as_typed(typed.NetworkingRouterV2)


RouterLike: TypeAlias = Router | typed.NetworkingRouterV2 | typed.DataOpenstackNetworkingRouterV2 | str
"""A router, or the name or id of one."""
