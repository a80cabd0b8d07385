"""Builds the generated, typed classes from plain arguments."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any, Union, get_args, get_origin

from constructs import Construct

from .cdk import HAS_BINDINGS, TerraformDataSource, TerraformProvider, TerraformResource, Token

Element = TerraformResource | TerraformDataSource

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

    The bindings know provider 3.0.0, so arguments that came later are added as overrides.
    """
    typed = _class(module, module)
    known = _slots(typed)
    element: Element = typed(scope, id, **_fitted(module, typed, arguments))
    for key, value in arguments.items():
        if _spelt(key) not in known and value is not None:
            element.add_override(key, value)
    return element


def build_plain(scope: Construct, id: str, type: str, arguments: Mapping[str, Any], *, data: bool) -> Element:
    """Make a resource that has no class of its own."""
    resource = TerraformResource if HAS_BINDINGS else _Settable
    element = (TerraformDataSource if data else resource)(scope, id, terraform_resource_type=type)
    for key, value in arguments.items():
        if value is not None:
            element.add_override(key, _without_nulls(value))
    return element


class _Settable(TerraformResource):
    """Takes `resource.config_drive = True` as a typed class does. Its base would drop that in silence."""

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or hasattr(TerraformResource, name):
            super().__setattr__(name, value)
        else:
            self.add_override(name, value)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def build_provider(scope: Construct, id: str, arguments: Mapping[str, str | None]) -> None:
    if HAS_BINDINGS:
        import_module("cdktf_cdktf_provider_openstack.provider").OpenstackProvider(scope, id, **arguments)
        return
    source = "terraform-provider-openstack/openstack"
    provider = _Provider(scope, id, terraform_resource_type="openstack", terraform_provider_source=source)
    for key, value in _without_nulls(arguments).items():
        provider.add_override(key, value)


class _Provider(TerraformProvider):
    """The base class is abstract."""


def _fitted(module: str, typed: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    slots, fitted = _slots(typed), {}
    for name, value in arguments.items():
        if value is None or (key := _spelt(name)) not in slots:
            continue
        # A dict in a list of blocks would silently lose its snake_case keys; the struct classes do not.
        if not isinstance(value, str) and (block := _class(module, f"{module}_{key}")):
            blocks = [_block(module, block, one) for one in (value if isinstance(value, list) else [value])]
            value = blocks if Sequence in slots[key] else next(iter(blocks), None)
        elif isinstance(value, str):
            value = next((cast for kind, cast in _CASTS.items() if kind in slots[key]), str)(value)
        fitted[key] = value
    return fitted


def _block(module: str, block: Any, arguments: Mapping[str, Any]) -> object:
    if unknown := {*map(_spelt, arguments)} - _slots(block).keys():
        raise TypeError(f"{block.__name__} has no argument {min(unknown)}")
    return block(**_fitted(module, block, arguments))


@cache
def _spelt(name: str) -> str:
    """The bindings start a word after each digit, so Terraform's `l7policy_id` is their `l7_policy_id`."""
    return re.sub(r"(?<=\d)(?=[a-z])", "_", name)


@cache
def _class(module: str, name: str) -> Any:
    camel_case = "".join(word.capitalize() for word in name.split("_"))
    return getattr(_module(module), camel_case, None)


@cache
def _module(name: str) -> object:
    """Import a module of the bindings, and spare its type checks the work that cannot change their result.

    On every call they evaluate each annotation anew, and try each option of an argument that was left out.
    That is two thirds of the time that Python spends on a server.
    """
    module: Any = import_module(f"cdktf_cdktf_provider_openstack.{name}")
    names = module._private  # what its functions see; `publication` hides it behind the public module
    check = names.check_type

    def check_type(argname: str, value: object, expected_type: object) -> None:
        if value is not None or type(None) not in get_args(expected_type):
            check(argname=argname, value=value, expected_type=expected_type)

    names.check_type = check_type
    names.typing = SimpleNamespace(**vars(typing) | {"get_type_hints": cache(typing.get_type_hints)})
    return module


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
