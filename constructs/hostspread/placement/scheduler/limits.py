"""Where the model ends: constraints that it cannot evaluate make the verdict `unknown`."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from attrs import evolve

from hostspread.findings import Finding, new_finding, not_known
from hostspread.model import extra_specs
from hostspread.model.inventory import DEFAULT_FILTERS, DISK, Host
from hostspread.model.server import Server
from hostspread.placement.scheduler.filters import EXTRA_SPECS_FILTER, IMAGE_FILTER, Cloud, Requirements

_HINT_FILTERS = {
    "different_host": "DifferentHostFilter",
    "same_host": "SameHostFilter",
    "query": "JsonFilter",
    "build_near_host_ip": "SimpleCIDRAffinityFilter",
}
# These pass every host unless a flavor, a port or a hint calls on them, which is reported by itself.
_DORMANT = {"NUMATopologyFilter", "PciPassthroughFilter", "AllHostsFilter", *_HINT_FILTERS.values()}
_NOW_BUILT_IN = {"AvailabilityZoneFilter", "RetryFilter"}
_DORMANT_WITHOUT_KEY = {
    "AggregateMultiTenancyIsolation": "filter_tenant_id",
    "AggregateTypeAffinityFilter": "instance_type",
}
_MODELLED = {*DEFAULT_FILTERS, EXTRA_SPECS_FILTER, IMAGE_FILTER}

# ComputeCapabilitiesFilter also reads a spec with no scope, if the host's state has that name.
_HOST_STATE = ("hypervisor_", "free_", "total_usable_", "vcpus_", "num_instances", "num_io_ops", "cpu_info")
_CAPABILITIES = {"hw_architecture": "architecture", "img_hv_type": "hypervisor_type", "hw_vm_mode": "vm_mode"}
_SAME = {"kvm": "qemu", "amd64": "x86_64"}


def of_cloud(cloud: Cloud) -> Iterator[Finding]:
    for name in cloud.settings.filters:
        key = _DORMANT_WITHOUT_KEY.get(name)
        dormant = key and not any(each.startswith(key) for each in cloud.aggregate_keys)
        if not dormant and name not in _MODELLED | _DORMANT | _NOW_BUILT_IN:
            finding = _not_modelled(None, f"the filter {name}")
            meant = get_close_matches(name, _MODELLED, 1, 0.9)
            yield evolve(finding, fix=f"did you mean {meant[0]!r} in the inventory?") if meant else finding
    for name in cloud.settings.not_modelled:
        yield _not_modelled(None, f"the option {name}")


def of_requirements(
    needs: Requirements, hosts: Sequence[Host], cloud: Cloud, place: str
) -> Iterator[Finding]:
    """`hosts` are those that the modelled rules allow."""
    filters = cloud.settings.filters
    flavor, image = needs.flavor and needs.flavor.name, needs.image and needs.image.name
    for key in extra_specs.not_modelled(needs.specs):
        yield _not_modelled(place, f"{key} of flavor {flavor}")
    for key in extra_specs.not_modelled(needs.properties):
        yield _not_modelled(place, f"{key} of image {image}")
    for key in needs.specs:
        if "ComputeCapabilitiesFilter" in filters and key.startswith(("capabilities:", *_HOST_STATE)):
            yield _not_modelled(place, f"{key} of flavor {flavor}")
    for key, capability in _CAPABILITIES.items():
        wanted = _spelled(needs.properties.get(key, ""))
        offered = {_spelled(host.capabilities.get(capability, "")) for host in hosts}
        if "ImagePropertiesFilter" in filters and wanted not in ("", "hvm") and offered - {wanted}:
            reason = f"the inventory does not say that every host has this {capability}"
            yield _missing(place, f"where image {image} can run, with {key}={wanted},", reason)
    for trait in sorted(needs.required_traits | extra_specs.traits(needs.specs, "forbidden")):
        if not cloud.knows_trait(trait):
            yield _missing(place, f"which hosts have {trait}", "the inventory lists no standard trait")
    if DISK in needs.demand and any(host.shared_disk for host in hosts):
        fix = "ask the operator how much is free, or boot from a volume"
        yield not_known(place, "the free disk", "some hosts share their storage", fix, rule="not-modelled")
    for name in needs.demand:
        if name not in cloud.classes and cloud.hosts:
            yield _missing(place, f"the free {name} for flavor {flavor}", "no host lists any")
    if needs.flavor and EXTRA_SPECS_FILTER in filters:
        for key, wanted in extra_specs.for_aggregates(needs.flavor).items():
            try:
                for offered_value in {value for host in hosts for value in host.metadata.get(key, ())}:
                    extra_specs.matches(offered_value, wanted)
            except ValueError:
                summary = f"{key}={wanted} of flavor {flavor} compares numbers, and one side is not a number"
                fix = "correct the value, or use `s==`: Nova's scheduler stops with an error here"
                yield new_finding("bad-extra-spec", summary, fix, place)


def of_hints(server: Server, cloud: Cloud) -> Iterator[Finding]:
    for hint in server.spec.hints:
        if hint in _HINT_FILTERS and _HINT_FILTERS[hint] not in cloud.settings.filters:
            summary = f"the hint {hint} does nothing, because {_HINT_FILTERS[hint]} is not enabled"
            yield new_finding("ignored-hint", summary, "use a server group", server.address)
        else:
            yield _not_modelled(server.address, f"the hint {hint}")


def _spelled(capability: str) -> str:
    return _SAME.get(capability.lower(), capability.lower())


def _not_modelled(place: str | None, what: str) -> Finding:
    fix = "try one server on the cloud itself, or ask its operator"
    return not_known(place, f"the effect of {what}", "it is not modelled", fix, rule="not-modelled")


def _missing(place: str, what: str, reason: str) -> Finding:
    return not_known(place, what, reason, "add it to the hosts in the inventory", rule="missing-fact")
