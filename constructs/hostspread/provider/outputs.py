"""Named values of a stack: outputs, variables and locals."""

from constructs import Construct

from hostspread.model.addresses import label_for

from .cdk import TerraformVariable
from .ledger import Output
from .site import site_of
from .text import Raw, escape


def output(
    scope: Construct,
    name: str,
    value: object,
    *,
    description: str | None = None,
    sensitive: bool = False,
    listed_flat: bool = False,
) -> None:
    """Declare an output, named after the scope's ids and then `name`. Its text is escaped.

    `cdktf` prints it below the scope's path, or with `listed_flat` right below the stack.
    """
    site, label = site_of(scope), _claimed(scope, "output", name)
    path = [site.ledger.stack_name, label] if listed_flat else [*site.place.split("/"), f"output.{label}"]
    site.ledger.outputs[label] = Output(
        value=value, listed_under=path, description=description, sensitive=sensitive
    )


def offer_output(scope: Construct, name: str, code: str, *, sensitive: bool = False) -> None:
    """Declare an output of an expression, unless the program has one of that name."""
    site, label = site_of(scope), value_label(scope, name)
    path = [site.ledger.stack_name, label]
    output = Output(value=Raw(f"${{{code}}}"), listed_under=path, sensitive=sensitive)
    site.ledger.offered_outputs.setdefault(label, output)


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
    site.ledger.locals[label] = escape(value)
    return f"local.{label}"


def value_label(scope: Construct, name: str) -> str:
    """Terraform's name for an output or variable of this scope."""
    return label_for("_".join([*site_of(scope).history[-1], name]))


def _claimed(scope: Construct, kind: str, name: str) -> str:
    site, label = site_of(scope), value_label(scope, name)
    site.ledger.claim(f"{kind}.{label}", f"{site.place} ({name})")
    return label
