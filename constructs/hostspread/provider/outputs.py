"""Named values of a stack: outputs, variables and locals."""

from collections.abc import Mapping

import jsii
from constructs import Construct

from hostspread.model.addresses import label_for

from .cdk import IListProducer, Lazy, TerraformLocal, TerraformOutput, TerraformVariable
from .naming import site_of
from .text import NULL, escape


def output(
    scope: Construct, name: str, value: object, *, description: str | None = None, sensitive: bool = False
) -> TerraformOutput:
    """Declare an output, named after the scope's ids and then `name`. Its text is escaped."""
    label = _claimed(scope, "output", name)
    escaped = escape(_with_nulls(value))
    text = escaped if isinstance(escaped, str) else ""
    element = TerraformOutput(
        scope, f"output.{label}", value=text, description=description, sensitive=sensitive or None
    )
    if text != escaped:  # as an override, because CDKTF takes any map with a key "fqn" for a resource
        element.add_override("value", escaped)
    element.override_logical_id(label)
    return element


def variable(scope: Construct, name: str, *, description: str | None = None, sensitive: bool = False) -> str:
    """Declare a variable with no default, named as outputs are, and return its token."""
    label = _claimed(scope, "var", name)
    element = TerraformVariable(scope, f"var.{label}", description=description, sensitive=sensitive or None)
    element.override_logical_id(label)
    return element.string_value


def local(scope: Construct, label: str, value: object) -> str:
    """Declare a local, and return the expression that reads it."""
    site = site_of(scope)
    site.ledger.claim(f"local.{label}", site.place)
    TerraformLocal(scope, f"local.{label}", escape(value)).override_logical_id(label)
    return f"local.{label}"


def growing_list(items: list[str]) -> list[str]:
    """A token for a list as it will stand at synthesis."""
    return Lazy.list_value(_Producer(items))


@jsii.implements(IListProducer)
class _Producer:
    def __init__(self, items: list[str]) -> None:
        self._items = items

    def produce(self, *_context: object) -> list[str]:
        return self._items


def value_label(scope: Construct, name: str) -> str:
    """Terraform's name for an output or variable of this scope."""
    return label_for("_".join([*site_of(scope).history[-1], name]))


def _claimed(scope: Construct, kind: str, name: str) -> str:
    site, label = site_of(scope), value_label(scope, name)
    site.ledger.claim(f"{kind}.{label}", f"{site.place} ({name})")
    return label


def _with_nulls(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_nulls(item) for item in value]
    return NULL if value is None else value
