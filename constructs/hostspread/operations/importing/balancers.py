"""Load balancers, with each listener that leads to exactly one pool of servers."""

from collections.abc import Sequence

from attrs import frozen

from hostspread.cloud.neutron import FixedIp, Port
from hostspread.cloud.resource_records import (
    Balancer,
    BalancerMember,
    BalancerPool,
    Listener,
    Monitor,
)
from hostspread.model.addresses import label_of, listener_part
from hostspread.model.balancer_drivers import AMPHORA, DRIVERS
from hostspread.operations.importing.draft import Draft, is_plain, set_in, variable_for
from hostspread.operations.importing.machines import Machine
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.networks import Networks
from hostspread.projects.source import Call
from hostspread.provider.text import resembles_token
from hostspread.terraform import resource_types as types

_PROTOCOLS = "HTTP", "HTTPS", "TERMINATED_HTTPS", "TCP", "UDP"
_USUAL_IDLE_MS, _USUAL_CONNECT_MS = 50_000, 5000
# What the constructs set in their own way, or not at all.
_OF_LISTENER = (
    "name",
    "description",
    "admin_state_up",
    "insert_headers",
    "client_authentication",
    "client_ca_tls_container_ref",
    "client_crl_container_ref",
    "hsts_max_age",
    "hsts_include_subdomains",
    "hsts_preload",
    "tags",
)
_OF_POOL = (
    "name",
    "description",
    "admin_state_up",
    "listener_id",
    "loadbalancer_id",
    "tls_enabled",
    "tls_container_ref",
    "ca_tls_container_ref",
    "crl_container_ref",
    "tags",
)
_OF_MONITOR = (
    "name",
    "admin_state_up",
    "delay",
    "timeout",
    "max_retries",
    "max_retries_down",
    "http_method",
    "http_version",
    "expected_codes",
    "domain_name",
)
_OF_MEMBER = "name", "subnet_id", "backup", "monitor_address", "tags"


@frozen(kw_only=True)
class _Route:
    """A listener, and the pool of servers that it leads to."""

    listener: Listener
    pool: BalancerPool
    monitor: Monitor | None
    members: Members
    backends: dict[Machine, BalancerMember]

    @property
    def backend(self) -> BalancerMember:
        """Any of them, as all have the same ports."""
        return next(iter(self.backends.values()))

    @property
    def health_port(self) -> int | None:
        """None unless the monitor asks another port than the one that serves."""
        asks_a_port = self.monitor and self.monitor.type != "PING"
        return (
            self.backend.monitor_port
            if asks_a_port and self.backend.monitor_port != self.backend.port
            else None
        )


