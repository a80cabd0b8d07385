"""Plans shaped as Terraform and provider 3.4 write them, for cases too many or too large for the lab."""

import json
import re
from typing import Any

from hostspread.model.intent import Intent

Json = dict[str, Any]

SERVER = "openstack_compute_instance_v2"
GROUP = "openstack_compute_servergroup_v2"
PORT = "openstack_networking_port_v2"
VOLUME = "openstack_blockstorage_volume_v3"
ATTACHMENT = "openstack_compute_volume_attach_v2"
QUORUM = Intent(stack="prod", pool="db", quorum="majority").to_metadata()

_ADDRESS = re.compile(r"(?:(module\..*)\.)?(data\.)?(openstack_\w+)\.([\w-]+)(?:\[(.*)\])?")
_UNSET = "admin_pass availability_zone_hints config_drive network_mode tags timeouts"
_EMPTY = "all_tags block_device personality scheduler_hints vendor_options"


def server(name: str, /, group: str | None = None, **attributes: Any) -> Json:
    """The attributes of a running server, whose id is `id-NAME` and whose port is `port-NAME`."""
    network = {"access_network": False, "fixed_ip_v4": "", "fixed_ip_v6": "", "mac": "fa:16:3e:cc:9a:c2"}
    hints = {"different_cell": [], "different_host": [], "query": [], "same_host": [], "target_cell": ""}
    return {
        **dict.fromkeys(_UNSET.split()),
        **{key: [] for key in _EMPTY.split()},
        **dict.fromkeys(("access_ip_v4", "access_ip_v6", "hypervisor_hostname", "key_pair"), ""),
        **dict.fromkeys(("created", "updated"), "2026-01-01 00:00:00 +0000 UTC"),
        **dict.fromkeys(("force_delete", "stop_before_destroy"), False),
        "id": f"id-{name}",
        "name": name,
        "region": "RegionOne",
        "availability_zone": "az1",
        "power_state": "active",
        "flavor_id": "fb336e78-2268-4ca6-9d42-97a58f31287c",
        "flavor_name": "m1.small",
        "image_id": "0a24a8a0-2eac-4f27-93e5-585570ff6b71",
        "image_name": "linux",
        "user_data": "fe05bcdcdc4928012781a5f1a2a77cbb5398e106",
        "security_groups": ["default"],
        "metadata": {},
        "all_metadata": attributes.get("metadata", {}),
        "network": [network | {"name": "net", "port": f"port-{name}", "uuid": "net"}],
        **({"scheduler_hints": [hints | {"group": group}]} if group else {}),
        **attributes,
    }


def change(address: str, actions: str, before: Json | None, after: Json | None, **more: Any) -> Json:
    """One entry of `resource_changes`. `more` goes into its `change`."""
    parts = _ADDRESS.fullmatch(address)
    assert parts
    module, data, kind, name, index = parts.groups()
    marks: Json = {key: [] for key, value in (before or after or {}).items() if isinstance(value, list)}
    marked = dict.fromkeys(("after_unknown", "before_sensitive", "after_sensitive"), marks)
    return {
        "address": address,
        **({"module_address": module} if module else {}),
        **({"index": json.loads(index)} if index else {}),
        "mode": "data" if data else "managed",
        "type": kind,
        "name": name,
        "provider_name": "registry.terraform.io/terraform-provider-openstack/openstack",
        "change": {"actions": actions.split(), "before": before, "after": after, **marked, **more},
    }


def kept(address: str, values: Json) -> Json:
    return change(address, "no-op", values, values)


def created(address: str, values: Json, **more: Any) -> Json:
    return change(address, "create", None, _without_id(values), **more)


def deleted(address: str, values: Json) -> Json:
    return change(address, "delete", values, None)


def updated(address: str, values: Json, /, **edits: Any) -> Json:
    return change(address, "update", values, values | edits)


def replaced(address: str, values: Json, /, **edits: Any) -> Json:
    paths = [[key] for key in edits]
    return change(address, "delete create", values, _without_id(values | edits), replace_paths=paths)


def plan(*changes: Json, drift: tuple[Json, ...] = (), depends_on: Json | None = None) -> Json:
    """`depends_on` gives, by address, the blocks that the state records."""

    def values(side: str) -> Json:
        resources = [
            {key: value for key, value in each.items() if key != "change"}
            | {"values": each["change"][side], "sensitive_values": each["change"][f"{side}_sensitive"]}
            | {"depends_on": (depends_on or {}).get(each["address"], [])}
            for each in changes
            if each["change"][side]
        ]
        return {"root_module": {"resources": resources}}

    return {
        "format_version": "1.2",
        "planned_values": values("after"),
        "resource_drift": list(drift),
        "resource_changes": list(changes),
        "prior_state": {"format_version": "1.0", "values": values("before")},
        "errored": False,
    }


def _without_id(values: Json) -> Json:
    return {key: value for key, value in values.items() if key != "id"}
