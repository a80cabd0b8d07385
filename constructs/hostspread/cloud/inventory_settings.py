"""Reads an inventory's `quotas`, and the options under `config` that bear on scheduling."""

import re
from collections.abc import Iterable

from hostspread.cloud.inventory_format import InventoryFile, Limit, QuotaEntry
from hostspread.files import Node, structure
from hostspread.findings import suggest
from hostspread.placement.inventory import DEFAULT_FILTERS, DISK, RAM, VCPUS, WEIGHERS, Quota, Settings
from hostspread.placement.quota import DEFAULTS

_QUOTA_OPTIONS = {"nova": ("quota", ""), "neutron": ("quotas", "quota_"), "cinder": ("DEFAULT", "quota_")}
_OTHER_QUOTAS = re.compile(
    r"nova\.(injected_file\w+|fixed_ips|floating_ips|security_groups|security_group_rules)"
    r"|neutron\.(rbac_policy|subnetpool|trunk|address_\w+|router_route|firewall_\w+)"
    r"|cinder\.((volumes|gigabytes|snapshots)_.+|snapshots|backups|backup_gigabytes|groups)"
)
_WEIGHER_CLASSES = dict(
    zip(
        WEIGHERS,
        ["RAMWeigher", "CPUWeigher", "DiskWeigher", "SoftAffinityWeigher", "SoftAntiAffinityWeigher"],
        strict=True,
    )
)


def settings(file: InventoryFile) -> Settings:
    def option(section: str, name: str) -> Node | None:
        return file.origin.get("config", "nova", section, name)

    def flag(section: str, name: str, default: bool) -> bool:
        return node.as_bool() if (node := option(section, name)) else default

    def text(section: str, name: str) -> str | None:
        return node.as_text() if (node := option(section, name)) else None

    filters = _words(option("filter_scheduler", "enabled_filters"), DEFAULT_FILTERS)
    classes = " ".join(_words(option("filter_scheduler", "weight_classes"), ["all_weighers"]))
    return Settings(
        filters=(*filters, *file.extra_filters),
        weighers=tuple(
            name for name in WEIGHERS if "all_weighers" in classes or _WEIGHER_CLASSES[name] in classes
        ),
        multipliers={
            name: node.as_float()
            for name in WEIGHERS
            if (node := option("filter_scheduler", f"{name}_weight_multiplier"))
        },
        isolated_aggregates=flag("scheduler", "enable_isolated_aggregate_filtering", False),
        image_isolation_namespace=text("filter_scheduler", "aggregate_image_properties_isolation_namespace"),
        cross_az_attach=flag("cinder", "cross_az_attach", True),
        resize_to_same_host=flag("DEFAULT", "allow_resize_to_same_host", False),
        default_zone=text("DEFAULT", "default_availability_zone") or "nova",
        schedule_zone=text("DEFAULT", "default_schedule_zone"),
    )


def reserved(file: InventoryFile) -> dict[str, int]:
    """What each host keeps back, unless its own entry says otherwise."""

    def option(name: str, default: int) -> int:
        node = file.origin.get("config", "nova", "DEFAULT", f"reserved_host_{name}")
        return node.as_int() if node else default

    return {VCPUS: option("cpus", 0), RAM: option("memory_mb", 512), DISK: -(-option("disk_mb", 0) // 1024)}


def quotas(file: InventoryFile) -> dict[str, Quota]:
    """A limit that the file does not give is the configured one, or else OpenStack's default."""
    found = {}
    for key, default in DEFAULTS.items():
        service, _, name = key.partition(".")
        section, prefix = _QUOTA_OPTIONS[service]
        configured = file.origin.get("config", service, section, prefix + name)
        found[key] = _quota(configured, default) if configured else default
    for service, entries in file.quotas.items():
        if service not in _QUOTA_OPTIONS:
            place = file.origin.at("quotas", service)
            raise place.error(
                f"unknown service {service!r}", suggest(service, _QUOTA_OPTIONS), rule="unknown-key"
            )
        for name, node in entries.items():
            key = f"{service}.{name}"
            names = [each.partition(".")[2] for each in DEFAULTS if each.startswith(service)]
            if key not in DEFAULTS and not _OTHER_QUOTAS.fullmatch(key):
                raise node.error(f"unknown quota {name!r}", suggest(name, names), rule="unknown-key")
            found[key] = _quota(node, DEFAULTS.get(key, Quota(limit=-1)))
    return {
        key: quota for key, quota in found.items() if f"quotas.{key.partition('.')[0]}" not in file.unknown
    }


def _quota(node: Node, default: Quota) -> Quota:
    if not isinstance(node.value, dict):
        return Quota(limit=structure(node, Limit), used=default.used)
    entry = structure(node, QuotaEntry)
    return Quota(limit=entry.limit, used=default.used if entry.used is None else entry.used)


def _words(node: Node | None, default: Iterable[str]) -> list[str]:
    """A list, or text with commas as in `nova.conf`."""
    if node is None:
        return list(default)
    if isinstance(node.value, list):
        return [item.as_text() for item in node.value]
    return node.as_text().replace(",", " ").split()
