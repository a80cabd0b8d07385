"""Tells the formats apart by their documents."""

from collections.abc import Sequence
from typing import Literal

from hostspread.files import Node
from hostspread.findings import input_error

Format = Literal["heat", "openmcf", "deckhouse", "kubernetes"]
"""Each is the name of a package here."""

TITLES: dict[Format, str] = {
    "heat": "a Heat template",
    "openmcf": "an OpenMCF manifest",
    "deckhouse": "a Deckhouse configuration",
    "kubernetes": "a Kubernetes workload",
}

_MARKS = (
    "Heat: heat_template_version",
    "OpenMCF: apiVersion openstack.openmcf.org/v1 or openstack.planton.dev/v1",
    "Deckhouse: kind OpenStackClusterConfiguration",
    "Kubernetes: kind StatefulSet or Deployment",
)


def recognise(documents: Sequence[Node]) -> Format:
    """The one format among the documents. What to do with documents of no format is that format's affair."""
    first: dict[Format, Node] = {}
    for document in documents:
        if found := _format_of(document):
            first.setdefault(found, document)
    if "deckhouse" in first:  # its files may carry resources for the cluster that it is about to make
        first.pop("kubernetes", None)
    if not first:
        return _nearest_format(documents)
    (one, one_at), *others = first.items()
    for other, other_at in others:
        summary = f"this is {TITLES[other]}, but {one_at.place} is {TITLES[one]}"
        fix = "convert each format by itself, or include both in one stack from Python"
        raise other_at.error(summary, fix, rule="mixed-formats")
    return one


def _format_of(document: Node) -> Format | None:
    kind, api = (
        document.text_at("kind"),
        document.text_at("apiVersion") or document.text_at("api_version") or "",
    )
    if isinstance(document.value, dict) and "heat_template_version" in document.value:
        return "heat"
    if kind == "OpenStackClusterConfiguration":
        return "deckhouse"
    if "openmcf" in api or "planton" in api:
        return "openmcf"
    return "kubernetes" if kind in ("StatefulSet", "Deployment") else None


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
        if isinstance(document.at("resources").value, dict) and document.get("resources") and not kind:
            return "heat"
    kinds = sorted({document.text_at("kind") or "" for document in documents} - {""})
    summary = "this is none of the formats that can be converted"
    raise input_error(
        documents[0].place,
        f"{summary}; it holds only {', '.join(kinds[:8])}" if kinds else summary,
        f"give a file with one of these marks. {'; '.join(_MARKS)}",
        rule="unknown-format",
    )
