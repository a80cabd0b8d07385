"""Load balancers. The types of Neutron's LBaaS take the same properties."""

from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.request import Outcome, Request
from hostspread.formats.heat.types import attributes
from hostspread.formats.heat.types.neutron import found_id

_METHODS = ("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")
_HTTP_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")


def _named(heat: Request) -> dict[str, Value]:
    p = heat.properties
    return {
        "name": heat.name(),
        "description": p.text("description"),
        "admin_state_up": p.flag("admin_state_up"),
    }


def _parent(heat: Request, key: str, kind: str, *, required: bool = False) -> str | None:
    """The id of another part of a load balancer. The data sources for these are newer than the bindings."""
    given = heat.properties.required(key) if required else heat.properties.text(key)
    own = heat.plan.made(kind, given or "")
    return own.id if own else found_id(heat, f"openstack_{kind}", key, given or None)


def load_balancer(heat: Request) -> Outcome:
    p = heat.properties
    made = heat.make(
        "lb_loadbalancer_v2",
        **_named(heat),
        vip_subnet_id=heat.id_of("subnet", p.required("vip_subnet")),
        vip_address=p.text("vip_address"),
        loadbalancer_provider=p.text("provider"),
        flavor_id=found_id(heat, "openstack_lb_flavor_v2", "flavor", p.text("flavor")),
        availability_zone=p.text("availability_zone"),
        tenant_id=p.text("tenant_id"),
    )
    fields = attributes.texts(made, "vip_address", "vip_port_id", "vip_subnet_id", "flavor_id")
    return heat.outcome(made.id, {**fields, "pools": made.related["pools"]}, name=made.text("name"))


def listener(heat: Request) -> Outcome:
    p = heat.properties
    balancer_id = _parent(heat, "loadbalancer", "lb_loadbalancer_v2", required=True)
    made = heat.make(
        "lb_listener_v2",
        **_named(heat),
        loadbalancer_id=balancer_id,
        protocol=p.choice("protocol", ("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "TERMINATED_HTTPS")),
        protocol_port=p.integer("protocol_port", 1, 65535, required=True),
        default_pool_id=_parent(heat, "default_pool", "lb_pool_v2"),
        connection_limit=p.integer("connection_limit", -1),
        default_tls_container_ref=p.text("default_tls_container_ref"),
        sni_container_refs=p.texts("sni_container_refs"),
        allowed_cidrs=p.texts("allowed_cidrs"),
        tenant_id=p.text("tenant_id"),
    )

    def default_pool() -> Value:
        return made.arguments.get("default_pool_id") or next(
            (one["id"] for one in made.related["pools"]), None
        )

    fields = {"loadbalancers": [{"id": balancer_id}], "default_pool_id": default_pool}
    return heat.outcome(made.id, fields, name=made.text("name"))


def pool(heat: Request) -> Outcome:
    p = heat.properties
    listener_id = _parent(heat, "listener", "lb_listener_v2")
    balancer_id = _parent(heat, "loadbalancer", "lb_loadbalancer_v2")
    if not listener_id and not balancer_id:
        p.error("listener", "a pool needs a listener or a loadbalancer", "add one", "missing-key")
    sticky = p.block("session_persistence")
    made = heat.make(
        "lb_pool_v2",
        **_named(heat),
        listener_id=listener_id,
        loadbalancer_id=None if listener_id else balancer_id,  # the provider takes only one
        protocol=p.choice("protocol", ("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "PROXY", "PROXYV2")),
        lb_method=p.choice("lb_algorithm", _METHODS),
        tls_enabled=p.flag("tls_enabled"),
        persistence=sticky
        and sticky.values
        and {
            "type": sticky.choice("type", ("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE")),
            "cookie_name": sticky.text("cookie_name"),
        },
    )
    if own := heat.plan.made("lb_listener_v2", listener_id or ""):
        own.related["pools"].append({"id": made.id})
        balancer_id = own.arguments.get("loadbalancer_id")
    if own := heat.plan.made("lb_loadbalancer_v2", balancer_id or ""):
        own.related["pools"].append({"id": made.id})
    fields = {
        "listeners": [{"id": listener_id}] if listener_id else [],
        "members": made.related["members"],
        "healthmonitor_id": lambda: next((one["id"] for one in made.related["monitors"]), None),
    }
    return heat.outcome(made.id, fields, name=made.text("name"))


def pool_member(heat: Request) -> Outcome:
    p = heat.properties
    weight = p.integer("weight", 0, 256)
    return _in_pool(
        heat,
        "lb_member_v2",
        "members",
        address=p.required("address"),
        protocol_port=p.integer("protocol_port", 1, 65535, required=True),
        subnet_id=heat.id_of("subnet", p.text("subnet")),
        weight=1 if weight is None else weight,
        monitor_address=p.text("monitor_address"),
        monitor_port=p.integer("monitor_port", 1, 65535),
        tags=p.texts("tags"),
    )


def health_monitor(heat: Request) -> Outcome:
    p = heat.properties
    return _in_pool(
        heat,
        "lb_monitor_v2",
        "monitors",
        type=p.choice("type", ("PING", "TCP", "HTTP", "HTTPS", "UDP-CONNECT", "TLS-HELLO", "SCTP")),
        delay=p.integer("delay", required=True),
        timeout=p.integer("timeout", required=True),
        max_retries=p.integer("max_retries", 1, 10, required=True),
        max_retries_down=p.integer("max_retries_down", 1, 10),
        http_method=p.choice("http_method", _HTTP_METHODS, "") or None,
        url_path=p.text("url_path"),
        expected_codes=p.text("expected_codes"),
        tenant_id=p.text("tenant_id"),
    )


def l7_policy(heat: Request) -> Outcome:
    p = heat.properties
    action = p.choice("action", ("REJECT", "REDIRECT_TO_POOL", "REDIRECT_TO_URL"))
    made = heat.make(
        "lb_l7policy_v2",
        **_named(heat),
        listener_id=_parent(heat, "listener", "lb_listener_v2", required=True),
        action=action,
        redirect_pool_id=_parent(heat, "redirect_pool", "lb_pool_v2", required=action == "REDIRECT_TO_POOL"),
        redirect_url=(p.required if action == "REDIRECT_TO_URL" else p.text)("redirect_url"),
        position=p.integer("position", 1),
    )
    return heat.outcome(made.id, {"rules": made.related["rules"]}, name=made.text("name"))


def l7_rule(heat: Request) -> Outcome:
    p = heat.properties
    policy = p.required("l7policy")
    own = heat.plan.made("lb_l7policy_v2", policy)
    made = heat.make(
        "lb_l7rule_v2",
        l7policy_id=own.id if own else policy,
        type=p.choice("type", ("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE")),
        compare_type=p.choice("compare_type", ("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO")),
        key=p.text("key"),
        value=p.required("value"),
        invert=p.flag("invert"),
        admin_state_up=p.flag("admin_state_up"),
    )
    if own:
        own.related["rules"].append({"id": made.id})
    return heat.outcome(made.id, {}, **made.arguments)


def _in_pool(heat: Request, kind: str, role: str, **arguments: Value) -> Outcome:
    pool_id = _parent(heat, "pool", "lb_pool_v2", required=True)
    made = heat.make(
        kind, pool_id=pool_id, admin_state_up=heat.properties.flag("admin_state_up"), **arguments
    )
    if own := heat.plan.made("lb_pool_v2", pool_id or ""):
        own.related[role].append({"id": made.id})
    return heat.outcome(made.id, {"pools": [{"id": pool_id}]}, **made.arguments)
