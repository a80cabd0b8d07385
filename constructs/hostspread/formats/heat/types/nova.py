"""Nova's types other than the server."""

from typing import get_args

from hostspread.findings import suggest
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.parameters import number
from hostspread.formats.heat.language.values import shown
from hostspread.formats.heat.properties import text
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.model.group import Policy
from hostspread.model.key_pairs import public_key_refusal

_POLICIES = get_args(Policy)


def server_group(heat: HeatResource) -> Outcome:
    policy, *others = heat.known("policies", heat.texts("policies")) or ["anti-affinity"]
    if policy not in _POLICIES:
        heat.error("policies", f"{shown(policy)} is not a policy", suggest(policy[:200], _POLICIES))
    if others:
        heat.warn("policies", "only the first policy counts, as in Heat", "remove the others")
    rules = heat.block("rules")
    most = rules.integer("max_server_per_host", 1) if rules else None
    if most and policy != "anti-affinity":
        summary = "Nova takes max_server_per_host only with anti-affinity"
        heat.error("rules", summary, "remove it, or change the policy")
    limit = {"max_server_per_host": most} if most else None
    made = heat.make("compute_servergroup_v2", name=heat.name(), policies=[policy], rules=limit)
    return heat.outcome(made.id, {}, name=made.text("name"), policy=policy)


def key_pair(heat: HeatResource) -> Outcome:
    heat.unsupported("type", "ssh")
    name, public_key = heat.required("name"), heat.text("public_key")
    made = heat.make("compute_keypair_v2", name=name, public_key=public_key, user_id=heat.text("user"))
    if not public_key:
        summary = "Nova will make the key, and Terraform keeps its private half in the state"
        heat.warn("public_key", summary, "give a public_key", "private-key-in-state")
    elif not computed.is_computed(public_key) and (refused := public_key_refusal(public_key)):
        heat.warn("public_key", *refused, "will-fail")
    saved = heat.flag("save_private_key") and not public_key
    private_key = computed.text(made.code("private_key", secret=True)) if saved else ""
    fields = {"public_key": made.text("public_key"), "private_key": private_key}
    return heat.outcome(name, fields, name=name, fingerprint=made.text("fingerprint"), private_key=None)


def flavor(heat: HeatResource) -> Outcome:
    is_public = heat.known("is_public", heat.flag("is_public", True))
    projects = heat.known("tenants", heat.texts("tenants"))
    specs = {key: text(value) for key, value in heat.mapping("extra_specs").items()}
    made = heat.make(
        "compute_flavor_v2",
        name=heat.name(),
        flavor_id=heat.text("flavorid"),
        ram=heat.integer("ram", 1, required=True),
        vcpus=heat.integer("vcpus", 1, required=True),
        disk=heat.integer("disk") or 0,
        swap=heat.integer("swap"),
        ephemeral=heat.integer("ephemeral"),
        rx_tx_factor=heat.read(["rxtx_factor"], number),
        is_public=is_public,
        extra_specs=specs,
    )
    if is_public:
        heat.no_effect("tenants", "the flavor is public")
    else:
        for project in projects or [None]:
            if part := heat.part_for(project or "own"):
                id = project or heat.data_source("identity_auth_scope_v3", name="current").text("project_id")
                heat.make("compute_flavor_access_v2", part, flavor_id=made.id, tenant_id=id)
    return heat.outcome(made.id, {"is_public": is_public, "extra_specs": specs}, name=made.text("name"))


def host_aggregate(heat: HeatResource) -> Outcome:
    metadata = {key: text(value) for key, value in heat.mapping("metadata").items() if value is not None}
    zone = heat.text("availability_zone")
    made = heat.make(
        "compute_aggregate_v2",
        name=heat.required("name"),
        zone=metadata.pop("availability_zone", zone),  # among the metadata, it would differ in every plan
        hosts=heat.texts("hosts"),
        metadata=metadata,
    )
    return heat.outcome(made.id, {}, name=made.text("name"), hosts=made.arguments.get("hosts", []))
