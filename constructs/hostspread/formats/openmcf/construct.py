"""Includes OpenMCF manifests in a stack."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn, TypeVar, cast

from constructs import Construct

from hostspread.formats.conversion import built, checked, inputs_for
from hostspread.formats.inputs import Files, Inputs
from hostspread.formats.openmcf.builder import Builder, Output
from hostspread.formats.openmcf.fields import snake_case
from hostspread.formats.openmcf.manifests import PREFIX
from hostspread.formats.openmcf.reading import Graph, read
from hostspread.provider import Component, Named, output
from hostspread.provider.cdk import TerraformResource

T = TypeVar("T")

_SECRETS = ("secret", "private_key")


def build(scope: Construct, graph: Graph, inputs: Inputs) -> Builder:
    builder = Builder(scope, graph, inputs.problems)
    for manifest in graph.labels:
        with inputs.problems.gathered(at=manifest.origin.at("metadata", "name")):
            builder.add(manifest)
    inputs.problems.raise_errors()
    outputs = {
        (f"{snake_case(manifest.kind.removeprefix(PREFIX))}_{label}", name): one
        for manifest, label in graph.labels.items()
        for name, one in builder.outputs[manifest].items()
    }
    for (prefix, name), one in outputs.items():
        value = [each.raw() for each in one] if isinstance(one, list) else one.raw()
        output(scope, f"{prefix}_{name}", value, sensitive=name in _SECRETS, listed_flat=True)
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
            name: Named(self._site, f"output of {name} called", _tokens(self._builder.outputs[manifest]))
            for name, manifest in self._manifests.items()
        }
        return _ByManifest(self._site, "manifest", named)


def _tokens(outputs: Mapping[str, Output]) -> dict[str, str | list[str]]:
    return {
        name: [each.token() for each in one] if isinstance(one, list) else one.token()
        for name, one in outputs.items()
    }


class _ByManifest(Named[T]):
    """Answers a name that wrongly has or lacks its kind with the keys that it could mean."""

    def __missing__(self, name: str) -> NoReturn:
        bare = str(name).rpartition("/")[2]
        namesakes = {key: item for key, item in self.items() if key.rpartition("/")[2] == bare}
        Named(self._site, self._what, namesakes or self).__missing__(name)
