"""An Octavia load balancer in front of a pool."""

from collections.abc import Sequence
from typing import Literal, get_args

from constructs import Construct

from hostspread.network.addresses import read_cidr
from hostspread.network.link import Link
from hostspread.network.subnet import Pluggable, link_to
from hostspread.network.traffic import tcp, udp
from hostspread.provider import Component, Element, Fleet, Resource, checks

from .member import MAIN
from .pool import ServerPool

Protocol = Literal["HTTP", "HTTPS", "TCP", "UDP"]
Method = Literal["ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"]

# A member is out after about fifteen seconds of silence, and back after about ten.
_PROBES = {"delay": 5, "timeout": 3, "max_retries": 2, "max_retries_down": 3}


class LoadBalancer(Component):
    """A listener, its members and their health monitor, and the rule that lets it reach the pool.

    Members are addressed by port, so a replaced server comes back with no change here.

    Args:
        pool: The servers to balance over.
        port: The port that it listens on.
        protocol: `HTTPS` passes TLS through to the members.
        member_port: The port that members listen on. Left out, the same as `port`.
        method: How it picks a member.
        health_path: What it requests to check an `HTTP` or `HTTPS` member; for the others it only connects.
        allowed_cidrs: Who may connect. Left out, anyone who can reach its address.
        floating_ip: `True` for one from the external network of the subnet's router, or else the name or id
            of an external network. Left out, it has none.
        subnet: Where its own address is. Left out, the pool's subnet.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        pool: ServerPool,
        port: int,
        protocol: Protocol = "HTTP",
        member_port: int | None = None,
        method: Method = "ROUND_ROBIN",
        health_path: str = "/",
        allowed_cidrs: Sequence[str] = (),
        floating_ip: bool | str = False,
        subnet: Pluggable | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        checks.instance(site, "pool", pool, ServerPool)
        checks.choice(site, "protocol", protocol, get_args(Protocol))
        checks.choice(site, "method", method, get_args(Method))
        checks.whole(site, "port", port, least=1, most=65535)
        member_port = (
            port
            if member_port is None
            else checks.whole(site, "member_port", member_port, least=1, most=65535)
        )
        if not checks.text(site, "health_path", health_path).startswith(("/", "${")):
            raise site.refusal(f"health_path {health_path!r} is not a path", f'write "/{health_path}"')
        sources = [
            str(read_cidr(site, "allowed CIDR", one) or one)
            for one in checks.texts(site, "allowed_cidrs", allowed_cidrs)
        ]
        front = pool._parts.links[MAIN] if subnet is None else link_to(site, subnet)
        back = pool._parts.links[MAIN] if pool._parts.links[MAIN].cidr_text else front
        if front.subnet_id is None or back.cidr_text is None:
            raise site.refusal("it would be on a whole network", "give it subnet=, one that the pool is on")

        self._name = checks.name(site, name)
        self._balancer = Resource(
            self, "lb_loadbalancer_v2", {"name": self._name, "vip_subnet_id": front.subnet_id}
        )
        listener = self._child(
            "lb_listener_v2",
            loadbalancer_id=self._balancer.raw("id"),
            protocol=protocol,
            protocol_port=port,
            allowed_cidrs=sorted(sources) or None,
        )
        backends = self._child(
            "lb_pool_v2", listener_id=listener.raw("id"), protocol=protocol, lb_method=method
        )
        self._child(
            "lb_monitor_v2",
            pool_id=backends.raw("id"),
            type="UDP-CONNECT" if protocol == "UDP" else protocol,
            url_path=health_path if protocol in ("HTTP", "HTTPS") else None,
            **_PROBES,
        )
        common = {"pool_id": backends.raw("id"), "protocol_port": member_port, "subnet_id": back.subnet_id}
        rows = {
            key: common | {"name": one.server_name, "address": one.address}
            for key, one in pool.members.items()
        }
        if rows:
            Fleet(self, "lb_member_v2", rows)
        # Octavia reaches members from addresses of its own on their subnet, which no tenant's group holds.
        if pool._ports[MAIN].secured:
            pool.allow_from(back.cidr_text(), (udp if protocol == "UDP" else tcp)(member_port))
        self._floating = self._declare_floating_ip(front, floating_ip)

    def _child(self, kind: str, **arguments: object) -> Resource:
        return Resource(self, kind, {"name": self._name, **arguments})

    def _declare_floating_ip(self, link: Link, floating_ip: bool | str) -> Resource | None:
        if floating_ip is False:
            return None
        if floating_ip is not True:
            checks.text(self._site, "floating_ip", floating_ip)
        (network,) = link.floating_networks(self._site, floating_ip).values()
        arguments = {"pool": network, "port_id": self._balancer.raw("vip_port_id")}
        floating = Resource(self, "networking_floatingip_v2", arguments)
        link.await_route(floating)
        return floating

    @property
    def id(self) -> str:
        return self._balancer.id

    @property
    def address(self) -> str:
        """Its address on the subnet."""
        return self._balancer.ref("vip_address")

    @property
    def floating_ip(self) -> str:
        if self._floating is None:
            raise self._site.refusal("it has no floating IP", "set floating_ip")
        return self._floating.ref("address")

    @property
    def resource(self) -> Element:
        """The typed `LbLoadbalancerV2` beneath."""
        return self._balancer.element
