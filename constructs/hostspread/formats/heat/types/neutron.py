"""Properties that several of Neutron's types have."""

from uuid import UUID

from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.language.values import Fault, Value
from hostspread.formats.heat.properties import Properties, text
from hostspread.formats.heat.request import Request

NO_ARGUMENT = "the Terraform provider has no such argument"


def value_specs(properties: Properties, **arguments: str) -> dict[str, Value]:
    """Extra fields for the request. The provider sends them as text, but for those it has `arguments` for.

    `arguments` gives each such field the `Properties` method that reads it.
    """
    specs = properties.within(properties.mapping("value_specs"), properties.place("value_specs"))
    own = {key: getattr(specs, reader)(key) for key, reader in {"description": "text", **arguments}.items()}
    others = {key: specs.read([key], _spec) for key in specs.values if key not in own}
    own["value_specs"] = {key: value for key, value in others.items() if value is not None}
    return {key: value for key, value in own.items() if value is not None}


def _spec(value: Value) -> str:
    if isinstance(value, list | dict):
        summary = "the Terraform provider sends value_specs as text, so it takes no list or map"
        raise Fault(summary, "remove it, and set it through the API after the apply", "unsupported-property")
    return text(value)


def found_id(heat: Request, source: str, part: str, name_or_id: str | None) -> str | None:
    """The id of something that the shim has no look-up for. A computed value is taken for an id."""
    if name_or_id is None or is_computed(name_or_id):
        return name_or_id
    if own := heat.plan.made(source, name_or_id):
        return own.id
    try:
        return str(UUID(name_or_id))
    except ValueError:
        return heat.read(source, part, name=name_or_id).id
