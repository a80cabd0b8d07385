"""One document as a manifest: its envelope, and a spec of its kind."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from attrs import evolve, field

from hostspread.files import Node, Problems, structure
from hostspread.findings import Finding, suggest
from hostspread.formats.openmcf.fields import CONVERTER, Link, Numbered, Spec, Text
from hostspread.formats.openmcf.kinds import balancing, compute, dns, identity, network, security, storage
from hostspread.formats.records import LocatedRecord, Record

PREFIX = "OpenStack"
KINDS: dict[str, type[Spec]] = {
    PREFIX + name: spec
    for module in (compute, network, security, storage, balancing, dns, identity)
    for name, spec in vars(module).items()
    if isinstance(spec, type) and issubclass(spec, Spec) and spec is not Spec
}
FORMER_KINDS = {"OpenStackComputeKeypair": "OpenStackKeypair"}
_MAGNUM_KINDS = ("OpenStackContainerCluster", "OpenStackContainerClusterTemplate")

_PLACEHOLDER = re.compile(r"<[\w .:/-]+>|\{\{[^{}]*\}\}")
_FREE_TEXT = {"description", "userData", "user_data", "metadata", "insertHeaders", "insert_headers", "values"}


class Relationship(LocatedRecord):
    kind: Text
    name: Text
    env: str = ""
    type: Annotated[Literal["depends_on", "runs_on", "managed_by", "uses"], Numbered()]


class Metadata(Record):
    """Only the name reaches the cloud; the rest is for upstream's own platform."""

    name: Text
    env: str = ""
    relationships: tuple[Relationship, ...] = ()
    slug: str = ""
    id: str = ""
    org: str = ""
    group: str = ""
    labels: Mapping[str, str] = field(factory=dict)
    annotations: Mapping[str, str] = field(factory=dict)
    tags: tuple[str, ...] = ()


class _Envelope(Record):
    api_version: Literal["openstack.openmcf.org/v1", "openstack.planton.dev/v1"]
    kind: str
    metadata: Metadata
    spec: Node | None = None
    status: Node | None = None


class Manifest(LocatedRecord):
    kind: str
    metadata: Metadata
    spec: Spec
    links: tuple[Link, ...]

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def title(self) -> str:
        """Such as `OpenStackNetwork/private`."""
        return f"{self.kind}/{self.name}"


def read_manifest(document: Node, problems: Problems) -> Manifest | None:
    """A manifest whose fields can all be read. Its faults go to `problems`."""
    kind = _kind(document)
    envelope = spec = None
    with problems.gathered():
        envelope = structure(document, _Envelope, CONVERTER)
    spec_node = document.get("spec") or evolve(document, value={}, path=("spec",))
    filled = filter(None, [document.get("metadata", "name"), spec_node])
    placeholders = [finding for node in filled for finding in _placeholders(node)]
    problems.add(*placeholders)
    if not any(finding.severity == "error" for finding in placeholders):
        with problems.gathered():
            spec = structure(spec_node, KINDS[kind], CONVERTER)
    if not (envelope and spec):
        return None

    if envelope.status:
        summary = "this is left out: it records an earlier deployment, which Terraform does not take over"
        problems.warn(envelope.status, summary, "remove it", rule="ignored-field")
    parts = list(spec.parts())
    for part in parts:
        problems.add(*(part.warnings if isinstance(part, Link) else part.findings()))
    links = tuple(part for part in parts if isinstance(part, Link))
    return Manifest(origin=document, kind=kind, metadata=envelope.metadata, spec=spec, links=links)


def _kind(document: Node) -> str:
    document.as_mapping()
    if not (node := document.get("kind")):
        fix = "add apiVersion, kind, metadata and spec, or leave this file out"
        raise document.error("this is not a manifest: 'kind' is missing", fix, rule="missing-key")
    kind = FORMER_KINDS.get(node.as_text(), node.as_text())
    if kind in _MAGNUM_KINDS:
        fix = "leave this manifest out, and make the cluster with Magnum itself"
        raise node.error(f"upstream has withdrawn {kind}", fix, rule="unknown-kind")
    if kind not in KINDS:
        summary = f"{node.shown} is not one of OpenMCF's OpenStack kinds"
        raise node.error(summary, suggest(kind[:100], KINDS), rule="unknown-kind")
    return kind


def _placeholders(within: Node) -> Iterator[Finding]:
    """The blanks of a preset or a chart. In free text, such a thing may be meant."""
    for node in within.walk():
        if isinstance(node.value, str) and node.path[:1] + node.path[-1:] != ("spec", "secret"):
            free = _FREE_TEXT.intersection(node.path[1:])
            if found := _PLACEHOLDER.fullmatch(node.value) if free else _PLACEHOLDER.search(node.value):
                summary = f"{found[0][:80]} is a placeholder"
                yield node.finding("warning" if free else "error", summary, "fill it in", rule="placeholder")
