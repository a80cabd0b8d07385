"""Nova's types other than the server."""

from typing import get_args

from hostspread.findings import suggest
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.parameters import number
from hostspread.formats.heat.language.values import shown
from hostspread.formats.heat.properties import text
from hostspread.formats.heat.request import Outcome, Request
from hostspread.formats.heat.types.neutron import NO_ARGUMENT
from hostspread.model.group import Policy
from hostspread.model.key_pairs import public_key_refusal

_POLICIES = get_args(Policy)


def server_group(heat: Request) -> Outcome:
    p = heat.properties
    policy, *others = p.known("policies", p.texts("policies")) or ["anti-affinity"]
    if policy not in _POLICIES:
        p.error("policies", f"{shown(policy)} is not a policy", suggest(policy[:200], _POLICIES))
    if others:
        p.warn("policies", "only the first policy counts, as in Heat", "remove the others")
    rules = p.block("rules")
    most = rules.integer("max_server_per_host", 1) if rules else None
    if most and policy != "anti-affinity":
        p.error(
            "rules",
            "Nova takes max_server_per_host only with anti-affinity",
            "remove it, or change the policy",
        )
    made = heat.make(
        "compute_servergroup_v2",
        name=heat.name(),
        policies=[policy],
        rules=most and {"max_server_per_host": most},
    )
    return heat.outcome(made.id, {}, name=made.text("name"), policy=policy)


def key_pair(heat: Request) -> Outcome:
    p = heat.properties
    p.unsupported("type", NO_ARGUMENT, "ssh")
    name, public_key = p.required("name"), p.text("public_key")
    made = heat.make("compute_keypair_v2", name=name, public_key=public_key, user_id=p.text("user"))
    if not public_key:
        summary = "Nova will make the key, and Terraform keeps its private half in the state"
        p.warn("public_key", summary, "give a public_key", "private-key-in-state")
    elif not computed.is_computed(public_key) and (refused := public_key_refusal(public_key)):
        p.warn("public_key", *refused, "will-fail")
    saved = p.flag("save_private_key") and not public_key
    private_key = computed.text(made.code("private_key", secret=True)) if saved else ""
    fields = {"public_key": made.text("public_key"), "private_key": private_key}
    return heat.outcome(name, fields, name=name, fingerprint=made.text("fingerprint"), private_key=None)


def flavor(heat: Request) -> Outcome:
    p = heat.properties
    is_public, projects = (
        p.known("is_public", p.flag("is_public", True)),
        p.known("tenants", p.texts("tenants")),
    )
    specs = {key: text(value) for key, value in p.mapping("extra_specs").items()}
    made = heat.make(
        "compute_flavor_v2",
        name=heat.name(),
        flavor_id=p.text("flavorid"),
        ram=p.integer("ram", 1, required=True),
        vcpus=p.integer("vcpus", 1, required=True),
        disk=p.integer("disk") or 0,
        swap=p.integer("swap"),
        ephemeral=p.integer("ephemeral"),
        rx_tx_factor=p.read(["rxtx_factor"], number),
        is_public=is_public,
        extra_specs=specs,
    )
    if is_public:
        p.no_effect("tenants", "the flavor is public")
    else:
        for project in projects or [None]:
            if part := heat.part_for(project or "own"):
                id = project or heat.read("identity_auth_scope_v3", name="current").text("project_id")
                heat.make("compute_flavor_access_v2", part, flavor_id=made.id, tenant_id=id)
    return heat.outcome(made.id, {"is_public": is_public, "extra_specs": specs}, name=made.text("name"))


def host_aggregate(heat: Request) -> Outcome:
    p = heat.properties
    metadata = {key: text(value) for key, value in p.mapping("metadata").items() if value is not None}
    zone = p.text("availability_zone")
    made = heat.make(
        "compute_aggregate_v2",
        name=p.required("name"),
        zone=metadata.pop("availability_zone", zone),  # among the metadata, it would differ in every plan
        hosts=p.texts("hosts"),
        metadata=metadata,
    )
    return heat.outcome(made.id, {}, name=made.text("name"), hosts=made.arguments.get("hosts", []))
