"""Load balancers. The types of Neutron's LBaaS take the same properties."""

from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import Planned
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.formats.heat.types import attributes

_METHODS = ("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")
_HTTP_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")


def _named(heat: HeatResource) -> dict[str, Value]:
    name, description = heat.name(), heat.text("description")
    return {"name": name, "description": description, "admin_state_up": heat.flag("admin_state_up")}


def _parent(heat: HeatResource, key: str, kind: str, *, required: bool = False) -> str | None:
    """The id of another part of a load balancer. The data sources for these are newer than the bindings."""
    given = heat.required(key) if required else heat.text(key)
    own = heat.plan.made(kind, given)
    return own.id if own else heat.found_id(f"openstack_{kind}", key, given or None)


def _first_id(made: Planned, role: str) -> str | None:
    return next((one["id"] for one in made.related[role]), None)


def load_balancer(heat: HeatResource) -> Outcome:
    made = heat.make(
        "lb_loadbalancer_v2",
        **_named(heat),
        vip_subnet_id=heat.id_of("subnet", heat.required("vip_subnet")),
        vip_address=heat.text("vip_address"),
        loadbalancer_provider=heat.text("provider"),
        flavor_id=heat.found_id("openstack_lb_flavor_v2", "flavor", heat.text("flavor")),
        availability_zone=heat.text("availability_zone"),
        tenant_id=heat.text("tenant_id"),
    )
    fields = attributes.texts(made, "vip_address", "vip_port_id", "vip_subnet_id", "flavor_id")
    return heat.outcome(made.id, {**fields, "pools": made.related["pools"]}, name=made.text("name"))


def listener(heat: HeatResource) -> Outcome:
    balancer_id = _parent(heat, "loadbalancer", "lb_loadbalancer_v2", required=True)
    made = heat.make(
        "lb_listener_v2",
        **_named(heat),
        loadbalancer_id=balancer_id,
        protocol=heat.choice("protocol", ("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "TERMINATED_HTTPS")),
        protocol_port=heat.integer("protocol_port", 1, 65535, required=True),
        default_pool_id=_parent(heat, "default_pool", "lb_pool_v2"),
        connection_limit=heat.integer("connection_limit", -1),
        default_tls_container_ref=heat.text("default_tls_container_ref"),
        sni_container_refs=heat.texts("sni_container_refs"),
        allowed_cidrs=heat.texts("allowed_cidrs"),
        tenant_id=heat.text("tenant_id"),
    )

    def default_pool() -> Value:
        return made.arguments.get("default_pool_id") or _first_id(made, "pools")

    fields = {"loadbalancers": [{"id": balancer_id}], "default_pool_id": default_pool}
    return heat.outcome(made.id, fields, name=made.text("name"))


def pool(heat: HeatResource) -> Outcome:
    listener_id = _parent(heat, "listener", "lb_listener_v2")
    balancer_id = _parent(heat, "loadbalancer", "lb_loadbalancer_v2")
    if not listener_id and not balancer_id:
        heat.error("listener", "a pool needs a listener or a loadbalancer", "add one", "missing-key")
    sticky = heat.block("session_persistence")
    made = heat.make(
        "lb_pool_v2",
        **_named(heat),
        listener_id=listener_id,
        loadbalancer_id=None if listener_id else balancer_id,  # the provider takes only one
        protocol=heat.choice("protocol", ("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "PROXY", "PROXYV2")),
        lb_method=heat.choice("lb_algorithm", _METHODS),
        tls_enabled=heat.flag("tls_enabled"),
        persistence=_persistence(sticky) if sticky and sticky.values else None,
    )
    if own := heat.plan.made("lb_listener_v2", listener_id):
        own.related["pools"].append({"id": made.id})
        balancer_id = own.arguments.get("loadbalancer_id")
    if own := heat.plan.made("lb_loadbalancer_v2", balancer_id):
        own.related["pools"].append({"id": made.id})
    fields = {
        "listeners": [{"id": listener_id}] if listener_id else [],
        "members": made.related["members"],
        "healthmonitor_id": lambda: _first_id(made, "monitors"),
    }
    return heat.outcome(made.id, fields, name=made.text("name"))


def _persistence(block: Properties) -> dict[str, Value]:
    kind = block.choice("type", ("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"))
    return {"type": kind, "cookie_name": block.text("cookie_name")}


def pool_member(heat: HeatResource) -> Outcome:
    weight = heat.integer("weight", 0, 256)
    return _in_pool(
        heat,
        "lb_member_v2",
        "members",
        address=heat.required("address"),
        protocol_port=heat.integer("protocol_port", 1, 65535, required=True),
        subnet_id=heat.id_of("subnet", heat.text("subnet")),
        weight=1 if weight is None else weight,
        monitor_address=heat.text("monitor_address"),
        monitor_port=heat.integer("monitor_port", 1, 65535),
        tags=heat.texts("tags"),
    )


def health_monitor(heat: HeatResource) -> Outcome:
    return _in_pool(
        heat,
        "lb_monitor_v2",
        "monitors",
        type=heat.choice("type", ("PING", "TCP", "HTTP", "HTTPS", "UDP-CONNECT", "TLS-HELLO", "SCTP")),
        delay=heat.integer("delay", required=True),
        timeout=heat.integer("timeout", required=True),
        max_retries=heat.integer("max_retries", 1, 10, required=True),
        max_retries_down=heat.integer("max_retries_down", 1, 10),
        http_method=heat.choice("http_method", _HTTP_METHODS, "") or None,
        url_path=heat.text("url_path"),
        expected_codes=heat.text("expected_codes"),
        tenant_id=heat.text("tenant_id"),
    )


def l7_policy(heat: HeatResource) -> Outcome:
    action = heat.choice("action", ("REJECT", "REDIRECT_TO_POOL", "REDIRECT_TO_URL"))
    made = heat.make(
        "lb_l7policy_v2",
        **_named(heat),
        listener_id=_parent(heat, "listener", "lb_listener_v2", required=True),
        action=action,
        redirect_pool_id=_parent(heat, "redirect_pool", "lb_pool_v2", required=action == "REDIRECT_TO_POOL"),
        redirect_url=heat.required("redirect_url")
        if action == "REDIRECT_TO_URL"
        else heat.text("redirect_url"),
        position=heat.integer("position", 1),
    )
    return heat.outcome(made.id, {"rules": made.related["rules"]}, name=made.text("name"))


def l7_rule(heat: HeatResource) -> Outcome:
    policy = heat.required("l7policy")
    own = heat.plan.made("lb_l7policy_v2", policy)
    made = heat.make(
        "lb_l7rule_v2",
        l7policy_id=own.id if own else policy,
        type=heat.choice("type", ("HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE")),
        compare_type=heat.choice(
            "compare_type", ("REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO")
        ),
        key=heat.text("key"),
        value=heat.required("value"),
        invert=heat.flag("invert"),
        admin_state_up=heat.flag("admin_state_up"),
    )
    if own:
        own.related["rules"].append({"id": made.id})
    return heat.outcome(made.id, {}, **made.arguments)


def _in_pool(heat: HeatResource, kind: str, role: str, **arguments: Value) -> Outcome:
    pool_id = _parent(heat, "pool", "lb_pool_v2", required=True)
    made = heat.make(kind, pool_id=pool_id, admin_state_up=heat.flag("admin_state_up"), **arguments)
    if own := heat.plan.made("lb_pool_v2", pool_id):
        own.related[role].append({"id": made.id})
    return heat.outcome(made.id, {"pools": [{"id": pool_id}]}, **made.arguments)
