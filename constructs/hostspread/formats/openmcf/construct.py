"""Includes OpenMCF manifests in a stack."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn, TypeVar, cast

from constructs import Construct

from hostspread.formats.conversion import built, checked, inputs_for
from hostspread.formats.inputs import Files, Inputs
from hostspread.formats.openmcf import read
from hostspread.formats.openmcf.attributes import declare_outputs, tokens
from hostspread.formats.openmcf.builder import Builder
from hostspread.formats.openmcf.fields import snake_case
from hostspread.formats.openmcf.graph import Graph
from hostspread.formats.openmcf.kinds import PREFIX
from hostspread.provider import Component, Named
from hostspread.provider.cdk import TerraformResource

T = TypeVar("T")


def build(scope: Construct, graph: Graph, inputs: Inputs) -> Builder:
    builder = Builder(scope, graph, inputs.problems)
    for manifest in graph.labels:
        with inputs.problems.gathered(at=manifest.origin.at("metadata", "name")):
            builder.add(manifest)
    outputs = {
        (f"{snake_case(manifest.kind.removeprefix(PREFIX))}_{label}", name): output
        for manifest, label in graph.labels.items()
        for name, output in builder.outputs[manifest].items()
    }
    inputs.problems.raise_errors()
    declare_outputs(scope, outputs)
    return builder


class OpenMcfManifests(Component):
    """The resources of some OpenMCF manifests, as part of a larger stack.

    `resources` and `outputs` hold a manifest under its name, or as `Kind/name` where two kinds share one.

    Args:
        scope: A stack, or a construct within one.
        id: Leads the address of every resource, and the name of every output.
        files: A file or a folder, or a list of them.
        parameters: For each reference to a manifest that is not given, the existing resource, under
            `Kind/name`. A value may be a token. Left out, every reference must be to one of the manifests.

    Attributes:
        findings: The conversion's warnings, which `cdktf` also prints.
    """

    def __init__(
        self, scope: Construct, id: str, files: Files, *, parameters: Mapping[str, object] | None = None
    ) -> None:
        inputs = inputs_for(scope, files, parameters)
        graph = checked(read, inputs)
        super().__init__(scope, id)
        self._builder = built(build, self, graph, inputs)
        self.findings = inputs.problems.warnings
        made = self._builder.resources
        uses = Counter(graph.labels[manifest] for manifest in made)
        self._manifests = {
            label if uses[label] == 1 else f"{manifest.kind}/{label}": manifest
            for manifest, label in graph.labels.items()
            if manifest in made
        }

    @cached_property
    def resources(self) -> Mapping[str, TerraformResource]:
        """Each manifest's typed resource, such as a `ComputeInstanceV2`."""
        made = self._builder.resources
        elements = {name: cast(TerraformResource, made[one].element) for name, one in self._manifests.items()}
        return _ByManifest(self._site, "manifest", elements)

    @cached_property
    def outputs(self) -> Mapping[str, Mapping[str, Any]]:
        """Each manifest's `status.outputs`, as string tokens. A group's `members` is a list of them."""
        named = {
            name: Named(self._site, f"output of {name} called", tokens(self._builder.outputs[manifest]))
            for name, manifest in self._manifests.items()
        }
        return _ByManifest(self._site, "manifest", named)


class _ByManifest(Named[T]):
    """Answers a name that wrongly has or lacks its kind with the keys that it could mean."""

    def __missing__(self, name: str) -> NoReturn:
        bare = str(name).rpartition("/")[2]
        namesakes = {key: item for key, item in self.items() if key.rpartition("/")[2] == bare}
        Named(self._site, self._what, namesakes or self).__missing__(name)
