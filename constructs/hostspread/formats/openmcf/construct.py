"""Includes OpenMCF manifests in a stack."""

from collections import defaultdict
from collections.abc import Mapping

from cdktf import TerraformResource
from constructs import Construct

from hostspread.findings import suggest
from hostspread.formats.conversion import built, checked, stack_name_of
from hostspread.formats.inputs import Files, Inputs
from hostspread.formats.openmcf import read
from hostspread.formats.openmcf.attributes import Outputs
from hostspread.formats.openmcf.builder import Builder
from hostspread.formats.openmcf.fields import snake_case
from hostspread.formats.openmcf.graph import Graph
from hostspread.formats.openmcf.kinds import PREFIX
from hostspread.formats.openmcf.manifests import Manifest
from hostspread.provider import Component, expression, quote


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
    Outputs(scope, outputs)
    return builder


class OpenMcfManifests(Component):
    """The resources of some OpenMCF manifests, as part of a larger stack.

    A manifest is known by its name, or as `Kind/name` where two kinds share one.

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
        inputs = Inputs.read(files, stack_name=stack_name_of(scope), parameters=parameters)
        graph = checked(read, inputs)
        super().__init__(scope, id)
        self._builder = built(build, self, graph, inputs)
        self.findings = inputs.problems.warnings
        self._manifests: dict[str, list[Manifest]] = defaultdict(list)
        for manifest, label in graph.labels.items():
            if manifest in self._builder.resources:
                self._manifests[label].append(manifest)
                self._manifests[f"{manifest.kind}/{label}"].append(manifest)

    def resource(self, name: str) -> TerraformResource:
        """A manifest's typed resource, such as a `ComputeInstanceV2`."""
        element = self._builder.resources[self._manifest(name)].element
        assert isinstance(element, TerraformResource)
        return element

    def output(self, name: str, output: str) -> str:
        """A token for one of a manifest's `status.outputs`. For a list, pass it to `Token.as_list`."""
        outputs = self._builder.outputs[self._manifest(name)]
        if (found := outputs.get(snake_case(output))) is None:
            raise self._site.refusal(f"{name} has no output {output!r}", suggest(output, outputs))
        return (
            expression(quote([each.token() for each in found])) if isinstance(found, list) else found.token()
        )

    def _manifest(self, name: str) -> Manifest:
        match self._manifests.get(name):
            case [only]:
                return only
            case None:
                raise self._site.refusal(f"no manifest is named {name!r}", suggest(name, self._manifests))
            case several:
                fix = suggest("", (f"{manifest.kind}/{name}" for manifest in several))
                raise self._site.refusal(f"several manifests are named {name!r}", fix)