class Balancers:
    def __init__(self, draft: Draft, networks: Networks, sets: Sequence[Members]) -> None:
        self._draft, self._cloud, self._networks = draft, draft.cloud, networks
        self._sets = [each for each in sets if each.is_pool and len(each.machines[0].ports[0].fixed_ips) == 1]

    def write(self) -> None:
        for balancer in self._cloud.balancers.values():
            if reason := self._obstacle(balancer):
                self._draft.leave("load balancer", balancer, reason)
                continue
            listeners = [self._cloud.listeners[each.id] for each in balancer.listeners]
            listeners.sort(key=lambda each: (each.name != balancer.name, each.port, each.protocol))
            if routes := [route for each in listeners if (route := self._route(balancer, each))]:
                self._draft.paragraph()
                id = self._declare(balancer, routes)
                for listener in listeners:
                    self._redirect(id, listener)

    def _obstacle(self, balancer: Balancer) -> str | None:
        if balancer.provisioning_status != "ACTIVE":
            return f"Terraform cannot take it while it is {balancer.provisioning_status}"
        if any(each.id not in self._cloud.listeners for each in balancer.listeners):
            return "it changed while it was read"
        return self._draft.selection.why_not(balancer)

    def _route(self, balancer: Balancer, listener: Listener) -> _Route | None:
        pool = self._cloud.pools.get(listener.default_pool_id)
        if not pool or len(pool.listeners) > 1 or listener.protocol not in _PROTOCOLS:
            return None
        if pool.protocol not in (listener.protocol.replace("TERMINATED_HTTPS", "HTTP"), "PROXY", "PROXYV2"):
            return None
        monitor = self._cloud.monitors.get(pool.healthmonitor_id)
        if resembles_token(f"{pool.cookie_name} {monitor and monitor.url_path}"):
            return None
        backends = self._cloud.members_of[pool.id]
        if len({(each.port, each.monitor_port) for each in backends}) != 1:
            return None
        by_address = {each.address: each for each in backends}
        for members in self._sets:
            found = {}
            for machine in members.machines:
                own = machine.first_address
                backend = by_address.get(own.ip_address)
                if backend and backend.subnet_id in (None, own.subnet_id, balancer.vip_subnet_id):
                    found[machine] = backend
            if len(found) == len(members.machines) == len(backends):
                return _Route(listener=listener, pool=pool, monitor=monitor, members=members, backends=found)
        return None

    def _declare(self, balancer: Balancer, routes: Sequence[_Route]) -> str:
        draft, (first, *others) = self._draft, routes
        id, subnet_id = draft.new_id(balancer.name, "balancer"), balancer.vip_subnet_id
        hidden_port = Port(id=balancer.vip_port_id, fixed_ips=(FixedIp(subnet_id=subnet_id, ip_address=""),))
        port = self._cloud.ports.get(balancer.vip_port_id, hidden_port)
        same_subnet = subnet_id == first.members.machines[0].first_address.subnet_id
        draft.declare(
            "LoadBalancer",
            id,
            balancer.id,
            **_arguments(balancer, first),
            provider=None if DRIVERS.get(balancer.provider) is AMPHORA else balancer.provider,
            security_rules=False,
            floating_ip=self._networks.floating_ip(port, id) or None,
            subnet=None if same_subnet else self._networks.subnet(subnet_id),
            name=draft.name(id, balancer.name),
        )
        ignore = draft.keep(id, balancer, "description", "admin_state_up", "availability_zone", "tags")
        draft.adopt(types.BALANCER, id, balancer.id, ignore=ignore)
        self._adopt(first, label_of([id]))
        for route in others:
            arguments = _arguments(balancer, route)
            if first.listener.allowed_cidrs:  # which it would otherwise inherit
                arguments["allowed_cidrs"] = list(route.listener.allowed_cidrs)
            draft.statement(Call(f"{id}.listen", **arguments))
            self._adopt(route, _label(id, route.listener))
        return id

    def _adopt(self, route: _Route, label: str) -> None:
        draft = self._draft
        draft.adopt(types.LISTENER, label, route.listener.id, ignore=_OF_LISTENER)
        draft.adopt(types.BALANCER_POOL, label, route.pool.id, ignore=_OF_POOL)
        if route.monitor:
            draft.adopt(types.MONITOR, label, route.monitor.id, ignore=_OF_MONITOR)
        for machine, backend in route.backends.items():
            ignore = [*_OF_MEMBER]
            if backend.monitor_port and not route.health_port:
                ignore.append("monitor_port")
            if not backend.admin_state_up:
                ignore.append("admin_state_up")
            own, id = f'{label}["{route.members.key(machine)}"]', f"{route.pool.id}/{backend.id}"
            draft.adopt(types.BALANCER_MEMBER, own, id, ignore=tuple(ignore), while_port=machine.ports[0].id)

    def _redirect(self, id: str, listener: Listener) -> None:
        """A listener that does nothing but what `redirect` makes."""
        if listener.default_pool_id or listener.protocol != "HTTP" or len(listener.l7policies) != 1:
            return
        policy = self._cloud.policies[listener.l7policies[0].id]
        to, rules = policy.redirect_prefix, self._cloud.rules_of[policy.id]
        tests = [(each.type, each.compare_type, each.value, each.invert) for each in rules]
        if tests != [("PATH", "STARTS_WITH", "/", False)] or to.endswith("/") or not (to and is_plain(to)):
            return
        label, draft = _label(id, listener), self._draft
        port = None if listener.port == 80 else listener.port
        draft.statement(Call(f"{id}.redirect", to=to, port=port, allowed_cidrs=list(listener.allowed_cidrs)))
        draft.adopt(types.LISTENER, label, listener.id, ignore=_OF_LISTENER)
        ignore = ("name", "redirect_http_code", *set_in(policy, "description"))
        draft.adopt(types.L7_POLICY, label, policy.id, ignore=ignore)
        draft.adopt(types.L7_RULE, label, f"{policy.id}/{rules[0].id}")


def _arguments(balancer: Balancer, route: _Route) -> dict[str, object]:
    """For a listener and what lies behind it. None stands for the construct's default."""
    listener, pool, monitor = route.listener, route.pool, route.monitor
    check, path = (monitor.type, monitor.url_path) if monitor else ("NONE", None)
    certificate: object = None
    usual_port = listener.port
    if listener.protocol == "TERMINATED_HTTPS":
        certificate, usual_port = listener.default_tls_container_ref, 80
        if listener.sni_container_refs:
            certificate = [certificate, *listener.sni_container_refs]
    idle = connect = None
    if listener.protocol != "UDP" and balancer.provider != "ovn":
        connect = _seconds(listener.timeout_member_connect, _USUAL_CONNECT_MS)
        if listener.timeout_client_data == listener.timeout_member_data:
            idle = _seconds(listener.timeout_client_data, _USUAL_IDLE_MS)
    return {
        "pool": variable_for(route.members.id),
        "port": listener.port,
        "protocol": listener.protocol,
        "member_port": None if route.backend.port == usual_port else route.backend.port,
        "method": None if pool.lb_algorithm == "ROUND_ROBIN" else pool.lb_algorithm,
        "certificate": certificate,
        "persistence": pool.persistence,
        "cookie_name": pool.cookie_name,
        "proxy_protocol": {"PROXY": 1, "PROXYV2": 2}.get(pool.protocol),
        "health_protocol": None if check == listener.protocol else check,
        "health_port": route.health_port,
        "health_path": path if check in ("HTTP", "HTTPS") and path != "/" else None,
        "idle_timeout_seconds": idle,
        "connect_timeout_seconds": connect,
        "allowed_cidrs": list(listener.allowed_cidrs) or None,
    }


def _seconds(milliseconds: int, usual: int) -> int | None:
    """None for the usual time, and for one that is no whole number of seconds."""
    return None if milliseconds in (0, usual) or milliseconds % 1000 else milliseconds // 1000


def _label(id: str, listener: Listener) -> str:
    return label_of([id], listener_part(listener.protocol, listener.port))
