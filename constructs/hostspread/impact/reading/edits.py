"""Which of the arguments that an update changes can take something away."""

from collections.abc import Collection

from hostspread.terraform.resource import Resource

_LABELS = frozenset(
    {"name", "description", "tags", "all_tags", "metadata", "all_metadata", "timeouts", "vendor_options"}
    | {"force_destroy", "disable_status_check", "ttl"}
)
# Turning one of these on, setting it for the first time or adding to it only lets more through.
_OPENING = frozenset(
    {"admin_state_up", "enable_dhcp", "enable_snat", "external_network_id", "gateway_ip", "shared"}
    | {"allowed_address_pairs", "security_group_ids", "security_groups", "addresses", "sub_port", "port_id"}
    | {"routes", "records", "dns_nameservers", "peers", "networks", "endpoints", "default_pool_id"}
    | {"sni_container_refs", "allowed_cidrs"}
)


def risky_edits(change: Resource, ignored: Collection[str] = ()) -> list[str]:
    """Any argument counts unless it is known to be safe, so one that a later provider adds counts too."""
    keys = dict.fromkeys([*change.before.values, *change.after.values, *change.after.marks])
    edited = (key for key in keys if key not in _LABELS and key not in ignored and change.is_edited(key))
    return [key for key in edited if not key.startswith("all_") and takes_away(change, key)]


def takes_away(change: Resource, key: str) -> bool:
    old, new = change.before.get(key), change.after.get(key)
    if key == "allowed_cidrs" and not (old and (new or change.is_unknown(key))):  # an empty list admits all
        return not old
    if key == "security_group_ids" and not old and not change.before.get("no_security_groups"):
        old = change.before.get("all_security_group_ids")  # the default group, which Neutron put there
    if key == "no_security_groups":
        return bool(new and change.before.get("all_security_group_ids"))
    if key not in _OPENING:
        return True
    if isinstance(old, list):
        kept = list(map(_without_blanks, new)) if isinstance(new, list) else []
        return any(_without_blanks(item) not in kept for item in old)
    return bool(old)


def is_turned_off(change: Resource) -> bool:
    return change.is_edited("admin_state_up") and not change.after.get("admin_state_up")


def _without_blanks(item: object) -> object:
    return {key: value for key, value in item.items() if value} if isinstance(item, dict) else item
