"""Manifests in an order that they can be made in, with every link resolved."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from attrs import frozen

from hostspread.files import Node, Problems
from hostspread.formats.inputs import Inputs
from hostspread.formats.openmcf.fields import Link
from hostspread.formats.openmcf.kinds.compute import Instance, ServerGroup
from hostspread.formats.openmcf.manifests import Manifest
from hostspread.formats.openmcf.references import Made, References, Source


@frozen(kw_only=True)
class Graph:
    labels: Mapping[Manifest, str]
    """What each manifest's address comes from. Each follows all that it needs, whatever the files' order."""
    sources: Mapping[Link, Source]
    related: Mapping[Manifest, Sequence[Manifest]]
    """What `metadata.relationships` makes each wait for."""


def link_up(manifests: Sequence[Manifest], broken: Sequence[Node], inputs: Inputs) -> Graph:
    problems = inputs.problems
    references = References(manifests, broken, inputs)
    sources: dict[Link, Source] = {}
    related = {manifest: _related(manifest, references, problems) for manifest in manifests}
    for manifest in manifests:
        for link in manifest.links:
            with problems.gathered():
                sources[link] = references.source(link, manifest)
    references.refuse_unused_parameters()

    needs: dict[Manifest, list[Manifest]] = {}
    for manifest in sorted(manifests, key=lambda each: (each.kind, each.name, each.metadata.env)):
        targets = {
            link: made.manifest for link in manifest.links if isinstance(made := sources.get(link), Made)
        }
        _warn_of_other_regions(manifest, targets, problems)
        needs[manifest] = [*targets.values(), *related[manifest]]
    _warn_of_split_affinity(manifests, sources, problems)
    labels = {manifest: _label(manifest, references, problems) for manifest in _ordered(needs)}
    return Graph(labels=labels, sources=sources, related=related)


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


def _warn_of_other_regions(manifest: Manifest, targets: Mapping[Link, Manifest], problems: Problems) -> None:
    for link, target in targets.items():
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
