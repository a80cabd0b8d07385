"""A Heat template within a CDKTF stack."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from constructs import Construct

from hostspread import provider
from hostspread.files.disk import FilePath
from hostspread.findings import Finding
from hostspread.formats.conversion import built, checked
from hostspread.formats.heat.builder import Builder
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.plan import Plan
from hostspread.formats.heat.reading import read
from hostspread.formats.inputs import Files, Inputs
from hostspread.provider import checks
from hostspread.provider.cdk import TerraformDataSource, TerraformResource, Token


def build(scope: Construct, plan: Plan, inputs: Inputs) -> None:
    """Build a template as a whole stack, whose outputs are the template's."""
    builder = Builder(scope, plan, inputs)
    for name, output in plan.outputs.items():
        value, secret = builder.argument(output.value), computed.is_secret(output.value)
        provider.output(scope, name, value, description=output.description, sensitive=secret)


class HeatTemplate(provider.Component):
    """Builds what Heat would from a template, with no Heat service.

    Args:
        scope: The stack, or a construct within it.
        id: Leads the Terraform addresses. With the stack's name before it, it is also `OS::stack_name`.
        template: The path of the template.
        parameters: Plain values or tokens, which beat those of the environments.
        environments: The paths of environment files. Later ones win.
        root: The folder below which the template may read files. Left out, it is the checkout that holds
            the template, or else the folder above the template's own.
        initial_size: Whether to build autoscaling groups at their initial size. Left out, they are refused.

    Attributes:
        resources: The typed resources by logical name. Groups and nested templates add steps: `web/0/box`.
        outputs: The template's outputs: plain values, with a string token for each part known only at apply.
        findings: The conversion's warnings, which `cdktf` also prints.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        template: FilePath,
        *,
        parameters: Mapping[str, object] | None = None,
        environments: Files = (),
        root: FilePath | None = None,
        initial_size: bool = False,
    ) -> None:
        super().__init__(scope, id)
        site = self._site
        checks.paths(site, "template", template)
        checks.paths(site, "environments", environments)
        if root is not None:
            checks.path(site, "root", root)
        given = checks.parameters(site, parameters)
        inputs = Inputs.read(
            template,
            stack_name=self._site.cloud_name,
            parameters={name: _as_computed(value) for name, value in given.items()},
            environments=environments,
            root=root,
            initial_size=checks.flag(site, "initial_size", initial_size),
        )
        self._plan = checked(partial(read, spell_token=partial(provider.resolved, self)), inputs)
        self._builder = built(Builder, self, self._plan, inputs)
        self.findings: tuple[Finding, ...] = inputs.problems.warnings

    @cached_property
    def resources(self) -> Mapping[str, TerraformResource | TerraformDataSource]:
        elements = {}
        for path, planned in self._plan.resources.items():
            if isinstance(resource := self._builder.built[planned.number], provider.Resource):
                elements["/".join(path)] = resource.element
        return provider.Named(self._site, "resource", elements)

    @cached_property
    def outputs(self) -> Mapping[str, Any]:
        values = {name: self._builder.tokens(output.value) for name, output in self._plan.outputs.items()}
        return provider.Named(self._site, "output", values)


def _as_computed(value: object) -> Any:
    """A parameter from Python, with CDKTF's tokens made computed values."""
    if isinstance(value, str):
        return computed.text(provider.quote(value)) if provider.is_token(value) else value
    if isinstance(value, Mapping | list | tuple) and not (len(value) == 1 and Token.is_unresolved(value)):
        if isinstance(value, Mapping):
            return {_as_computed(str(key)): _as_computed(item) for key, item in value.items()}
        return [_as_computed(item) for item in value]
    if value is None or isinstance(value, int) or not Token.is_unresolved(value):
        return value
    like: object = [""] if isinstance(value, list) else None
    if isinstance(value, Mapping):
        like = {}
    return computed.deferred(Token.as_string(value), like)
