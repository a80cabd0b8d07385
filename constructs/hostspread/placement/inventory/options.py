"""Reads the options under an inventory's `config` that bear on scheduling."""

from collections.abc import Iterable
from difflib import get_close_matches

from hostspread.files import Node, Problems, structure
from hostspread.findings import suggest
from hostspread.model.inventory import DEFAULT_FILTERS, DISK, RAM, VCPUS, WEIGHERS, Settings
from hostspread.placement.inventory.schema import Ratio, Size

_SERVICES = "nova", "neutron", "cinder", "placement", "glance", "keystone", "heat", "octavia"
_RATIOS = {VCPUS: ("cpu", 4.0), RAM: ("ram", 1.0), DISK: ("disk", 1.0)}
_WEIGHER_CLASSES = {
    "ram": "RAMWeigher",
    "cpu": "CPUWeigher",
    "disk": "DiskWeigher",
    "soft_affinity": "SoftAffinityWeigher",
    "soft_anti_affinity": "SoftAntiAffinityWeigher",
}
_PREFILTERS = (
    "limit_tenants_to_placement_aggregate",
    "query_placement_for_image_type_support",
    "query_placement_for_routed_network_aggregates",
    "image_metadata_prefilter",
)
_NAMESPACE = "aggregate_image_properties_isolation_namespace"
_BY_SECTION = {
    "DEFAULT": (
        *("default_availability_zone", "default_schedule_zone", "allow_resize_to_same_host"),
        *("reserved_host_cpus", "reserved_host_memory_mb", "reserved_host_disk_mb"),
        *(f"{start}{name}_allocation_ratio" for name, _ in _RATIOS.values() for start in ("", "initial_")),
    ),
    "filter_scheduler": (
        *("enabled_filters", "weight_classes", _NAMESPACE),
        *(f"{name}_weight_multiplier" for name in (*WEIGHERS, "pci")),  # the last only so that it is no slip
    ),
    "scheduler": ("enable_isolated_aggregate_filtering", *_PREFILTERS),
    "cinder": ("cross_az_attach",),
}
_SECTIONS = {name: section for section, names in _BY_SECTION.items() for name in names}
_ALIKE = 0.9


class Options:
    """Nova's. It has hundreds, so one that is not read is refused only if it looks like one that is."""

    def __init__(self, document: Node) -> None:
        self._document = document

    def check_spelling(self, problems: Problems) -> None:
        services = self._document.get("config")
        for service, node in services.as_mapping().items() if services else ():
            if service not in _SERVICES:
                summary = f"unknown service {service!r}"
                problems.error(node, summary, suggest(service, _SERVICES), rule="unknown-key")
        sections = self._document.get("config", "nova")
        for section, options in sections.as_mapping().items() if sections else ():
            for name, node in options.as_mapping().items():
                for meant in get_close_matches(name, _SECTIONS, 1, _ALIKE):
                    if (section, name) != (_SECTIONS[meant], meant):
                        summary = f"Nova has no option {name!r} in the section {section!r}"
                        fix = f"did you mean {meant!r} in {_SECTIONS[meant]!r}?"
                        problems.error(node, summary, fix, rule="unknown-key")

    def settings(self, extra_filters: Iterable[str]) -> Settings:
        classes = " ".join(self._words("weight_classes", ["all_weighers"]))
        return Settings(
            filters=(*self._words("enabled_filters", DEFAULT_FILTERS), *extra_filters),
            weighers=tuple(
                name for name in WEIGHERS if "all_weighers" in classes or _WEIGHER_CLASSES[name] in classes
            ),
            multipliers={
                name: node.as_float() for name in WEIGHERS if (node := self._get(f"{name}_weight_multiplier"))
            },
            isolated_aggregates=self._flag("enable_isolated_aggregate_filtering"),
            not_modelled=(*filter(self._flag, _PREFILTERS), *filter(self._text, [_NAMESPACE])),
            cross_az_attach=self._flag("cross_az_attach", default=True),
            resize_to_same_host=self._flag("allow_resize_to_same_host"),
            default_zone=self._text("default_availability_zone") or "nova",
            schedule_zone=self._text("default_schedule_zone"),
        )

    def reserved(self) -> dict[str, int]:
        """What each host keeps back, unless its own entry says otherwise."""

        def size(name: str, default: int) -> int:
            node = self._get(f"reserved_host_{name}")
            return structure(node, Size) if node else default

        return {VCPUS: size("cpus", 0), RAM: size("memory_mb", 512), DISK: -(-size("disk_mb", 0) // 1024)}

    def ratios(self) -> dict[str, float]:
        """Each host's, unless its own entry says otherwise. Nova takes 0 as not set."""

        def ratio(name: str) -> float:
            return structure(node, Ratio) if (node := self._get(f"{name}_allocation_ratio")) else 0

        return {
            kind: ratio(name) or ratio(f"initial_{name}") or default
            for kind, (name, default) in _RATIOS.items()
        }

    def _get(self, name: str) -> Node | None:
        return self._document.get("config", "nova", _SECTIONS[name], name)

    def _flag(self, name: str, *, default: bool = False) -> bool:
        return node.as_bool() if (node := self._get(name)) else default

    def _text(self, name: str) -> str | None:
        return (node.as_text() or None) if (node := self._get(name)) else None

    def _words(self, name: str, default: Iterable[str]) -> list[str]:
        """A list, or text with commas as in `nova.conf`."""
        if (node := self._get(name)) is None:
            return list(default)
        if isinstance(node.value, list):
            return [item.as_text() for item in node.value]
        return node.as_text().replace(",", " ").split()
