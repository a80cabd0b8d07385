"""Servers that schedule, but can land where they were not meant to."""

import re
from collections.abc import Iterator, Mapping, Sequence

from hostspread.findings import Finding, counted, listed, new_finding
from hostspread.model.group import Group
from hostspread.model.inventory import Host
from hostspread.placement.scheduler.filters import EXTRA_SPECS_FILTER, IMAGE_FILTER, Cloud, Requirements

_GPU = re.compile("gpu|nvidia|pci_passthrough|accel:", re.IGNORECASE)
_NEGATIONS = {"false", "no", "none", "0", "forbidden"}
_NEGATED = re.compile(r"!=|\bno[nt]?[-_]?gpu", re.IGNORECASE)


class WrongHosts:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._licensed = {host.name for host in cloud.hosts if _is_licensed(host)}
        named = {name for each in cloud.aggregates if _mentions_gpu({"": each.name}) for name in each.hosts}
        self._gpus = named | {host.name for host in cloud.hosts if _has_gpu(host)}

    def of_requirements(self, needs: Requirements, hosts: Sequence[Host], place: str) -> Iterator[Finding]:
        """`hosts` are those that the rules allow, however full they are today."""
        unlicensed = [host.name for host in hosts if self._licensed and host.name not in self._licensed]
        if needs.image and needs.properties.get("os_type") == "windows" and unlicensed:
            summary = (
                f"Windows image {needs.image.name} can reach {counted(len(unlicensed), 'unlicensed host')}"
            )
            fix = "put every other host in an aggregate with os_type=linux, or require a trait on the image"
            yield self._leak("windows-leak", summary, fix, IMAGE_FILTER, unlicensed, place)
        special = _mentions_gpu(needs.specs) or _mentions_gpu(needs.properties) or needs.host
        gpus = [host.name for host in hosts if host.name in self._gpus]
        if needs.flavor and gpus and not special and len(self._gpus) < len(self._cloud.hosts):
            summary = f"general flavor {needs.flavor.name} can reach {counted(len(gpus), 'GPU host')}"
            fix = "give the flavor an extra spec that only general hosts match, such as node_type=general"
            yield self._leak("gpu-leak", summary, fix, EXTRA_SPECS_FILTER, gpus, place)

    def of_soft_group(self, group: Group, hosts: Sequence[Host]) -> Iterator[Finding]:
        """A soft policy is worth its multiplier at most, so a weigher moved further than that outvotes it."""
        settings, soft = self._cloud.settings, str(group.policy).replace("-", "_")
        culprits: dict[str, list[str]] = {}
        for host in hosts:
            worth = host.multiplier(soft, settings)
            values = {name: host.multiplier(name, settings) for name in ("ram", "cpu", "disk")}
            loud = {n: v for n, v in values.items() if abs(v - 1) > worth and n in settings.weighers}
            for name, value in (loud if worth > 0 else {soft: worth}).items():
                culprits.setdefault(f"{name}_weight_multiplier={value:g}", []).append(host.name)
        for setting, names in culprits.items():
            summary = f"{setting} outweighs the {group.policy} of {group.name}"
            fix = f"use a hard policy, keep the members off those hosts, or raise {soft}_weight_multiplier"
            yield new_finding("soft-policy-defeated", summary, fix, group.key, [f"on {listed(names)}"])

    def _leak(self, rule: str, summary: str, fix: str, needed: str, hosts: list[str], place: str) -> Finding:
        if needed not in self._cloud.settings.filters:
            fix = f"enable {needed}, or list it in the inventory if it is enabled; then {fix}"
        return new_finding(rule, summary, fix, place, severity="warning", details=(listed(hosts),))


def _is_licensed(host: Host) -> bool:
    words = [*host.metadata.get("os_type", ()), *host.metadata.get("os_distro", ())]
    words += [trait for trait in host.traits if trait.startswith("CUSTOM_")]
    return any("windows" in word.lower() for word in words)


def _has_gpu(host: Host) -> bool:
    marks = dict.fromkeys((*host.supplies, *(t for t in host.traits if t.startswith("CUSTOM_"))), "")
    return _mentions_gpu(marks | {key: ",".join(values) for key, values in host.metadata.items()})


def _mentions_gpu(specs: Mapping[str, str]) -> bool:
    texts = (f"{key} {value}" for key, value in specs.items() if value.lower() not in _NEGATIONS)
    return any(_GPU.search(text) and not _NEGATED.search(text) for text in texts)
