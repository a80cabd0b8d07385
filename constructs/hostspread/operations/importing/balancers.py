"""Load balancers, with each listener that leads to exactly one pool of servers."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from hostspread.cloud.holdings import Json
from hostspread.model.addresses import label_of, listener_part
from hostspread.model.balancer_drivers import AMPHORA, DRIVERS
from hostspread.operations.importing.draft import Draft, is_plain, set_in
from hostspread.operations.importing.machines import Machine
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.networks import Networks
from hostspread.projects.source import Call, Code
from hostspread.provider.text import resembles_token
from hostspread.terraform import resource_types as types

_PROTOCOLS = "HTTP", "HTTPS", "TERMINATED_HTTPS", "TCP", "UDP"
_USUAL_IDLE_MS, _USUAL_CONNECT_MS = 50_000, 5000
# What the constructs set in their own way, or not at all.
_OF_LISTENER = (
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
    listener: Json
    pool: Json
    members: Members
    backends: dict[Machine, Json]


class Balancers:
    def __init__(self, draft: Draft, networks: Networks, sets: Sequence[Members]) -> None:
        self._draft, self._cloud, self._networks = draft, draft.cloud, networks
        self._sets = [
            each for each in sets if each.is_pool and len(each.machines[0].ports[0]["fixed_ips"]) == 1
        ]

    def write(self) -> None:
        for balancer in self._cloud.balancers.values():
            if reason := self._obstacle(balancer):
                self._draft.leave("load balancer", balancer, reason)
                continue
            listeners = [self._cloud.listeners[each["id"]] for each in balancer["listeners"]]
            listeners.sort(
                key=lambda each: (each["name"] != balancer["name"], each["protocol_port"], each["protocol"])
            )
            routes = [route for each in listeners if (route := self._route(each))]
            if routes:
                self._draft.paragraph()
                id = self._balancer(balancer, routes)
                for listener in listeners:
                    self._redirect(id, listener)

    def _obstacle(self, balancer: Json) -> str | None:
        if balancer["provisioning_status"] != "ACTIVE":
            return f"Terraform cannot take it while it is {balancer['provisioning_status']}"
        if any(each["id"] not in self._cloud.listeners for each in balancer["listeners"]):
            return "it changed while it was read"
        return self._draft.selection.why_not(balancer)

    def _route(self, listener: Json) -> _Route | None:
        pool = self._cloud.pools.get(listener["default_pool_id"] or "")
        if not pool or len(pool["listeners"]) > 1 or listener["protocol"] not in _PROTOCOLS:
            return None
        if pool["protocol"] not in (
            listener["protocol"].replace("TERMINATED_HTTPS", "HTTP"),
            "PROXY",
            "PROXYV2",
        ):
            return None
        monitor = self._cloud.monitors.get(pool["healthmonitor_id"] or "", {})
        if resembles_token(str((pool["session_persistence"], monitor.get("url_path")))):
            return None
        backends = pool["members"]
        by_address = {each["address"]: each for each in backends}
        if len({(each["protocol_port"], each["monitor_port"]) for each in backends}) != 1:
            return None
        for members in self._sets:
            fixed = {each: each.ports[0]["fixed_ips"][0] for each in members.machines}
            found = {key: by_address.get(each["ip_address"], {}) for key, each in fixed.items()}
            near = all(
                found[key] and found[key]["subnet_id"] in (None, each["subnet_id"], self._front(pool))
                for key, each in fixed.items()
            )
            if near and len(found) == len(backends):
                return _Route(listener=listener, pool=pool, members=members, backends=found)
        return None

    def _front(self, pool: Json) -> str:
        return str(self._cloud.balancers[pool["loadbalancers"][0]["id"]]["vip_subnet_id"])

    def _balancer(self, balancer: Json, routes: Sequence[_Route]) -> str:
        draft, (first, *others) = self._draft, routes
        id, port = draft.new_id(balancer["name"], "balancer"), self._cloud.ports.get(balancer["vip_port_id"])
        port = port or {
            "id": balancer["vip_port_id"],
            "fixed_ips": [{"subnet_id": balancer["vip_subnet_id"]}],
        }
        same_subnet = (
            balancer["vip_subnet_id"] == first.members.machines[0].ports[0]["fixed_ips"][0]["subnet_id"]
        )
        driver = DRIVERS.get(balancer["provider"])
        draft.declare(
            "LoadBalancer",
            id,
            balancer["id"],
            **self._arguments(first, id),
            provider=None if driver is AMPHORA else balancer["provider"],
            security_rules=False,
            floating_ip=self._networks.floating_ip(port, id) or None,
            subnet=None if same_subnet else self._networks.subnet(balancer["vip_subnet_id"]),
            name=draft.name(id, balancer["name"]),
        )
        ignore = draft.keep(
            id, balancer, {"description": "", "admin_state_up": True, "availability_zone": "", "tags": []}
        )
        draft.adopt(types.BALANCER, id, balancer["id"], ignore=ignore)
        for route in others:
            arguments = self._arguments(route, id, _part(route.listener))
            if first.listener["allowed_cidrs"]:
                arguments["allowed_cidrs"] = arguments["allowed_cidrs"] or []
            draft.statement(Call(f"{id}.listen", **arguments))
        return id

    def _arguments(self, route: _Route, id: str, part: str = "") -> dict[str, Any]:
        """Adopt a listener and what lies behind it, and give the arguments for them."""
        draft, listener, pool = self._draft, route.listener, route.pool
        label = label_of([id], part)
        backend, monitor = (
            next(iter(route.backends.values())),
            self._cloud.monitors.get(pool["healthmonitor_id"] or ""),
        )
        idle, connect = listener["timeout_client_data"], listener["timeout_member_connect"]
        times = (
            listener["protocol"] != "UDP"
            and self._cloud.balancers[pool["loadbalancers"][0]["id"]]["provider"] != "ovn"
        )
        said_idle = (
            times and idle == listener["timeout_member_data"] != _USUAL_IDLE_MS and idle and not idle % 1000
        )
        kind, path = (monitor["type"], monitor["url_path"]) if monitor else ("NONE", None)
        health_port = (
            backend["monitor_port"]
            if kind not in ("NONE", "PING") and backend["monitor_port"] != backend["protocol_port"]
            else None
        )
        draft.adopt(types.LISTENER, label, listener["id"], ignore=("name", *_OF_LISTENER))
        draft.adopt(types.BALANCER_POOL, label, pool["id"], ignore=_OF_POOL)
        if monitor:
            draft.adopt(types.MONITOR, label, monitor["id"], ignore=_OF_MONITOR)
        for machine, each in route.backends.items():
            ignore = _OF_MEMBER + (() if health_port else set_in(each, ["monitor_port"]))
            if not each["admin_state_up"]:
                ignore += ("admin_state_up",)
            draft.adopt(
                types.BALANCER_MEMBER,
                label_of([id], part) + f'["{route.members.key(machine)}"]',
                f"{pool['id']}/{each['id']}",
                ignore=ignore,
                while_port=machine.ports[0]["id"],
            )
        persistence, certificates = (
            pool["session_persistence"] or {},
            [listener["default_tls_container_ref"], *listener["sni_container_refs"]],
        )
        terminated = listener["protocol"] == "TERMINATED_HTTPS"
        return {
            "pool": Code(route.members.id.replace("-", "_")),
            "port": listener["protocol_port"],
            "protocol": listener["protocol"],
            "member_port": None
            if backend["protocol_port"] == (80 if terminated else listener["protocol_port"])
            else backend["protocol_port"],
            "method": None if pool["lb_algorithm"] == "ROUND_ROBIN" else pool["lb_algorithm"],
            "certificate": (certificates if certificates[1:] else certificates[0]) if terminated else None,
            "persistence": persistence.get("type"),
            "cookie_name": persistence.get("cookie_name"),
            "proxy_protocol": {"PROXY": 1, "PROXYV2": 2}.get(pool["protocol"]),
            "health_protocol": None if kind == listener["protocol"] else kind,
            "health_port": health_port,
            "health_path": path if kind in ("HTTP", "HTTPS") and path != "/" else None,
            "idle_timeout_seconds": idle // 1000 if said_idle else None,
            "connect_timeout_seconds": connect // 1000
            if times and connect and connect != _USUAL_CONNECT_MS and not connect % 1000
            else None,
            "allowed_cidrs": listener["allowed_cidrs"] or None,
        }

    def _redirect(self, id: str, listener: Json) -> None:
        """A listener that does nothing but what `redirect` makes."""
        if listener["default_pool_id"] or listener["protocol"] != "HTTP" or len(listener["l7policies"]) != 1:
            return
        policy = self._cloud.policies[listener["l7policies"][0]["id"]]
        to, rules = policy.get("redirect_prefix") or "", policy["rules"]
        tests = [(each["type"], each["compare_type"], each["value"], each["invert"]) for each in rules]
        if tests != [("PATH", "STARTS_WITH", "/", False)] or to.endswith("/") or not (to and is_plain(to)):
            return
        label, draft = label_of([id], _part(listener)), self._draft
        port = None if listener["protocol_port"] == 80 else listener["protocol_port"]
        draft.statement(
            Call(f"{id}.redirect", to=to, port=port, allowed_cidrs=listener["allowed_cidrs"] or [])
        )
        draft.adopt(types.LISTENER, label, listener["id"], ignore=("name", *_OF_LISTENER))
        draft.adopt(
            types.L7_POLICY,
            label,
            policy["id"],
            ignore=("name", "redirect_http_code", *set_in(policy, ["description"])),
        )
        draft.adopt(types.L7_RULE, label, f"{policy['id']}/{rules[0]['id']}")


def _part(listener: Json) -> str:
    return listener_part(listener["protocol"], listener["protocol_port"])
