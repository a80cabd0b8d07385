"""A project's quotas, and the resources that use them."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from attrs import define, field

from hostspread.cloud.api import Api, Json
from hostspread.cloud.errors import CloudError, Forbidden, NotFound
from hostspread.model.inventory import DEFAULT_QUOTAS

_NEUTRON_LISTS = "networks", "subnets", "ports", "routers", "security_groups"
_UNIFIED_NAMES = {
    "instances": "servers",
    "cores": "class:VCPU",
    "ram": "class:MEMORY_MB",
    "server_groups": "server_groups",
    "server_group_members": "server_group_members",
    "key_pairs": "server_key_pairs",
    "metadata_items": "server_metadata_items",
}
# By quota: Octavia's list, and the inventory's.
_OCTAVIA_LISTS = {
    "load_balancer": ("loadbalancers", "load_balancers"),
    "listener": ("listeners", "listeners"),
    "pool": ("pools", "pools"),
    "health_monitor": ("healthmonitors", "health_monitors"),
    "l7policy": ("l7policies", "l7policies"),
}


@define
class Usage:
    """Each method gives one service's quotas, and adds to `existing`, `unknown` and `holds`."""

    _api: Api
    _project: str
    _is_own: bool
    _existing: dict[str, list[str]]
    _unknown: list[str]
    holds: dict[str, dict[str, int]] = field(factory=dict)

    def nova(self) -> Json:
        details = self._api.get("compute", f"/os-quota-sets/{self._project}/detail")["quota_set"]
        limits = _limits("nova", details)
        self._settle_zeros(limits)
        limits["key_pairs"]["used"] = len(self._existing.get("key_pairs", ()))
        return limits

    def neutron(self) -> Json:
        # First, because listing security groups makes a new project's default.
        listed = {kind: self._from_neutron(kind) for kind in _NEUTRON_LISTS}
        self._existing |= {kind: _names(records) for kind, records in listed.items()}
        limits = _limits("neutron", self._api.get("network", f"/quotas/{self._project}/details")["quota"])
        # Neutron's figure leaves out the default group's rules until another rule is made.
        rules = Counter(each["security_group_id"] for each in self._from_neutron("security_group_rules"))
        for name in "router", "floatingip", "security_group", "security_group_rule":
            limits.setdefault(name, {"limit": 0, "used": 0})  # the cloud lacks that extension
        limits["security_group_rule"]["used"] = rules.total()
        self.holds["security_groups"] = _by_name(listed["security_groups"], rules)
        with suppress(Forbidden):
            addresses = Counter(each["port_id"] for each in self._from_neutron("floatingips"))
            self.holds["ports"] = _by_name(listed["ports"], addresses)
        return limits

    def _from_neutron(self, kind: str) -> list[Json]:
        """A cloud that has no routers, for one, answers 404."""
        with suppress(NotFound):
            return list(self._api.items("network", f"/{kind.replace('_', '-')}", project_id=self._project))
        return []

    def cinder(self) -> Json:
        query = {} if self._is_own else {"all_tenants": True, "project_id": self._project}
        volumes = list(self._api.items("block_storage", "/volumes/detail", **query))
        self._existing["volumes"] = _names(volumes)
        self.holds["volumes"] = _by_name(volumes, {each["id"]: each["size"] for each in volumes})
        details = self._api.get("block_storage", f"/os-quota-sets/{self._project}", usage=True)["quota_set"]
        return _limits("cinder", details)

    def octavia(self) -> Json:
        def listed(path: str) -> list[Json]:
            return list(self._api.items("load_balancer", f"/lbaas/{path}", project_id=self._project))

        limits = self._api.get("load_balancer", f"/lbaas/quotas/{self._project}")["quota"]
        if None in limits.values():  # a project that has one quota of its own shows none of the defaults
            defaults = self._api.get("load_balancer", f"/lbaas/quotas/{self._project}/default")["quota"]
            limits = {name: defaults[name] if limit is None else limit for name, limit in limits.items()}
        records = {name: listed(key) for name, (key, _) in _OCTAVIA_LISTS.items()}
        members = [each for pool in records["pool"] for each in listed(f"pools/{pool['id']}/members")]
        self._existing |= {kind: _names(records[name]) for name, (_, kind) in _OCTAVIA_LISTS.items()}
        self._existing["members"] = _names(members)
        used = {name: len(found) for name, found in records.items()}
        used |= {"member": len(members), "l7rule": sum(len(each["rules"]) for each in records["l7policy"])}
        return {name: {"limit": limits[name], "used": used[name]} for name in used if name in limits}

    def _settle_zeros(self, limits: Json) -> None:
        """Under unified limits, Nova shows 0 for a limit that is not registered, and does not enforce it."""
        zeros = [name for name, quota in limits.items() if not quota["limit"]]
        try:
            found = self._api.get("identity", "/registered_limits")["registered_limits"] if zeros else []
        except CloudError:
            self._unknown += (f"quotas.nova.{name}" for name in zeros)
            return
        registered = {each["resource_name"] for each in found} & set(_UNIFIED_NAMES.values())
        for name in zeros:
            if registered and _UNIFIED_NAMES[name] not in registered and name != "instances":
                limits[name]["limit"] = -1
            elif not registered and len(zeros) == len(limits):
                self._unknown.append(f"quotas.nova.{name}")


def _names(records: list[Json]) -> list[str]:
    return sorted(each["name"] for each in records if each["name"])


def _by_name(records: list[Json], by_id: Mapping[str, int]) -> dict[str, int]:
    """A name that several have is left out."""
    ids = {each["name"]: each["id"] for each in records}
    return {name: by_id.get(ids[name], 0) for name, count in Counter(_names(records)).items() if count == 1}


def _limits(service: str, details: Json) -> Json:
    def matters(name: str) -> bool:
        by_type = name.startswith(("volumes_", "gigabytes_")) and details[name]["limit"] >= 0
        return by_type or f"{service}.{name}" in DEFAULT_QUOTAS

    return {
        name: {
            "limit": max(each["limit"], -1),
            "used": max(0, each.get("in_use", each.get("used")) + each["reserved"]),
        }
        for name, each in sorted(details.items())
        if matters(name)
    }
