"""Finds the configuration among the documents, and settles what it leaves open."""

from ipaddress import IPv4Network
from typing import Any

from attrs import frozen

from hostspread.files import Node, contradictions, structure
from hostspread.findings import InputError, suggest
from hostspread.formats.inputs import Inputs
from hostspread.formats.recognition import note_skipped

from . import rules, zones
from .schema import CONVERTER, Configuration, Label, Layout, Standard

KIND, SIBLING = "OpenStackClusterConfiguration", "ClusterConfiguration"


@frozen(kw_only=True)
class Cluster:
    """A configuration, with all that it leaves to its siblings, the parameters and Deckhouse's rules."""

    config: Configuration
    layout: Layout
    prefix: str
    pod_cidr: str | None
    """Set only where ports get it as an address pair."""
    region: Node | None
    master_zones: zones.VolumeTypes
    group_zones: dict[str, zones.VolumeTypes]
    bastion_zone: str
    storage_zones: dict[str, str] | None


def read(inputs: Inputs) -> Cluster:
    problems = inputs.problems
    inputs.refuse_other_parameters(("prefix", "podSubnetCIDR", "zones", "storageZones"))
    document, sibling = _only(inputs, KIND), _only(inputs, SIBLING)
    if document is None:
        raise _not_found(inputs)
    note_skipped(
        [other for other in inputs.documents if other not in (document, sibling)],
        problems,
        fix="none is needed: they are for the running cluster, which makes its CloudEphemeral nodes itself",
    )

    region, prefix, pod_cidr = rules.check_provider(document, problems), "", None
    with problems.gathered():
        prefix = _setting(inputs, sibling, ("cloud", "prefix"), Label, wanted_by=document)
    config = structure(document, Configuration, CONVERTER)
    rules.check(config, problems)
    if layout := rules.chosen_layout(config, problems):
        rules.check_against(layout, config, prefix, problems)
        if rules.routes_pods(layout):
            with problems.gathered():
                pod_cidr = str(_setting(inputs, sibling, ("podSubnetCIDR",), IPv4Network, layout.origin))

    given = inputs.names("zones")
    if config.zones and given and set(given) != set(config.zones):
        _overruled(inputs, "zones", document.at("zones"))
    usable, masters = frozenset(config.zones or given or ()) or None, config.master_node_group
    master_zones = zones.of_masters(masters, usable, problems)
    group_zones = {one.name: zones.of_group(one, usable, masters, problems) for one in config.node_groups}
    problems.raise_errors()
    assert layout

    bastion = layout.bastion if isinstance(layout, Standard) else None
    bastion_zone = bastion.zone if bastion and bastion.zone else min(usable or master_zones)
    with_volumes = {*master_zones, bastion_zone} if bastion else set(master_zones)
    for group in config.node_groups:
        if group.instance_class.root_disk_size:
            with_volumes.update(group_zones[group.name])
    return Cluster(
        config=config,
        layout=layout,
        prefix=prefix,
        pod_cidr=pod_cidr,
        region=region,
        master_zones=master_zones,
        group_zones=group_zones,
        bastion_zone=bastion_zone,
        storage_zones=inputs.storage_zones(with_volumes),
    )


def _only(inputs: Inputs, kind: str) -> Node | None:
    """Kubeadm has a `ClusterConfiguration` too."""
    found = [
        document
        for document in inputs.documents
        if document.text_at("kind") == kind and "kubeadm" not in (document.text_at("apiVersion") or "")
    ]
    for second in found[1:]:
        summary = f"this is a second {kind}; the first is at {found[0].place}"
        inputs.problems.error(second, summary, "convert one cluster at a time", rule="duplicate-document")
    return next(iter(found), None)


def _not_found(inputs: Inputs) -> InputError:
    for document in inputs.documents:
        if document.get("masterNodeGroup"):
            kind = document.text_at("kind") or ""
            summary = f"kind is {kind[:60]!r}, and only OpenStack clusters can be converted"
            return document.at("kind").error(summary, suggest(kind[:60], [KIND]), rule="unknown-kind")
    fix = "add the file that holds it; Deckhouse's other documents describe no machines"
    return inputs.documents[0].error(f"there is no {KIND} here", fix, rule="unknown-format")


def _setting(inputs: Inputs, sibling: Node | None, path: tuple[str, ...], kind: Any, wanted_by: Node) -> Any:
    """A value from the `ClusterConfiguration`, or else from the parameter of the same name."""
    name = path[-1]
    if sibling:
        inputs.problems.add(*contradictions(sibling, [".".join(path)]))
    written, given = sibling.get(*path) if sibling else None, inputs.parameter(name)
    if written and given and written.spelling != given.spelling:
        _overruled(inputs, name, written)
    if node := written or given:
        return structure(node, kind, CONVERTER)
    summary = f"{name} is needed, and no {SIBLING} gives {'.'.join(path)}"
    raise wanted_by.error(summary, f"add that document, or give -p {name}=…", rule="missing-parameter")


def _overruled(inputs: Inputs, name: str, written: Node) -> None:
    summary = f"the parameter {name} is not used, because the file sets it here"
    inputs.problems.warn(written, summary, "edit the file, or drop the parameter", rule="no-effect")
