"""An Octavia load balancer in front of pools."""

from collections.abc import Sequence
from typing import Any, Literal

from attrs import evolve
from constructs import Construct

from hostspread.compute.member import MAIN
from hostspread.compute.pool import ServerPool
from hostspread.model.addresses import listener_part
from hostspread.model.balancer_drivers import DRIVERS
from hostspread.model.limits import LAST_PORT
from hostspread.network.addresses import read_cidr
from hostspread.network.allocation import order_port
from hostspread.network.endpoint import Endpoint
from hostspread.network.own_addresses import own_address
from hostspread.network.subnet import SubnetLike, link_to
from hostspread.provider import Resource, checks, find_id, gathered, is_token, offer_output, typed

from .backends import declare_backends
from .listener import (
    BalancingMethod,
    HealthCodes,
    HealthProtocol,
    Listener,
    ListenerProtocol,
    Options,
    Persistence,
    require,
)

_PRIVATE_SERVICES = {
    1433: "SQL Server",
    1521: "Oracle",
    2379: "etcd",
    3306: "MySQL",
    5432: "PostgreSQL",
    5672: "RabbitMQ",
    6379: "Redis",
    6432: "PgBouncer",
    9042: "Cassandra",
    9200: "Elasticsearch",
    11211: "Memcached",
    27017: "MongoDB",
}
"""By their usual ports: those that are seldom meant for the internet."""


