"""Reads an inventory's `quotas`."""

import re

from hostspread.files import Node, Problems, structure
from hostspread.findings import suggest
from hostspread.model.inventory import DEFAULT_QUOTAS, Quota
from hostspread.placement.inventory.schema import InventoryFile, Limit, QuotaEntry

# The section of each service's configuration that sets its default quotas, and the form of their names there.
_OPTIONS = {
    "nova": ("quota", "{}"),
    "neutron": ("quotas", "quota_{}"),
    "cinder": ("DEFAULT", "quota_{}"),
    "octavia": ("quotas", "default_{}_quota"),
}
_OTHER_QUOTAS = re.compile(
    r"nova\.(injected_file\w+|fixed_ips|floating_ips|security_groups|security_group_rules)"
    r"|neutron\.(rbac_policy|subnetpool|trunk|address_\w+|router_route|firewall_\w+)"
    r"|cinder\.((volumes|gigabytes|snapshots)_.+|snapshots|backups|backup_gigabytes|groups)"
)


def parse_quotas(file: InventoryFile, problems: Problems) -> dict[str, Quota]:
    """A limit that the file does not give is the configured one, or else OpenStack's default."""
    given: dict[str, Node] = {}
    for key in DEFAULT_QUOTAS:
        service, _, name = key.partition(".")
        section, form = _OPTIONS[service]
        if configured := file.origin.get("config", service, section, form.format(name)):
            given[key] = configured
    for service, entries in file.quotas.items():
        if service not in _OPTIONS:
            place, fix = file.origin.at("quotas", service), suggest(service, _OPTIONS)
            problems.error(place, f"unknown service {service!r}", fix, rule="unknown-key")
            continue
        names = [each.partition(".")[2] for each in DEFAULT_QUOTAS if each.startswith(service)]
        for name, node in entries.items():
            if name not in names and not _OTHER_QUOTAS.fullmatch(f"{service}.{name}"):
                problems.error(node, f"unknown quota {name!r}", suggest(name, names), rule="unknown-key")
            elif node.value is not None:
                given[f"{service}.{name}"] = node
    found = dict(DEFAULT_QUOTAS)
    for key, node in given.items():
        with problems.gathered():
            found[key] = _quota(node, DEFAULT_QUOTAS[key].used if key in DEFAULT_QUOTAS else 0)
    return {
        key: quota
        for key, quota in found.items()
        if {f"quotas.{key}", f"quotas.{key.partition('.')[0]}"}.isdisjoint(file.unknown)
    }


def _quota(node: Node, used: int) -> Quota:
    if not isinstance(node.value, dict):
        return Quota(limit=structure(node, Limit), used=used, stated=True)
    entry = structure(node, QuotaEntry)
    return Quota(limit=entry.limit, used=used if entry.used is None else entry.used, stated=True)
