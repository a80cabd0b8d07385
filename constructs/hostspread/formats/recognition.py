"""Tells the formats apart by their documents, and says which documents are of none."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from hostspread.files import Node, Problems

Format = Literal["heat", "openmcf", "deckhouse", "kubernetes"]
"""Each is the name of a package here."""

TITLES: dict[Format, str] = {
    "heat": "a Heat template",
    "openmcf": "an OpenMCF manifest",
    "deckhouse": "a Deckhouse configuration",
    "kubernetes": "a Kubernetes workload",
}

WORKLOAD_KINDS = ("StatefulSet", "Deployment")

_MARKS = (
    "Heat: heat_template_version; OpenMCF: apiVersion openstack.openmcf.org/v1 or openstack.planton.dev/v1; "
    "Deckhouse: kind OpenStackClusterConfiguration; Kubernetes: kind StatefulSet or Deployment"
)


def recognise(documents: Sequence[Node]) -> Format:
    """The one format among the documents. What to do with documents of no format is that format's affair."""
    first: dict[Format, Node] = {}
    for document in documents:
        if found := format_of(document):
            first.setdefault(found, document)
    if "deckhouse" in first:  # its files may carry resources for the cluster that it is about to make
        first.pop("kubernetes", None)
    if not first:
        return _nearest_format(documents)
    (one, one_at), *others = first.items()
    if others:
        other, other_at = others[0]
        summary = f"this is {TITLES[other]}, but {one_at.place} is {TITLES[one]}"
        fix = "convert each format by itself, or include both in one stack from Python"
        raise other_at.error(summary, fix, rule="mixed-formats")
    return one


def format_of(document: Node) -> Format | None:
    kind = document.text_at("kind")
    api = document.text_at("apiVersion") or document.text_at("api_version") or ""
    if isinstance(document.value, dict) and "heat_template_version" in document.value:
        return "heat"
    if kind == "OpenStackClusterConfiguration":
        return "deckhouse"
    if "openmcf" in api or "planton" in api:
        return "openmcf"
    return "kubernetes" if kind in WORKLOAD_KINDS else None


def _nearest_format(documents: Sequence[Node]) -> Format:
    """The format whose reader can best say what is wrong, or that wraps its workloads in a list."""
    for document in documents:
        kind, api = document.text_at("kind") or "", document.text_at("apiVersion") or ""
        if "deckhouse" in api or document.get("masterNodeGroup"):
            return "deckhouse"
        if kind.lower().startswith("openstack"):
            return "openmcf"
        if document.get("spec", "template") or (kind.endswith("List") and document.get("items")):
            return "kubernetes"
        if isinstance(document.value, list) and any(item.get("spec", "template") for item in document.value):
            return "kubernetes"
        if isinstance(document.at("resources").value, dict) and document.get("resources") and not kind:
            return "heat"
    summary = "this is none of the formats that can be converted"
    if kinds := kinds_of(documents):
        summary += f"; it holds only {kinds}"
    raise documents[0].error(summary, f"give a file with one of these marks. {_MARKS}", rule="unknown-format")


def kinds_of(documents: Sequence[Node]) -> str:
    """The first few kinds, for a message."""
    return ", ".join(sorted({(document.text_at("kind") or "")[:60] for document in documents} - {""})[:8])


def note_skipped(documents: Sequence[Node], problems: Problems, *, fix: str) -> None:
    if documents:
        kinds = Counter((document.text_at("kind") or "with no kind")[:60] for document in documents)
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        summary = f"other documents are skipped: {listed}"
        problems.add(documents[0].finding("info", summary, fix, rule="skipped-documents"))