class LoadBalancer(Endpoint):
    """A load balancer with its first listener, and the rules that let traffic reach the pool.

    Members are addressed by port, so a replaced server comes back with no change here.

    Args:
        pool: The servers to balance over.
        port: As for `listen`.
        protocol: As for `listen`.
        member_port: As for `listen`.
        method: As for `listen`.
        certificate: As for `listen`.
        persistence: As for `listen`.
        cookie_name: As for `listen`.
        proxy_protocol: As for `listen`.
        health_protocol: As for `listen`.
        health_port: As for `listen`.
        health_path: As for `listen`.
        health_codes: As for `listen`.
        health_host: As for `listen`.
        idle_timeout_seconds: As for `listen`.
        connect_timeout_seconds: As for `listen`.
        allowed_cidrs: Who may connect. Left out, anyone.
        provider: Octavia's provider, such as `"amphora"` or `"ovn"`. What those two cannot do is refused.
            Left out, the cloud's default, with the security rules that Amphora needs.
        flavor: The name or id of an Octavia flavor, which can ask for a standby amphora. Left out, most
            clouds run only one. Changing it replaces the load balancer.
        zone: One of Octavia's own zones. Left out, Octavia chooses. Changing it replaces the load balancer.
        security_rules: `False` adds no rule to the pools, for when their own rules let the traffic in.
        floating_ip: `True` for one from the external network of the subnet's router, or else the name or id
            of an external network. Left out, it has none.
        subnet: Where its own address is. Left out, the pool's subnet.
        address: Its address there. Left out, Neutron picks one.
        name: Its name in the cloud. Left out, the stack's name and the ids make one.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        pool: ServerPool,
        port: int,
        protocol: ListenerProtocol | None = None,
        member_port: int | None = None,
        method: BalancingMethod | None = None,
        certificate: str | Sequence[str] | None = None,
        persistence: Persistence | None = None,
        cookie_name: str | None = None,
        proxy_protocol: Literal[1, 2] | None = None,
        health_protocol: HealthProtocol | None = None,
        health_port: int | None = None,
        health_path: str | None = None,
        health_codes: HealthCodes | None = None,
        health_host: str | None = None,
        idle_timeout_seconds: int | None = None,
        connect_timeout_seconds: int | None = None,
        allowed_cidrs: Sequence[str] = (),
        provider: str | None = None,
        flavor: str | None = None,
        zone: str | None = None,
        security_rules: bool = True,
        floating_ip: bool | str = False,
        subnet: SubnetLike | None = None,
        address: str | None = None,
        name: str | None = None,
    ) -> None:
        options = gathered(Options, locals())
        super().__init__(scope, id)
        site = self._site
        self._pool = checks.instance(site, "pool", pool, ServerPool)
        if provider is not None and checks.text(site, "provider", provider).lower() in DRIVERS:
            checks.choice(site, "provider", provider, list(DRIVERS))
        self._provider, self._driver = provider, DRIVERS.get(provider or "")
        self._link = link = pool._parts.links[MAIN] if subnet is None else link_to(site, subnet)
        if link.subnet_id is None:
            raise site.refusal(
                "the load balancer needs a subnet, but has only a network",
                "give it subnet=, one that the pool is on",
            )
        self._name = checks.name(site, name)
        self._allowed_cidrs: list[str] = self._sources(checks.listed(site, "allowed_cidrs", allowed_cidrs))
        self._ports: set[str] = set()
        self._has_floating_ip = bool(floating_ip)
        self._security_rules = checks.flag(site, "security_rules", security_rules)
        for what, given in ("flavor", flavor), ("zone", zone):
            if given is not None:
                require(site, self._driver, "flavors and zones", f"a {what}")
        link.take(site, [(self._name, address)])
        flavor_id = None
        if flavor is not None:
            flavor_id = find_id(self, "balancer flavor", checks.text(site, "flavor", flavor))
        arguments = {
            "name": self._name,
            "vip_subnet_id": link.subnet_id,
            "vip_address": address,
            "loadbalancer_provider": provider,
            "flavor_id": flavor_id,
            "availability_zone": None if zone is None else checks.text(site, "zone", zone),
        }
        self._balancer = Resource(self, "lb_loadbalancer_v2", arguments)
        order_port(self._balancer, link, [address], texts=[self._name])

        if protocol in ("TCP", "UDP") and options.health_path and not (health_port or health_protocol):
            # Such a check has always only connected, and an upgrade must not take members out of service.
            site.warn(
                "health-path-ignored",
                f"health_path is {health_path!r}, but members of a {protocol} listener are only connected to",
                'add health_protocol="HTTP" or health_port to request that path, or leave it out',
            )
            options = evolve(options, health_path=None)
        self._balance(options, pool, None, self._name)
        # Terraform refuses an output that shows a sensitive variable, and a token may be one.
        offer_output(self, "address", f"{self._balancer.address}.vip_address", sensitive=is_token(address))
        self._declare_floating_ip(floating_ip, self._balancer.raw("vip_port_id"))

    def listen(
        self,
        *,
        port: int,
        pool: ServerPool | None = None,
        protocol: ListenerProtocol | None = None,
        member_port: int | None = None,
        method: BalancingMethod | None = None,
        certificate: str | Sequence[str] | None = None,
        persistence: Persistence | None = None,
        cookie_name: str | None = None,
        proxy_protocol: Literal[1, 2] | None = None,
        health_protocol: HealthProtocol | None = None,
        health_port: int | None = None,
        health_path: str | None = None,
        health_codes: HealthCodes | None = None,
        health_host: str | None = None,
        idle_timeout_seconds: int | None = None,
        connect_timeout_seconds: int | None = None,
        allowed_cidrs: Sequence[str] | None = None,
        name: str | None = None,
    ) -> typed.LbListenerV2:
        """Add a listener, with its members, health monitor and security rules. Gives the typed listener.

        Args:
            port: The port that it listens on.
            pool: The servers to balance over. Left out, those of the first listener.
            protocol: `HTTPS` passes TLS through. `TERMINATED_HTTPS` ends it, and speaks HTTP to members.
                Left out, `HTTP`; `TERMINATED_HTTPS` with a certificate; `TCP` with OVN.
            member_port: The port that members listen on. Left out, `port`, or 80 where TLS has ended.
            method: How it picks a member. Left out, `ROUND_ROBIN`, or `SOURCE_IP_PORT` with OVN.
            certificate: The URL of a PKCS#12 secret or a container in Barbican. In a list, the first is the
                default and the others are chosen by SNI.
            persistence: Keep a client on one member: by its address, by a cookie that the load balancer
                sets (`HTTP_COOKIE`), or by the application's (`APP_COOKIE`). Left out, it is not kept.
            cookie_name: The cookie for `APP_COOKIE`.
            proxy_protocol: The version of the PROXY protocol that tells members the client's address.
            health_protocol: How members are checked. Left out, as they are spoken to; by `HTTP` if a `TCP`
                or `UDP` listener has a `health_path`. With `NONE`, a dead member still gets traffic.
            health_port: Where they are checked. Left out, on `member_port`.
            health_path: What an `HTTP` or `HTTPS` check requests. Left out, `/`.
            health_codes: The HTTP statuses of a healthy member, such as `200`, `[200, 401]` or `"200-299"`.
                Left out, `"200-399"`.
            health_host: The `Host` header of that request. Left out, it has none.
            idle_timeout_seconds: How long a connection may be silent. Left out, the cloud's, usually 50.
            connect_timeout_seconds: How long a member may take to accept one. Left out, usually 5.
                Once given, either time-out stays when taken out.
            allowed_cidrs: Who may connect; `[]` for anyone. Left out, the same as the first listener.
            name: Its name in the cloud. Left out, the load balancer's and the port make one.
        """
        options = gathered(Options, locals())
        pool = self._pool if pool is None else checks.instance(self._site, "pool", pool, ServerPool)
        return self._balance(options, pool, allowed_cidrs, name).as_typed(typed.LbListenerV2)

    def redirect(
        self, *, to: str, port: int = 80, allowed_cidrs: Sequence[str] | None = None, name: str | None = None
    ) -> typed.LbListenerV2:
        """Add an HTTP listener that answers every request with a permanent redirect, keeping the path.

        Args:
            to: Such as `"https://www.example.com"`. Octavia cannot keep the host that was asked for.
            port: The port that it listens on.
            allowed_cidrs: As for `listen`.
            name: As for `listen`.
        """
        site = self._site
        require(site, self._driver, "L7 policies", "a redirect")
        checks.whole(site, "port", port, least=1, most=LAST_PORT)
        if not (
            checks.text(site, "to", to).startswith(("https://", "http://")) or is_token(to.split("/")[0])
        ):
            raise site.refusal(f"cannot redirect to {to!r}, which is not a URL", f'write "https://{to}"')
        part, name = self._place_for("HTTP", port, name)
        arguments = {"protocol": "HTTP", "protocol_port": port}
        listener = self._listener(part, name, arguments, self._sources(allowed_cidrs))
        policy = {"action": "REDIRECT_PREFIX", "redirect_prefix": to.rstrip("/"), "redirect_http_code": 301}
        policy |= {"name": name, "listener_id": listener.raw("id")}
        policy_id = Resource(self, "lb_l7policy_v2", policy, part=part).raw("id")
        every_path = {"l7policy_id": policy_id, "type": "PATH", "compare_type": "STARTS_WITH", "value": "/"}
        Resource(self, "lb_l7rule_v2", every_path, part=part)
        return listener.as_typed(typed.LbListenerV2)

    def _balance(
        self, options: Options, pool: ServerPool, allowed_cidrs: Sequence[str] | None, name: str | None
    ) -> Resource:
        wanted, sources = Listener(self._site, options, self._driver), self._sources(allowed_cidrs)
        if self._provider is None and options.method == "SOURCE_IP_PORT":
            self._site.warn(
                "provider-unstated",
                "Amphora refuses SOURCE_IP_PORT, and with OVN these rules shut outside clients out",
                'add provider="ovn", or use another method',
            )
        service = _PRIVATE_SERVICES.get(wanted.port) or _PRIVATE_SERVICES.get(options.member_port or 0)
        if service and self._has_floating_ip and allowed_cidrs is None and not sources:
            self._site.warn(
                "open-to-anyone",
                f"anyone can reach {service} at port {wanted.port} of the floating IP, "
                "whatever the pool's own rules allow",
                'give this listener allowed_cidrs (["0.0.0.0/0"] if anyone may connect), '
                "or a load balancer of its own with no floating IP",
            )
        part, name = self._place_for(wanted.protocol, wanted.port, name)
        # Where members see the client's address, their own rules say who may connect.
        direct = bool(self._driver and self._driver.keeps_client_address)
        listener = self._listener(part, name, wanted.listener, [] if direct else sources)
        declare_backends(
            listener,
            wanted,
            pool,
            self._link,
            part=part,
            name=name,
            clients=sources if direct else None,
            security_rules=self._security_rules,
        )
        return listener

    def _place_for(self, protocol: str, port: int, name: str | None) -> tuple[str, str]:
        """What ends a new listener's addresses, and its name. The first listener's have no ending."""
        key = listener_part(protocol, port)
        if key in self._ports:
            raise self._site.refusal(f"it already listens on port {port}", "give each listener its own port")
        part = key if self._ports else ""
        self._ports.add(key)
        return part, checks.name(self._site, f"{self._name}-{key}" if name is None else name)

    def _listener(self, part: str, name: str, arguments: dict[str, Any], sources: list[str]) -> Resource:
        own = {"name": name, "loadbalancer_id": self._balancer.raw("id"), "allowed_cidrs": sources or None}
        return Resource(self, "lb_listener_v2", arguments | own, part=part)

    def _sources(self, allowed_cidrs: Sequence[str] | None) -> list[str]:
        if allowed_cidrs is None:
            return self._allowed_cidrs
        site, own, sources = self._site, self._link.cidr, set()
        for text in checks.texts(site, "allowed_cidrs", allowed_cidrs):
            cidr = read_cidr(site, "allowed CIDR", text)
            if cidr and own and cidr.version != own.version:
                raise site.refusal(
                    f"allowed CIDR {cidr} is IPv{cidr.version}, and its own address is not", "leave it out"
                )
            sources.add(str(cidr or text))
        return sorted(sources)

    @property
    def id(self) -> str:
        """Its id in the cloud."""
        return self._balancer.id

    @property
    def address(self) -> str:
        """Its address on the subnet."""
        return own_address(self._site, self._balancer.ref("vip_address"), "address")

    @property
    def resource(self) -> typed.LbLoadbalancerV2:
        """The typed `LbLoadbalancerV2` beneath."""
        return self._balancer.as_typed(typed.LbLoadbalancerV2)
