"""The properties that pass fields of any name on to an API."""

from collections.abc import Callable, Sequence

from hostspread.formats.heat.language.values import Fault, Value
from hostspread.formats.heat.properties import Properties, text


def value_specs(properties: Properties, **arguments: Callable[[Properties, str], Value]) -> dict[str, Value]:
    """Extra fields for the request. The provider sends them as text, but for those it has `arguments` for.

    `arguments` gives each such field the `Properties` method that reads it.
    """
    specs = properties.within(properties.mapping("value_specs"), properties.place("value_specs"))
    readers: dict[str, Callable[[Properties, str], Value]] = {"description": Properties.text, **arguments}
    own = {key: reader(specs, key) for key, reader in readers.items()}
    others = {key: specs.read([key], _spec) for key in specs.values if key not in own}
    own["value_specs"] = {key: value for key, value in others.items() if value is not None}
    return {key: value for key, value in own.items() if value is not None}


def _spec(value: Value) -> str:
    if isinstance(value, list | dict):
        summary = "the Terraform provider sends value_specs as text, so it takes no list or map"
        raise Fault(summary, "remove it, and set it through the API after the apply", "unsupported-property")
    return text(value)


def scheduler_hints(properties: Properties, lists: Sequence[str], texts: Sequence[str]) -> dict[str, Value]:
    """Hints that the provider does not know by name are passed on as text."""
    given = properties.mapping("scheduler_hints")
    listed = given | {key: [given[key]] for key in lists if isinstance(given.get(key), str)}
    hints = properties.within(listed, properties.place("scheduler_hints"))
    known = {key: hints.texts(key) for key in lists} | {key: hints.text(key) for key in texts}
    others = {key: value for key in given if key not in known and (value := hints.text(key))}
    return {key: value for key, value in (known | {"additional_properties": others}).items() if value}
