"""Builds the generated, typed classes from plain arguments."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, Union, get_args, get_origin

import jsii
from constructs import Construct
from jsii.errors import JSIIError

from .cdk import HAS_BINDINGS, TerraformDataSource, TerraformProvider, TerraformResource, Token
from .tree import remove_child

Element = TerraformResource | TerraformDataSource

_PROVIDER, _STAND_IN = "hostspread:provider", "hostspread:stand-in"

# How a string token is dressed to pass for each other type.
_CASTS: dict[object, Callable[[str], object]] = {
    str: str,
    float: Token.as_number,
    bool: Token.as_any,
    Sequence: Token.as_list,
    Mapping: Token.as_string_map,
}


def module_of(kind: str, *, data: bool) -> str:
    return _spelt(f"data_openstack_{kind}" if data else kind)


def build(scope: Construct, id: str, module: str, arguments: Mapping[str, Any]) -> Element:
    """Make the typed resource of this module of the bindings, such as `compute_instance_v2`.

    Its own constructor would spend most of its time on checking types, which Node does again.
    The bindings know provider 3.0.0, so arguments that came later are added as overrides.
    """
    typed, config = _class(module, module), _class(module, f"{module}_config")
    element: Element = typed.__new__(typed)
    try:
        jsii.create(typed, element, [scope, id, _fitted(module, config, arguments)])
    except (RuntimeError, JSIIError) as error:
        raise TypeError(_reason(str(error))) from None
    for key, value in arguments.items():
        if _spelt(key) not in _slots(config):
            override(element, key, value)
    return element


def _reason(message: str) -> str:
    """Node's complaint about a type, without the values that it shows."""
    keys = re.findall(r"Key '(\w+)': Unable to deserialize value as (.*)", message)
    return "{} must be {}".format(*keys[-1]) if keys else message.partition("\n")[0]


def override(element: Element, path: str, value: object) -> None:
    jsii.invoke(element, "addOverride", [path, value])


def set_label(element: Element, label: str) -> None:
    jsii.invoke(element, "overrideLogicalId", [label])


def build_plain(scope: Construct, id: str, type: str, arguments: Mapping[str, Any], *, data: bool) -> Element:
    """Make a resource that has no class of its own."""
    resource = TerraformResource if HAS_BINDINGS else _Settable
    element = (TerraformDataSource if data else resource)(scope, id, terraform_resource_type=type)
    for key, value in arguments.items():
        override(element, key, value)
    return element


class _Settable(TerraformResource):
    """Takes `resource.config_drive = True` as a typed class does. Its base would drop that in silence."""

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or hasattr(TerraformResource, name):
            super().__setattr__(name, value)
        else:
            self.add_override(name, value)


def build_stand_in(scope: Construct, type: str, label: str, *, data: bool) -> Element:
    """An element outside the tree, from which CDKTF makes tokens for this address."""
    element = build_plain(scope, _STAND_IN, type, {}, data=data)
    set_label(element, label)
    remove_child(scope, _STAND_IN)
    return element


def build_provider(stack: Construct, arguments: Mapping[str, str]) -> None:
    """A provider that needs no bindings."""
    provider = _Provider(
        stack,
        _PROVIDER,
        terraform_resource_type="openstack",
        terraform_provider_source="terraform-provider-openstack/openstack",
        terraform_generator_metadata={"provider_name": "openstack"},
    )
    for key, value in arguments.items():
        provider.add_override(key, value)


def make_provider_typed(stack: Construct, arguments: Mapping[str, str]) -> None:
    if HAS_BINDINGS:
        remove_child(stack, _PROVIDER)
        _class("provider", "openstack_provider")(stack, _PROVIDER, **arguments)


class _Provider(TerraformProvider):
    """The base class is abstract."""


def _fitted(module: str, typed: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    slots, fitted = _slots(typed), {}
    for name, value in arguments.items():
        if (key := _spelt(name)) not in slots:
            continue
        if not isinstance(value, str) and (block := _class(module, f"{module}_{key}")):
            blocks = [_block(module, block, one) for one in (value if isinstance(value, list) else [value])]
            value = blocks if Sequence in slots[key] else next(iter(blocks), None)
        elif isinstance(value, str):
            value = _cast_for(typed, key)(value)
        fitted[typed.__jsii_name_mapping__[key]] = value  # Node silently drops a key that is in snake_case
    return fitted


@cache
def _cast_for(typed: Any, key: str) -> Callable[[str], object]:
    return next((cast for kind, cast in _CASTS.items() if kind in _slots(typed)[key]), str)


def _block(module: str, block: Any, arguments: Mapping[str, Any]) -> object:
    if unknown := {*map(_spelt, arguments)} - _slots(block).keys():
        raise TypeError(f"{block.__name__} has no argument {min(unknown)}")
    return _fitted(module, block, arguments)


@cache
def _spelt(name: str) -> str:
    """The bindings start a word after each digit, so Terraform's `l7policy_id` is their `l7_policy_id`."""
    return re.sub(r"(?<=\d)(?=[a-z])", "_", name)


@cache
def _class(module: str, name: str) -> Any:
    camel_case = "".join(word.capitalize() for word in name.split("_"))
    return getattr(import_module(f"cdktf_cdktf_provider_openstack.{module}"), camel_case, None)


@cache
def _slots(typed: Any) -> dict[str, set[object]]:
    """The types that each keyword of a generated class accepts."""
    slots = {}
    for name, parameter in inspect.signature(typed.__init__).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            hint = parameter.annotation
            options = get_args(hint) if get_origin(hint) is Union else (hint,)
            slots[name] = {get_origin(option) or option for option in options}
    return slots
