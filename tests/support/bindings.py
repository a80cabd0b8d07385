"""CDKTF's typed bindings, for the tests that mix them with constructs. cdktn has none."""

from importlib import import_module
from typing import Any

import pytest


def on_cdktn() -> bool:
    return import_module("cdktf").__name__ == "cdktn"


def bindings(module: str) -> Any:
    if on_cdktn():
        pytest.skip("no typed bindings are published for cdktn")
    return import_module(f"cdktf_cdktf_provider_openstack.{module}")


def attribute(resource: Any, name: str) -> Any:
    return resource.get_string_attribute(name) if on_cdktn() else getattr(resource, name)
