"""Reads the manifests, and works out how they relate: their references, their order and their pools."""

from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from attrs import frozen

from hostspread.files import Problems
from hostspread.formats.inputs import Inputs, limit_servers
from hostspread.formats.openmcf.fields import Link
from hostspread.formats.openmcf.kinds.compute import Instance, ServerGroup
from hostspread.formats.openmcf.manifests import Manifest, read_manifest
from hostspread.formats.openmcf.references import Made, References, Source
from hostspread.model.intent import POOL
from hostspread.model.siblings import numbering

_SEPARATORS = "-", "_", "."


@frozen(kw_only=True)
class Graph:
    labels: Mapping[Manifest, str]
    """What each manifest's address comes from. Each follows all that it needs, whatever the files' order."""
    sources: Mapping[Link, Source]
    related: Mapping[Manifest, Sequence[Manifest]]
    """What `metadata.relationships` makes each wait for."""
    pools: Mapping[Manifest, str]
    """Each instance that has a peer, with the name of their pool."""


def read(inputs: Inputs) -> Graph:
    problems = inputs.problems
    servers = [document for document in inputs.documents if document.text_at("kind") == "OpenStackInstance"]
    if servers:
        limit_servers(len(servers), servers[-1])
    manifests = []
    for document in inputs.documents:
        with problems.gathered():
            if manifest := read_manifest(document, problems):
                manifests.append(manifest)
    references = References(manifests, inputs)
    sources: dict[Link, Source] = {}
    related = {manifest: _related(manifest, references, problems) for manifest in manifests}
    for manifest in manifests:
        for link in manifest.links:
            with problems.gathered():
                sources[link] = references.source(link, manifest)
    references.refuse_unused_parameters()

    needs: dict[Manifest, list[Manifest]] = {}
    for manifest in sorted(manifests, key=lambda each: (each.kind, each.name, each.metadata.env)):
        needs[manifest] = []
        for link in manifest.links:
            if isinstance(made := sources.get(link), Made):
                _warn_of_other_region(manifest, link, made.manifest, problems)
                needs[manifest].append(made.manifest)
        needs[manifest] += related[manifest]
    _warn_of_split_affinity(manifests, sources, problems)
    labels = {manifest: _label(manifest, references, problems) for manifest in _ordered(needs)}
    names = {manifest: _pool_name(manifest, sources, labels) for manifest in labels}
    sizes = Counter(names.values())
    pools = {manifest: name for manifest, name in names.items() if name and sizes[name] > 1}
    return Graph(labels=labels, sources=sources, related=related, pools=pools)


def _related(manifest: Manifest, references: References, problems: Problems) -> list[Manifest]:
    found = []
    for other in manifest.metadata.relationships:
        with problems.gathered():
            env = other.env or manifest.metadata.env
            if target := references.manifest(other.kind, other.name, env, other.origin):
                found.append(target)
            else:
                summary = f"no manifest {other.kind}/{other.name} was given, so nothing waits for it"
                problems.warn(other.origin, summary, "add its file, or deploy it first", rule="ignored-field")
    return found


def _ordered(needs: Mapping[Manifest, Sequence[Manifest]]) -> list[Manifest]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle: list[Manifest] = error.args[1][::-1]
        summary = f"these need each other: {' -> '.join(manifest.title for manifest in cycle[:20])}"
        raise cycle[0].origin.error(summary, "remove one of the references", rule="reference-cycle") from None


def _label(manifest: Manifest, references: References, problems: Problems) -> str:
    if not (manifest.metadata.env and references.has_namesake(manifest)):
        return manifest.name
    label = f"{manifest.metadata.env}-{manifest.name}"
    summary = f"another environment also has {manifest.title}, so this one's address ends in {label}"
    fix = "give each environment a stack of its own; otherwise adding or removing one replaces the other"
    problems.warn(manifest.origin.at("metadata", "env"), summary, fix, rule="shared-name")
    return label


def _pool_name(manifest: Manifest, sources: Mapping[Link, Source], labels: Mapping[Manifest, str]) -> str:
    """Manifests have no pools, so an instance's group or its name must tell which others stand in for it."""
    spec = manifest.spec
    if not isinstance(spec, Instance) or POOL in spec.metadata:
        return ""
    if spec.server_group_id:  # a group from elsewhere has members that these files do not show
        source = sources.get(spec.server_group_id)
        return labels[source.manifest] if isinstance(source, Made) else ""
    numbered = numbering(manifest.name)
    if not numbered or numbered.after:
        return ""
    stem = numbered.before[:-1] if numbered.before.endswith(_SEPARATORS) else numbered.before
    if not stem or stem.endswith(_SEPARATORS) or stem[-1].isdigit():  # a version or an address, such as 1.2
        return ""
    return "/".join(filter(None, [manifest.metadata.env, stem]))


def _warn_of_other_region(manifest: Manifest, link: Link, target: Manifest, problems: Problems) -> None:
    ours, theirs = manifest.spec.region, target.spec.region
    if ours and theirs and ours != theirs and not target.spec.TYPE.startswith("identity"):
        summary = f"{target.title} is in {theirs}, and cannot be used from {ours}"
        problems.warn(link.origin, summary, "give the two the same region", rule="will-fail")


def _warn_of_split_affinity(
    manifests: Sequence[Manifest], sources: Mapping[Link, Source], problems: Problems
) -> None:
    zones: dict[Manifest, str] = {}
    for spec in (manifest.spec for manifest in manifests):
        if not (isinstance(spec, Instance) and spec.server_group_id and spec.availability_zone):
            continue
        made = sources.get(spec.server_group_id)
        if isinstance(made, Made) and isinstance(group := made.manifest.spec, ServerGroup):
            zone = zones.setdefault(made.manifest, spec.availability_zone)
            if group.policy == "affinity" and zone != spec.availability_zone:
                summary = f"{made.manifest.title} keeps its members on one host, and another is in {zone}"
                problems.add(spec.warning("availability_zone", summary, "put all its members in one zone"))
